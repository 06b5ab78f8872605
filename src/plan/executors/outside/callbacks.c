#include "plan/executors/outside/callbacks.h"

#include "access/secret.h"
#include "base/hash.h"
#include "plan/executors/outside/masks.h"
#include "plan/job/job.h"
#include "plan/tenancy.h"

#include <pthread.h>
#include <stdio.h>

enum { ADDRESS_LIMIT = 2048, NOTES_LIMIT = 1 << 20 };

/* The same subject may be asked about again, so a question is also known by when it was put. */
#define QUESTION "actions.tried || ' ' || actions.started_at"
#define IS_AWAITED                                                                                 \
    "(plans.status <> 'Cancelled' AND (callbacks.effort = actions.effort"                          \
    " OR (actions.status = 'Waiting' AND callbacks.effort = " QUESTION ")))"
#define FROM_CALLBACKS                                                                             \
    " FROM callbacks JOIN plans ON plans.id = callbacks.plan_id"                                   \
    " JOIN actions ON actions.plan_id = callbacks.plan_id AND actions.name = callbacks.action"
#define SELECT_CALLBACKS                                                                           \
    "SELECT hash, plans.id, plans.name, action, callbacks.effort, " IS_AWAITED                     \
    ", masks, is_accepted, notes, result, address" FROM_CALLBACKS

static struct {
    pthread_mutex_t lock;
    char text[ADDRESS_LIMIT];
} address = {PTHREAD_MUTEX_INITIALIZER};

void callbacks_set_address(const char *url) {
    pthread_mutex_lock(&address.lock);
    snprintf(address.text, sizeof address.text, "%s", url);
    pthread_mutex_unlock(&address.lock);
}

const char *callbacks_address(Arena *arena) {
    pthread_mutex_lock(&address.lock);
    const char *url = *address.text ? str_to_c(arena, str_from(address.text)) : NULL;
    pthread_mutex_unlock(&address.lock);
    return url;
}

bool plan_needs_callbacks(const Plan *plan) {
    for (size_t i = 0; i < plan->actions.count; i++) {
        const PlanAction *action = &plan->actions.items[i];
        if (action->executor->is_custom ||
            (action->nature == NATURE_APPROVAL && action->executor->act))
            return true;
    }
    return false;
}

bool callbacks_awaited_address(Arena *arena, Store *store, Str plan_name, Str *out, Error *err) {
    const Value *row;
    if (!store_query_one(arena, store,
                         SQL("SELECT address" FROM_CALLBACKS
                             " WHERE plans.name = $1 AND result = '' AND " IS_AWAITED
                             " ORDER BY actions.started_at DESC",
                             sql_text(plan_name)),
                         &row, err))
        return false;
    *out = row ? row_text(row, 0) : (Str){0};
    return true;
}

bool callbacks_with_news(Arena *arena, Store *store, int64_t plan_id, const Value **out,
                         Error *err) {
    const Value *rows;
    Value *names = map_new(arena);
    *out = names;
    if (!store_query(arena, store,
                     SQL("SELECT action" FROM_CALLBACKS " WHERE callbacks.plan_id = $1"
                         " AND (result <> '' OR notes <> '') AND " IS_AWAITED,
                         sql_int(plan_id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        map_set_str(arena, names, row_text(rows->items[i], 0), &value_true);
    return true;
}

static bool read_callback(Arena *arena, Store *store, Sql sql, Callback *out, Error *err) {
    const Value *row;
    Str subject, asked_at;
    *out = (Callback){0};
    if (!store_query_one(arena, store, sql, &row, err))
        return false;
    if (row)
        *out = (Callback){
            .hash = row_text(row, 0),
            .plan_id = row_int(row, 1),
            .plan = row_text(row, 2),
            .action = row_text(row, 3),
            .subject = str_cut(row_text(row, 4), S(" "), &subject, &asked_at) ? subject : S(""),
            .is_awaited = row_int(row, 5),
            .masks = row_text(row, 6),
            .is_accepted = row_int(row, 7),
            .notes = row_text(row, 8),
            .result = row_text(row, 9),
            .address = row_text(row, 10)};
    return true;
}

bool callback_by_secret(Arena *arena, Store *store, Str secret, Callback *out, Error *err) {
    Str hash = hash_text(arena, HASH_SHA256, secret);
    return read_callback(arena, store, SQL(SELECT_CALLBACKS " WHERE hash = $1", sql_text(hash)),
                         out, err) &&
           (out->hash.ptr || fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no such callback"));
}

bool callback_of_job(Arena *arena, const Job *job, Callback *out, Error *err) {
    const JobInside *inside = job->inside;
    return read_callback(
        arena, inside->host->store,
        SQL(SELECT_CALLBACKS " WHERE callbacks.plan_id = $1 AND action = $2"
                             " AND callbacks.effort IN ($3, $3 || ' ' || actions.started_at)"
                             " ORDER BY address = $4 DESC, is_accepted DESC",
            sql_int(inside->host->record.id), sql_text(inside->action->name),
            sql_text(str_from(inside->effort.text)), sql_text(str_from(callbacks_address(arena)))),
        out, err);
}

static bool insert(Job *job, Str secret, const char *url, Str masks, Issued *out, Error *err) {
    SCRATCH(scratch);
    const JobInside *inside = job->inside;
    Store *store = inside->host->store;
    SqlParameter plan = sql_int(inside->host->record.id), action = sql_text(inside->action->name);
    SCOPED(transaction_end) Transaction transaction = {0};
    const Value *row;
    if (!transaction_begin(&transaction, store, err) ||
        !store_query_one(scratch, store,
                         SQL("SELECT attempts, actions.effort, " QUESTION
                             " FROM actions WHERE plan_id = $1 AND name = $2",
                             plan, action),
                         &row, err))
        return false;
    Str effort = row ? row_text(row, inside->action->nature == NATURE_APPROVAL ? 2 : 1) : S("");
    if (!str_starts_with(effort, str_from(inside->effort.text)))
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "the action has moved on");
    out->task = token_of(effort);
    out->attempt = row_int(row, 0);
    return store_run(store,
                     SQL("DELETE FROM callbacks WHERE plan_id = $1 AND action = $2"
                         " AND effort <> $3",
                         plan, action, sql_text(effort)),
                     err) &&
           store_run(store,
                     SQL("INSERT INTO callbacks VALUES ($1, $2, $3, $4, $5, $6, 0, '', '')",
                         sql_text(hash_text(scratch, HASH_SHA256, secret)), plan, action,
                         sql_text(effort), sql_text(str_from(url)), sql_text(masks)),
                     err) &&
           transaction_commit(&transaction, err);
}

bool callback_issue(Job *job, const Value *given, Issued *out, Error *err) {
    const char *own_address = callbacks_address(job->arena);
    const Plan *plan = job->inside->host->plan;
    Tenancy *tenancy = tenancy_get();
    Str secret;
    if (!own_address)
        return fail(err, "nothing listens for its callback");
    if (!secret_new(job->arena, "", &secret, err))
        return false;
    job_hide(job, secret);
    out->url = str_format(job->arena, "%s" CALLBACK_PATH "%s", own_address, secret.ptr);
    Str masks = masks_seal(job->arena, job->inside->host->secrets, given, secret);
    return insert(job, secret, own_address, masks, out, err) &&
           (!tenancy || tenancy->persist(tenancy, plan, err));
}

bool callback_withdraw(Job *job, Error *err) {
    const JobInside *inside = job->inside;
    return store_run(inside->host->store,
                     SQL("DELETE FROM callbacks WHERE plan_id = $1 AND action = $2 AND effort = $3",
                         sql_int(inside->host->record.id), sql_text(inside->action->name),
                         sql_text(str_from(inside->effort.text))),
                     err);
}

bool callback_record(const Transaction *transaction, const Callback *callback, Report report,
                     Str notes, Error *err) {
    SCRATCH(scratch);
    Buf all_notes = {.arena = scratch};
    bool is_final = report.status == REPORT_SUCCEEDED || report.status == REPORT_FAILED;
    buf_add(&all_notes, callback->notes);
    if (all_notes.len < NOTES_LIMIT) {
        buf_add(&all_notes, notes);
        if (!is_final && report.message.len)
            buf_format(&all_notes, "%.*s\n", STR_ARG(str_trim_end(report.message)));
    }
    return store_run(transaction->store,
                     SQL("UPDATE callbacks SET is_accepted = 1, notes = $2, result = $3"
                         " WHERE hash = $1 AND result = ''",
                         sql_text(callback->hash), sql_text(buf_str(&all_notes)),
                         sql_text(is_final ? report_write(scratch, report) : S(""))),
                     err);
}

bool callback_record_own(Job *job, Report report, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Callback callback;
    Buf notes = {.arena = scratch};
    report = report_mask(scratch, job->inside->host->secrets, report, &notes);
    return transaction_begin(&transaction, job->inside->host->store, err) &&
           callback_of_job(scratch, job, &callback, err) &&
           callback_record(&transaction, &callback, report, buf_str(&notes), err) &&
           transaction_commit(&transaction, err);
}

bool callback_drop_notes(Job *job, size_t count, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Store *store = job->inside->host->store;
    Callback callback;
    return transaction_begin(&transaction, store, err) &&
           callback_of_job(scratch, job, &callback, err) &&
           store_run(store,
                     SQL("UPDATE callbacks SET notes = $2 WHERE hash = $1", sql_text(callback.hash),
                         sql_text(str_skip(callback.notes, count))),
                     err) &&
           transaction_commit(&transaction, err);
}
