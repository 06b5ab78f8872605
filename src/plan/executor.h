/* An executor brings one kind of thing to the state that an action declares: it observes, and acts
 * only on a difference. Each is one record beside its code, from which validation, `muster doc` and
 * the JSON Schema come.
 *
 * Its functions run on a thread of their own, one after another for the same Job. A time-out or a
 * cancellation raises that thread's Stop (base/interrupt.h), so every wait must honour it. What it
 * puts into a message, a diff, the log or an error has the plan's secrets masked for it. */
#pragma once

#include "base/process.h"
#include "module/args.h"

typedef enum {
    NATURE_ONE_SHOT, /* cannot be observed, so it runs once for the same inputs: `act` */
    NATURE_OBSERVED, /* `observe`, then on a difference `act`; safe to repeat, and healed */
    NATURE_GATE,     /* changes nothing: `observe` passes or fails, at every apply */
    NATURE_APPROVAL, /* waits for a person; the reconciler does it all */
} Nature;

/* How the values that a parameter's templates print are kept from becoming syntax. */
typedef enum {
    QUOTING_VALUE, /* the default: a template that is one action gives its value, as a list too */
    QUOTING_TEXT,  /* every scalar in it becomes text, spelled as its author did: 0755, 1.10 */
    QUOTING_MANIFEST, /* YAML text or a structure; the executor gets a list of its documents */
    QUOTING_URL,      /* percent-encoded in the path and the query */
    QUOTING_LITERALS, /* escaped inside "double quotes", as PromQL and JSON need */
    QUOTING_OWN,      /* as QUOTING_TEXT, but not rendered: the executor calls `job_render...` */
} Quoting;

typedef struct {
    const char *parameter;
    Quoting quoting;
} QuotedParameter;

#define QUOTED(...) ((const QuotedParameter[]){__VA_ARGS__, {0}})

/* One attempt at one action. */
typedef struct Job {
    Arena *arena;
    const char *folder; /* of the plan's file: where programs start and relative paths count from */
    const void *variant; /* from the record */
    /* The action has not succeeded with these inputs. An executor whose observation has blind
     * spots, such as check mode, then reports a difference whatever it sees. */
    bool is_new;
    /* Under --watch: restore what `last_outputs` describes, and follow no branch or tag onward. */
    bool is_healing;
    bool is_dry_run;           /* so `act` will not follow */
    const Value *last_outputs; /* a map, from its last success; may be empty */
    void *state;               /* the executor's own, from `prepare` on */

    /* Set by `observe`. If it is not, and the job is not new, the last outputs and message stay.
     * So an executor also sets it when its outputs have changed, as for a commit. */
    bool differs;
    Buf diff; /* what `act` would change, for --dry-run and the log: unified where it can be */
    Value *outputs; /* for later actions' templates, and kept in the store. It starts empty. */
    Str message;    /* one line on what it found or did */

    /* For detached work. `act` is called again, after `job_doze` or by a later process. */
    bool is_rejoining;
    /* Which part of a split action this is, from 0. The count is 0 if it is not split. */
    size_t shard, shard_count;
    struct JobInside *inside;
} Job;

enum { SHARD_LIMIT = 256 };

/* What came of one part of a split action. */
typedef struct {
    Str error; /* absent after a success */
    Str message;
    const Value *outputs;   /* may be NULL */
    const Value *published; /* a map */
} Shard;

typedef struct {
    const char *name;
    const char *const *aliases; /* may be NULL */
    const char *summary;
    const char *notes;   /* what a user must know beyond the parameters; may be NULL */
    const char *outputs; /* "commit, path", for its page; may be NULL */
    const void *variant; /* for records that share their functions */

    /* From `state` and `spec` together. A field `max_severity` is the parameter `maxSeverity`. */
    const ArgSpec *args;
    size_t args_size;
    const QuotedParameter *quoted; /* may be NULL */
    const char *const *files; /* parameters that name local files, which an approval then covers */
    const char *pin;          /* the output that says what was built or fetched; likewise covered */
    double default_timeout;   /* seconds; 0 for none */

    /* Its work goes on elsewhere, also if this process ends. An interrupted `act` is then called
     * again for the same effort, and finds that work or, if it never began, begins it. */
    bool is_detached;
    /* A registered service. Its parameters are `state` and `spec` themselves, with any fields, and
     * it consumes all of the plan's variables. */
    bool is_custom;

    /* It can be interrupted anywhere and may wait long, so new content of its plan ends it. */
    bool gives_way;

    Nature nature;
    /* Decides in place of `nature`, from the parameters. Templates that read more than variables,
     * and those with a Quoting, are not rendered. */
    Nature (*nature_of)(const Value *parameters);

    /* Checks what the table of parameters cannot, and changes and contacts nothing. It comes before
     * the others, and also runs in validation if the action reads only variables. A file that it
     * names may be made by an earlier action, so need not exist yet. May be NULL. */
    bool (*prepare)(Job *job, const void *args, Error *err);
    bool (*observe)(Job *job, const void *args, Error *err);
    /* It succeeds only once the declared state holds. The intent to call it is on the disk.
     * An approval may have one, to tell somebody that it waits: that is called in each drive that
     * finds it waiting, with the subject as its effort, and again after a failure. */
    bool (*act)(Job *job, const void *args, Error *err);
    /* Under --watch, on a Job of its own: calls `job_suspect_drift` once it is listening and then
     * whenever the thing may have changed, until its Stop is raised. Its memory must stay flat.
     * Without it, or once it fails, the action is observed at intervals. */
    bool (*watch)(Job *job, const void *args, Error *err);
    /* For one that the operator splits by its parameter `shards`: makes the job's result of theirs,
     * and adds to `summary` the lines that end the log. */
    bool (*merge)(Job *job, const Shard *shards, size_t count, Buf *summary, Error *err);
} Executor;

#define EXECUTOR(id) RECORD(executors, Executor, id)

/* By its name or an alias; NULL if there is none. */
const Executor *executor_find(Str name);
size_t executor_count(void);
const Executor *executor_at(size_t index);
/* Its parameters under the names that users write, followed by an end mark. */
ArgSpecList executor_parameters(Arena *arena, const Executor *executor);
Quoting executor_quoting(const Executor *executor, Str parameter);

void job_set_output(Job *job, const char *name, const Value *value);
PRINTF_LIKE(2) void job_set_message(Job *job, const char *format, ...);
/* Adds a line to the action's log. */
PRINTF_LIKE(2) void job_log(Job *job, const char *format, ...);
/* Adds text as it comes, in pieces of any size. */
void job_log_text(Job *job, Str text);
/* Masks this too from now on, such as a token that the executor has read. */
void job_hide(Job *job, Str secret);
/* Keeps a hash of what was read from local files as the output `name`. Healing restores what was
 * applied, so then it fails if they have been edited since. */
MUST_USE bool job_pin_content(Job *job, const char *name, const Value *content, Error *err);
/* The action's time-out in whole seconds, rounded up, or 0. It is for a program or a request whose
 * own limit would otherwise come first. */
int64_t job_timeout(const Job *job);
/* An absolute path for one that the plan gave. */
const char *job_path(const Job *job, const char *path);
/* Adds the SHA-256 of a file to `hashes` as `name`, or that of each readable file in a folder as
 * "NAME/PATH". Links are followed, and .git is left out. */
MUST_USE bool job_hash_files(Job *job, const char *path, const char *name, Value *hashes,
                             Error *err);
/* Whoever reads a folder's files must pass over these: see `store_owns_file`. */
bool job_is_state_file(const Job *job, const char *path);
/* Any thread may call this. */
void job_suspect_drift(Job *job);
/* Keeps a masked value for those who look at the action, in place of the last of that name. */
void job_publish(Job *job, const char *name, const Value *value);
/* Whether the store has one of that name. */
bool job_has_published(const Job *job, const char *name);

/* For an `act` that then returns true and is not done. It holds no thread, and is called again
 * after `plan_call` or, unless that is 0, after `seconds`. Its time-out goes on. */
void job_doze(Job *job, double seconds);
/* Whether a raised Stop means that the work is given up, by a time-out or a cancellation, and is
 * not left for a later process. A dozing `act` is called once more for that, with no Stop raised.
 */
bool job_is_abandoned(const Job *job);

enum { JOB_OUTPUT_TAIL = 64 << 10 };

typedef enum {
    JOB_LOGS_OUTPUT,    /* both streams go to the log; the Outcome has the tail of each */
    JOB_LOGS_AND_READS, /* the same, but the Outcome has all of standard output */
    JOB_READS_OUTPUT,   /* standard output is data: the Outcome has all of it, and the log none */
    JOB_ASKS_QUIETLY,   /* the same, and standard error stays out of the log too */
} JobOutput;

/* Runs a program in the job's folder, unless it names one, so that it can be found again after a
 * crash. A secret in its argv is an error: pass those by `input` or `env`. */
MUST_USE bool job_try(Job *job, Program program, JobOutput output, Outcome *outcome, Error *err);
/* The same, but a status other than 0 is an error that quotes its last line. `outcome` may be NULL.
 */
MUST_USE bool job_run(Job *job, Program program, JobOutput output, Outcome *outcome, Error *err);
/* Fails with "NAME exited with status 2: LAST LINE". */
MUST_USE bool job_fail_program(Job *job, const char *name, const Outcome *outcome, Error *err);

/* `SCOPED(claim_release) Claim claim = CLAIM_NONE;` While it is held, no other plan touches the
 * object, so hold it over a change but not over a long wait. */
typedef struct {
    struct Lock *lock;
    bool is_ours; /* if not, the executor leaves the object alone, and that is no difference */
    bool is_superseded; /* not ours because of a newer plan, rather than a later action */
} Claim;

#define CLAIM_NONE ((Claim){0})

/* Takes over an object, unless a newer plan has it, which makes the action Superseded, or a later
 * action of this plan. Ask in `observe`, and again in `act`. `object` is for people to read, and is
 * the same however a plan spells it: "deployment.apps/web in prod on https://127.0.0.1:6443". */
MUST_USE bool job_claim(Job *job, Str object, Claim *claim, Error *err);
void claim_release(Claim *claim);

/* Renders a string of a QUOTING_OWN parameter as plain text. */
MUST_USE bool job_render_text(Job *job, const Value *raw, Str *out, Error *err);
/* The same as a program's argument, which holds no secret. */
MUST_USE bool job_render_argument(Job *job, const Value *raw, Str *out, Error *err);
/* The same as a shell script, in which no printed value can become syntax. Such values travel as
 * "NAME=value" entries that are added to `environment`; if that is NULL, as quoted text. */
MUST_USE bool job_render_script(Job *job, const Value *raw, StrList *environment, Str *out,
                                Error *err);
