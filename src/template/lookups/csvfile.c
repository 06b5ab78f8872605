#include "base/utf8.h"
#include "template/lookups/support.h"

enum { FILE_NAME, DELIMITER, COLUMN, KEY_COLUMN, DEFAULT, ENCODING };
static const char *const params[] = {"file",    "delimiter", "col", "keycol",
                                     "default", "encoding",  NULL};

static void take_quoted(Str *rest, Buf *field) {
    for (Str run; str_cut(*rest, S("\""), &run, rest) || run.len;) {
        buf_add(field, run);
        if (!str_take_prefix(rest, S("\"")))
            return;
        buf_add_char(field, '"');
    }
}

static bool at_line_end(Str rest) {
    return rest.len == 0 || rest.ptr[0] == '\n' || rest.ptr[0] == '\r';
}

/* As Python's csv module reads Excel's dialect. An empty line has no fields. */
static StrList take_row(Arena *arena, Str *rest, Str delimiter) {
    StrList row = {0};
    for (bool more = !at_line_end(*rest); more; more = str_take_prefix(rest, delimiter)) {
        Buf field = {.arena = arena};
        if (str_take_prefix(rest, S("\"")))
            take_quoted(rest, &field);
        for (; !at_line_end(*rest) && !str_starts_with(*rest, delimiter);
             *rest = str_skip(*rest, 1))
            buf_add_char(&field, rest->ptr[0]);
        vec_push(arena, &row, buf_str(&field));
    }
    str_take_prefix(rest, S("\r"));
    str_take_prefix(rest, S("\n"));
    return row;
}

/* A negative column counts from the end. */
static bool field_at(StrList row, int64_t column, Pos pos, Str *field, Error *err) {
    int64_t index = column < 0 ? column + (int64_t)row.count : column;
    if (index < 0 || (size_t)index >= row.count)
        return fail_at(err, pos, "list index out of range: this row has no column %lld",
                       (long long)column);
    *field = row.items[index];
    return true;
}

/* Leaves `*found` as it is if no row has the key. */
static bool find_field(const Call *call, Str key, const Value **found, Error *err) {
    Str delimiter = lookup_text(call, DELIMITER, "TAB"), rest, field;
    if (str_is(delimiter, "TAB") || str_is(delimiter, "\\t"))
        delimiter = S("\t");
    if (utf8_length(delimiter) != 1)
        return fail(err, "the delimiter must be one character or TAB, not '%s'", delimiter.ptr);
    int64_t column = 1, key_column = 0;
    Pos pos = {.line = 1};
    if (!lookup_int(call, params, COLUMN, &column, err) ||
        !lookup_int(call, params, KEY_COLUMN, &key_column, err) ||
        !lookup_read_text(call, lookup_text(call, FILE_NAME, "ansible.csv"),
                          lookup_text(call, ENCODING, "utf-8"), &pos.file, &rest, err))
        return false;
    SCRATCH(scratch);
    while (rest.len) {
        Str from_row = rest;
        StrList row = take_row(scratch, &rest, delimiter);
        if (row.count && !field_at(row, key_column, pos, &field, err))
            return false;
        if (row.count && str_equal(field, key)) {
            if (!field_at(row, column, pos, &field, err))
                return false;
            *found = value_string(call->arena, field);
            return true;
        }
        for (size_t i = 0; i < from_row.len - rest.len; i++)
            pos.line += from_row.ptr[i] == '\n';
        arena_reset(scratch);
    }
    return true;
}

static bool add_field(Call *call, const Value *term, Value *results, Error *err) {
    Str key;
    if (!lookup_parse_term(call, params, term, &key, err))
        return false;
    if (!key.ptr)
        return fail(err, "Search key is required but was not found");
    const Value *found = call->args[DEFAULT];
    if (!find_field(call, key, &found, err))
        return false;
    list_extend(call->arena, results, list_wrap(call->arena, found));
    return true;
}

static bool apply_csvfile(Call *call, const Value **out, Error *err) {
    return call->input->count ? lookup_each_term(call, out, err)
                              : fail(err, "Search key is required but was not found");
}

LOOKUP(lookup_csvfile) = {
    .name = "csvfile",
    .only_looks = true,
    .params = params,
    .flags = FUNCTION_IMPURE,
    .apply = apply_csvfile,
    .variant = &(const TermLookup){add_field},
    .summary = "A field from the first row of a CSV or TSV file that has the term as its key.",
};
