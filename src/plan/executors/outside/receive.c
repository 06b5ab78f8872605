#include "plan/executors/outside/receive.h"

#include "plan/control.h"
#include "plan/executors/outside/masks.h"
#include "plan/second_person.h"

enum { COMMENT_LIMIT = 2000 };

static bool receive_verdict(Arena *arena, Store *store, const Callback *callback, Secrets *secrets,
                            Verdict verdict, Receipt *out, Error *err) {
    Str comment = secrets_sanitize(secrets, arena, verdict.comment), decided;
    Decision decision = {
        .subject = token_from(callback->subject),
        .approved = verdict.approved == MAYBE_YES,
        .actor = str_format(arena, CALLBACK_ACTOR "%.*s",
                            STR_ARG(verdict.by.len ? verdict.by : S(CALLBACK_NOBODY))),
        .comment = secrets_sanitize(secrets, arena, str_slice(comment, 0, COMMENT_LIMIT))};
    bool is_taken =
        plan_decide(arena, store, callback->plan, callback->action, decision, &decided, err);
    *out = is_taken ? RECEIPT_TAKEN : RECEIPT_GONE;
    return is_taken || err->kind == ERROR_CONFLICT;
}

static Receipt receipt_for(const Callback *callback) {
    return callback->result.len   ? RECEIPT_IGNORED
           : callback->is_awaited ? RECEIPT_TAKEN
                                  : RECEIPT_GONE;
}

static bool receive_report(Arena *arena, Store *store, Str secret, Secrets *secrets, Report report,
                           Receipt *out, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    Callback callback;
    Buf notes = {.arena = arena};
    if (report.status == REPORT_UNSTATED)
        return fail_syntax(err, (Pos){0}, "status must be RUNNING, SUCCEEDED or FAILED");
    report = report_mask(arena, secrets, report, &notes);
    if (!transaction_begin(&transaction, store, err) ||
        !callback_by_secret(arena, store, secret, &callback, err))
        return false;
    *out = receipt_for(&callback);
    if (*out != RECEIPT_TAKEN ||
        (report.status == REPORT_RUNNING && callback.is_accepted && !report.message.len))
        return true;
    return callback_record(&transaction, &callback, report, buf_str(&notes), err) &&
           plan_call(&transaction, callback.plan_id, err) && plan_commit(&transaction, err);
}

bool callback_receive(Store *store, Str secret, Maybe implied, Str body, Receipt *out, Error *err) {
    SCRATCH(scratch);
    Secrets *secrets = secrets_new(scratch);
    Callback callback;
    Verdict verdict;
    Report report;
    if (!callback_by_secret(scratch, store, secret, &callback, err))
        return false;
    if (implied != MAYBE_UNSET && !callback.subject.len)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "this callback is not that of an approval");
    *out = receipt_for(&callback);
    if (*out != RECEIPT_TAKEN)
        return true;
    masks_open(secrets, callback.masks, secret);
    if (callback.subject.len)
        return verdict_parse(scratch, body, implied, &verdict, err) &&
               receive_verdict(scratch, store, &callback, secrets, verdict, out, err);
    return report_parse(scratch, body, &report, err) &&
           receive_report(scratch, store, secret, secrets, report, out, err);
}
