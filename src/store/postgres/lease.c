/* A process has one lease, and each of its locks is a row that names it. A lease is lost only when
 * another process deletes it, which a transaction that has passed the fence holds off. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "store/postgres/postgres.h"

#include <errno.h>
#include <inttypes.h>
#include <signal.h>
#include <unistd.h>

/* The time for which the database was down does not count. */
#define IS_OVERDUE                                                                                 \
    "(greatest(renewed_at, (extract(epoch FROM pg_postmaster_start_time()) * 1000)::bigint)"       \
    " + span < " DATABASE_MILLISECONDS ")"
/* A statement from a connection that was given up may still arrive, and must do nothing. */
#define IS_OURS "leases.id = $1 AND backend = pg_backend_pid()"

enum { RENEWALS_PER_LEASE = 5, RECEIPT_MILLISECONDS = 7 * 24 * 60 * 60 * 1000 };

void lease_open(Arena *arena, Postgres *postgres) {
    Str boot = str_trim(file_read_optional(arena, "/proc/sys/kernel/random/boot_id"));
    const char *processes = path_name(path_real(arena, "/proc/self/ns/pid"));
    bool is_known = boot.len && strchr(processes, '[');
    postgres->machine = is_known ? str_format(arena, "%.*s %s", STR_ARG(boot), processes) : S("");
    postgres->store->lease = store_random_id();
}

/* The row starts with a lease's machine and process. */
static bool has_died(const Postgres *postgres, const Value *row) {
    return postgres->machine.len && str_equal(row_text(row, 0), postgres->machine) &&
           kill((pid_t)row_int(row, 1), 0) < 0 && errno == ESRCH;
}

static void announce_free_locks(Postgres *postgres) {
    keeper_notify(postgres->store, CHANNEL_REQUESTS);
    keeper_notify(postgres->store, CHANNEL_PROGRESS);
}

/* One that is in a transaction stays for now, and is looked at again soon. */
static bool end_other(Postgres *postgres, int64_t id, bool is_dead, Error *err) {
    const double soon_seconds = 0.1;
    SCRATCH(scratch);
    Pipeline *pipeline = &postgres->keeper.pipeline;
    const Value *ended;
    if (!pipeline_run_one(pipeline,
                          SQL("DELETE FROM leases WHERE id = (SELECT id FROM leases WHERE id = $1"
                              " AND ($2 <> 0 OR " IS_OVERDUE
                              ") FOR UPDATE SKIP LOCKED) RETURNING id",
                              sql_int(id), sql_int(is_dead)),
                          scratch, &ended, err))
        return false;
    if (ended)
        announce_free_locks(postgres);
    else
        postgres->lease.renew_at = deadline_after(soon_seconds);
    return ended || postgres_evict_stalled(postgres, pipeline, err);
}

static bool end_abandoned(Postgres *postgres, Error *err) {
    SCRATCH(scratch);
    Value *rows = list_new(scratch);
    bool spares = monotonic_seconds() < postgres->lease.spares_until;
    if (!pipeline_run(&postgres->keeper.pipeline,
                      SQL("SELECT machine, process, " IS_OVERDUE ", id FROM leases WHERE id <> $1",
                          sql_int(postgres->store->lease)),
                      scratch, rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i];
        bool is_dead = has_died(postgres, row);
        if ((is_dead || (row_int(row, 2) && !spares)) &&
            !end_other(postgres, row_int(row, 3), is_dead, err))
            return false;
    }
    return true;
}

/* The margin allows for clocks that run at different speeds. */
static void note_renewal(Postgres *postgres, double asked_at) {
    const double trusted_part = 0.9;
    Lease *lease = &postgres->lease;
    double now = monotonic_seconds(), span = postgres->lease_seconds;
    bool was_in_doubt = lease->renewed_at > 0 && now >= postgres->store->lease_until;
    if (lease->renewed_at > 0 && now - lease->renewed_at > span / 2)
        lease->spares_until = now + span / 2;
    lease->is_stored = true;
    lease->renewed_at = asked_at;
    lease->renew_at = asked_at + span / RENEWALS_PER_LEASE;
    postgres->store->lease_until = asked_at + span * trusted_part;
    if (was_in_doubt)
        listeners_wake(postgres->store, CHANNEL_REQUESTS);
}

/* The new id makes every lock of the old one lost. */
static bool begin_anew(Postgres *postgres, Error *err) {
    Pipeline *pipeline = &postgres->keeper.pipeline;
    double asked_at = monotonic_seconds();
    int64_t id = store_random_id();
    postgres->store->lease = id;
    if (postgres->lease.is_stored)
        listeners_wake(postgres->store, CHANNEL_REQUESTS);
    postgres->lease.is_stored = false;
    if (!pipeline_queue(pipeline,
                        SQL("DELETE FROM receipts WHERE writer IN (SELECT writer FROM receipts"
                            " WHERE at + $1 < " DATABASE_MILLISECONDS " FOR UPDATE SKIP LOCKED)",
                            sql_int(RECEIPT_MILLISECONDS)),
                        err) ||
        !pipeline_run(pipeline,
                      SQL("INSERT INTO leases"
                          " VALUES ($1, $2, $3, pg_backend_pid(), " DATABASE_MILLISECONDS ", $4)",
                          sql_int(id), sql_text(postgres->machine), sql_int(getpid()),
                          sql_int((int64_t)(postgres->lease_seconds * 1000))),
                      NULL, NULL, err))
        return false;
    note_renewal(postgres, asked_at);
    return true;
}

static bool renew(Postgres *postgres, Error *err) {
    SCRATCH(scratch);
    double asked_at = monotonic_seconds();
    const Value *row = NULL;
    if (postgres->lease.is_stored &&
        !pipeline_run_one(&postgres->keeper.pipeline,
                          SQL("UPDATE leases SET renewed_at = " DATABASE_MILLISECONDS
                              " WHERE " IS_OURS " RETURNING id",
                              sql_int(postgres->store->lease)),
                          scratch, &row, err))
        return false;
    if (!row)
        return begin_anew(postgres, err);
    note_renewal(postgres, asked_at);
    return true;
}

bool lease_tend(Postgres *postgres, Error *err) {
    return !postgres->lease.is_wanted || monotonic_seconds() < postgres->lease.renew_at ||
           (renew(postgres, err) && end_abandoned(postgres, err));
}

bool lease_check(Postgres *postgres, Error *err) {
    bool is_checked = keeper_enter(postgres, err) && renew(postgres, err);
    keeper_leave(postgres);
    return is_checked;
}

static bool delete_lock(Postgres *postgres, int64_t key, Error *err) {
    return pipeline_run(&postgres->keeper.pipeline,
                        SQL("DELETE FROM locks WHERE id = $2"
                            " AND lease = (SELECT id FROM leases WHERE " IS_OURS " FOR SHARE)",
                            sql_int(postgres->store->lease), sql_int(key)),
                        NULL, NULL, err);
}

/* Locks were released while the pipeline was down, and a crash may have undone the latest changes.
 */
bool lease_rejoin(Postgres *postgres, Error *err) {
    SCRATCH(scratch);
    Pipeline *pipeline = &postgres->keeper.pipeline;
    SqlParameter id = sql_int(postgres->store->lease);
    Value *rows = list_new(scratch), *held = map_new(scratch);
    if (!postgres->lease.is_stored)
        return true;
    if (!pipeline_queue(
            pipeline, SQL("UPDATE leases SET backend = pg_backend_pid() WHERE id = $1", id), err) ||
        !pipeline_run(pipeline, SQL("SELECT id FROM locks WHERE lease = $1", id), scratch, rows,
                      err))
        return false;
    for (size_t i = 0; i < rows->count; i++)
        map_put(scratch, held, rows->items[i]->items[0], &value_true);
    locks_compare(postgres->store, held);
    if (!renew(postgres, err))
        return false;
    for (size_t i = 0; i < held->count; i++)
        if (value_truthy(held->entries[i].value) &&
            !delete_lock(postgres, held->entries[i].key->integer, err))
            return false;
    return true;
}

void lease_end(Postgres *postgres) {
    SCRATCH(scratch);
    if (postgres->lease.is_stored)
        (void)!pipeline_run(
            &postgres->keeper.pipeline,
            SQL("DELETE FROM leases WHERE id = $1", sql_int(postgres->store->lease)), NULL, NULL,
            &(Error){.arena = scratch});
}

static bool insert_lock(Postgres *postgres, Lock *lock, bool *taken, Error *err) {
    SCRATCH(scratch);
    const Value *row;
    if (!postgres->lease.is_wanted)
        keeper_wake(postgres);
    postgres->lease.is_wanted = true;
    if (!lease_tend(postgres, err) ||
        !pipeline_run_one(&postgres->keeper.pipeline,
                          SQL("INSERT INTO locks SELECT $2, id FROM leases WHERE " IS_OURS
                              " AND NOT EXISTS (SELECT FROM locks WHERE id = $2) FOR SHARE"
                              " ON CONFLICT DO NOTHING RETURNING lease",
                              sql_int(postgres->store->lease), sql_int(lock->key)),
                          scratch, &row, err))
        return false;
    *taken = row;
    lock->lease = row ? row_int(row, 0) : 0;
    return true;
}

bool lease_take_lock(Lock *lock, bool *taken, Error *err) {
    Postgres *postgres = postgres_of(lock->store);
    bool asked = keeper_enter(postgres, err) && insert_lock(postgres, lock, taken, err);
    keeper_leave(postgres);
    return asked;
}

void lease_give_lock(Lock *lock) {
    SCRATCH(scratch);
    Error ignored = {.arena = scratch};
    Postgres *postgres = postgres_of(lock->store);
    if (keeper_enter(postgres, &ignored) && !lock_is_lost(lock))
        delete_lock(postgres, lock->key, &ignored);
    lock->lease = 0;
    keeper_leave(postgres);
}

/* If the database does not say, nobody is reported to have gone. */
void lease_find_locks(Store *store, const int64_t *keys, size_t count, bool *is_locked) {
    SCRATCH(scratch);
    Buf list = {.arena = scratch};
    const Value *rows;
    for (size_t i = 0; i < count; i++)
        buf_format(&list, "%s%" PRId64, i ? "," : "", keys[i]);
    if (!store_query(scratch, store,
                     SQL("SELECT machine, process, place - 1"
                         " FROM unnest(string_to_array($1, ',')::bigint[])"
                         " WITH ORDINALITY AS asked (id, place) JOIN locks USING (id)"
                         " JOIN leases ON leases.id = lease WHERE NOT " IS_OVERDUE,
                         sql_text(buf_str(&list))),
                     &rows, &(Error){.arena = scratch})) {
        memset(is_locked, true, count);
        return;
    }
    for (size_t i = 0; i < rows->count; i++) {
        size_t place = (size_t)row_int(rows->items[i], 2);
        if (place < count && !has_died(postgres_of(store), rows->items[i]))
            is_locked[place] = true;
    }
}
