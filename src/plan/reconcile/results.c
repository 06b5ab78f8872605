/* What follows from the result of a piece of work. */
#include "base/duration.h"
#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"

#include <inttypes.h>
#include <math.h>

static void finish_well(Reconciler *reconciler, size_t index, const Result *result) {
    const ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    bool is_gate = action_at_index(reconciler, index)->nature == NATURE_GATE;
    bool is_superseded = result->superseded_by.len;
    if (!progress->has_begun && !progress->work.is_new && !is_gate && !is_superseded)
        record_confirm(reconciler, index, true);
    else if (!(is_superseded && record->status == PLAN_SUPERSEDED && progress->work.is_healing))
        record_succeed(reconciler, index, result);
    if (progress->work.is_healing) {
        healing_finished(reconciler, index, true);
        return;
    }
    /* What follows would be tested against, or built on, another plan's objects. */
    bool blocks = is_superseded && progress->work.is_new;
    if (!blocks)
        healing_enlist(reconciler, index);
    order_settle(reconciler, index, blocks ? index : NO_ACTION);
}

static void defer(Reconciler *reconciler, size_t index, Str cause) {
    SCRATCH(scratch);
    const Policy *policy = &action_at_index(reconciler, index)->policy;
    const ActionRecord *record = record_at(reconciler, index);
    int64_t made = record->attempts - record->earlier_attempts;
    double growth = policy->initial_interval > 0 ? pow(policy->multiplier, (double)(made - 1)) : 0;
    int64_t pause = milliseconds(fmin(policy->initial_interval * growth, policy->max_interval));
    Buf message = {.arena = scratch};
    buf_format(&message, "%.*s" NEXT_ATTEMPT_NOTE "%" PRId64 " of %" PRId64 " follows after ",
               STR_ARG(cause), made + 1, policy->max_attempts);
    duration_write(&message, pause * (NANOS_PER_SECOND / 1000));
    record_defer(reconciler, index, buf_str(&message), reconciler->now + pause);
    order_park(reconciler, index, record->retry_at);
}

void predict_change(Reconciler *reconciler, size_t index, Str message, const Result *observed) {
    const PlanAction *action = action_at_index(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    ActionRecord *record = record_at(reconciler, index);
    /* An observation may already tell the outputs, such as the commit that a branch is at. */
    const char *pin = action->executor->pin;
    progress->is_unpredicted = !(observed && pin && map_get(observed->outputs, pin));
    if (!progress->is_unpredicted)
        record_foresee_outputs(reconciler, index, observed->outputs);
    record->revision =
        action->nature == NATURE_GATE ? progress->fingerprint : token_of(action->name);
    record_predict(reconciler, index, message, observed ? observed->diff : (Str){0});
}

static void finish_badly(Reconciler *reconciler, size_t index, const Result *result) {
    SCRATCH(scratch);
    const ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    if (reconciler->options.dry_run && reconciler->would_change) {
        predict_change(
            reconciler, index,
            str_format(scratch, "may change; before the earlier changes: %s", result->message.ptr),
            NULL);
        return;
    }
    /* A thing that stays out of reach is recorded once. */
    bool is_known = progress->is_unhealed && !progress->has_begun &&
                    str_equal(record->message, result->message);
    if (!progress->has_begun && !is_known && !reconciler->options.dry_run)
        record_begin_attempt(reconciler, index);
    if (!progress->work.is_healing && !reconciler->options.dry_run && !result->is_last_attempt &&
        record->attempts - record->earlier_attempts <
            action_at_index(reconciler, index)->policy.max_attempts) {
        defer(reconciler, index, result->message);
        return;
    }
    if (!is_known)
        record_fail(reconciler, index, result);
    if (progress->work.is_healing)
        healing_finished(reconciler, index, false);
    else
        order_settle_failure(reconciler, index);
}

static void finish_stopped(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    Progress *progress = &reconciler->progress[index];
    if (progress->has_begun && reconciler->cancelled_by.ptr)
        record_fail(reconciler, index,
                    &(Result){RESULT_STOPPED, str_format(scratch, "cancelled by %s",
                                                         reconciler->cancelled_by.ptr)});
    else if (progress->has_begun && !is_under_way_elsewhere(reconciler, index))
        record_interrupt(reconciler, index);
    if (progress->work.is_healing)
        healing_finished(reconciler, index, !progress->is_unhealed);
    else
        order_enqueue(reconciler, index);
}

static bool go_on_to_act(Reconciler *reconciler, size_t index, const Result *result) {
    SCRATCH(scratch);
    Progress *progress = &reconciler->progress[index];
    if (reconciler->options.dry_run) {
        predict_change(reconciler, index,
                       str_format(scratch, "would change%s%.*s", result->message.len ? ": " : "",
                                  STR_ARG(result->message)),
                       result);
        return false;
    }
    if (reconciler->is_suspended || reconciler->cancelled_by.ptr) {
        finish_stopped(reconciler, index);
        return false;
    }
    progress->work.is_new |= result->has_edited_files;
    if (!progress->has_begun)
        record_begin_attempt(reconciler, index);
    if (!progress->work.is_healing && decide_if_blocked(reconciler, index))
        return false;
    record_intend(reconciler, index);
    progress->work.kind = WORK_ACT;
    reconciler->working++;
    return true;
}

static void take_assessment(Reconciler *reconciler, size_t index, Assessment assessment) {
    Progress *progress = &reconciler->progress[index];
    if (assessment.question.len)
        assessment.question = str_copy(reconciler->arena, assessment.question);
    progress->assessment = assessment;
    progress->is_assessed = true;
    order_enqueue_first(reconciler, index);
}

bool reconciler_finish(Reconciler *reconciler, size_t index, const Result *result, int64_t now) {
    Progress *progress = &reconciler->progress[index];
    reconciler->now = now;
    reconciler->working--;
    if (progress->work.is_rejoining &&
        !token_equal(record_at(reconciler, index)->tried, progress->fingerprint)) {
        record_fail(reconciler, index,
                    &(Result){RESULT_STOPPED, S("given up, as its inputs have changed")});
        order_enqueue(reconciler, index);
    } else if (result->kind == RESULT_STOPPED) {
        finish_stopped(reconciler, index);
    } else if (progress->work.kind == WORK_AWAIT && result->kind == RESULT_DONE) {
        progress->is_alone = true;
        order_enqueue(reconciler, index);
    } else if (progress->work.kind == WORK_ASSESS && result->kind == RESULT_DONE) {
        take_assessment(reconciler, index, *result->assessment);
    } else if (progress->work.kind == WORK_AWAIT || progress->work.kind == WORK_ASSESS) {
        record_fail(reconciler, index, result);
        order_settle_failure(reconciler, index);
    } else if (result->kind == RESULT_DIFFERS) {
        return go_on_to_act(reconciler, index, result);
    } else if (result->kind == RESULT_FAILED) {
        finish_badly(reconciler, index, result);
    } else {
        finish_well(reconciler, index, result);
    }
    return false;
}
