#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"

/* The plan may be gone by the time that this is released. */
typedef struct {
    Progress *items;
    size_t count;
} AllProgress;

static void release_texts(void *resource) {
    const AllProgress *all = resource;
    for (size_t i = 0; i < all->count; i++)
        arena_free(all->items[i].texts);
}

bool is_under_way_elsewhere(const Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    const ReconcilerOptions *options = &reconciler->options;
    return record->status == PLAN_RUNNING && token_is_set(record->effort) && !options->dry_run &&
           options->is_detached && options->is_detached(options->context, index);
}

static void take_stock(Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    if (is_under_way_elsewhere(reconciler, index))
        return;
    if (record->status == PLAN_RUNNING)
        record_interrupt(reconciler, index);
    else if (reconciler->options.is_changed && record->status != PLAN_INTERRUPTED &&
             record->status != PLAN_PENDING)
        record_set(reconciler, index, PLAN_PENDING, S(""));
}

/* A failure that had stopped the plan stops it again before anything else can start. */
static void resume_failure(Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    const ActionRecord *record = record_at(reconciler, index);
    if (record->status != PLAN_FAILED || record->round != reconciler->state->record.round ||
        action->is_remedy || action->policy.on_failure == FAILURE_CONTINUE)
        return;
    record_report(reconciler, index, NULL, (Str){0});
    order_settle_failure(reconciler, index);
}

Reconciler *reconciler_new(Arena *arena, PlanState *state, const ReconcilerOptions *options,
                           int64_t now) {
    size_t count = state->plan->actions.count;
    Reconciler *reconciler = arena_one(arena, Reconciler);
    *reconciler = (Reconciler){.arena = arena,
                               .state = state,
                               .plan = state->plan,
                               .options = *options,
                               .progress = arena_array(arena, Progress, count),
                               .now = now};
    AllProgress *all = arena_one(arena, AllProgress);
    *all = (AllProgress){reconciler->progress, count};
    arena_defer(arena, release_texts, all);
    for (size_t i = 0; i < count; i++) {
        reconciler->progress[i] = (Progress){.blocker = NO_ACTION, .cause = NO_ACTION};
        reconciler->superseded += state->actions[i].status == PLAN_SUPERSEDED;
        take_stock(reconciler, i);
    }
    if (options->only_heals) {
        healing_start(reconciler);
        return reconciler;
    }
    order_start(reconciler);
    for (size_t i = 0; i < count; i++)
        resume_failure(reconciler, i);
    return reconciler;
}

static bool next_of_pass(Reconciler *reconciler, size_t *index) {
    order_wake(reconciler, false);
    /* An action reads the records of others, which must not be in the midst of healing. */
    while (reconciler->healing == 0 && queue_pop(&reconciler->ready, index))
        if (reconciler->progress[*index].stage == STAGE_QUEUED && decide_action(reconciler, *index))
            return true;
    return false;
}

bool reconciler_next(Reconciler *reconciler, int64_t now, Work *work) {
    size_t index;
    reconciler->now = now;
    if (reconciler->is_suspended ||
        !(next_of_pass(reconciler, &index) || healing_next(reconciler, &index)))
        return false;
    *work = reconciler->progress[index].work;
    return true;
}

Value *reconciler_inputs(Reconciler *reconciler, Arena *arena, size_t index) {
    const Progress *progress = &reconciler->progress[index];
    return progress->inputs ? map_clone(arena, progress->inputs)
                            : inputs_gather(arena, reconciler->state, index, progress->cause);
}

void reconciler_note_process(Reconciler *reconciler, size_t index, Str identity) {
    record_at(reconciler, index)->process = identity;
    record_keep_texts(reconciler, index);
}

void reconciler_cancel(Reconciler *reconciler, Str actor) {
    reconciler->cancelled_by = str_copy(reconciler->arena, actor);
    order_wake(reconciler, true);
}

void reconciler_suspend(Reconciler *reconciler) {
    reconciler->is_suspended = true;
}

int64_t reconciler_wake_time(const Reconciler *reconciler) {
    int64_t sweep = healing_may_run(reconciler) ? reconciler->next_sweep_at : 0;
    int64_t parked = reconciler->earliest_wake;
    if (reconciler->is_suspended)
        return 0;
    return sweep && parked ? MIN(sweep, parked) : sweep + parked;
}

bool reconciler_is_concluded(const Reconciler *reconciler) {
    return reconciler->is_concluded;
}

static Str first_that(const Reconciler *reconciler, Arena *arena, PlanStatus status) {
    for (size_t i = 0; i < reconciler->plan->actions.count; i++)
        if (record_at(reconciler, i)->status == status &&
            (status != PLAN_FAILED || reconciler->progress[i].is_unhealed))
            return str_format(arena, "%s: %s", action_at_index(reconciler, i)->name.ptr,
                              record_at(reconciler, i)->message.ptr);
    return S("");
}

PlanStatus reconciler_status(const Reconciler *reconciler, Arena *arena, Str *message) {
    size_t failure = reconciler->first_failure;
    *message = S("");
    if (!reconciler->is_concluded) {
        bool only_waits =
            reconciler->approvals_waiting && reconciler->working == reconciler->healing;
        if (only_waits)
            *message = first_that(reconciler, arena, PLAN_WAITING);
        return only_waits                 ? PLAN_WAITING
               : reconciler->is_suspended ? PLAN_INTERRUPTED
                                          : PLAN_RUNNING;
    }
    if (reconciler->cancelled_by.ptr) {
        *message = str_format(arena, "cancelled by %s", reconciler->cancelled_by.ptr);
        return PLAN_CANCELLED;
    }
    if (failure != NO_ACTION) {
        *message = str_format(arena, "%s: %s", action_at_index(reconciler, failure)->name.ptr,
                              record_at(reconciler, failure)->message.ptr);
        return PLAN_FAILED;
    }
    PlanStatus status = reconciler->unhealed     ? PLAN_FAILED
                        : reconciler->superseded ? PLAN_SUPERSEDED
                                                 : PLAN_SUCCEEDED;
    if (status != PLAN_SUCCEEDED)
        *message = first_that(reconciler, arena, status);
    return status;
}
