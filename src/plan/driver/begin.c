#include "plan/driver/driver.h"
#include "plan/retry.h"

#include <unistd.h>

/* One whose outcome is unknown is remembered, in case it comes back. */
static bool drop_removed_actions(Driver *driver, Error *err) {
    SCRATCH(scratch);
    Store *store = driver->host.store;
    const Value *rows;
    if (!store_query(scratch, store,
                     SQL("SELECT id, name FROM actions WHERE plan_id = $1 AND effort = ''",
                         sql_int(driver->state.record.id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        if (!map_get_str(driver->state.plan->indexes, row_text(rows->items[i], 1)) &&
            !store_run(
                store,
                SQL("DELETE FROM actions WHERE id = $1", sql_int(row_int(rows->items[i], 0))), err))
            return false;
    return true;
}

static bool add_new_actions(Driver *driver, Error *err) {
    SCRATCH(scratch);
    Store *store = driver->host.store;
    PlanState *state = &driver->state;
    const Value *row;
    if (!store_query_one(scratch, store, SQL("SELECT max(id) FROM actions"), &row, err))
        return false;
    int64_t last_id = row_int(row, 0);
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        if (state->actions[i].id)
            continue;
        state->actions[i].id = ++last_id;
        if (!store_run(store,
                       SQL("INSERT INTO actions (id, plan_id, name) VALUES ($1, $2, $3)",
                           sql_int(last_id), sql_int(state->record.id),
                           sql_text(state->plan->actions.items[i].name)),
                       err))
            return false;
    }
    return true;
}

static bool open_round(Driver *driver, Error *err) {
    const DriveOptions *options = driver->options;
    PlanRecord *record = &driver->state.record;
    const Value *row;
    driver->is_changed = !token_equal(record->digest, driver->state.plan->digest);
    if (driver->is_changed) {
        if (!store_query_one(driver->journal.arena, driver->host.store,
                             SQL("SELECT max(seniority) FROM plans"), &row, err))
            return false;
        record->seniority = row_int(row, 0) + 1;
        record->digest = driver->state.plan->digest;
    }
    bool is_new_round = driver->is_changed || plan_status_is_final(record->status) ||
                        options->retry || record->submission.len;
    if (is_new_round) {
        record->round++;
        record->started_at = wall_milliseconds();
    }
    record->status = PLAN_RUNNING;
    record->message = S("");
    record->finished_at = 0;
    record->needs_upkeep = false;
    record->driver =
        str_format(driver->arena, "%.*s, process %d", STR_ARG(driver->drive->owner), getpid());
    journal_note(driver,
                 options->retry ? "Retried"
                 : is_new_round ? "Applied"
                                : "Resumed",
                 str_format(driver->journal.arena, "%s, digest %s", driver->state.plan->source.file,
                            record->digest.text));
    return true;
}

/* Gives actions a new allowance of attempts. If one is named, other failures stand. */
static bool allow_retries(Driver *driver, Error *err) {
    const PlanState *state = &driver->state;
    size_t named = NO_ACTION;
    if (driver->options->retried.ptr &&
        !plan_find_action(state->plan, driver->options->retried, &named, err))
        return false;
    /* A submission was checked as it was made. */
    if (named != NO_ACTION && driver->drive->origin == DRIVE_IN_FOREGROUND &&
        !retry_check(state, named, err))
        return false;
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        ActionRecord *record = &state->actions[i];
        bool is_allowed = named == NO_ACTION || named == i;
        if (is_allowed && token_is_set(record->effort))
            record->earlier_attempts = record->attempts;
        else if (!is_allowed && record->status == PLAN_FAILED &&
                 !state->plan->actions.items[i].is_remedy)
            record->round = state->record.round;
        else
            continue;
        journal_touch(driver, i);
    }
    return true;
}

static bool store_round(Driver *driver, Error *err) {
    Store *store = driver->host.store;
    PlanRecord *record = &driver->state.record;
    DriveOrigin origin = driver->drive->origin;
    return (origin != DRIVE_IN_FOREGROUND ||
            records_write_source(driver->arena, store, driver->state.plan, driver->options->actor,
                                 record, err)) &&
           (!driver->is_changed || drop_removed_actions(driver, err)) &&
           add_new_actions(driver, err) &&
           (origin == DRIVE_ADOPTED ||
            store_run(store,
                      SQL("UPDATE plans SET cancelled_by = '', submission = '', parallel = $2"
                          " WHERE id = $1",
                          sql_int(record->id), sql_int((int64_t)driver->options->parallel)),
                      err));
}

bool driver_begin(Driver *driver, Error *err) {
    Store *store = driver->host.store;
    PlanState *state = &driver->state;
    const Drive *drive = driver->drive;
    if (!records_find(driver->arena, store, state->plan->name, &state->record, err) ||
        !records_read_actions(driver->arena, store, state, err))
        return false;
    if (drive->origin != DRIVE_IN_FOREGROUND &&
        !str_equal(state->record.submission, drive->submission))
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "the plan has been submitted again");
    if (drive->origin != DRIVE_UPKEEP &&
        (!open_round(driver, err) || (drive->options.retry && !allow_retries(driver, err)) ||
         (!drive->options.dry_run && !store_round(driver, err))))
        return false;
    driver->host.record = state->record;
    return true;
}
