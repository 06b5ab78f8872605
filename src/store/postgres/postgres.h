/* What the parts of a store in PostgreSQL share. */
#pragma once

#include "store/postgres/pipeline.h"

/* Leases are judged by this clock alone. */
#define DATABASE_MILLISECONDS "(extract(epoch FROM clock_timestamp()) * 1000)::bigint"
#define OWN_SCHEMA "(SELECT oid FROM pg_namespace WHERE nspname = current_schema())"

/* A thread with a pipeline of its own, which carries notices and locks and keeps the lease. Its
 * commits do not wait for the disk: the first fenced commit after them makes them last. */
typedef struct {
    pthread_mutex_t mutex; /* guards the pipeline while it is up, and the lease */
    Pipeline pipeline;
    bool is_up;
    double reconnect_at;
    pthread_t thread;
    int wake_fd;
    atomic_uint unsent; /* a bit for each channel */
    atomic_bool is_started, is_closing;
} Keeper;

typedef struct {
    bool is_wanted, is_stored;
    double renewed_at, renew_at;
    double spares_until; /* others may have been cut off too, and get time to come back */
} Lease;

typedef struct {
    Store *store;
    Address address;
    double lease_seconds;
    Str machine; /* the same for processes that can see each other end; empty if unknown */
    Keeper keeper;
    Lease lease;
} Postgres;

static inline Postgres *postgres_of(const Store *store) {
    return store->state;
}

MUST_USE bool postgres_open_pipeline(const Postgres *postgres, Pipeline *pipeline, Error *err);
/* Ends the transaction of a writer that has stopped in the middle of it. */
MUST_USE bool postgres_evict_stalled(const Postgres *postgres, Pipeline *pipeline, Error *err);

MUST_USE bool postgres_connect(Arena *arena, Store *store, Connection **out, Error *err);
MUST_USE bool postgres_execute(Connection *connection, Sql sql, Arena *arena, Value *rows,
                               Error *err);
MUST_USE bool postgres_define(Connection *connection, const char *script, Error *err);
MUST_USE bool postgres_begin(Connection *connection, Error *err);
MUST_USE bool postgres_commit(Connection *connection, Error *err);
void postgres_roll_back(Connection *connection);
MUST_USE bool postgres_confirm_lease(Connection *connection, int64_t lease, Error *err);

MUST_USE bool keeper_open(Arena *arena, Postgres *postgres, Error *err);
/* Takes the mutex, also if it fails because the pipeline is down. */
MUST_USE bool keeper_enter(Postgres *postgres, Error *err);
void keeper_leave(Postgres *postgres);
void keeper_wake(Postgres *postgres);
void keeper_notify(Store *store, Channel channel);
MUST_USE bool keeper_listen(Store *store, Channel channel, int *fd, Error *err);

void lease_open(Arena *arena, Postgres *postgres);
/* These three are the keeper's. */
MUST_USE bool lease_rejoin(Postgres *postgres, Error *err);
MUST_USE bool lease_tend(Postgres *postgres, Error *err);
void lease_end(Postgres *postgres);
/* Makes sure that what memory says of the lease and its locks is true of the database now. */
MUST_USE bool lease_check(Postgres *postgres, Error *err);
MUST_USE bool lease_take_lock(Lock *lock, bool *taken, Error *err);
void lease_give_lock(Lock *lock);
void lease_find_locks(Store *store, const int64_t *keys, size_t count, bool *is_locked);
