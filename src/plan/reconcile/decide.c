/* What an action needs, once its turn has come. */
#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"

/* It had succeeded before the failure beside it, which a resumed round meets first. */
static bool success_stands(const Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    return record->status == PLAN_SUCCEEDED && reconciler->progress[index].blocker == NO_ACTION &&
           (record->round == reconciler->state->record.round ||
            token_equal(record->done, inputs_fingerprint(reconciler->state, index, NO_ACTION)));
}

bool decide_if_blocked(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    const ActionRecord *record = record_at(reconciler, index);
    size_t blocker = order_blocker(reconciler, index);
    if (blocker == NO_ACTION && !reconciler->cancelled_by.ptr)
        return false;
    bool has_failed =
        record->status == PLAN_FAILED && record->round == reconciler->state->record.round;
    if (record->status == PLAN_SUCCEEDED || record->status == PLAN_INTERRUPTED ||
        record->status == PLAN_SUPERSEDED || has_failed) {
        /* What has happened to it says more than that it was not reached. */
    } else if (reconciler->cancelled_by.ptr) {
        record_set(reconciler, index, PLAN_CANCELLED,
                   str_format(scratch, "cancelled by %s", reconciler->cancelled_by.ptr));
    } else if (record->status == PLAN_WAITING && record->retry_at) {
        Str cause, next;
        str_cut(record->message, S(NEXT_ATTEMPT_NOTE), &cause, &next);
        record_fail(reconciler, index, &(Result){RESULT_FAILED, cause});
        order_settle_failure(reconciler, index);
        return true;
    } else {
        PlanStatus status = record_at(reconciler, blocker)->status;
        record_set(reconciler, index, PLAN_SKIPPED,
                   str_format(scratch, "not run: %s %s",
                              action_at_index(reconciler, blocker)->name.ptr,
                              status == PLAN_SUPERSEDED    ? "is superseded"
                              : status == PLAN_INTERRUPTED ? "was interrupted"
                                                           : "failed"));
    }
    order_settle(reconciler, index, success_stands(reconciler, index) ? NO_ACTION : blocker);
    return true;
}

static bool settle_if_unpredictable(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    const PlanAction *action = action_at_index(reconciler, index);
    for (size_t i = 0; i < action->readings.count && reconciler->options.dry_run; i++) {
        size_t read = action->readings.items[i].action;
        if (!reconciler->progress[read].is_unpredicted)
            continue;
        reconciler->progress[index].is_unpredicted = true;
        record_at(reconciler, index)->revision = token_of(action->name);
        record_predict(reconciler, index,
                       str_format(scratch, "may run, depending on the result of %s",
                                  action_at_index(reconciler, read)->name.ptr),
                       (Str){0});
        return true;
    }
    return false;
}

static bool needs_assessment(const PlanAction *action) {
    return action->when || action->nature == NATURE_APPROVAL;
}

static bool settle_if_unwanted(Reconciler *reconciler, size_t index) {
    if (!action_at_index(reconciler, index)->when ||
        reconciler->progress[index].assessment.is_wanted)
        return false;
    record_set(reconciler, index, PLAN_SKIPPED, S("its condition does not hold"));
    order_settle(reconciler, index, NO_ACTION);
    return true;
}

static bool settle_if_finished(Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    Nature nature = action_at_index(reconciler, index)->nature;
    bool is_this_round = record->round == reconciler->state->record.round;
    if (record->status == PLAN_FAILED && is_this_round) {
        record_report(reconciler, index, NULL, (Str){0});
        order_settle_failure(reconciler, index);
        return true;
    }
    bool stands = !reconciler->progress[index].work.is_new &&
                  (nature == NATURE_ONE_SHOT ||
                   (nature == NATURE_GATE && is_this_round && !token_is_set(record->tried)));
    if (stands) {
        record_confirm(reconciler, index, false);
        order_settle(reconciler, index, NO_ACTION);
    }
    return stands;
}

/* A one-shot that may or may not have had its effect, and that nobody has allowed to be repeated.
 */
static bool is_in_doubt(const Reconciler *reconciler, size_t index) {
    const PlanAction *action = action_at_index(reconciler, index);
    const ActionRecord *record = record_at(reconciler, index);
    return action->nature == NATURE_ONE_SHOT && token_is_set(record->effort) &&
           token_equal(record->tried, reconciler->progress[index].fingerprint) &&
           record->attempts - record->earlier_attempts >= action->policy.max_attempts;
}

/* Nothing may run beside the process that a dead driver left; but if nothing would, why wait? */
static bool must_await_leftovers(const Reconciler *reconciler, size_t index) {
    return token_is_set(record_at(reconciler, index)->effort) &&
           !reconciler->progress[index].is_alone && !reconciler->options.dry_run &&
           !(is_in_doubt(reconciler, index) &&
             action_at_index(reconciler, index)->policy.on_failure == FAILURE_STOP_PLAN);
}

void decide_start_work(Reconciler *reconciler, size_t index, WorkKind kind) {
    Progress *progress = &reconciler->progress[index];
    double timeout = action_at_index(reconciler, index)->policy.timeout;
    int64_t start = kind == WORK_AWAIT || progress->work.is_rejoining
                        ? record_at(reconciler, index)->started_at
                        : reconciler->now;
    progress->work.kind = kind;
    progress->work.deadline = timeout > 0 ? start + milliseconds(timeout) : 0;
    progress->stage = STAGE_WORKING;
    reconciler->working++;
}

static bool begin(Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    Nature nature = action_at_index(reconciler, index)->nature;
    Progress *progress = &reconciler->progress[index];
    if (reconciler->options.dry_run &&
        (nature == NATURE_ONE_SHOT || (nature == NATURE_GATE && reconciler->would_change))) {
        predict_change(reconciler, index, nature == NATURE_GATE ? S("would check") : S("would run"),
                       NULL);
        return false;
    }
    /* Looking again at what has succeeded is no attempt, until it shows a difference. */
    if ((progress->work.is_new || token_is_set(record->tried)) && !reconciler->options.dry_run)
        record_begin_attempt(reconciler, index);
    if (nature == NATURE_ONE_SHOT)
        record_intend(reconciler, index);
    decide_start_work(reconciler, index, nature == NATURE_ONE_SHOT ? WORK_ACT : WORK_OBSERVE);
    return true;
}

/* A remedy runs once in a round, though resuming that may meet its failures in another order. */
static Token fingerprint_of(const Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    if (action_at_index(reconciler, index)->is_remedy &&
        record->round == reconciler->state->record.round)
        return token_is_set(record->tried) ? record->tried : record->done;
    return inputs_fingerprint(reconciler->state, index, reconciler->progress[index].cause);
}

/* Whatever has failed meanwhile, work that goes on elsewhere is followed to its end. */
static void rejoin(Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    progress->has_begun = true;
    progress->fingerprint = fingerprint_of(reconciler, index);
    progress->work = (Work){.index = index,
                            .is_new = !token_equal(record->done, progress->fingerprint),
                            .is_rejoining = true,
                            .is_abandoned = reconciler->cancelled_by.ptr ||
                                            !token_equal(record->tried, progress->fingerprint)};
    record_report(reconciler, index, NULL, (Str){0});
    decide_start_work(reconciler, index, WORK_ACT);
}

bool decide_action(Reconciler *reconciler, size_t index) {
    const ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    if (is_under_way_elsewhere(reconciler, index)) {
        rejoin(reconciler, index);
        return true;
    }
    bool is_assessed = progress->is_assessed;
    progress->has_begun = progress->is_assessed = false;
    if (decide_if_blocked(reconciler, index) || settle_if_unpredictable(reconciler, index))
        return false;
    if (!is_assessed && needs_assessment(action_at_index(reconciler, index))) {
        progress->work = (Work){.index = index};
        decide_start_work(reconciler, index, WORK_ASSESS);
        return true;
    }
    if (settle_if_unwanted(reconciler, index))
        return false;
    progress->fingerprint = fingerprint_of(reconciler, index);
    progress->work =
        (Work){.index = index, .is_new = !token_equal(record->done, progress->fingerprint)};
    if (settle_if_finished(reconciler, index))
        return false;
    if (action_at_index(reconciler, index)->nature == NATURE_APPROVAL) {
        decide_approval(reconciler, index);
        return false;
    }
    if (must_await_leftovers(reconciler, index)) {
        record_set(reconciler, index, PLAN_INTERRUPTED,
                   S("interrupted; waits until no process of that attempt is left"));
        decide_start_work(reconciler, index, WORK_AWAIT);
        return true;
    }
    if (is_in_doubt(reconciler, index)) {
        record_interrupt(reconciler, index);
        order_settle_failure(reconciler, index);
        return false;
    }
    if (record->status == PLAN_WAITING && record->retry_at > reconciler->now &&
        token_equal(record->tried, progress->fingerprint) && !reconciler->options.dry_run) {
        order_park(reconciler, index, record->retry_at);
        return false;
    }
    return begin(reconciler, index);
}
