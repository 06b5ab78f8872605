/* An action is the controller's part of a task: it needs variables or the controller's files.
 * A task whose name has no action goes straight to the module of that name. */
#pragma once

#include "host/connection.h"
#include "module/module.h"

typedef struct {
    Arena *arena;
    Templar *templar; /* with the task's variables */
    Pos pos;
    const Value *args;        /* a map; evaluated, but for the action's `raw_arg` */
    const Value *search_path; /* for `search_file` */
    bool check_mode, diff_mode, no_log;
    bool show_result; /* starts as ACTION_SHOW_RESULT says */
    int verbosity;
    Value *result;           /* kept when the action fails, with `msg` added */
    struct Attempt *attempt; /* the runner's own */
} ActionCall;

enum {
    ACTION_FREE_FORM = 1 << 0,    /* takes `_raw_params` */
    ACTION_ONCE = 1 << 1,         /* runs for the first host only, and all share its result */
    ACTION_SERIAL = 1 << 2,       /* changes the run's state, so runs for one host at a time */
    ACTION_ASYNC = 1 << 3,        /* its module may run under `async` */
    ACTION_TRUSTED = 1 << 4,      /* its `ansible_facts` are variables that it sets itself */
    ACTION_CHECK = 1 << 5,        /* without it the task is skipped under --check */
    ACTION_SHOW_RESULT = 1 << 6,  /* its result is printed even without -v */
    ACTION_PICKS_MODULE = 1 << 7, /* `module_defaults` of the module that it calls apply too */
    ACTION_TERSE = 1 << 8,        /* Ansible calls its unknown parameters "Invalid options" */
    ACTION_COMMAND_LINE = 1 << 9, /* its free form is a command line */
    /* Look-ahead goes on past these two. The first touches nothing. The second may set variables
     * and call modules, and does nothing else. */
    ACTION_HARMLESS = 1 << 10,
    ACTION_REHEARSED = 1 << 11,
};

typedef struct {
    const char *name; /* as a module's */
    const char *const *aliases;
    const char *summary, *notes; /* NULL where the module of that name has them */
    unsigned flags;
    /* With `args`, the runner parses the arguments into a struct. Without, `run` gets NULL. */
    const ArgSpec *args;
    size_t args_size;
    const char *const *modules; /* with ACTION_PICKS_MODULE, the native ones that it may pick */
    const char *raw_arg;        /* an expression that it evaluates itself; may be NULL */
    bool (*run)(ActionCall *call, const void *args, Error *err);
} Action;

#define ACTION(id) RECORD(actions, Action, id)

/* NULL if there is none. */
const Action *action_find(Str name);
size_t action_count(void);
const Action *action_at(size_t index);

/* Checks the call's arguments and runs the action, or skips it under --check. */
MUST_USE bool action_perform(ActionCall *call, const Action *action, Error *err);

/* Each sets one field of the result. */
void action_set(ActionCall *call, const char *key, const Value *value);
void action_set_string(ActionCall *call, const char *key, const char *text);

/* Runs a module on the task's host and gives its result, failed or not. The caller fills in
 * `module`, `args` and what it transfers; modes, environment and time limits are the task's. */
MUST_USE bool action_call(ActionCall *call, Request request, Value **result, Error *err);
/* The same, with the module's result added to the action's own. */
MUST_USE bool action_forward(ActionCall *call, Request request, Error *err);
/* `action_call` for a module by any name that a task could use, native or not. */
MUST_USE bool action_run_module(ActionCall *call, Str name, const Value *args, Value **result,
                                Error *err);
/* See `connections_raw`. The result is added to the action's own. */
MUST_USE bool action_raw(ActionCall *call, Str command, Error *err);
MUST_USE bool action_route(ActionCall *call, const Route **route, Error *err);
/* A variable of the host that the task runs on, which may be its delegate; NULL if undefined. */
MUST_USE bool action_host_variable(ActionCall *call, const char *name, const Value **out,
                                   Error *err);
/* The route to the task's own host, also where it is delegated; then `*delegated` is set. */
MUST_USE bool action_host_route(ActionCall *call, const Route **route, bool *delegated, Error *err);
/* `action_forward` over another route than the task's. */
MUST_USE bool action_forward_by(ActionCall *call, const Route *route, Request request, Error *err);
MUST_USE bool action_reset_connection(ActionCall *call, Error *err);
/* Sleeps while other hosts go on. */
MUST_USE bool action_sleep(ActionCall *call, double seconds, Error *err);
/* A fact of the host that the task runs on, by its name in `ansible_facts`, or NULL. */
const Value *action_fact(ActionCall *call, const char *name);
