/* The database that holds plans and the audit log: a SQLite file, or PostgreSQL. Any thread may use
 * a store. There is one transaction at a time among all processes, and a SELECT outside one does
 * not wait for it. While the database is out of reach, calls fail with ERROR_UNREACHABLE, having
 * stored nothing.
 *
 * A statement is written once for both databases, with $1, $2... for its parameters. Columns hold
 * integers or text; a comparison in a result is 0 or 1. A statement that fails spoils its
 * transaction, and that may show only at a later statement or at the commit. */
#pragma once

#include "value/value.h"

typedef struct Store Store;

typedef enum {
    STORE_CREATE,
    STORE_EXISTING,
    STORE_PEEK,   /* if there is none, an empty one in memory stands in and no file is made */
    STORE_MEMORY, /* a new one that only this process sees; `path` is not used */
} StoreMode;

/* `path` may be a postgres:// URL, or NULL for the configured one. Open a store before any thread
 * starts, as its password is taken out of the environment. An older store is migrated, and a newer
 * one refused. It is closed when `arena` ends. */
MUST_USE bool store_open(Arena *arena, const char *path, StoreMode mode, Store **out, Error *err);
bool store_is_url(const char *path);
/* For messages: it has no password. */
const char *store_path(const Store *store);
/* A private folder on this machine, in which callers may make subfolders. */
const char *store_folder(const Store *store);
/* Whether it is the database or what belongs to that. This process must not open those, as closing
 * one would drop SQLite's locks. */
bool store_owns_file(const Store *store, const char *path);

/* Whether it is a store that is out of reach, and not something else. */
bool store_is_outage(const Error *err);

typedef struct {
    enum { SQL_END, SQL_INT, SQL_TEXT, SQL_NULL } kind;
    int64_t integer;
    Str text;
} SqlParameter;

static inline SqlParameter sql_int(int64_t integer) {
    return (SqlParameter){SQL_INT, .integer = integer};
}

/* Absent text is stored as empty. */
static inline SqlParameter sql_text(Str text) {
    return (SqlParameter){SQL_TEXT, .text = text};
}

/* For `lower(COLUMN) LIKE $N ESCAPE '!'`: any text that has this part. */
SqlParameter sql_containing(Arena *arena, Str part);

/* `text` is a literal: it is prepared once and found again by its address. */
typedef struct {
    const char *text;
    const SqlParameter *parameters;
} Sql;

#define SQL(text, ...) ((Sql){"" text, (const SqlParameter[]){__VA_ARGS__ __VA_OPT__(, ){0}}})

MUST_USE bool store_run(Store *store, Sql sql, Error *err);
/* `*rows` is a list of lists. */
MUST_USE bool store_query(Arena *arena, Store *store, Sql sql, const Value **rows, Error *err);
/* The first row, or NULL. */
MUST_USE bool store_query_one(Arena *arena, Store *store, Sql sql, const Value **row, Error *err);

/* The only parameters of a query for many keys: `SELECT ... WHERE id IN " SQL_KEYS`. */
#define SQL_KEYS                                                                                   \
    "($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, $18, $19,"       \
    " $20, $21, $22, $23, $24, $25, $26, $27, $28, $29, $30, $31, $32, $33, $34, $35, $36,"        \
    " $37, $38, $39, $40, $41, $42, $43, $44, $45, $46, $47, $48, $49, $50)"
/* The rows for any number of different keys, at one round trip for each 50. `text` is a literal. */
MUST_USE bool store_query_keys(Arena *arena, Store *store, const char *text,
                               const SqlParameter *keys, size_t count, const Value **rows,
                               Error *err);

static inline int64_t row_int(const Value *row, size_t column) {
    return value_is(row->items[column], VALUE_INT) ? row->items[column]->integer : 0;
}

static inline Str row_text(const Value *row, size_t column) {
    return value_is(row->items[column], VALUE_STRING) ? row->items[column]->text : S("");
}

/* `SCOPED(transaction_end) Transaction transaction = {0};` is rolled back unless committed. */
typedef struct {
    Store *store;
} Transaction;

MUST_USE bool transaction_begin(Transaction *transaction, Store *store, Error *err);
/* When this returns true, the changes are on the disk. */
MUST_USE bool transaction_commit(Transaction *transaction, Error *err);
void transaction_end(Transaction *transaction);

/* A store keeps some room on its disk. After a write has failed for lack of it, this gives it up so
 * that work under way can still be recorded. False if that was not the failure or none is left. */
bool store_spend_reserve(Store *store);

typedef enum {
    CHANNEL_REQUESTS, /* someone has asked something of a plan's driver */
    CHANNEL_PROGRESS, /* a driver has recorded something */
} Channel;

/* Wakes the channel's listeners, in every process. */
void store_notify(Store *store, Channel channel);
/* `*fd` becomes readable on a notice, until `store_heard`. The caller closes it. */
MUST_USE bool store_listen(Store *store, Channel channel, int *fd, Error *err);
void store_heard(int fd);

/* `SCOPED(lock_release) Lock *lock = NULL;` is also released when its process ends. Locks are
 * cheap, and have nothing to do with transactions or threads. On PostgreSQL they rest on the
 * process's lease, which others may end once it has gone unrenewed for too long. */
typedef struct Lock Lock;

/* `*lock` is NULL if it is held already, even by this process. */
MUST_USE bool store_try_lock(Store *store, Str name, Lock **lock, Error *err);
/* Ignores NULL, and leaves NULL. */
void lock_release(Lock **lock);
/* Whether anyone holds it. */
bool store_is_locked(Store *store, Str name);
/* The same for each name, at the cost of one question. */
const bool *store_are_locked(Arena *arena, Store *store, StrList names);
/* The fence: nobody else gets the lock before the transaction ends. ERROR_CONFLICT if it is lost;
 * the transaction may then go on with other things. */
MUST_USE bool lock_confirm(const Transaction *transaction, const Lock *lock, Error *err);
/* These two ask only memory. Start work only while the lock is held, and stop it once the lock is
 * lost. In between, as during an outage, neither is true; a notice on CHANNEL_REQUESTS ends that.
 */
bool lock_is_held(const Lock *lock);
bool lock_is_lost(const Lock *lock);
