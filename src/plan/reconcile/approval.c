/* An approval is of a subject: the plan's content, its variables, the files that it names, and what
 * it has fetched and built so far. */
#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"

static Token token_of_both(Token first, Token second) {
    SCRATCH(scratch);
    return token_of(str_format(scratch, "%s%s", first.text, second.text));
}

static void ask(Reconciler *reconciler, size_t index, bool is_voided) {
    SCRATCH(scratch);
    const Assessment *assessment = &reconciler->progress[index].assessment;
    Buf message = {.arena = scratch};
    buf_add(&message, assessment->heading);
    if (is_voided)
        buf_add_c(&message, " again, as the plan or its inputs have changed");
    buf_add(&message, assessment->question);
    record_begin_attempt(reconciler, index);
    record_defer(reconciler, index, buf_str(&message), 0);
}

static void refuse(Reconciler *reconciler, size_t index, Str message) {
    reconciler->progress[index].decision = (Decision){0};
    record_fail(reconciler, index, &(Result){RESULT_FAILED, message});
    order_settle_failure(reconciler, index);
}

static void follow_decision(Reconciler *reconciler, size_t index, Token revision) {
    SCRATCH(scratch);
    Decision decision = reconciler->progress[index].decision;
    Str message =
        str_format(scratch, "%s by %s%s%s", decision.approved ? "approved" : "rejected",
                   decision.actor.ptr, decision.comment.len ? ": " : "", decision.comment.ptr);
    if (!decision.approved) {
        refuse(reconciler, index, message);
        return;
    }
    Value *outputs = map_new(scratch);
    map_set(scratch, outputs, "approvedBy", value_string(scratch, decision.actor));
    record_at(reconciler, index)->revision = revision;
    record_succeed(reconciler, index, &(Result){RESULT_DONE, message, .outputs = outputs});
    order_settle(reconciler, index, NO_ACTION);
}

static void announce(Reconciler *reconciler, size_t index, Token subject) {
    Progress *progress = &reconciler->progress[index];
    if (action_at_index(reconciler, index)->executor->act &&
        !token_equal(progress->announced, subject))
        queue_push(reconciler->arena, &reconciler->unannounced, index);
    progress->announced = subject;
}

bool reconciler_next_to_announce(Reconciler *reconciler, size_t *index) {
    return queue_pop(&reconciler->unannounced, index);
}

void decide_approval(Reconciler *reconciler, size_t index) {
    const Plan *plan = reconciler->plan;
    const PlanAction *action = action_at_index(reconciler, index);
    ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    Token inputs = inputs_before_approval(reconciler->state, index);
    Token files = progress->assessment.files;
    /* It passes on the changes of what came before it. */
    Token revision = token_of_both(progress->fingerprint, inputs);
    Token subject = progress->fingerprint =
        token_of_both(token_of_both(plan->digest, files), inputs);

    if (token_equal(record->done, subject)) {
        bool is_revised = !token_equal(record->revision, revision);
        record->revision = revision;
        record_confirm(reconciler, index, is_revised);
        order_settle(reconciler, index, NO_ACTION);
        return;
    }
    if (reconciler->options.dry_run) {
        record->revision = revision;
        progress->is_unpredicted = true;
        record_predict(reconciler, index, S("would wait for approval"), (Str){0});
        return;
    }
    bool is_asked = record->status == PLAN_WAITING && token_equal(record->tried, subject);
    if (is_asked && token_equal(progress->decision.subject, subject)) {
        follow_decision(reconciler, index, revision);
        return;
    }
    bool is_voided = token_is_set(record->done) || token_is_set(progress->decision.subject);
    progress->decision = (Decision){0};
    if (is_voided)
        record_void(reconciler, index);
    if (is_asked)
        record_report(reconciler, index, NULL, (Str){0});
    else
        ask(reconciler, index, is_voided);
    int64_t deadline =
        action->policy.timeout > 0 ? record->started_at + milliseconds(action->policy.timeout) : 0;
    if (deadline && reconciler->now >= deadline) {
        refuse(reconciler, index, S("timed out: nobody approved it"));
        return;
    }
    announce(reconciler, index, subject);
    order_park(reconciler, index, deadline);
}

void reconciler_decide(Reconciler *reconciler, size_t index, Decision decision) {
    Progress *progress = &reconciler->progress[index];
    if (token_equal(progress->decision.subject, decision.subject))
        return;
    decision.actor = str_copy(reconciler->arena, decision.actor);
    decision.comment = str_copy(reconciler->arena, decision.comment);
    progress->decision = decision;
    if (progress->stage == STAGE_PARKED)
        order_enqueue(reconciler, index);
}
