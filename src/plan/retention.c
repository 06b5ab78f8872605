#include "plan/retention.h"

#include "base/duration.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "config/config.h"
#include "plan/control.h"
#include "plan/records.h"

/* A bare number is refused, since 90 that is meant as days would delete nearly everything. */
static bool parse_age(const Value *value, int64_t *seconds, Error *err) {
    Str text = str_trim(value_text(value));
    int64_t nanoseconds = 0;
    if (text.len && (!duration_parse_with_days(text, &nanoseconds, err) || nanoseconds < 0))
        return fail(err, "'%.*s' is not a time with its unit, such as 90d, or 0 to keep all",
                    STR_ARG(text));
    *seconds = nanoseconds ? (nanoseconds - 1) / NANOS_PER_SECOND + 1 : 0;
    return true;
}

static bool check_age(const Value *value, Error *err) {
    return parse_age(value, &(int64_t){0}, err);
}

SETTING(setting_plans) = {
    .name = "SERVER_RETENTION_PLANS",
    .env = WORDS("MUSTER_SERVER_RETENTION_PLANS"),
    .key = "server.retention.plans",
    .check = check_age,
    .summary =
        "Delete a plan this long after it has ended, such as 90d, unless it is still healed. "
        "By default plans are kept.",
};

SETTING(setting_logs) = {
    .name = "SERVER_RETENTION_LOGS",
    .env = WORDS("MUSTER_SERVER_RETENTION_LOGS"),
    .key = "server.retention.logs",
    .check = check_age,
    .summary = "Delete log lines of this age, such as 30d, once their plan has ended. By default "
               "they are kept as long as the plan.",
};

SETTING(setting_deliveries) = {
    .name = "SERVER_RETENTION_DELIVERIES",
    .env = WORDS("MUSTER_SERVER_RETENTION_DELIVERIES"),
    .key = "server.retention.deliveries",
    .check = check_age,
    .summary = "Forget webhook deliveries and idempotency keys of this age, such as 365d. A repeat "
               "of one then starts a plan. By default they are kept.",
};

#define HAS_ENDED "status IN ('Succeeded', 'Failed', 'Cancelled', 'Superseded')"
#define IS_EXPIRED HAS_ENDED " AND needs_upkeep = 0 AND finished_at < $2"

/* Transactions are small, with pauses between them, as all other writers wait for each. */
enum { BATCH_ROWS = 1000, LONGEST_REST_SECONDS = 60 * 60 };
static const double PAUSE_SECONDS = 0.01;

typedef struct {
    Store *store;
    Str actor;
    int64_t plan_seconds, log_seconds, delivery_seconds;
    pthread_t thread;
    Stop *stop;
} Retention;

static SqlParameter cutoff(int64_t seconds) {
    return sql_int(wall_milliseconds() - seconds * 1000);
}

/* One step: a batch of its log, or if none is left, the plan. It may have been submitted again. */
static bool shrink_plan(const Retention *retention, int64_t id, Str name, bool *is_done,
                        Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Store *store = retention->store;
    const Value *row, *lines;
    *is_done = true;
    if (!transaction_begin(&transaction, store, err) ||
        !store_query_one(scratch, store,
                         SQL("SELECT id FROM plans WHERE id = $1 AND " IS_EXPIRED, sql_int(id),
                             cutoff(retention->plan_seconds)),
                         &row, err))
        return false;
    if (!row)
        return true;
    if (!store_query(scratch, store,
                     SQL("DELETE FROM logs WHERE id IN (SELECT id FROM logs WHERE plan_id = $1"
                         " ORDER BY id LIMIT $2) RETURNING id",
                         sql_int(id), sql_int(BATCH_ROWS)),
                     &lines, err))
        return false;
    *is_done = lines->count < BATCH_ROWS;
    return *is_done ? plan_erase(&transaction, id,
                                 (AuditEntry){.actor = retention->actor,
                                              .plan = name,
                                              .detail = S("older than server.retention.plans")},
                                 err)
                    : transaction_commit(&transaction, err);
}

static bool expire_plan(const Retention *retention, int64_t id, Str name, Error *err) {
    SCRATCH(scratch);
    SCOPED(lock_release) Lock *lock = NULL;
    if (!store_try_lock(retention->store, records_lock_name(scratch, name), &lock, err))
        return false;
    for (bool is_done = !lock; !is_done;)
        if (!shrink_plan(retention, id, name, &is_done, err) ||
            !interruptible_sleep(PAUSE_SECONDS, err))
            return false;
    return true;
}

static bool expire_plans(const Retention *retention, Error *err) {
    for (int64_t after = 0;;) {
        SCRATCH(scratch);
        const Value *row;
        if (!store_query_one(scratch, retention->store,
                             SQL("SELECT id, name FROM plans WHERE id > $1 AND " IS_EXPIRED
                                 " ORDER BY id LIMIT 1",
                                 sql_int(after), cutoff(retention->plan_seconds)),
                             &row, err))
            return false;
        if (!row)
            return true;
        after = row_int(row, 0);
        if (!expire_plan(retention, after, row_text(row, 1), err))
            return false;
    }
}

/* The statement returns a row for each that it deletes. `setting` is its key in server.retention.
 */
static bool delete_audited(const Retention *retention, Sql deletion, Str event, const char *setting,
                           size_t *count, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    const Value *rows;
    if (!transaction_begin(&transaction, retention->store, err) ||
        !store_query(scratch, retention->store, deletion, &rows, err))
        return false;
    *count = rows->count;
    AuditEntry entry = {.actor = retention->actor,
                        .event = event,
                        .detail = str_format(scratch, "%zu records older than server.retention.%s",
                                             *count, setting)};
    return !*count || plan_commit_audited(&transaction, entry, err);
}

static bool delete_lines(const Retention *retention, int64_t after, int64_t last, Error *err) {
    return delete_audited(retention,
                          SQL("DELETE FROM logs WHERE id > $1 AND id <= $2 AND at < $3 AND EXISTS"
                              " (SELECT 1 FROM plans WHERE plans.id = plan_id AND " HAS_ENDED ")"
                              " RETURNING id",
                              sql_int(after), sql_int(last), cutoff(retention->log_seconds)),
                          S("LogsDeleted"), "logs", &(size_t){0}, err);
}

/* Lines are stored about in the order of their times, so the first batch of new ones is the end. */
static bool expire_logs(const Retention *retention, Error *err) {
    for (int64_t after = 0;;) {
        SCRATCH(scratch);
        const Value *row;
        if (!store_query_one(scratch, retention->store,
                             SQL("SELECT max(id) FROM (SELECT id, at FROM logs WHERE id > $1"
                                 " ORDER BY id LIMIT $2) AS batch WHERE at < $3",
                                 sql_int(after), sql_int(BATCH_ROWS),
                                 cutoff(retention->log_seconds)),
                             &row, err))
            return false;
        int64_t last = row_int(row, 0);
        if (!last)
            return true;
        if (!delete_lines(retention, after, last, err) || !interruptible_sleep(PAUSE_SECONDS, err))
            return false;
        after = last;
    }
}

static bool expire_deliveries(const Retention *retention, Error *err) {
    for (size_t count = BATCH_ROWS; count == BATCH_ROWS;)
        if (!delete_audited(
                retention,
                SQL("DELETE FROM deliveries WHERE mark IN"
                    " (SELECT mark FROM deliveries WHERE at < $1 LIMIT $2) RETURNING at",
                    cutoff(retention->delivery_seconds), sql_int(BATCH_ROWS)),
                S("DeliveriesDeleted"), "deliveries", &count, err) ||
            !interruptible_sleep(PAUSE_SECONDS, err))
            return false;
    return true;
}

/* Another server may have deleted a plan that once ran here. */
static bool remove_stray_workspaces(Store *store, Error *err) {
    SCRATCH(scratch);
    StrList names = folder_list_optional(scratch, store_folder(store));
    for (size_t i = 0; i < names.count; i++) {
        Str digits = str_skip(names.items[i], str_find(names.items[i], S("-")) + 1);
        const Value *row;
        int64_t id;
        if (!str_to_int(digits, 10, &id))
            continue;
        if (!store_query_one(scratch, store, SQL("SELECT id FROM plans WHERE id = $1", sql_int(id)),
                             &row, err))
            return false;
        if (!row)
            folder_remove(records_workspace(scratch, store, id));
    }
    return true;
}

/* One server at a time does the deleting. */
static bool apply(const Retention *retention, Error *err) {
    SCOPED(lock_release) Lock *lock = NULL;
    return store_try_lock(retention->store, S("retention"), &lock, err) &&
           (!lock || !retention->plan_seconds || expire_plans(retention, err)) &&
           (!lock || !retention->log_seconds || expire_logs(retention, err)) &&
           (!lock || !retention->delivery_seconds || expire_deliveries(retention, err)) &&
           remove_stray_workspaces(retention->store, err);
}

/* 0 if all is kept. */
static double shortest_age(const Retention *retention) {
    return deadline_sooner(
        deadline_sooner((double)retention->plan_seconds, (double)retention->log_seconds),
        (double)retention->delivery_seconds);
}

static void *apply_until_stopped(void *argument) {
    const Retention *retention = argument;
    double age = shortest_age(retention);
    stop_obey(retention->stop);
    while (!interrupted()) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        if (!apply(retention, &err) && err.kind != ERROR_UNREACHABLE && !interrupted())
            warning("old plans and logs stay for now: %s", err.message.ptr);
        (void)!interruptible_sleep(MIN(age / 10, LONGEST_REST_SECONDS), &err);
    }
    return NULL;
}

static void retention_end(void *resource) {
    Retention *retention = resource;
    stop_raise(retention->stop);
    pthread_join(retention->thread, NULL);
}

bool retention_start(Arena *arena, Store *store, Str actor, Error *err) {
    Retention *retention = arena_one(arena, Retention);
    *retention = (Retention){store, actor};
    if (!parse_age(config_value(&setting_plans), &retention->plan_seconds, err) ||
        !parse_age(config_value(&setting_logs), &retention->log_seconds, err) ||
        !parse_age(config_value(&setting_deliveries), &retention->delivery_seconds, err))
        return false;
    if (shortest_age(retention) <= 0)
        return true;
    if (!stop_new(arena, &retention->stop, err))
        return false;
    if (!thread_start(&retention->thread, apply_until_stopped, retention))
        return fail_errno(err, "cannot start a thread");
    arena_defer(arena, retention_end, retention);
    return true;
}
