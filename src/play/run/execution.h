/* One task, as it runs on a set of hosts (TaskRun), on one of them (Execution), and for one item
 * of its loop there (Attempt). */
#pragma once

#include "play/resolve.h"
#include "play/run/flow.h"

typedef struct Execution Execution;
typedef struct Loop Loop;
typedef struct Scout Scout;

typedef struct {
    Flow flow;
    Run *run;
    const Step *step;
    Arena *arena;
    StepLayers layers;
    ValueList conditions;
    TaskInfo info;
    Resolution resolution; /* zeroed if the name is a template, or means nothing */
    bool run_once, any_errors_fatal;
    size_t throttle;
    VEC(Execution) executions;
} TaskRun;

/* Variables that a task sets on a host if it succeeds. */
typedef struct {
    HostState *host;
    StoredKind kind;
    VarStore vars;
    bool delegated; /* by `delegate_facts`, if only to the task's own host */
} Pending;

/* What one item of an include asks for. */
typedef struct {
    const Value *args;
    const Value *locals; /* its loop variables */
    const Value *label;
    bool no_log;
} Inclusion;

struct Execution {
    TaskRun *task;
    HostState *host;
    Arena *arena;   /* NULL if it never started */
    Arena *lasting; /* values that must live until the run ends, or NULL */
    Status status;
    bool changed;
    bool ignore_errors, ignore_unreachable, no_log;
    const Value *result; /* kept if it is registered, or failed */
    Value *notify;
    Value *credentials; /* its keys stand for those in the URLs that it was given; may be NULL */
    VEC(Pending) pending;
    VEC(Inclusion) inclusions;
    const Loop *loop; /* while that is under way */
    Scout *scout;     /* set if it is only rehearsed */
};

typedef struct Attempt {
    Execution *execution;
    Scope scope;
    Value *locals;
    Templar templar;
    ActionCall call;
    const Value *action_name;
    Resolution resolution;
    HostState *target; /* the host, or its delegate */
    Str delegate;
    const Route *route;
    const Value *environment; /* once it has called its host */
    int64_t timeout, async_limit;
    double deadline;
    bool no_log, ignore_errors, ignore_unreachable;
    Pos error_pos;
} Attempt;

/* Finds what its place in the play gives the task, and what its action is. */
void task_prepare(TaskRun *task);
/* Does that and announces it, evaluating its name and keywords for the host `first`. */
MUST_USE bool task_begin(TaskRun *task, HostState *first, HostSet hosts, Error *err);
/* Runs the task on the execution's host and reports the result. Any thread may call it. */
void execution_run(Execution *execution);
void execution_release(Execution *execution);
/* Notes variables for `host`. Later items of the loop see them at once. */
Pending *execution_set_vars(Execution *execution, HostState *host, StoredKind kind,
                            const Value *vars);
/* Loads what the executions of an include asked for, and takes their hosts through it. */
MUST_USE bool task_run_inclusions(TaskRun *task, Error *err);
/* Counts a failure, and sends the host on its way. */
void task_fail_host(TaskRun *task, HostState *host, const Value *result);

/* `any_errors_fatal`, `run_once` and `max_fail_percentage` pass failures on to the other hosts. */
void task_spread_failures(TaskRun *task);

/* Prepares an attempt, in `arena`, with the loop variables `locals`. */
MUST_USE bool attempt_open(Attempt *attempt, Execution *execution, Arena *arena, Value *locals,
                           Error *err);
/* `*unmet` is the first of the conditions that does not hold, or NULL. */
MUST_USE bool conditions_check(Templar *templar, ValueList conditions, const Value **unmet,
                               Error *err);
ValueList conditions_of(const Value *list);
/* Runs the task once, with its retries. Every outcome is a result. */
Value *attempt_run(Attempt *attempt);
/* The part of that which comes after the conditions and keywords. */
MUST_USE bool attempt_try(Attempt *attempt, Value **result, Error *err);
/* Makes `result` a failure, whose message is `prefix` and the error's. */
void attempt_add_failure(Attempt *attempt, Value *result, const char *prefix, const Error *err);
Value *attempt_skipped(Attempt *attempt, const Value *unmet);
Value *attempt_failed(Attempt *attempt, const Error *err);
/* Reads `no_log` and `ignore_errors` for an attempt that fails without having run. */
void attempt_read_failure_keywords(Attempt *attempt);
/* Whether `no_log` holds, or cannot be told yet. */
bool attempt_may_be_secret(Attempt *attempt);
/* Masks, in the event's result and label, the credentials in the URLs that the task was given. */
void attempt_mask_credentials(const Attempt *attempt, Event *event);
/* Emits an event about the attempt, hiding its result under `no_log`. */
void attempt_emit(const Attempt *attempt, Event event);
/* Sets variables on the task's host or, with `delegate_facts`, on its delegate. */
MUST_USE bool attempt_set_vars(Attempt *attempt, StoredKind kind, const Value *vars, Error *err);
/* The task's evaluated arguments, over those of `module_defaults`. */
MUST_USE bool attempt_arguments(Attempt *attempt, const Value **args, Error *err);
/* What `module_defaults` gives the module `name`, evaluated. */
MUST_USE bool attempt_defaults(Attempt *attempt, Str name, Value **defaults, Error *err);
/* The variables of every `environment` around the task, as a map of strings; NULL for none. */
MUST_USE bool attempt_environment(Attempt *attempt, const Value **out, Error *err);
/* Waits for the job that `*result` says was started, and replaces it with the job's result. */
MUST_USE bool attempt_await_job(Attempt *attempt, Value **result, Error *err);

Status result_status(const Value *result);
/* What `no_log` leaves of a result, and of a loop's item. */
const Value *result_censor(Arena *arena, const Value *result);
#define CENSORED_LABEL "(censored due to no_log)"
