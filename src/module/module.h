/* A module brings one thing on a target to a declared state: it observes, decides, then acts.
 * Modules run in the agent, one at a time, and leave nothing behind in the process but a warm
 * Python. */
#pragma once

#include "base/process.h"
#include "module/args.h"

/* How a module reaches the controller's files. The agent supplies it. */
typedef struct Courier Courier;
struct Courier {
    /* Writes the content of the request's offer number `index` to `fd`. */
    bool (*receive)(Courier *courier, size_t index, int fd, Error *err);
    /* Asks for offers ahead, so that receiving them in this order costs one round trip in all. */
    bool (*expect)(Courier *courier, const size_t *indexes, size_t count, Error *err);
    /* Sends the rest of `fd` to wherever the controller chose for this request. */
    bool (*send)(Courier *courier, int fd, Error *err);
};

/* Follows whether a module does more than look. */
typedef struct {
    bool is_probe; /* its task has not come yet, so it may do no more */
    bool has_ended;
} Observation;

typedef struct {
    Arena *arena;
    bool is_for_check; /* only for wording: to decide on an act, ask `task_in_check_mode` */
    bool diff_mode;
    Observation *observation; /* may be NULL */
    Courier *courier;
    const Value *extra; /* a map from the action that called the module, not from the user */
    Value *result;      /* what the module returns; kept when it fails, with `msg` added */
    /* The task_* functions collect these, and module_run adds them to the result. */
    Value *warnings, *diffs, *fields_before, *fields_after;
    bool diff_as_list;     /* set by a module whose `diff` is a list even with one entry */
    bool needs_full_agent; /* see `task_need_libraries` */
} Task;

enum {
    MODULE_CHECK = 1 << 0,     /* predicts exactly; without it the task is skipped under --check */
    MODULE_DIFF = 1 << 1,      /* shows a diff */
    MODULE_READ_ONLY = 1 << 2, /* never changes the target */
    MODULE_FREE_FORM = 1 << 3, /* takes a command line as `_raw_params` */
    MODULE_INTERNAL = 1 << 4,  /* only an action calls it */
    MODULE_RUNS_ANOTHER = 1 << 5, /* its result is that of an external module, and stays as it is */
    MODULE_AHEAD = 1 << 6,  /* it looks quickly, and only at its own host, so it may be probed */
    MODULE_SURVEY = 1 << 7, /* it too only looks, but at too much for a probe */
};

typedef struct {
    const char *name;           /* "ansible.builtin." is implied where there is no dot */
    const char *const *aliases; /* may be NULL */
    const char *summary;
    const char *notes; /* what a user must know beyond the parameters; may be NULL */
    unsigned flags;
    const ArgSpec *args;
    size_t args_size;
    bool (*apply)(Task *task, const void *args, Error *err);
} Module;

#define MODULE(id) RECORD(modules, Module, id)

/* Whether a task's `asked` means the record `name`, or one of its `aliases`. A name may be given
 * in full, under "ansible.legacy", or by its last part alone. */
bool module_name_matches(Str asked, const char *name, const char *const *aliases);
/* NULL if there is none. */
const Module *module_find(Str name);
size_t module_count(void);
const Module *module_at(size_t index);

/* Parses `args` and applies the module. Every outcome, a failure too, is in `task->result`, which
 * may start as NULL. As in Ansible, a result whose `path` or `dest` exists also describes it. */
void module_run(Task *task, const Module *module, const Value *args);

/* Each sets one field of the result. */
void task_set(Task *task, const char *key, const Value *value);
void task_set_text(Task *task, const char *key, Str text);
void task_set_string(Task *task, const char *key, const char *text); /* NULL gives null */
void task_append_text(Task *task, const char *key, Str text);
void task_set_int(Task *task, const char *key, int64_t number);
void task_set_bool(Task *task, const char *key, bool flag);
/* Sets one entry of the result's `ansible_facts`. */
void task_set_fact(Task *task, const char *name, const Value *value);
PRINTF_LIKE(2) void task_warn(Task *task, const char *format, ...);

/* Ask only where there is something to do: that ends the observation, and with it a probe. */
bool task_in_check_mode(const Task *task);
/* Comes before running a program that may do more than look, whatever it is asked. */
void task_end_observation(const Task *task);
/* Comes before any use of HTTP or archives, and before any change. It fails in the small agent,
 * and the task then starts again in the full one. */
MUST_USE bool task_need_libraries(Task *task, Error *err);

void task_changed(Task *task);
bool task_has_changed(const Task *task);
/* A task in the same check mode, for a step whose result and diff are not reported. */
Task task_quiet(const Task *task);
/* Under --diff, each adds to the result's diff. */
void task_diff_text(Task *task, const char *header, Str before, Str after);
void task_diff_field(Task *task, const char *field, const Value *before, const Value *after);
/* An entry in any of Ansible's shapes, such as {"prepared": TEXT}. */
void task_diff_entry(Task *task, const Value *entry);
/* A diff that is shown as it is. */
void task_diff_prepared(Task *task, Str text);
Value *diff_entry_new(Arena *arena, const Value *before, const Value *after);

/* Runs a system tool, also from the sbin folders, and leaves its status to the caller. */
MUST_USE bool task_try(Task *task, Program program, Outcome *outcome, Error *err);
/* Runs a tool that must succeed. Otherwise its rc, stdout and stderr go into the result and the
 * error. `outcome` may be NULL. */
MUST_USE bool task_run(Task *task, const Program *program, Outcome *outcome, Error *err);
/* What a tool wrote to standard error, or else to standard output, trimmed. */
Str outcome_complaint(const Outcome *outcome);
/* Reports a change and, except in check mode, makes it by running a tool. */
MUST_USE bool task_change_by(Task *task, const Program *program, Error *err);
