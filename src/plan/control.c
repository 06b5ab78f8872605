#include "plan/control.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "plan/job/leftovers.h"
#include "plan/records.h"
#include "plan/second_person.h"

bool plan_call(const Transaction *transaction, int64_t plan_id, Error *err) {
    return store_run(transaction->store,
                     SQL("UPDATE plans SET calls = calls + 1 WHERE id = $1", sql_int(plan_id)),
                     err);
}

bool plan_commit(Transaction *transaction, Error *err) {
    Store *store = transaction->store;
    if (!transaction_commit(transaction, err))
        return false;
    store_notify(store, CHANNEL_REQUESTS);
    store_notify(store, CHANNEL_PROGRESS);
    return true;
}

bool plan_commit_audited(Transaction *transaction, AuditEntry entry, Error *err) {
    entry.at = wall_milliseconds();
    return audit_append(transaction, &entry, 1, err) && plan_commit(transaction, err);
}

static bool is_called(Str full_name, Str asked) {
    Str phase, own_name;
    str_cut(full_name, S("/"), &phase, &own_name);
    return !asked.ptr || str_equal(full_name, asked) || str_equal(own_name, asked);
}

/* The row has the action's name and subject, who has decided on that already, if anyone, and its
 * message. */
static bool find_waiting(Arena *arena, Store *store, const PlanRecord *plan, Str action,
                         const Value **found, Error *err) {
    const Value *rows;
    if (!store_query(arena, store,
                     SQL("SELECT name, tried, actor, message FROM actions LEFT JOIN decisions"
                         " ON decisions.plan_id = actions.plan_id AND action = name"
                         " AND subject = tried"
                         " WHERE actions.plan_id = $1 AND status = 'Waiting' AND retry_at = 0",
                         sql_int(plan->id)),
                     &rows, err))
        return false;
    StrList matching = {0}, all = {0};
    for (size_t i = 0; i < rows->count; i++) {
        Str name = row_text(rows->items[i], 0);
        vec_push(arena, &all, name);
        if (is_called(name, action)) {
            vec_push(arena, &matching, name);
            *found = rows->items[i];
        }
    }
    if (all.count == 0)
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "nothing in %s waits for an approval",
                       plan->name.ptr);
    if (matching.count != 1)
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "name one of the actions that wait: %s",
                       str_join(arena, all, S(", ")).ptr);
    return !row_text(*found, 2).len ||
           fail_as(err, ERROR_CONFLICT, (Pos){0}, "%s has already decided on %s",
                   row_text(*found, 2).ptr, matching.items[0].ptr);
}

static bool refuse_own_approval(Arena *arena, Transaction *transaction, AuditEntry entry,
                                Error *err) {
    entry.event = S("Refused");
    entry.detail =
        str_format(arena, "permission denied: someone other than its submitter must approve %s",
                   entry.action.ptr);
    return plan_commit_audited(transaction, entry, err) &&
           fail_as(err, ERROR_FORBIDDEN, (Pos){0}, "%s", entry.detail.ptr);
}

static bool store_decision(const Transaction *transaction, int64_t plan_id, Str action,
                           Decision decision, Error *err) {
    return store_run(transaction->store,
                     SQL("INSERT INTO decisions VALUES ($1, $2, $3, $4, $5, $6)"
                         " ON CONFLICT (plan_id, action)"
                         " DO UPDATE SET subject = $3, approved = $4, actor = $5, comment = $6",
                         sql_int(plan_id), sql_text(action),
                         sql_text(str_from(decision.subject.text)), sql_int(decision.approved),
                         sql_text(decision.actor), sql_text(decision.comment)),
                     err) &&
           plan_call(transaction, plan_id, err);
}

bool plan_decide(Arena *arena, Store *store, Str name, Str action, Decision decision, Str *decided,
                 Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    PlanRecord plan;
    const Value *row = NULL;
    if (!transaction_begin(&transaction, store, err) ||
        !records_get(arena, store, name, &plan, err) ||
        !find_waiting(arena, store, &plan, action, &row, err))
        return false;
    *decided = row_text(row, 0);
    if (!token_equal(record_content(&plan), plan.digest))
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "%s has newer content, which asks again once its running actions have ended",
                       plan.name.ptr);
    if (token_is_set(decision.subject) &&
        !token_equal(decision.subject, token_from(row_text(row, 1))))
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "%s now waits for an approval of other content: look at it again",
                       decided->ptr);
    AuditEntry entry = {.actor = decision.actor,
                        .event = decision.approved ? S("Approved") : S("Rejected"),
                        .plan = name,
                        .action = *decided,
                        .detail = str_format(arena, "subject %s%s%.*s", row_text(row, 1).ptr,
                                             decision.comment.len ? ": " : "",
                                             STR_ARG(decision.comment))};
    if (decision.approved && approval_excludes(&plan, row_text(row, 3), decision.actor))
        return refuse_own_approval(arena, &transaction, entry, err);
    decision.subject = token_from(row_text(row, 1));
    return store_decision(&transaction, plan.id, *decided, decision, err) &&
           plan_commit_audited(&transaction, entry, err);
}

/* The rows have each effort whose outcome is unknown, its process, and its action's name. */
static bool read_efforts(Arena *arena, Store *store, int64_t plan_id, const Value **rows,
                         Error *err) {
    return store_query(arena, store,
                       SQL("SELECT effort, process, name FROM actions"
                           " WHERE plan_id = $1 AND effort <> ''",
                           sql_int(plan_id)),
                       rows, err);
}

static bool fail_ended(const PlanRecord *plan, Error *err) {
    return fail_as(err, ERROR_CONFLICT, (Pos){0}, "%s has already ended: %s", plan->name.ptr,
                   plan_status_names[plan->status]);
}

static bool cancel_undriven(Store *store, Str name, Str actor, const Lock *lock, Error *err) {
    SCRATCH(scratch);
    PlanRecord plan;
    const Value *efforts;
    if (!records_get(scratch, store, name, &plan, err) ||
        !read_efforts(scratch, store, plan.id, &efforts, err))
        return false;
    bool has_killed = false;
    for (size_t i = 0; i < efforts->count; i++)
        has_killed |= leftovers_kill(token_from(row_text(efforts->items[i], 0)),
                                     row_text(efforts->items[i], 1));
    if (plan_status_is_final(plan.status) && !has_killed)
        return plan.status == PLAN_CANCELLED || fail_ended(&plan, err);
    plan.status = PLAN_CANCELLED;
    plan.message = str_format(scratch, "cancelled by %.*s", STR_ARG(actor));
    plan.finished_at = wall_milliseconds();
    plan.needs_upkeep = false;
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) && lock_confirm(&transaction, lock, err) &&
           store_run(
               store,
               SQL("UPDATE plans SET submission = '', calls = 0 WHERE id = $1", sql_int(plan.id)),
               err) &&
           records_write_plan(store, &plan, err) &&
           store_run(store,
                     SQL("UPDATE actions SET status = 'Cancelled', message = $2, retry_at = 0"
                         " WHERE plan_id = $1 AND status IN ('Pending', 'Waiting')",
                         sql_int(plan.id), sql_text(plan.message)),
                     err) &&
           store_run(store, SQL("DELETE FROM decisions WHERE plan_id = $1", sql_int(plan.id)),
                     err) &&
           plan_commit_audited(&transaction,
                               (AuditEntry){.actor = actor, .event = S("Cancelled"), .plan = name},
                               err);
}

/* `*has_ended` is for a plan whose lock only a healing supervisor can have. */
static bool ask_driver_to_cancel(Store *store, Str name, Str actor, bool *has_ended, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    PlanRecord plan;
    if (!transaction_begin(&transaction, store, err) ||
        !records_get(scratch, store, name, &plan, err))
        return false;
    *has_ended = plan_status_is_final(plan.status) && !records_is_in_foreground(store, name);
    if (*has_ended)
        return plan.status == PLAN_CANCELLED || fail_ended(&plan, err);
    return plan.cancelled_by.len ||
           (store_run(store,
                      SQL("UPDATE plans SET cancelled_by = $2, submission = '' WHERE id = $1",
                          sql_int(plan.id), sql_text(actor)),
                      err) &&
            plan_call(&transaction, plan.id, err) &&
            plan_commit_audited(
                &transaction, (AuditEntry){.actor = actor, .event = S("CancelAsked"), .plan = name},
                err));
}

bool plan_cancel(Store *store, Str name, Str actor, Error *err) {
    const double pause_seconds = 0.02;
    SCRATCH(scratch);
    SCOPED(lock_release) Lock *lock = NULL;
    bool has_ended = false;
    while (store_try_lock(store, records_lock_name(scratch, name), &lock, err)) {
        if (lock)
            return cancel_undriven(store, name, actor, lock, err);
        if (!ask_driver_to_cancel(store, name, actor, &has_ended, err) ||
            (!has_ended && !interruptible_sleep(pause_seconds, err)))
            return false;
        if (has_ended)
            return true;
    }
    return false;
}

bool plan_erase(Transaction *transaction, int64_t plan_id, AuditEntry entry, Error *err) {
    SCRATCH(scratch);
    Store *store = transaction->store;
    entry.event = S("Deleted");
    if (!store_run(store, SQL("DELETE FROM plans WHERE id = $1", sql_int(plan_id)), err) ||
        !plan_commit_audited(transaction, entry, err))
        return false;
    folder_remove(records_workspace(scratch, store, plan_id));
    return true;
}

/* It travels as a rejection whose subject is the attempt. */
bool plan_cancel_action(Store *store, const PlanState *state, size_t index, Str actor, Error *err) {
    const ActionRecord *record = &state->actions[index];
    AuditEntry entry = {.actor = actor,
                        .event = S("CancelAsked"),
                        .plan = state->record.name,
                        .action = state->plan->actions.items[index].name};
    if (record->status != PLAN_RUNNING)
        return fail_as(err, ERROR_CONFLICT, (Pos){0},
                       "%s is %s, and only a running action can be cancelled by itself",
                       entry.action.ptr, plan_status_names[record->status]);
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) &&
           store_decision(&transaction, state->record.id, entry.action,
                          (Decision){record_attempt(record), .actor = actor}, err) &&
           plan_commit_audited(&transaction, entry, err);
}

bool plan_delete(Store *store, Str name, Str actor, Error *err) {
    SCRATCH(scratch);
    SCOPED(plan_lock_release) PlanLock lock = {0};
    PlanRecord plan;
    const Value *efforts;
    if (!records_lock(store, name, &lock, err) || !records_get(scratch, store, name, &plan, err) ||
        !read_efforts(scratch, store, plan.id, &efforts, err))
        return false;
    for (size_t i = 0; i < efforts->count; i++) {
        const Value *row = efforts->items[i];
        pid_t pid = leftover_find(token_from(row_text(row, 0)), row_text(row, 1));
        if (pid)
            return fail_as(err, ERROR_CONFLICT, (Pos){0},
                           "the process %d of %s still runs; `muster plan cancel %s` ends it", pid,
                           row_text(row, 2).ptr, plan.name.ptr);
    }
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) &&
           lock_confirm(&transaction, lock.plan, err) &&
           plan_erase(&transaction, plan.id, (AuditEntry){.actor = actor, .plan = name}, err);
}
