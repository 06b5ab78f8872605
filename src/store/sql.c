/* Chooses the connection for each statement. */
#include "store/internal.h"

#define OUTAGE "cannot reach the state "

bool store_fail_unreachable(const Store *store, const char *cause, Error *err) {
    return fail_as(err, ERROR_UNREACHABLE, (Pos){0}, OUTAGE "%s: %s", store->path, cause);
}

bool store_is_outage(const Error *err) {
    return err->kind == ERROR_UNREACHABLE && str_contains(err->message, S(OUTAGE));
}

static bool connection_open(Store *store, Connection **out, Error *err) {
    Arena *arena = arena_new();
    if (store->backend->connect(arena, store, out, err))
        return true;
    arena_free(arena);
    *out = NULL;
    return false;
}

void connections_close(void *resource) {
    Store *store = resource;
    for (size_t i = 0; i < store->readers.idle_count; i++)
        arena_free(store->readers.idle[i]->arena);
    if (store->writer)
        arena_free(store->writer->arena);
    store->readers.count = store->readers.idle_count = 0;
    store->writer = NULL;
}

bool connections_open(Arena *arena, Store *store, size_t reader_limit, Error *err) {
    pthread_mutex_init(&store->writing, NULL);
    pthread_mutex_init(&store->readers.mutex, NULL);
    pthread_cond_init(&store->readers.returned, NULL);
    store->readers.limit = reader_limit;
    arena_defer(arena, connections_close, store);
    return connection_open(store, &store->writer, err);
}

/* NULL gives up the place of one that could not be opened. */
static void reader_return(Readers *readers, Connection *reader) {
    pthread_mutex_lock(&readers->mutex);
    if (reader)
        readers->idle[readers->idle_count++] = reader;
    else
        readers->count--;
    pthread_cond_signal(&readers->returned);
    pthread_mutex_unlock(&readers->mutex);
}

/* Until two threads first meet, the writer serves, which saves opening another connection. */
static bool reader_borrow(Store *store, Connection **out, Error *err) {
    Readers *readers = &store->readers;
    *out = NULL;
    pthread_mutex_lock(&readers->mutex);
    while (!readers->idle_count && readers->count == readers->limit)
        pthread_cond_wait(&readers->returned, &readers->mutex);
    if (readers->idle_count)
        *out = readers->idle[--readers->idle_count];
    else if (readers->count == 0 && pthread_mutex_trylock(&store->writing) == 0)
        *out = store->writer;
    else
        readers->count++;
    pthread_mutex_unlock(&readers->mutex);
    if (*out || connection_open(store, out, err))
        return true;
    reader_return(readers, NULL);
    return false;
}

static bool execute_reading(Arena *arena, Store *store, Sql sql, Value *rows, Error *err) {
    Connection *connection = store->writer;
    if (store->readers.limit == 0)
        pthread_mutex_lock(&store->writing);
    else if (!reader_borrow(store, &connection, err))
        return false;
    bool done = store->backend->execute(connection, sql, arena, rows, err);
    if (connection == store->writer)
        pthread_mutex_unlock(&store->writing);
    else
        reader_return(&store->readers, connection);
    return done;
}

static bool has_transaction(Store *store) {
    return pthread_equal(store->transacting, pthread_self());
}

static bool execute(Arena *arena, Store *store, Sql sql, Value *rows, Error *err) {
    if (has_transaction(store))
        return store->backend->execute(store->writer, sql, arena, rows, err);
    if (sql_only_reads(sql))
        return execute_reading(arena, store, sql, rows, err);
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) &&
           store->backend->execute(store->writer, sql, arena, rows, err) &&
           transaction_commit(&transaction, err);
}

bool store_run(Store *store, Sql sql, Error *err) {
    return execute(NULL, store, sql, NULL, err);
}

bool store_query(Arena *arena, Store *store, Sql sql, const Value **rows, Error *err) {
    Value *list = list_new(arena);
    *rows = list;
    return execute(arena, store, sql, list, err);
}

bool store_query_one(Arena *arena, Store *store, Sql sql, const Value **row, Error *err) {
    const Value *rows;
    if (!store_query(arena, store, sql, &rows, err))
        return false;
    *row = rows->count ? rows->items[0] : NULL;
    return true;
}

bool store_query_keys(Arena *arena, Store *store, const char *text, const SqlParameter *keys,
                      size_t count, const Value **rows, Error *err) {
    enum { KEYS_AT_ONCE = 50 };
    Value *list = list_new(arena);
    *rows = list;
    for (size_t first = 0; first < count; first += KEYS_AT_ONCE) {
        SqlParameter batch[KEYS_AT_ONCE + 1] = {0};
        for (size_t i = 0; i < KEYS_AT_ONCE; i++)
            batch[i] = keys[MIN(first + i, count - 1)];
        if (!execute(arena, store, (Sql){text, batch}, list, err))
            return false;
    }
    return true;
}

static bool await_writer(Store *store, Error *err) {
    while (!store->is_stuck) {
        struct timespec until;
        clock_gettime(CLOCK_MONOTONIC, &until);
        until.tv_sec++;
        if (pthread_mutex_clocklock(&store->writing, CLOCK_MONOTONIC, &until) == 0)
            return true;
    }
    return store_fail_unreachable(store, "the connection was lost", err);
}

bool transaction_begin(Transaction *transaction, Store *store, Error *err) {
    if (has_transaction(store))
        return fail(err, "a transaction on the state %s is open already", store->path);
    if (!await_writer(store, err))
        return false;
    store->transacting = pthread_self();
    transaction->store = store;
    return store->backend->begin(store->writer, err);
}

bool transaction_commit(Transaction *transaction, Error *err) {
    Store *store = transaction->store;
    bool committed = store->backend->commit(store->writer, err);
    transaction_end(transaction);
    return committed;
}

void transaction_end(Transaction *transaction) {
    Store *store = transaction->store;
    if (!store)
        return;
    store->backend->roll_back(store->writer);
    transaction->store = NULL;
    store->transacting = 0;
    pthread_mutex_unlock(&store->writing);
}

SqlParameter sql_containing(Arena *arena, Str part) {
    Str lower = str_ascii_lower(arena, part);
    Buf pattern = {.arena = arena};
    buf_add_char(&pattern, '%');
    for (size_t i = 0; i < lower.len; i++) {
        if (str_has_byte(S("%_!"), lower.ptr[i]))
            buf_add_char(&pattern, '!');
        buf_add_char(&pattern, lower.ptr[i]);
    }
    buf_add_char(&pattern, '%');
    return sql_text(buf_str(&pattern));
}
