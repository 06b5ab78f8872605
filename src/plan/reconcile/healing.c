/* Under --watch: restores what has drifted, with the inputs that it was applied with. */
#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"

/* Between sweeps, an action is healed only so often, in case something else keeps undoing it. */
enum { HEALS_PER_SWEEP = 10 };
/* The pause after a sweep is at least so many times as long as the sweep. */
enum { REST_FACTOR = 2 };

void healing_enlist(Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    if (!reconciler->options.watch || action->nature != NATURE_OBSERVED || action->is_remedy)
        return;
    progress->inputs = inputs_gather(reconciler->arena, reconciler->state, index, NO_ACTION);
    progress->is_watched = action->executor->watch;
    vec_push(reconciler->arena, &reconciler->healable, index);
    if (!reconciler->next_sweep_at && !reconciler->sweep_started_at)
        reconciler->next_sweep_at = reconciler->now + milliseconds(reconciler->options.interval);
}

/* It has succeeded, and at most its healing has gone wrong since. */
static bool is_kept_up(const Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    const ActionRecord *record = record_at(reconciler, index);
    return action->nature == NATURE_OBSERVED && !action->is_remedy && token_is_set(record->done) &&
           (record->status == PLAN_SUCCEEDED || record->status == PLAN_RUNNING ||
            record->status == PLAN_INTERRUPTED ||
            (record->status == PLAN_FAILED && !record->round));
}

void healing_start(Reconciler *reconciler) {
    reconciler->first_failure = reconciler->stopper = NO_ACTION;
    reconciler->is_concluded = true;
    reconciler->next_sweep_at = reconciler->now;
    for (size_t i = 0; i < reconciler->plan->actions.count; i++) {
        Progress *progress = &reconciler->progress[i];
        progress->stage = STAGE_SETTLED;
        if (!is_kept_up(reconciler, i))
            continue;
        progress->fingerprint = record_at(reconciler, i)->done;
        progress->is_unhealed = record_at(reconciler, i)->status == PLAN_FAILED;
        reconciler->unhealed += progress->is_unhealed;
        healing_enlist(reconciler, i);
    }
}

bool reconciler_needs_upkeep(const Reconciler *reconciler) {
    if (!reconciler->is_concluded || reconciler->first_failure != NO_ACTION ||
        reconciler->cancelled_by.ptr)
        return false;
    for (size_t i = 0; i < reconciler->plan->actions.count; i++)
        if (is_kept_up(reconciler, i))
            return true;
    return false;
}

bool reconciler_is_resting(const Reconciler *reconciler) {
    return !healing_may_run(reconciler) ||
           (!reconciler->healing && !reconciler->suspects.list.count &&
            reconciler->next_sweep_at > reconciler->now);
}

void reconciler_set_interval(Reconciler *reconciler, double interval) {
    reconciler->options.interval = interval;
}

bool reconciler_next_to_watch(Reconciler *reconciler, size_t *index) {
    while (reconciler->watches_handed_out < reconciler->healable.count) {
        *index = reconciler->healable.items[reconciler->watches_handed_out++];
        if (reconciler->progress[*index].is_watched)
            return true;
    }
    return false;
}

void reconciler_lose_watch(Reconciler *reconciler, size_t index) {
    reconciler->progress[index].is_watched = false;
}

static bool waits_for_sweep(const Progress *progress) {
    return !progress->is_watched || progress->is_unhealed ||
           progress->recent_heals >= HEALS_PER_SWEEP;
}

static void enqueue(Reconciler *reconciler, size_t index) {
    Progress *progress = &reconciler->progress[index];
    if (progress->stage == STAGE_SETTLED) {
        progress->stage = STAGE_QUEUED;
        queue_push(reconciler->arena, &reconciler->suspects, index);
    }
}

void reconciler_suspect(Reconciler *reconciler, size_t index) {
    Progress *progress = &reconciler->progress[index];
    progress->is_suspect = true;
    if (!waits_for_sweep(progress))
        enqueue(reconciler, index);
}

static void sweep(Reconciler *reconciler) {
    reconciler->sweep_started_at = reconciler->now;
    reconciler->next_sweep_at = 0;
    for (size_t i = 0; i < reconciler->healable.count; i++) {
        Progress *progress = &reconciler->progress[reconciler->healable.items[i]];
        if (waits_for_sweep(progress) &&
            record_at(reconciler, reconciler->healable.items[i])->status != PLAN_SUPERSEDED)
            enqueue(reconciler, reconciler->healable.items[i]);
        progress->recent_heals = 0;
    }
}

/* While other actions work, a difference may be their doing, and meant. */
bool healing_may_run(const Reconciler *reconciler) {
    return reconciler->healable.count && reconciler->first_failure == NO_ACTION &&
           !reconciler->cancelled_by.ptr && reconciler->working == reconciler->healing &&
           reconciler->ready.list.count == 0 &&
           (reconciler->is_concluded || reconciler->approvals_waiting);
}

bool healing_next(Reconciler *reconciler, size_t *index) {
    if (!healing_may_run(reconciler))
        return false;
    if (reconciler->next_sweep_at && reconciler->now >= reconciler->next_sweep_at)
        sweep(reconciler);
    if (!queue_pop(&reconciler->suspects, index)) {
        if (reconciler->sweep_started_at) {
            int64_t rest = (reconciler->now - reconciler->sweep_started_at) * REST_FACTOR;
            reconciler->next_sweep_at =
                reconciler->now + MAX(rest, milliseconds(reconciler->options.interval));
            reconciler->sweep_started_at = 0;
        }
        return false;
    }
    Progress *progress = &reconciler->progress[*index];
    progress->is_suspect = progress->has_begun = false;
    progress->work = (Work){.index = *index, .is_healing = true};
    reconciler->healing++;
    decide_start_work(reconciler, *index, WORK_OBSERVE);
    return true;
}

void healing_finished(Reconciler *reconciler, size_t index, bool succeeded) {
    Progress *progress = &reconciler->progress[index];
    reconciler->healing--;
    reconciler->unhealed += !succeeded;
    reconciler->unhealed -= progress->is_unhealed;
    progress->is_unhealed = !succeeded;
    progress->recent_heals += progress->work.kind == WORK_ACT;
    progress->stage = STAGE_SETTLED;
    if (progress->is_suspect)
        reconciler_suspect(reconciler, index);
}
