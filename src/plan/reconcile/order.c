/* Phases in order, dependencies first, and remedies last. Each link is visited once. */
#include "plan/reconcile/progress.h"

void queue_push(Arena *arena, Queue *queue, size_t index) {
    vec_push(arena, &queue->list, index);
}

bool queue_pop(Queue *queue, size_t *index) {
    if (queue->head == queue->list.count)
        return false;
    *index = queue->list.items[queue->head++];
    /* One that never runs empty must not grow for ever. */
    if (queue->head * 2 > queue->list.count) {
        queue->list.count -= queue->head;
        memmove(queue->list.items, queue->list.items + queue->head,
                queue->list.count * sizeof(size_t));
        queue->head = 0;
    }
    return true;
}

void order_enqueue(Reconciler *reconciler, size_t index) {
    Progress *progress = &reconciler->progress[index];
    if (progress->stage == STAGE_PARKED &&
        action_at_index(reconciler, index)->nature == NATURE_APPROVAL)
        reconciler->approvals_waiting--;
    progress->stage = STAGE_QUEUED;
    queue_push(reconciler->arena, &reconciler->ready, index);
}

void order_enqueue_first(Reconciler *reconciler, size_t index) {
    Queue *ready = &reconciler->ready;
    order_enqueue(reconciler, index);
    size_t *first = ready->list.items + ready->head;
    memmove(first + 1, first, (ready->list.count - ready->head - 1) * sizeof *first);
    *first = index;
}

static void note_wake(Reconciler *reconciler, int64_t at) {
    if (at && (!reconciler->earliest_wake || at < reconciler->earliest_wake))
        reconciler->earliest_wake = at;
}

void order_park(Reconciler *reconciler, size_t index, int64_t until) {
    reconciler->progress[index].stage = STAGE_PARKED;
    reconciler->progress[index].wake_at = until;
    reconciler->approvals_waiting += action_at_index(reconciler, index)->nature == NATURE_APPROVAL;
    vec_push(reconciler->arena, &reconciler->parked, index);
    note_wake(reconciler, until);
}

void order_wake(Reconciler *reconciler, bool all) {
    if (!all && !(reconciler->earliest_wake && reconciler->earliest_wake <= reconciler->now))
        return;
    size_t kept = 0;
    reconciler->earliest_wake = 0;
    for (size_t i = 0; i < reconciler->parked.count; i++) {
        size_t index = reconciler->parked.items[i];
        const Progress *progress = &reconciler->progress[index];
        if (progress->stage != STAGE_PARKED)
            continue;
        if (all || (progress->wake_at && progress->wake_at <= reconciler->now)) {
            order_enqueue(reconciler, index);
            continue;
        }
        reconciler->parked.items[kept++] = index;
        note_wake(reconciler, progress->wake_at);
    }
    reconciler->parked.count = kept;
}

static void enqueue_if_free(Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    const Progress *progress = &reconciler->progress[index];
    if (progress->stage == STAGE_BEHIND && progress->open_dependencies == 0 && !action->is_remedy &&
        action->phase == reconciler->phase)
        order_enqueue(reconciler, index);
}

/* A remedy that waits for other remedies brings them along. */
static size_t first_step_of(Reconciler *reconciler, size_t remedy) {
    Indexes dependencies = action_at_index(reconciler, remedy)->dependencies;
    for (size_t i = 0; i < dependencies.count; i++) {
        Progress *needed = &reconciler->progress[dependencies.items[i]];
        if (needed->stage == STAGE_SETTLED)
            continue;
        needed->cause = reconciler->progress[remedy].cause;
        return first_step_of(reconciler, dependencies.items[i]);
    }
    return remedy;
}

static void start_next_remedy(Reconciler *reconciler) {
    for (size_t i = 0; i < reconciler->remedies.count; i++)
        if (reconciler->progress[reconciler->remedies.items[i]].stage != STAGE_SETTLED) {
            order_enqueue(reconciler, first_step_of(reconciler, reconciler->remedies.items[i]));
            return;
        }
    for (size_t i = 0; i < reconciler->plan->actions.count; i++)
        if (action_at_index(reconciler, i)->is_remedy &&
            reconciler->progress[i].stage != STAGE_SETTLED)
            record_set(reconciler, i, PLAN_SKIPPED, S("no failure called for this remedy"));
    reconciler->is_concluded = true;
}

static void enter_open_phase(Reconciler *reconciler) {
    const Plan *plan = reconciler->plan;
    while (reconciler->phase < plan->phases.count && reconciler->open_in[reconciler->phase] == 0)
        reconciler->phase++;
    if (reconciler->phase == plan->phases.count) {
        start_next_remedy(reconciler);
        return;
    }
    const Phase *phase = &plan->phases.items[reconciler->phase];
    for (size_t i = phase->first; i < phase->end; i++)
        enqueue_if_free(reconciler, i);
}

void order_start(Reconciler *reconciler) {
    const Plan *plan = reconciler->plan;
    reconciler->open_in = arena_array(reconciler->arena, size_t, plan->phases.count);
    reconciler->stopper_of = arena_array(reconciler->arena, size_t, plan->phases.count);
    reconciler->stopper = reconciler->first_failure = NO_ACTION;
    for (size_t i = 0; i < plan->phases.count; i++)
        reconciler->stopper_of[i] = NO_ACTION;
    for (size_t i = 0; i < plan->actions.count; i++) {
        const PlanAction *action = &plan->actions.items[i];
        reconciler->progress[i].open_dependencies = action->dependencies.count;
        reconciler->open_in[action->phase] += !action->is_remedy;
    }
    enter_open_phase(reconciler);
}

/* Later phases wait for an approval without naming it, so they stop if it cannot be asked for. */
static bool guards_later_phases(const PlanAction *action) {
    return action->nature == NATURE_APPROVAL && policy_stops_plan(&action->policy);
}

void order_settle(Reconciler *reconciler, size_t index, size_t blocker) {
    const PlanAction *action = action_at_index(reconciler, index);
    reconciler->progress[index].stage = STAGE_SETTLED;
    if (reconciler->stopper == NO_ACTION && blocker != NO_ACTION && guards_later_phases(action)) {
        reconciler->stopper = blocker;
        order_wake(reconciler, true);
    }
    for (size_t i = 0; i < action->dependents.count; i++) {
        size_t dependent = action->dependents.items[i];
        Progress *progress = &reconciler->progress[dependent];
        progress->open_dependencies--;
        if (blocker != NO_ACTION &&
            action->is_remedy == action_at_index(reconciler, dependent)->is_remedy)
            progress->blocker = blocker;
        enqueue_if_free(reconciler, dependent);
    }
    if (action->is_remedy ||
        (--reconciler->open_in[action->phase] == 0 && action->phase == reconciler->phase))
        enter_open_phase(reconciler);
}

static void call_for_remedy(Reconciler *reconciler, size_t index) {
    size_t remedy = action_at_index(reconciler, index)->remedy;
    if (remedy == NO_ACTION || remedy == index || reconciler->progress[remedy].cause != NO_ACTION)
        return;
    reconciler->progress[remedy].cause = index;
    vec_push(reconciler->arena, &reconciler->remedies, remedy);
}

void order_settle_failure(Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    OnFailure policy = action->policy.on_failure;
    if (policy == FAILURE_CONTINUE) {
        order_settle(reconciler, index, NO_ACTION);
        return;
    }
    size_t *stopper = policy == FAILURE_STOP_PHASE ? &reconciler->stopper_of[action->phase]
                                                   : &reconciler->stopper;
    if (*stopper == NO_ACTION)
        *stopper = index;
    if (reconciler->first_failure == NO_ACTION)
        reconciler->first_failure = index;
    call_for_remedy(reconciler, index);
    order_wake(reconciler, true);
    order_settle(reconciler, index, index);
}

size_t order_blocker(const Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    if (reconciler->progress[index].blocker != NO_ACTION || action->is_remedy)
        return reconciler->progress[index].blocker;
    return reconciler->stopper != NO_ACTION ? reconciler->stopper
                                            : reconciler->stopper_of[action->phase];
}
