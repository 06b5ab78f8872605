/* The reconciler's own state: how far this pass over the plan has come. */
#pragma once

#include "plan/reconcile/reconciler.h"

/* Follows the cause of a failure in the message of an action that will be tried again. */
#define NEXT_ATTEMPT_NOTE "; attempt "

typedef enum {
    STAGE_BEHIND, /* its dependencies or an earlier phase */
    STAGE_QUEUED,
    STAGE_PARKED, /* until a time, or a decision */
    STAGE_WORKING,
    STAGE_SETTLED,
} Stage;

typedef struct {
    Stage stage;
    size_t open_dependencies;
    size_t blocker; /* the action whose failure keeps this one from running, or NO_ACTION */
    size_t cause;   /* the failure that a remedy answers, or NO_ACTION */
    int64_t wake_at;
    Token fingerprint;
    Work work;
    bool has_begun;      /* its record counts the present attempt */
    bool is_alone;       /* no process of an earlier effort is left */
    bool is_unpredicted; /* a dry run cannot tell its results */
    bool is_assessed;    /* for the turn that it is queued for */
    Assessment assessment;
    Decision decision;
    Token announced; /* the subject of an approval */
    Arena *texts;    /* those of its record */

    const Value *inputs; /* as they were when it settled, for healing */
    bool is_watched, is_suspect, is_unhealed;
    unsigned recent_heals;
} Progress;

typedef struct {
    Indexes list;
    size_t head;
} Queue;

struct Reconciler {
    Arena *arena;
    PlanState *state;
    const Plan *plan;
    ReconcilerOptions options;
    Progress *progress;
    int64_t now;

    Queue ready, unannounced;
    Indexes parked;
    int64_t earliest_wake;
    size_t working, approvals_waiting;
    size_t phase;         /* the one under way; past the last, remedies run */
    size_t *open_in;      /* each phase's actions that have not settled */
    size_t *stopper_of;   /* the failure that stopped each phase, or NO_ACTION */
    size_t stopper;       /* the same for the plan */
    size_t first_failure; /* that was not let pass, or NO_ACTION */
    Indexes remedies;     /* those that failures have called for */
    size_t superseded;
    Str cancelled_by;
    bool is_suspended, is_concluded, would_change;

    Indexes healable;
    size_t watches_handed_out, healing, unhealed;
    Queue suspects;
    int64_t sweep_started_at, next_sweep_at;
};

static inline const PlanAction *action_at_index(const Reconciler *reconciler, size_t index) {
    return &reconciler->plan->actions.items[index];
}

static inline ActionRecord *record_at(const Reconciler *reconciler, size_t index) {
    return &reconciler->state->actions[index];
}

static inline int64_t milliseconds(double seconds) {
    return (int64_t)(seconds * 1000 + 0.999);
}

void queue_push(Arena *arena, Queue *queue, size_t index);
bool queue_pop(Queue *queue, size_t *index);

/* Its work was begun, and goes on without a driver. */
bool is_under_way_elsewhere(const Reconciler *reconciler, size_t index);

/* order.c: which action's turn it is. */
void order_start(Reconciler *reconciler);
void order_enqueue(Reconciler *reconciler, size_t index);
/* It keeps the turn that it had. */
void order_enqueue_first(Reconciler *reconciler, size_t index);
void order_park(Reconciler *reconciler, size_t index, int64_t until);
/* Queues the parked actions whose time has come, or with `all`, every one. */
void order_wake(Reconciler *reconciler, bool all);
/* `blocker` is NO_ACTION if its dependents may run. */
void order_settle(Reconciler *reconciler, size_t index, size_t blocker);
/* Settles it as its `onFailure` says. */
void order_settle_failure(Reconciler *reconciler, size_t index);
/* What keeps the action from starting, or NO_ACTION. */
size_t order_blocker(const Reconciler *reconciler, size_t index);

/* transitions.c: the changes of a record. */
void record_set(Reconciler *reconciler, size_t index, PlanStatus status, Str message);
void record_keep_texts(Reconciler *reconciler, size_t index);
void record_report(Reconciler *reconciler, size_t index, const char *event, Str detail);
void record_begin_attempt(Reconciler *reconciler, size_t index);
void record_intend(Reconciler *reconciler, size_t index);
/* An approval no longer holds. */
void record_void(Reconciler *reconciler, size_t index);
/* Its earlier success stands. */
void record_confirm(Reconciler *reconciler, size_t index, bool was_observed);
void record_succeed(Reconciler *reconciler, size_t index, const Result *result);
void record_fail(Reconciler *reconciler, size_t index, const Result *result);
/* It waits for its next attempt or, without `until`, for a decision. */
void record_defer(Reconciler *reconciler, size_t index, Str message, int64_t until);
void record_interrupt(Reconciler *reconciler, size_t index);
/* For a dry run. */
void record_predict(Reconciler *reconciler, size_t index, Str message, Str diff);
void record_foresee_outputs(Reconciler *reconciler, size_t index, const Value *outputs);

/* decide.c: true if the action's `work` is to be started. */
bool decide_action(Reconciler *reconciler, size_t index);
/* Settles an action that is cancelled or blocked; false if it is neither. */
bool decide_if_blocked(Reconciler *reconciler, size_t index);
void decide_start_work(Reconciler *reconciler, size_t index, WorkKind kind);
void decide_approval(Reconciler *reconciler, size_t index);

/* results.c: settles an action that a real run would work on. `observed` may be NULL. */
void predict_change(Reconciler *reconciler, size_t index, Str message, const Result *observed);

/* healing.c */
/* Takes up a plan that has concluded before. */
void healing_start(Reconciler *reconciler);
bool healing_may_run(const Reconciler *reconciler);
void healing_enlist(Reconciler *reconciler, size_t index);
bool healing_next(Reconciler *reconciler, size_t *index);
void healing_finished(Reconciler *reconciler, size_t index, bool succeeded);
