/* A plan reaches a supervisor through the store. */
#include "base/interrupt.h"
#include "plan/control.h"
#include "plan/records.h"
#include "plan/retry.h"
#include "value/json.h"

/* The time and the digest tell it from the one before. */
static bool describe(Arena *arena, const Plan *plan, Submission submission, Buf *out, Error *err) {
    Value *fields = map_new(arena);
    map_set(arena, fields, "actor", value_string(arena, submission.actor));
    map_set(arena, fields, "retry", value_bool(submission.retry));
    if (submission.retried.ptr)
        map_set(arena, fields, "retried", value_string(arena, submission.retried));
    map_set(arena, fields, "digest", value_c_string(arena, plan->digest.text));
    map_set(arena, fields, "at", value_int(arena, wall_milliseconds()));
    return json_write(out, fields, &(JsonStyle){0}, err);
}

bool submission_parse(Arena *arena, Str text, Submission *out, Error *err) {
    const Value *fields;
    if (!json_parse(arena, text, (JsonSource){0}, &fields, err))
        return false;
    *out = (Submission){.actor = value_text(map_get(fields, "actor")),
                        .retry = value_equal(map_get(fields, "retry"), value_bool(true)),
                        .retried = value_text(map_get(fields, "retried"))};
    return true;
}

static bool check_retry(Arena *arena, Store *store, PlanState *state, Submission submission,
                        Error *err) {
    const PlanRecord *basis = submission.basis;
    Str retried = submission.retried;
    size_t named;
    if (basis && (basis->id != state->record.id ||
                  !token_equal(basis->submitted_digest, state->record.submitted_digest)))
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "%s has just been replaced or deleted",
                       state->plan->name.ptr);
    if (state->record.submission.len)
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "%s has just been submitted, and starts soon",
                       state->plan->name.ptr);
    return !retried.ptr ||
           (plan_find_action(state->plan, retried, &named, err) &&
            records_read_actions(arena, store, state, err) && retry_check(state, named, err));
}

/* With the same content, and not about to be cancelled. */
static bool is_under_way(Arena *arena, Store *store, const PlanState *state, bool *out,
                         Error *err) {
    const PlanRecord *record = &state->record;
    const char *folder = state->plan->source.folder;
    PlanSource stored;
    *out = record->id && !plan_status_is_final(record->status) && !record->cancelled_by.len &&
           token_equal(record->submitted_digest, state->plan->digest);
    if (*out && !records_source(arena, store, record->id, &stored, err))
        return false;
    *out = *out && strcmp(stored.folder,
                          *folder ? folder : records_workspace(arena, store, record->id)) == 0;
    return true;
}

static bool enqueue(Arena *arena, const Transaction *transaction, const PlanState *state,
                    Submission submission, Error *err) {
    Buf text = {.arena = arena};
    int64_t parallel = submission.parallel || !submission.retry ? (int64_t)submission.parallel
                                                                : state->record.parallel;
    return describe(arena, state->plan, submission, &text, err) &&
           store_run(transaction->store,
                     SQL("UPDATE plans SET submission = $2, parallel = $3, status = 'Pending',"
                         " message = 'waits to be taken up', cancelled_by = '', finished_at = 0"
                         " WHERE id = $1",
                         sql_int(state->record.id), sql_text(buf_str(&text)), sql_int(parallel)),
                     err) &&
           plan_call(transaction, state->record.id, err);
}

bool plan_submit(const Transaction *transaction, const Plan *plan, Submission submission,
                 Error *err) {
    SCRATCH(scratch);
    Store *store = transaction->store;
    PlanState state = {.plan = plan};
    bool goes_on = false;
    if (!records_find(scratch, store, plan->name, &state.record, err))
        return false;
    if (state.record.id && records_is_in_foreground(store, plan->name))
        return records_fail_driven(&state.record, err);
    AuditEntry entry = {.at = wall_milliseconds(),
                        .actor = submission.actor,
                        .event = S("Submitted"),
                        .plan = plan->name,
                        .action = submission.retried,
                        .detail =
                            str_format(scratch, "%s, digest %s%s", plan->source.file,
                                       plan->digest.text, submission.retry ? ", to retry" : "")};
    return (submission.retry ? check_retry(scratch, store, &state, submission, err)
                             : is_under_way(scratch, store, &state, &goes_on, err)) &&
           records_write_source(scratch, store, plan, submission.actor, &state.record, err) &&
           (goes_on || enqueue(scratch, transaction, &state, submission, err)) &&
           audit_append(transaction, &entry, 1, err);
}
