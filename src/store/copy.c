#include "store/copy.h"

#include "store/audit.h"
#include "store/internal.h"

/* A statement is known by its address, so its text must last as long as its connection. */
#define STATEMENT(store, ...) (str_format((store)->writer->arena, __VA_ARGS__).ptr)

static bool is_about_processes(Str table) {
    return str_is_one_of(table, WORDS("leases", "locks", "receipts"));
}

static bool has_a_first_row(Str table) {
    return str_is_one_of(table, WORDS("schema_version", "audit_head"));
}

/* In this mode the file's lock can be had only if no other connection is open, and is then kept. */
static bool seize(Store *source, Transaction *transaction, Error *err) {
    return (source->backend->define(
                source->writer, "PRAGMA busy_timeout = 0; PRAGMA locking_mode = EXCLUSIVE", err) &&
            transaction_begin(transaction, source, err)) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "the state %s is in use; stop its server and its plans first", source->path);
}

static bool make_room(Store *target, Str table, Error *err) {
    SCRATCH(scratch);
    const Value *row;
    if (has_a_first_row(table))
        return store_run(target, (Sql){STATEMENT(target, "DELETE FROM %s", table.ptr)}, err);
    return store_query_one(scratch, target,
                           (Sql){STATEMENT(target, "SELECT 1 FROM %s LIMIT 1", table.ptr)}, &row,
                           err) &&
           (!row ||
            fail_as(err, ERROR_CONFLICT, (Pos){0},
                    "the state %s is not empty: its table %s has rows", target->path, table.ptr));
}

static const char *insertion(Store *target, Str table, size_t width) {
    Buf text = {.arena = target->writer->arena};
    buf_format(&text, "INSERT INTO %s VALUES ($1", table.ptr);
    for (size_t number = 2; number <= width; number++)
        buf_format(&text, ", $%zu", number);
    buf_add_char(&text, ')');
    return buf_str(&text).ptr;
}

/* All but the first column, which is the row's place. */
static const SqlParameter *parameters_of(Arena *arena, const Value *row) {
    SqlParameter *parameters = arena_array(arena, SqlParameter, row->count);
    for (size_t i = 1; i < row->count; i++)
        parameters[i - 1] = value_is(row->items[i], VALUE_INT)      ? sql_int(row_int(row, i))
                            : value_is(row->items[i], VALUE_STRING) ? sql_text(row_text(row, i))
                                                                    : (SqlParameter){SQL_NULL};
    return parameters;
}

static bool copy_rows(Store *source, Store *target, Str table, Error *err) {
    const char *insert = NULL,
               *select = STATEMENT(
                   source, "SELECT rowid, * FROM %s WHERE rowid > $1 ORDER BY rowid LIMIT 100",
                   table.ptr);
    for (int64_t after = INT64_MIN;;) {
        SCRATCH(scratch);
        const Value *rows;
        if (!store_query(scratch, source, (Sql){select, (SqlParameter[]){sql_int(after), {0}}},
                         &rows, err))
            return false;
        if (rows->count == 0)
            return true;
        insert = insert ? insert : insertion(target, table, rows->items[0]->count - 1);
        for (size_t i = 0; i < rows->count; i++)
            if (!store_run(target, (Sql){insert, parameters_of(scratch, rows->items[i])}, err))
                return false;
        after = row_int(rows->items[rows->count - 1], 0);
    }
}

/* The id of a deleted row is never given out again. */
static bool copy_counters(Store *source, Store *target, Error *err) {
    SCRATCH(scratch);
    const Value *rows;
    if (!store_query(scratch, source,
                     SQL("SELECT counter.name, field.name, seq FROM sqlite_sequence AS counter,"
                         " pragma_table_info(counter.name) AS field WHERE pk = 1"),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i];
        if (!store_run(target,
                       SQL("SELECT setval(pg_get_serial_sequence($1, $2), $3 + 1, false)",
                           sql_text(row_text(row, 0)), sql_text(row_text(row, 1)),
                           sql_int(row_int(row, 2))),
                       err))
            return false;
    }
    return true;
}

/* A log that was broken before is copied as it is, since it is evidence. */
static bool is_audit_log_whole(Arena *arena, Store *source, Str *anchor) {
    AuditEntry last;
    Error err = {.arena = arena};
    bool is_whole = audit_verify(arena, source, (Str){0}, &last, &err);
    if (!is_whole)
        warning("in %s, %s", source->path, err.message.ptr);
    *anchor = is_whole && last.id ? last.hash : (Str){0};
    return is_whole;
}

bool store_copy(Store *source, Store *target, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction reading = {0}, writing = {0};
    const Value *tables;
    Str anchor;
    if (!seize(source, &reading, err))
        return false;
    /* This can take longer than the target lets a transaction idle. */
    bool is_whole = is_audit_log_whole(scratch, source, &anchor);
    if (!transaction_begin(&writing, target, err) ||
        !store_query(scratch, target, target->backend->list_tables, &tables, err))
        return false;
    for (size_t i = 0; i < tables->count; i++) {
        Str table = row_text(tables->items[i], 0);
        if (!is_about_processes(table) &&
            !(make_room(target, table, err) && copy_rows(source, target, table, err)))
            return false;
    }
    return (!is_whole || audit_verify(scratch, target, anchor, &(AuditEntry){0}, err)) &&
           copy_counters(source, target, err) && transaction_commit(&writing, err);
}
