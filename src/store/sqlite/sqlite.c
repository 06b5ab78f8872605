/* A store in a SQLite file, or in memory. */
#include "base/file.h"
#include "base/path.h"
#include "store/sqlite/side_files.h"

#include <errno.h>
#include <fcntl.h>
#include <sqlite3.h>
#include <stdlib.h>
#include <unistd.h>

enum { BUSY_MILLISECONDS = 30 * 1000 };

typedef struct {
    const char *text;
    sqlite3_stmt *statement;
} Prepared;

typedef struct {
    Connection base;
    sqlite3 *database;
    VEC(Prepared) prepared;
} Sqlite;

static bool fail_sqlite(const Sqlite *sqlite, Error *err) {
    Store *store = sqlite->base.store;
    int code = sqlite3_errcode(sqlite->database), cause = sqlite3_system_errno(sqlite->database);
    bool is_full =
        code == SQLITE_FULL || (code == SQLITE_IOERR && (cause == ENOSPC || cause == EDQUOT));
    store->is_full = is_full;
    return fail(err, "cannot use the state %s: %s", store->path,
                is_full ? "the disk is full" : sqlite3_errmsg(sqlite->database));
}

static void disconnect(void *resource) {
    Sqlite *sqlite = resource;
    for (size_t i = 0; i < sqlite->prepared.count; i++)
        sqlite3_finalize(sqlite->prepared.items[i].statement);
    sqlite3_close(sqlite->database);
}

static bool connect_to(Arena *arena, Store *store, const char *name, Connection **out, Error *err) {
    Sqlite *sqlite = arena_one(arena, Sqlite);
    sqlite->base = (Connection){store, arena};
    *out = &sqlite->base;
    arena_defer(arena, disconnect, sqlite);
    if (sqlite3_open_v2(name, &sqlite->database, SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX,
                        NULL) != SQLITE_OK)
        return fail_sqlite(sqlite, err);
    sqlite3_busy_timeout(sqlite->database, BUSY_MILLISECONDS);
    return true;
}

static bool connect_to_file(Arena *arena, Store *store, Connection **out, Error *err) {
    return connect_to(arena, store, store->path, out, err);
}

static bool connect_to_memory(Arena *arena, Store *store, Connection **out, Error *err) {
    return connect_to(arena, store, ":memory:", out, err);
}

static bool run_script(Connection *connection, const char *script, Error *err) {
    Sqlite *sqlite = (Sqlite *)connection;
    return sqlite3_exec(sqlite->database, script, NULL, NULL, NULL) == SQLITE_OK ||
           fail_sqlite(sqlite, err);
}

static sqlite3_stmt *prepare(Sqlite *sqlite, const char *text) {
    for (size_t i = 0; i < sqlite->prepared.count; i++)
        if (sqlite->prepared.items[i].text == text)
            return sqlite->prepared.items[i].statement;
    sqlite3_stmt *statement = NULL;
    if (sqlite3_prepare_v3(sqlite->database, text, -1, SQLITE_PREPARE_PERSISTENT, &statement,
                           NULL) == SQLITE_OK)
        vec_push(sqlite->base.arena, &sqlite->prepared, ((Prepared){text, statement}));
    return statement;
}

/* To SQLite "$2" is a name, and its place is that of its first use. */
static void bind_all(sqlite3_stmt *statement, const SqlParameter *parameters) {
    for (int place = sqlite3_bind_parameter_count(statement); place > 0; place--) {
        long number = strtol(sqlite3_bind_parameter_name(statement, place) + 1, NULL, 10);
        const SqlParameter *given = &parameters[number - 1];
        if (given->kind == SQL_INT)
            sqlite3_bind_int64(statement, place, given->integer);
        else if (given->kind == SQL_NULL)
            sqlite3_bind_null(statement, place);
        else
            sqlite3_bind_text64(statement, place, given->text.ptr ? given->text.ptr : "",
                                given->text.len, SQLITE_STATIC, SQLITE_UTF8);
    }
}

static const Value *read_column(Arena *arena, sqlite3_stmt *statement, int column) {
    int type = sqlite3_column_type(statement, column);
    if (type == SQLITE_NULL)
        return &value_null;
    if (type == SQLITE_INTEGER)
        return value_int(arena, sqlite3_column_int64(statement, column));
    const char *text = (const char *)sqlite3_column_text(statement, column);
    return value_string(arena, (Str){text, (size_t)sqlite3_column_bytes(statement, column)});
}

static const Value *read_row(Arena *arena, sqlite3_stmt *statement) {
    int count = sqlite3_column_count(statement);
    Value *row = list_new(arena);
    list_reserve(arena, row, (size_t)count);
    for (int column = 0; column < count; column++)
        list_push(arena, row, read_column(arena, statement, column));
    return row;
}

static bool execute(Connection *connection, Sql sql, Arena *arena, Value *rows, Error *err) {
    Sqlite *sqlite = (Sqlite *)connection;
    sqlite3_stmt *statement = prepare(sqlite, sql.text);
    int code = SQLITE_ERROR;
    if (statement) {
        bind_all(statement, sql.parameters);
        while ((code = sqlite3_step(statement)) == SQLITE_ROW)
            if (rows)
                list_push(arena, rows, read_row(arena, statement));
    }
    bool done = code == SQLITE_DONE || fail_sqlite(sqlite, err);
    sqlite3_reset(statement);
    return done;
}

static bool begin(Connection *connection, Error *err) {
    return execute(connection, SQL("BEGIN IMMEDIATE"), NULL, NULL, err);
}

static bool commit(Connection *connection, Error *err) {
    return execute(connection, SQL("COMMIT"), NULL, NULL, err);
}

static void roll_back(Connection *connection) {
    sqlite3 *database = ((Sqlite *)connection)->database;
    if (!sqlite3_get_autocommit(database))
        sqlite3_exec(database, "ROLLBACK", NULL, NULL, NULL);
}

#define SQLITE_BACKEND                                                                             \
    .list_tables = {"SELECT name FROM sqlite_schema WHERE type = 'table'"                          \
                    " AND name NOT LIKE 'sqlite%' ORDER BY rowid"},                                \
    .execute = execute, .define = run_script, .begin = begin, .commit = commit,                    \
    .roll_back = roll_back

static const Backend file_backend = {
    SQLITE_BACKEND,
    .connect = connect_to_file,
    .notify = side_files_notify,
    .listen = side_files_listen,
    .take_lock = side_files_take_lock,
    .give_lock = side_files_give_lock,
    .find_locks = side_files_find_locks,
};

static const Backend memory_backend = {
    SQLITE_BACKEND,
    .connect = connect_to_memory,
    .notify = listeners_wake,
    .listen = listeners_add,
};

/* SQLite does not wait for this lock itself, as it does for the others. */
static bool switch_to_wal(Connection *writer, Error *err) {
    enum { TRIES = 1000, PAUSE_MICROSECONDS = 5000 };
    for (int tries = 1; !run_script(writer, "PRAGMA journal_mode = WAL", err); tries++) {
        if (sqlite3_errcode(((Sqlite *)writer)->database) != SQLITE_BUSY || tries == TRIES)
            return false;
        usleep(PAUSE_MICROSECONDS);
    }
    return true;
}

static bool open_database(Arena *arena, Store *store, size_t reader_limit, Error *err) {
    /* A short log is soon written over, which the disk confirms faster than a file that grows. */
    static const char writer_settings[] =
        "PRAGMA synchronous = FULL; PRAGMA wal_autocheckpoint = 256; PRAGMA foreign_keys = ON";
    SchemaAge age;
    return connections_open(arena, store, reader_limit, err) && schema_inspect(store, &age, err) &&
           switch_to_wal(store->writer, err) && run_script(store->writer, writer_settings, err) &&
           (age == SCHEMA_CURRENT || schema_migrate(store, err));
}

/* SQLite would make it readable by all, and gives its journal the same mode. */
static bool create_private(Arena *arena, const char *path, Error *err) {
    if (!folder_make(path_parent(arena, path), 0700, err))
        return false;
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0600);
    return fd >= 0 || fail_errno(err, "cannot create the state %s", path);
}

bool sqlite_open_file(Arena *arena, Store *store, StoreMode mode, Error *err) {
    store->backend = &file_backend;
    if ((!file_exists(store->path) && !create_private(arena, store->path, err)) ||
        !open_database(arena, store, READER_LIMIT, err) || !side_files_open(arena, store, err))
        return false;
    if (mode == STORE_CREATE)
        side_files_keep_reserve(store);
    return true;
}

bool sqlite_open_memory(Arena *arena, Store *store, Error *err) {
    store->backend = &memory_backend;
    return open_database(arena, store, 0, err);
}
