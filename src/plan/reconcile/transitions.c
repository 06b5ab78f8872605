#include "plan/reconcile/inputs.h"
#include "plan/reconcile/progress.h"
#include "value/json.h"

#include <inttypes.h>

void record_keep_texts(Reconciler *reconciler, size_t index) {
    ActionRecord *record = record_at(reconciler, index);
    Arena *texts = arena_new();
    record->message = str_copy(texts, record->message);
    record->process = str_copy(texts, record->process);
    record->outputs = str_copy(texts, record->outputs);
    arena_free(reconciler->progress[index].texts);
    reconciler->progress[index].texts = texts;
}

static void report(Reconciler *reconciler, Change change, Str event, Str detail) {
    reconciler->options.report(reconciler->options.context, change, event, detail);
}

void record_report(Reconciler *reconciler, size_t index, const char *event, Str detail) {
    report(reconciler, (Change){index}, str_from(event), detail);
}

static void change_status(Reconciler *reconciler, size_t index, PlanStatus status, Str message) {
    ActionRecord *record = record_at(reconciler, index);
    reconciler->superseded += status == PLAN_SUPERSEDED;
    reconciler->superseded -= record->status == PLAN_SUPERSEDED;
    record->status = status;
    record->message = message;
    record_keep_texts(reconciler, index);
}

void record_set(Reconciler *reconciler, size_t index, PlanStatus status, Str message) {
    const ActionRecord *record = record_at(reconciler, index);
    bool is_same = record->status == status && str_equal(record->message, message);
    change_status(reconciler, index, status, message);
    record_report(reconciler, index, is_same ? NULL : plan_status_names[status], record->message);
}

/* The rest of the record has changed, even if these two have not. */
static void conclude(Reconciler *reconciler, size_t index, PlanStatus status, Str message) {
    ActionRecord *record = record_at(reconciler, index);
    record->finished_at = reconciler->now;
    record->retry_at = 0;
    change_status(reconciler, index, status, message);
    record_report(reconciler, index, plan_status_names[status], record->message);
}

void record_begin_attempt(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    const PlanAction *action = action_at_index(reconciler, index);
    ActionRecord *record = record_at(reconciler, index);
    Progress *progress = &reconciler->progress[index];
    int64_t round = reconciler->state->record.round;
    if (!token_equal(record->tried, progress->fingerprint))
        record->attempts = record->earlier_attempts = 0;
    else if (record->round != round && record->status != PLAN_INTERRUPTED)
        record->earlier_attempts = record->attempts;
    record->attempts++;
    record->tried = progress->fingerprint;
    record->round = round;
    record->started_at = reconciler->now;
    record->finished_at = record->retry_at = 0;
    progress->has_begun = true;
    if (action->nature == NATURE_APPROVAL)
        return;
    change_status(reconciler, index, PLAN_RUNNING, S(""));
    record_report(reconciler, index, "Running",
                  str_format(scratch, "%s, attempt %" PRId64 "%s", action->executor->name,
                             record->attempts, progress->work.is_new ? "" : ", after drift"));
}

/* Under --watch, what is only restored is no reason to repeat the steps that follow it. */
static bool only_restores(const Reconciler *reconciler, size_t index) {
    const Work *work = &reconciler->progress[index].work;
    return (reconciler->options.only_restores || work->is_healing) && !work->is_new;
}

void record_intend(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    const PlanAction *action = action_at_index(reconciler, index);
    ActionRecord *record = record_at(reconciler, index);
    record->effort = token_of(str_format(scratch, "%s %s %" PRId64 " %" PRId64 " %s %s",
                                         reconciler->plan->name.ptr, action->name.ptr,
                                         reconciler->now, record->attempts, record->revision.text,
                                         reconciler->state->record.driver.ptr));
    record->process = S("");
    if (!only_restores(reconciler, index))
        record->revision = record->effort;
    if (reconciler->progress[index].work.is_new)
        record->done = (Token){0};
    if (action->nature == NATURE_OBSERVED)
        report(reconciler, (Change){index, .is_repeated = true}, S("Changing"),
               str_from(action->executor->name));
}

void record_void(Reconciler *reconciler, size_t index) {
    record_at(reconciler, index)->done = (Token){0};
    report(reconciler, (Change){index, .is_repeated = true}, S("Voided"),
           S("the plan or its inputs have changed"));
}

void record_confirm(Reconciler *reconciler, size_t index, bool was_observed) {
    ActionRecord *record = record_at(reconciler, index);
    bool is_same = record->status == PLAN_SUCCEEDED;
    record->tried = (Token){0};
    if (is_same && reconciler->progress[index].work.is_healing)
        return;
    if (!is_same)
        change_status(reconciler, index, PLAN_SUCCEEDED, S("unchanged"));
    report(reconciler, (Change){index, .is_unchanged = true},
           !is_same       ? S("Succeeded")
           : was_observed ? S("Observed")
                          : (Str){0},
           S("unchanged"));
}

static void set_outputs(Arena *arena, ActionRecord *record, const Value *outputs) {
    Buf json = {.arena = arena};
    JsonStyle compact = {.item_separator = ",", .key_separator = ":", .keep_unicode = true};
    bool written =
        map_count(outputs) && json_write(&json, outputs, &compact, &(Error){.arena = arena});
    record->outputs = written ? buf_str(&json) : S("");
}

static void revise(Reconciler *reconciler, size_t index, const Result *result) {
    SCRATCH(scratch);
    const PlanAction *action = action_at_index(reconciler, index);
    ActionRecord *record = record_at(reconciler, index);
    const char *pin = action->executor->pin;
    const Value *before = pin ? map_get(record_outputs(scratch, record), pin) : NULL;
    const Value *after = pin ? map_get(result->outputs, pin) : NULL;
    Buf digest = {.arena = scratch};
    if (before && after && !value_equal(before, after)) {
        buf_add_c(&digest, record->revision.text);
        fingerprint_add(&digest, after);
        record->revision = token_of(buf_str(&digest));
    } else if (action->nature == NATURE_GATE || !token_is_set(record->revision)) {
        /* A gate passes on the changes of what it depends on. */
        record->revision = reconciler->progress[index].fingerprint;
    }
}

void record_succeed(Reconciler *reconciler, size_t index, const Result *result) {
    SCRATCH(scratch);
    ActionRecord *record = record_at(reconciler, index);
    const Progress *progress = &reconciler->progress[index];
    bool is_superseded = result->superseded_by.len;
    bool has_new_outputs = progress->work.is_new || progress->work.kind == WORK_ACT ||
                           action_at_index(reconciler, index)->nature == NATURE_GATE;
    if (has_new_outputs) {
        revise(reconciler, index, result);
        set_outputs(scratch, record, result->outputs);
    }
    if (!(is_superseded && progress->work.is_new))
        record->done = progress->fingerprint;
    record->tried = record->effort = (Token){0};
    record->process = S("");
    record->round = reconciler->state->record.round;
    conclude(reconciler, index, is_superseded ? PLAN_SUPERSEDED : PLAN_SUCCEEDED,
             is_superseded ? result->superseded_by : result->message);
}

void record_fail(Reconciler *reconciler, size_t index, const Result *result) {
    SCRATCH(scratch);
    ActionRecord *record = record_at(reconciler, index);
    const Progress *progress = &reconciler->progress[index];
    if (action_at_index(reconciler, index)->nature != NATURE_OBSERVED && progress->has_begun)
        set_outputs(scratch, record, result->outputs);
    /* Failing again in the same way is no reason to redo what was let past the failure. */
    if (progress->has_begun && token_is_set(record->effort) &&
        token_equal(record->revision, record->effort))
        record->revision = token_of(str_format(scratch, "failed %s", record->tried.text));
    if (progress->has_begun)
        record->effort = (Token){0};
    /* Healing tries again by itself, and so does a drive that resumes the round. */
    record->round = progress->work.is_healing ? 0 : reconciler->state->record.round;
    conclude(reconciler, index, result->kind == RESULT_STOPPED ? PLAN_CANCELLED : PLAN_FAILED,
             result->message);
}

void record_defer(Reconciler *reconciler, size_t index, Str message, int64_t until) {
    ActionRecord *record = record_at(reconciler, index);
    record->effort = (Token){0};
    record->retry_at = until;
    change_status(reconciler, index, PLAN_WAITING, message);
    record_report(reconciler, index, "Waiting", record->message);
}

void record_interrupt(Reconciler *reconciler, size_t index) {
    SCRATCH(scratch);
    ActionRecord *record = record_at(reconciler, index);
    if (action_at_index(reconciler, index)->nature != NATURE_ONE_SHOT) {
        record->earlier_attempts = MIN(record->earlier_attempts + 1, record->attempts);
        record_set(reconciler, index, PLAN_INTERRUPTED,
                   S("interrupted; it will be observed again"));
        return;
    }
    record_set(reconciler, index, PLAN_INTERRUPTED,
               reconciler->plan->namespace.len
                   ? S("interrupted, so its outcome is unknown; the annotation planifest.io/retry "
                       "repeats it")
                   : str_format(scratch,
                                "interrupted, so its outcome is unknown; `muster plan retry %s` "
                                "repeats it",
                                reconciler->plan->name.ptr));
}

void record_predict(Reconciler *reconciler, size_t index, Str message, Str diff) {
    reconciler->would_change = true;
    change_status(reconciler, index, PLAN_PENDING, message);
    report(reconciler, (Change){index, .diff = diff}, (Str){0}, (Str){0});
    order_settle(reconciler, index, NO_ACTION);
}

void record_foresee_outputs(Reconciler *reconciler, size_t index, const Value *outputs) {
    SCRATCH(scratch);
    set_outputs(scratch, record_at(reconciler, index), outputs);
    record_keep_texts(reconciler, index);
}
