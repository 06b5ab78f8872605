#pragma once

#include "store/store.h"

#include <pthread.h>
#include <stdatomic.h>

/* One thread uses it at a time. A backend embeds it as the first member of its own. */
typedef struct {
    Store *store;
    Arena *arena; /* whose end closes it */
} Connection;

struct Lock {
    Store *store;
    int64_t key;           /* stands for its name */
    Lock *next;            /* in its bucket */
    _Atomic int64_t lease; /* the one that it rests on */
};

/* What each kind of database does in its own way. */
typedef struct {
    Sql list_tables; /* their names, each after those that it refers to */
    bool (*connect)(Arena *arena, Store *store, Connection **out, Error *err);
    /* `rows` may be NULL. */
    bool (*execute)(Connection *connection, Sql sql, Arena *arena, Value *rows, Error *err);
    /* Runs a migration. */
    bool (*define)(Connection *connection, const char *script, Error *err);
    bool (*begin)(Connection *connection, Error *err);
    bool (*commit)(Connection *connection, Error *err);
    /* Also called when no transaction is open. */
    void (*roll_back)(Connection *connection);

    void (*notify)(Store *store, Channel channel);
    bool (*listen)(Store *store, Channel channel, int *fd, Error *err);

    /* These deal with other processes, and are NULL where there are none. */
    bool (*take_lock)(Lock *lock, bool *taken, Error *err);
    void (*give_lock)(Lock *lock);
    /* Sets to true those of `is_locked` whose keys are held. */
    void (*find_locks)(Store *store, const int64_t *keys, size_t count, bool *is_locked);
    /* NULL where a lock cannot be lost. */
    bool (*confirm_lease)(Connection *connection, int64_t lease, Error *err);
} Backend;

enum { READER_LIMIT = 4, LOCK_BUCKETS = 1024 };

typedef struct {
    pthread_mutex_t mutex;
    pthread_cond_t returned;
    Connection *idle[READER_LIMIT];
    size_t count, idle_count, limit;
} Readers;

/* The locks that this process holds. */
typedef struct {
    pthread_mutex_t mutex;
    Lock *buckets[LOCK_BUCKETS];
} LockTable;

typedef struct {
    Channel channel;
    int fd;
} Subscriber;

/* Those that this process wakes itself. */
typedef struct {
    pthread_mutex_t mutex;
    Arena *arena;
    VEC(Subscriber) all;
} Listeners;

struct Store {
    const Backend *backend;
    void *state; /* the backend's */
    const char *path, *folder;
    pthread_mutex_t writing;
    Connection *writer;
    _Atomic pthread_t transacting; /* the thread that has a transaction open, or 0 */
    Readers readers;
    LockTable locks;
    Listeners listeners;
    atomic_bool is_full;
    atomic_bool is_stuck;       /* the writer waits out an outage, so nobody should wait for it */
    _Atomic int64_t lease;      /* that of this process; 0 where there are none */
    _Atomic double lease_until; /* the deadline before which nobody may end it */
};

/* Opens the writer. It and the readers are closed when `arena` ends. */
MUST_USE bool connections_open(Arena *arena, Store *store, size_t reader_limit, Error *err);

void connections_close(void *resource);

static inline bool sql_only_reads(Sql sql) {
    return str_starts_with(str_from(sql.text), S("SELECT "));
}

/* Positive. */
int64_t store_random_id(void);
MUST_USE bool store_fail_unreachable(const Store *store, const char *cause, Error *err);

typedef enum { SCHEMA_ABSENT, SCHEMA_OLD, SCHEMA_CURRENT } SchemaAge;

/* Refuses a newer schema, and another program's. */
MUST_USE bool schema_inspect(Store *store, SchemaAge *age, Error *err);
MUST_USE bool schema_migrate(Store *store, Error *err);

/* `held` maps each key that the database has under this process's lease to true. Locks that it
 * lacks are lost, and the keys that stay true belong to no lock. */
void locks_compare(Store *store, Value *held);

void listeners_open(Arena *arena, Listeners *listeners);
MUST_USE bool listeners_add(Store *store, Channel channel, int *fd, Error *err);
void listeners_wake(Store *store, Channel channel);

extern const char *const channel_names[];

MUST_USE bool sqlite_open_file(Arena *arena, Store *store, StoreMode mode, Error *err);
/* `*is_absent` says that there is no state, and that `mode` does not ask for one. */
MUST_USE bool postgres_open(Arena *arena, Store *store, const char *url, StoreMode mode,
                            bool *is_absent, Error *err);
MUST_USE bool sqlite_open_memory(Arena *arena, Store *store, Error *err);
