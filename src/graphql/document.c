/* Reads a document twice: first to check it and to find its definitions, then to write the
 * operation out, going into each fragment where it is spread. */
#include "graphql/document.h"

#include "graphql/lexer.h"

#define CUT S("\0")

typedef struct {
    Arena *arena;
    Error *err;
    Str source;
    const Lexeme *tokens, *at;
    Value *fragments; /* from a name to the number of the token "on" */
    bool follows_spreads;
    int depth;
    Buf text;
    Value *shape; /* of the selections that are being read */
    GraphqlDocument document;
} Reader;

static bool read_selections(Reader *reader, bool at_top);

static bool refuse(const Reader *reader, const char *problem) {
    return graphql_fail_at(reader->err, reader->source, reader->at->text.ptr, problem);
}

static bool fail_expecting(const Reader *reader, const char *wanted) {
    Str found = reader->at->kind == LEXEME_END      ? S("the end")
                : reader->at->kind == LEXEME_STRING ? S("a string")
                                                    : reader->at->text;
    return refuse(reader,
                  str_format(reader->arena, "expected %s, found %.*s", wanted, STR_ARG(found)).ptr);
}

static bool sees(const Reader *reader, const char *text) {
    return str_is(reader->at->text, text);
}

static bool skip(Reader *reader, const char *text) {
    bool seen = sees(reader, text);
    reader->at += seen;
    return seen;
}

/* A space goes only between tokens that would otherwise run together. */
static bool copy_token(Reader *reader) {
    buf_add(&reader->text, reader->at->text);
    if (reader->at++->kind != LEXEME_MARK && reader->at->kind != LEXEME_MARK)
        buf_add_char(&reader->text, ' ');
    return true;
}

static bool accept(Reader *reader, const char *text) {
    return sees(reader, text) && copy_token(reader);
}

static bool expect(Reader *reader, const char *text) {
    return accept(reader, text) || fail_expecting(reader, text);
}

static bool read_name(Reader *reader) {
    return reader->at->kind == LEXEME_NAME ? copy_token(reader) : fail_expecting(reader, "a name");
}

static bool descend(Reader *reader) {
    if (reader->text.len > GRAPHQL_DOCUMENT_LIMIT)
        return refuse(reader, "with its fragments, the operation is larger than 1 MiB");
    return ++reader->depth <= VALUE_DEPTH_LIMIT ||
           refuse(reader, "this is nested more than 200 levels deep, or a fragment spreads itself");
}

static bool ascend(Reader *reader) {
    reader->depth--;
    return true;
}

static bool read_variable(Reader *reader) {
    if (!expect(reader, "$"))
        return false;
    buf_add(&reader->text, CUT);
    return read_name(reader);
}

static bool read_until(Reader *reader, const char *closer, bool (*read_part)(Reader *)) {
    if (!descend(reader))
        return false;
    while (!accept(reader, closer))
        if (!read_part(reader))
            return false;
    return ascend(reader);
}

static bool read_argument(Reader *reader);

static bool read_value(Reader *reader) {
    if (sees(reader, "$"))
        return read_variable(reader);
    if (accept(reader, "["))
        return read_until(reader, "]", read_value);
    if (accept(reader, "{"))
        return read_until(reader, "}", read_argument);
    return reader->at->kind > LEXEME_MARK ? copy_token(reader) : fail_expecting(reader, "a value");
}

static bool read_argument(Reader *reader) {
    return read_name(reader) && expect(reader, ":") && read_value(reader);
}

static bool read_arguments(Reader *reader) {
    return !accept(reader, "(") ||
           (read_argument(reader) && read_until(reader, ")", read_argument));
}

static bool read_directives(Reader *reader) {
    while (accept(reader, "@"))
        if (!read_name(reader) || !read_arguments(reader))
            return false;
    return true;
}

static bool read_field(Reader *reader, bool at_top) {
    Str key = reader->at->text;
    if (at_top)
        buf_add(&reader->text, CUT);
    if (!read_name(reader))
        return false;
    if (at_top)
        vec_push(reader->arena, &reader->document.fields, key);
    if (at_top && !sees(reader, ":"))
        buf_format(&reader->text, ":%.*s ", STR_ARG(key));
    if (accept(reader, ":") && !read_name(reader))
        return false;
    Value *outer = reader->shape;
    if (!map_get_str(outer, key))
        map_set_str(reader->arena, outer, key, map_new(reader->arena));
    reader->shape = (Value *)map_get_str(outer, key);
    bool read = read_arguments(reader) && read_directives(reader) &&
                (!sees(reader, "{") || read_selections(reader, false));
    reader->shape = outer;
    return read;
}

static bool read_spread(Reader *reader, bool at_top) {
    if (!reader->follows_spreads)
        return read_name(reader) && read_directives(reader);
    const Value *start = map_get_str(reader->fragments, reader->at->text);
    if (!start)
        return refuse(reader, "there is no fragment of this name");
    const Lexeme *fragment = reader->tokens + start->integer;
    buf_format(&reader->text, "on %.*s", STR_ARG(fragment[1].text));
    reader->at++;
    if (!read_directives(reader))
        return false;
    const Lexeme *after = reader->at;
    reader->at = fragment + 2;
    bool read = read_selections(reader, at_top);
    reader->at = after;
    return read;
}

static bool read_selection(Reader *reader, bool at_top) {
    if (!accept(reader, "..."))
        return read_field(reader, at_top);
    if (reader->at->kind == LEXEME_NAME && !sees(reader, "on"))
        return read_spread(reader, at_top);
    return (!accept(reader, "on") || read_name(reader)) && read_directives(reader) &&
           read_selections(reader, at_top);
}

static bool read_selections(Reader *reader, bool at_top) {
    if (!descend(reader) || !expect(reader, "{"))
        return false;
    do {
        if (!read_selection(reader, at_top))
            return false;
    } while (!accept(reader, "}"));
    return ascend(reader);
}

static bool read_type(Reader *reader, GraphqlVariable *variable) {
    variable->type = reader->at->text;
    bool read = accept(reader, "[") ? descend(reader) && read_type(reader, variable) &&
                                          expect(reader, "]") && ascend(reader)
                                    : read_name(reader);
    variable->required = accept(reader, "!");
    return read;
}

static bool read_definition(Reader *reader) {
    if (!read_variable(reader))
        return false;
    GraphqlVariable variable = {.name = reader->at[-1].text};
    if (!expect(reader, ":") || !read_type(reader, &variable))
        return false;
    variable.required &= !sees(reader, "=");
    vec_push(reader->arena, &reader->document.variables, variable);
    return (!accept(reader, "=") || read_value(reader)) && read_directives(reader);
}

static bool read_definitions(Reader *reader) {
    if (!skip(reader, "("))
        return true;
    do {
        if (!read_definition(reader))
            return false;
    } while (!skip(reader, ")"));
    return true;
}

/* Takes what has been written, less `margin` bytes at each end. */
static bool take_text(Reader *reader, size_t margin, StrList *pieces) {
    Str text = buf_str(&reader->text);
    *pieces = str_split(reader->arena, str_slice(text, margin, text.len - margin), CUT);
    reader->text = (Buf){.arena = reader->arena};
    return true;
}

static bool read_operation(Reader *reader) {
    GraphqlDocument *document = &reader->document;
    *document = (GraphqlDocument){.is_mutation = sees(reader, "mutation")};
    reader->shape = document->shape = map_new(reader->arena);
    reader->text.len = 0;
    if (!sees(reader, "{") && !skip(reader, "query") && !skip(reader, "mutation"))
        return fail_expecting(reader, "query, mutation or fragment");
    if (reader->at->kind == LEXEME_NAME)
        document->name = reader->at++->text;
    return read_definitions(reader) && take_text(reader, 0, &document->definitions) &&
           read_directives(reader) && take_text(reader, 0, &document->directives) &&
           read_selections(reader, true) && take_text(reader, 1, &document->selections);
}

static bool read_fragment(Reader *reader) {
    Str name = reader->at->text;
    if (map_get_str(reader->fragments, name))
        return refuse(reader, "there are two fragments of this name");
    if (!read_name(reader))
        return false;
    map_set_str(reader->arena, reader->fragments, name,
                value_int(reader->arena, reader->at - reader->tokens));
    if (!expect(reader, "on") || !read_name(reader))
        return false;
    if (sees(reader, "@"))
        return refuse(reader, "a directive on a fragment's definition is not supported");
    reader->shape = map_new(reader->arena);
    return read_selections(reader, false);
}

static bool find_operation(Reader *reader, const Lexeme **operation) {
    while (reader->at->kind != LEXEME_END) {
        if (skip(reader, "fragment")) {
            if (!read_fragment(reader))
                return false;
            continue;
        }
        const Lexeme *start = reader->at;
        if (!read_operation(reader))
            return false;
        if (*operation) {
            reader->at = start;
            return refuse(reader, "a document may hold only one operation");
        }
        *operation = start;
    }
    return *operation || fail_expecting(reader, "a query or a mutation");
}

bool graphql_parse(Arena *arena, Str source, GraphqlDocument *out, Error *err) {
    if (source.len > GRAPHQL_DOCUMENT_LIMIT)
        return fail(err, "the document is larger than 1 MiB");
    Reader reader = {
        .arena = arena, .err = err, .source = source, .fragments = map_new(arena), .text = {arena}};
    if (!graphql_lex(arena, source, &reader.tokens, err))
        return false;
    const Lexeme *operation = NULL;
    reader.at = reader.tokens;
    if (!find_operation(&reader, &operation))
        return false;
    reader.at = operation;
    reader.follows_spreads = true;
    if (!read_operation(&reader))
        return false;
    *out = reader.document;
    return true;
}
