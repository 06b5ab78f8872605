#include "store/postgres/pipeline.h"

#include "store/postgres/text.h"

#include <endian.h>
#include <poll.h>

/* The server's numbers for its types. */
enum { BOOLEAN = 16, BIGINT = 20, SMALLINT = 21, INTEGER = 23, TEXT = 25, NUMERIC = 1700 };
enum { BINARY_FORMAT = 1, BATCH_LIMIT = 1000 };

void pipeline_close(Pipeline *pipeline) {
    if (pipeline->connection) {
        libpq.finish(pipeline->connection);
        arena_free(pipeline->arena);
    }
    *pipeline = (Pipeline){pipeline->store, pipeline->patience};
}

static bool fail_lost(Pipeline *pipeline, const char *cause, Error *err) {
    SCRATCH(scratch);
    StrList words = {0};
    for (Str rest = str_from(cause), word; str_next_word(&rest, &word);)
        vec_push(scratch, &words, word);
    bool result =
        store_fail_unreachable(pipeline->store, str_join(scratch, words, S(" ")).ptr, err);
    pipeline_close(pipeline);
    return result;
}

static bool fail_connection(Pipeline *pipeline, Error *err) {
    return fail_lost(pipeline, libpq.errorMessage(pipeline->connection), err);
}

/* Whether another try may go better, by the standard's codes and their classes. A full or failing
 * disk counts, and a lack of memory, so that results are kept until that has been mended. */
static bool is_passing(Str code) {
    return str_is_one_of(str_slice(code, 0, 2), WORDS("08", "40", "57")) ||
           str_is_one_of(code, WORDS("25006", "25P03", "25P04", "53000", "53100", "53200", "53300",
                                     "55P03", "58030"));
}

static bool fail_statement(Pipeline *pipeline, const PGresult *result, Error *err) {
    Str code = str_from(libpq.resultErrorField(result, PG_DIAG_SQLSTATE));
    const char *message = libpq.resultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
    if (!code.ptr)
        return fail_connection(pipeline, err);
    if (is_passing(code)) {
        fail_lost(pipeline, message, err);
        pipeline->was_kept_waiting = str_is(code, "55P03");
        return false;
    }
    pipeline_close(pipeline);
    /* A prepared statement is missing or there already, so others have used this session. */
    bool is_shared = str_is_one_of(code, WORDS("26000", "42P05"));
    return fail(err, "cannot use the state %s: %s%s", pipeline->store->path, message,
                is_shared ? " (a pooler must be in session mode)" : "");
}

static void ignore_notice(UNUSED void *context, UNUSED const char *message) {
}

bool pipeline_open(Pipeline *pipeline, const Address *address, Error *err) {
    pipeline_close(pipeline);
    pipeline->connection = libpq.connectdbParams(address->keywords.items, address->values.items, 0);
    if (!pipeline->connection)
        return fail(err, "out of memory");
    pipeline->arena = arena_new();
    if (libpq.status(pipeline->connection) != CONNECTION_OK ||
        libpq.setnonblocking(pipeline->connection, 1) != 0 ||
        !libpq.enterPipelineMode(pipeline->connection))
        return fail_connection(pipeline, err);
    libpq.setNoticeProcessor(pipeline->connection, ignore_notice, NULL);
    if (str_is_one_of(str_from(libpq.parameterStatus(pipeline->connection, "server_encoding")),
                      WORDS("UTF8", "SQL_ASCII")))
        return true;
    pipeline_close(pipeline);
    return fail(err, "the database of the state %s must have the encoding UTF8",
                pipeline->store->path);
}

typedef struct {
    int count;
    Oid *types;
    const char **values;
    int *lengths, *formats;
} Arguments;

static Arguments arguments_of(Arena *arena, const SqlParameter *parameters) {
    size_t count = 0;
    while (parameters && parameters[count].kind != SQL_END)
        count++;
    Arguments all = {(int)count, arena_array(arena, Oid, count),
                     arena_array(arena, const char *, count), arena_array(arena, int, count),
                     arena_array(arena, int, count)};
    uint64_t *integers = arena_array(arena, uint64_t, count);
    for (size_t i = 0; i < count; i++) {
        Str bytes = {0};
        if (parameters[i].kind == SQL_INT) {
            integers[i] = htobe64((uint64_t)parameters[i].integer);
            bytes = (Str){(const char *)&integers[i], sizeof integers[i]};
            all.types[i] = BIGINT;
        } else if (parameters[i].kind == SQL_TEXT) {
            bytes = parameters[i].text.len ? text_to_postgres(arena, parameters[i].text) : S("");
            all.types[i] = TEXT;
        }
        all.values[i] = bytes.ptr;
        all.lengths[i] = (int)bytes.len;
        all.formats[i] = BINARY_FORMAT;
    }
    return all;
}

static bool send_statement(Pipeline *pipeline, Sql sql, Error *err) {
    SCRATCH(scratch);
    if (!pipeline->connection)
        return fail_lost(pipeline, "the connection was lost", err);
    Arguments arguments = arguments_of(scratch, sql.parameters);
    size_t number = 0;
    while (number < pipeline->prepared.count && pipeline->prepared.items[number] != sql.text)
        number++;
    const char *name = str_format(scratch, "%zu", number).ptr;
    if (number == pipeline->prepared.count) {
        vec_push(pipeline->arena, &pipeline->prepared, sql.text);
        if (!libpq.sendPrepare(pipeline->connection, name, sql.text, arguments.count,
                               arguments.types))
            return fail_connection(pipeline, err);
    }
    pipeline->queued++;
    return libpq.sendQueryPrepared(pipeline->connection, name, arguments.count, arguments.values,
                                   arguments.lengths, arguments.formats, 0) ||
           fail_connection(pipeline, err);
}

static const Value *read_column(Arena *arena, const PGresult *result, int row, int column) {
    if (libpq.getisnull(result, row, column))
        return &value_null;
    Str text = {libpq.getvalue(result, row, column), (size_t)libpq.getlength(result, row, column)};
    Oid type = libpq.ftype(result, column);
    int64_t integer;
    if (type == BOOLEAN)
        return value_int(arena, str_is(text, "t"));
    if ((type == BIGINT || type == INTEGER || type == SMALLINT || type == NUMERIC) &&
        str_to_int(text, 10, &integer))
        return value_int(arena, integer);
    return value_string(arena, text_from_postgres(arena, text));
}

static void read_rows(Arena *arena, const PGresult *result, Value *rows) {
    int width = libpq.nfields(result), height = libpq.ntuples(result);
    for (int i = 0; i < height; i++) {
        Value *row = list_new(arena);
        list_reserve(arena, row, (size_t)width);
        for (int column = 0; column < width; column++)
            list_push(arena, row, read_column(arena, result, i, column));
        list_push(arena, rows, row);
    }
}

bool pipeline_take_in(Pipeline *pipeline, Error *err) {
    return libpq.consumeInput(pipeline->connection) || fail_connection(pipeline, err);
}

/* An interrupt does not end this wait, as what came of the work must still be stored. */
static bool await_result(Pipeline *pipeline, Error *err) {
    while (libpq.isBusy(pipeline->connection)) {
        int unsent = libpq.flush(pipeline->connection);
        if (unsent < 0)
            return fail_connection(pipeline, err);
        /* Sending may have read the answer. */
        if (!libpq.isBusy(pipeline->connection))
            break;
        struct pollfd watched = {libpq.socket(pipeline->connection),
                                 POLLIN | (unsent ? POLLOUT : 0)};
        if (poll(&watched, 1, (int)(pipeline->patience * 1000)) == 0)
            return fail_lost(pipeline, "the server does not answer", err);
        if (!pipeline_take_in(pipeline, err))
            return false;
    }
    return libpq.status(pipeline->connection) == CONNECTION_OK || fail_connection(pipeline, err);
}

static void result_clear(PGresult **result) {
    libpq.clear(*result);
}

/* `rows` gets those of the last statement. */
static bool finish_batch(Pipeline *pipeline, Arena *arena, Value *rows, Error *err) {
    SCOPED(result_clear) PGresult *last = NULL;
    pipeline->queued = 0;
    if (!libpq.pipelineSync(pipeline->connection))
        return fail_connection(pipeline, err);
    while (await_result(pipeline, err)) {
        PGresult *result = libpq.getResult(pipeline->connection);
        if (!result)
            continue;
        ExecStatusType status = libpq.resultStatus(result);
        if (status == PGRES_PIPELINE_SYNC) {
            libpq.clear(result);
            if (rows)
                read_rows(arena, last, rows);
            return true;
        }
        libpq.clear(last);
        last = result;
        if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK)
            return fail_statement(pipeline, result, err);
    }
    return false;
}

bool pipeline_queue(Pipeline *pipeline, Sql sql, Error *err) {
    return send_statement(pipeline, sql, err) &&
           (pipeline->queued < BATCH_LIMIT || finish_batch(pipeline, NULL, NULL, err));
}

bool pipeline_run(Pipeline *pipeline, Sql sql, Arena *arena, Value *rows, Error *err) {
    return send_statement(pipeline, sql, err) && finish_batch(pipeline, arena, rows, err);
}

bool pipeline_run_one(Pipeline *pipeline, Sql sql, Arena *arena, const Value **row, Error *err) {
    Value *rows = list_new(arena);
    bool done = pipeline_run(pipeline, sql, arena, rows, err);
    *row = rows->count ? rows->items[0] : NULL;
    return done;
}
