/* The side of a Job that executors do not see. */
#pragma once

#include "kube/kube.h"
#include "plan/job/secrets.h"
#include "plan/state.h"
#include "store/store.h"

#include <stdatomic.h>

enum {
    JOB_LOG_LIMIT = 16 << 20,
    JOB_OUTPUTS_LIMIT = 1 << 20,
    JOB_OUTPUT_DEPTH_LIMIT = VALUE_DEPTH_LIMIT / 2, /* answers and statuses wrap it in more */
    JOB_MESSAGE_LIMIT = 2000,
    JOB_PUBLISHED_LIMIT = 4 << 20
};

/* Between tries while the store is out of reach. */
#define OUTAGE_PAUSE_SECONDS 0.25

/* What a drive lends to its jobs. Its functions are called on their threads. */
typedef struct JobHost JobHost;
struct JobHost {
    const Plan *plan;
    Store *store;
    PlanRecord record; /* as the drive began */
    Str actor;
    bool dry_run;
    bool yields_to_namesakes; /* see `claims_check_namesakes` */
    Secrets *secrets;
    StrList withheld; /* as in DriveOptions */
    /* Whole, masked lines. */
    void (*log)(JobHost *host, Job *job, Str lines);
    void (*suspect)(JobHost *host, size_t index);
    /* Masked JSON. May be NULL. */
    void (*publish)(JobHost *host, Job *job, const char *name, Str json);
    /* Decides in place of the store, in a process that has none. May be NULL. */
    void (*claim)(JobHost *host, Str object, Claim *claim);
};

/* A line that is still being written. */
typedef enum { LOG_STDOUT, LOG_STDERR, LOG_EXECUTOR, LOG_STREAMS } LogStream;

typedef struct JobInside {
    JobHost *host;
    size_t index;
    const PlanAction *action;
    Value *root; /* what its templates see */
    const void *args;
    int64_t created_at;
    Token effort;
    atomic_int process; /* the program that it is running, or 0 */
    Buf open_lines[LOG_STREAMS];
    size_t logged;
    bool has_edited_files, has_claimed;
    bool has_succeeded; /* as its record said when the job began */
    bool is_dozing;
    double doze_seconds;
    atomic_bool is_abandoned;
    Str superseded_by; /* says which plan has one of its objects */
    Kube *cluster;     /* under a Tenancy, as its service account; set by the Delegate */
    void *owner;       /* the host's own */
} JobInside;

/* `root` has all but the secrets, and lives in `arena`, as the job does. */
Job *job_new(Arena *arena, JobHost *host, size_t index, Value *root);

typedef enum { JOB_OBSERVE, JOB_ACT, JOB_WATCH } JobStep;

/* The first step also reads the secrets, renders the parameters and prepares. Afterwards the job's
 * message, diff and outputs, and the error, are fit to be stored. */
MUST_USE bool job_perform(Job *job, JobStep step, Error *err);
/* Makes them so after a step that was performed elsewhere. */
MUST_USE bool job_conclude(Job *job, JobStep step, bool done, Error *err);
/* Finds the faults of an action that show without running anything. */
MUST_USE bool job_rehearse(const Plan *plan, size_t index, Error *err);

/* As `kube_open`, but under a Tenancy the client is the job's own, in the plan's namespace unless
 * the options name another. */
MUST_USE bool job_open_cluster(Arena *arena, const Job *job, const KubeOptions *options, Kube **out,
                               Error *err);

/* What `job_claim` would say of any object, for a process that cannot ask the store. */
MUST_USE bool claims_foresee(Arena *arena, const Job *job, const Value **out, Error *err);
void claims_answer(const Value *foreseen, Str object, Claim *claim);

/* After an observation for healing that has claimed no object. A difference that has appeared while
 * a newer plan ran an action of the same name may be that one's doing, so it supersedes this one.
 */
MUST_USE bool claims_check_namesakes(Job *job, Error *err);

/* The local paths that it names. One that depends on the result of an action cannot be known yet.
 */
StrList files_named(Arena *arena, const Plan *plan, const PlanAction *action);
/* Of the local files that the plan's actions name, as they are now. */
Token files_digest(const JobHost *host);

/* Renders the parameters, each as its Quoting says. */
MUST_USE bool job_render(Job *job, const Value **out, Error *err);
/* Masked, valid UTF-8 without NUL. */
Str job_sanitize(const Job *job, Arena *arena, Str text);
/* The same for each text in a value, before a writer can quote or fold a secret past recognition.
 */
const Value *job_sanitize_value(const Job *job, Arena *arena, const Value *value);
void job_log_stream(Job *job, LogStream stream, Str text);
/* Ends the lines that are open. */
void job_log_flush(Job *job);
