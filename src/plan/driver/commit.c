/* Stores the journals of many plans in one transaction, so that they share one wait for the disk.
 */
#include "plan/driver/driver.h"

/* A decision is kept until it is followed, or its action waits for it no longer. */
static bool write_action(Driver *driver, size_t index, Error *err) {
    const PlanAction *action = &driver->state.plan->actions.items[index];
    const ActionRecord *record = &driver->state.actions[index];
    return records_write_action(driver->host.store, record, err) &&
           (action->nature != NATURE_APPROVAL ||
            store_run(
                driver->host.store,
                SQL("DELETE FROM decisions WHERE plan_id = $1 AND action = $2 AND subject <> $3",
                    sql_int(driver->state.record.id), sql_text(action->name),
                    sql_text(str_from(record->status == PLAN_WAITING ? record->tried.text : ""))),
                err));
}

static bool write_writing(Driver *driver, const Writing *writing, Error *err) {
    SqlParameter plan = sql_int(driver->state.record.id);
    SqlParameter action = sql_text(driver->state.plan->actions.items[writing->index].name);
    if (writing->name.len)
        return store_run(driver->host.store,
                         SQL("INSERT INTO published VALUES ($1, $2, $3, $4)"
                             " ON CONFLICT (plan_id, action, name) DO UPDATE SET value = $4",
                             plan, action, sql_text(writing->name), sql_text(writing->text)),
                         err);
    return store_run(driver->host.store,
                     SQL("INSERT INTO logs (plan_id, action, attempt, at, text)"
                         " VALUES ($1, $2, $3, $4, $5)",
                         plan, action, sql_int(writing->attempt), sql_int(writing->at),
                         sql_text(writing->text)),
                     err);
}

/* Once new content has succeeded, objects that only its old content had are free. */
static bool write_plan(Driver *driver, Error *err) {
    const PlanRecord *record = &driver->state.record;
    return records_write_plan(driver->host.store, record, err) &&
           (record->status != PLAN_SUCCEEDED ||
            store_run(driver->host.store,
                      SQL("DELETE FROM claims WHERE plan_id = $1 AND digest <> $2",
                          sql_int(record->id), sql_text(str_from(record->digest.text))),
                      err));
}

static bool write_journal(Driver *driver, Error *err) {
    const Journal *journal = &driver->journal;
    for (size_t i = 0; i < journal->dirty.count; i++)
        if (journal->is_dirty[journal->dirty.items[i]] &&
            !write_action(driver, journal->dirty.items[i], err))
            return false;
    /* After a fault, what room is left is for the results. */
    for (size_t i = 0; i < journal->writings.count && !driver->fault.message.len; i++)
        if (!write_writing(driver, &journal->writings.items[i], err))
            return false;
    return (!journal->plan_is_dirty || write_plan(driver, err)) &&
           (!journal->heard_calls ||
            store_run(driver->host.store,
                      SQL("UPDATE plans SET calls = 0 WHERE id = $1 AND calls = $2",
                          sql_int(driver->state.record.id), sql_int(journal->heard_calls)),
                      err));
}

static bool needs_transaction(const Driver *driver) {
    const Journal *journal = &driver->journal;
    return !driver->options->dry_run && !driver->is_lost &&
           (journal->dirty.count || journal->writings.count || journal->plan_is_dirty ||
            journal->heard_calls);
}

static bool fence(Engine *engine, Drivers drivers, Transaction *transaction, Error *err) {
    for (size_t i = 0; i < drivers.count; i++) {
        Driver *driver = drivers.items[i];
        if (!needs_transaction(driver))
            continue;
        if (!transaction->store && !transaction_begin(transaction, engine->store, err))
            return false;
        if (lock_confirm(transaction, driver->drive->lock, err))
            continue;
        if (err->kind != ERROR_CONFLICT)
            return false;
        driver_lose(driver);
    }
    return true;
}

static bool write_all(Engine *engine, Drivers drivers, Transaction *transaction, Error *err) {
    SCRATCH(scratch);
    AuditEntries entries = {0};
    if (!fence(engine, drivers, transaction, err))
        return false;
    if (!transaction->store)
        return true;
    for (size_t i = 0; i < drivers.count; i++) {
        Driver *driver = drivers.items[i];
        if (!needs_transaction(driver))
            continue;
        if (!write_journal(driver, err))
            return false;
        for (size_t j = 0; j < driver->journal.audit.count; j++)
            vec_push(scratch, &entries, driver->journal.audit.items[j]);
    }
    if (!audit_append(transaction, entries.items, entries.count, err) ||
        !transaction_commit(transaction, err))
        return false;
    store_notify(engine->store, CHANNEL_PROGRESS);
    if (engine->options.counts)
        engine->options.counts->commits++;
    return true;
}

bool commit_journals(Engine *engine, Drivers drivers, Transaction *transaction, Error *err) {
    if (!write_all(engine, drivers, transaction, err))
        return false;
    for (size_t i = 0; i < drivers.count; i++) {
        Journal *journal = &drivers.items[i]->journal;
        for (size_t j = 0; j < journal->dirty.count; j++)
            journal->is_dirty[journal->dirty.items[j]] = false;
        arena_reset(journal->arena);
        *journal = (Journal){journal->arena, journal->is_dirty};
    }
    return true;
}
