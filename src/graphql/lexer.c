#include "graphql/lexer.h"

#include "base/utf8.h"

#include <ctype.h>

bool graphql_fail_at(Error *err, Str source, const char *place, const char *problem) {
    Str before = {source.ptr, (size_t)(place - source.ptr)};
    size_t line = 1;
    for (size_t i = 0; i < before.len; i++)
        line += before.ptr[i] == '\n';
    size_t column = utf8_length(str_skip(before, str_find_last(before, S("\n")) + 1)) + 1;
    return fail(err, "line %zu, column %zu: %s", line, column, problem);
}

static int is_blank(int byte) {
    return byte == ' ' || byte == '\t' || byte == '\n' || byte == '\r' || byte == ',';
}

static int is_within_line(int byte) {
    return byte != '\n' && byte != '\r';
}

static bool take_one_of(Str *rest, Str bytes) {
    if (!rest->len || !str_has_byte(bytes, *rest->ptr))
        return false;
    str_take_byte(rest);
    return true;
}

static void skip_ignored(Str *rest) {
    for (size_t left = SIZE_MAX; left != rest->len;) {
        left = rest->len;
        *rest = utf8_skip_bom(*rest);
        str_take_while(rest, is_blank);
        if (str_take_prefix(rest, S("#")))
            str_take_while(rest, is_within_line);
    }
}

static bool take_number(Str *rest) {
    str_take_prefix(rest, S("-"));
    if (!str_take_prefix(rest, S("0")) && !str_take_while(rest, isdigit).len)
        return false;
    if (str_take_prefix(rest, S(".")) && !str_take_while(rest, isdigit).len)
        return false;
    if (take_one_of(rest, S("eE"))) {
        take_one_of(rest, S("+-"));
        if (!str_take_while(rest, isdigit).len)
            return false;
    }
    return !str_take_while(rest, is_word_byte).len && !str_starts_with(*rest, S("."));
}

static bool take_escape(Str *rest) {
    if (str_take_prefix(rest, S("u{")))
        return str_take_while(rest, isxdigit).len && str_take_prefix(rest, S("}"));
    if (str_take_prefix(rest, S("u")))
        return str_take_while(rest, isxdigit).len >= 4;
    return take_one_of(rest, S("\"\\/bfnrt"));
}

/* These two start after the opening quotes. */
static bool take_string(Str *rest) {
    while (rest->len) {
        char byte = str_take_byte(rest);
        if (byte == '"')
            return true;
        if (!byte || !is_within_line(byte) || (byte == '\\' && !take_escape(rest)))
            return false;
    }
    return false;
}

static bool take_block_string(Str *rest) {
    while (rest->len) {
        if (str_take_prefix(rest, S("\"\"\"")))
            return true;
        if (!str_take_prefix(rest, S("\\\"\"\"")) && !str_take_byte(rest))
            return false;
    }
    return false;
}

/* Gives what is wrong with the token, or NULL. */
static const char *take_token(Str *rest, LexemeKind *kind) {
    *kind = LEXEME_MARK;
    if (str_take_prefix(rest, S("...")) || take_one_of(rest, S("!$():=@[]{}")))
        return NULL;
    *kind = LEXEME_STRING;
    if (str_take_prefix(rest, S("\"\"\"")))
        return take_block_string(rest) ? NULL : "this block string does not end";
    if (str_take_prefix(rest, S("\"")))
        return take_string(rest) ? NULL : "this string has a wrong escape or does not end";
    *kind = LEXEME_NUMBER;
    if (*rest->ptr == '-' || isdigit((unsigned char)*rest->ptr))
        return take_number(rest) ? NULL : "this number is malformed";
    *kind = LEXEME_NAME;
    return str_take_while(rest, is_word_byte).len ? NULL : "GraphQL has no use for this character";
}

bool graphql_lex(Arena *arena, Str source, const Lexeme **out, Error *err) {
    VEC(Lexeme) tokens = {0};
    Str rest = source;
    for (skip_ignored(&rest); rest.len; skip_ignored(&rest)) {
        Lexeme token = {.text = rest};
        const char *problem = take_token(&rest, &token.kind);
        if (problem)
            return graphql_fail_at(err, source, token.text.ptr, problem);
        token.text.len -= rest.len;
        vec_push(arena, &tokens, token);
    }
    vec_push(arena, &tokens, (Lexeme){LEXEME_END, rest});
    *out = tokens.items;
    return true;
}
