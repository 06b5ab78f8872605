/* Decides what is to be done next, from a plan, its records, the time and the results that it is
 * told. It reads no clock and touches nothing but those records, so whoever drives it must store
 * their changes before starting the work that it hands out. */
#pragma once

#include "plan/state.h"

typedef struct Reconciler Reconciler;

typedef struct {
    bool dry_run, watch;
    double interval;
    bool is_changed;    /* the records are those of a plan with other content */
    bool only_restores; /* drift that the first pass finds is no reason to redo dependents */
    bool only_heals;    /* the plan has concluded before, so there is no first pass */
    /* `event` and `detail` are for the audit log. Without an event, nothing needs to be stored. */
    void (*report)(void *context, Change change, Str event, Str detail);
    /* Whether the action's work outlives its driver. May be NULL. */
    bool (*is_detached)(void *context, size_t index);
    void *context;
} ReconcilerOptions;

/* Takes stock of what a dead driver left. It keeps `state`, and changes its records. */
Reconciler *reconciler_new(Arena *arena, PlanState *state, const ReconcilerOptions *options,
                           int64_t now);

typedef enum {
    WORK_OBSERVE,
    WORK_ACT,
    WORK_AWAIT,  /* the end of the processes of the record's effort; kill them at the deadline */
    WORK_ASSESS, /* its result has an Assessment */
} WorkKind;

typedef struct {
    WorkKind kind;
    size_t index;
    bool is_new, is_healing;
    bool is_rejoining; /* an earlier driver began it */
    bool is_abandoned; /* and it is to be given up */
    int64_t deadline;  /* 0 for none */
} Work;

/* False if there is nothing to start now. */
bool reconciler_next(Reconciler *reconciler, int64_t now, Work *work);
/* What the action's templates see. */
Value *reconciler_inputs(Reconciler *reconciler, Arena *arena, size_t index);

typedef enum {
    RESULT_DONE,
    RESULT_DIFFERS,
    RESULT_FAILED,
    RESULT_STOPPED, /* by a cancellation, or because the driver ends */
} ResultKind;

/* What only rendering templates or reading files tells. That can take any time, so it is work. */
typedef struct {
    bool is_wanted; /* its `when` holds */
    /* Of an approval: */
    Token files;  /* the local ones that the plan names */
    Str heading;  /* a constant */
    Str question; /* what follows that in its message */
} Assessment;

typedef struct {
    ResultKind kind;
    Str message, diff;
    const Value *outputs;
    Str superseded_by;
    bool has_edited_files; /* so a difference is a change of its inputs, and not drift */
    bool is_last_attempt;  /* whatever its retry policy has left */
    const Assessment *assessment;
} Result;

/* True if the work goes on as WORK_ACT. */
bool reconciler_finish(Reconciler *reconciler, size_t index, const Result *result, int64_t now);
void reconciler_note_process(Reconciler *reconciler, size_t index, Str identity);
void reconciler_decide(Reconciler *reconciler, size_t index, Decision decision);
void reconciler_cancel(Reconciler *reconciler, Str actor);
/* No more work is handed out, and the plan is left to be resumed. */
void reconciler_suspend(Reconciler *reconciler);

/* When there may be work again without any result; 0 for never. */
int64_t reconciler_wake_time(const Reconciler *reconciler);
/* Every action has been dealt with. */
bool reconciler_is_concluded(const Reconciler *reconciler);
PlanStatus reconciler_status(const Reconciler *reconciler, Arena *arena, Str *message);

/* The next approval that waits, and whose executor is to tell somebody so. */
bool reconciler_next_to_announce(Reconciler *reconciler, size_t *index);

/* Whether it has concluded with actions that healing would keep up. */
bool reconciler_needs_upkeep(const Reconciler *reconciler);
/* No action is suspected of drift, and none is due to be observed. */
bool reconciler_is_resting(const Reconciler *reconciler);
void reconciler_set_interval(Reconciler *reconciler, double interval);
/* Under `watch`: the next action that is to be healed from now on and can be watched. */
bool reconciler_next_to_watch(Reconciler *reconciler, size_t *index);
void reconciler_suspect(Reconciler *reconciler, size_t index);
/* It is observed at intervals from now on. */
void reconciler_lose_watch(Reconciler *reconciler, size_t index);
