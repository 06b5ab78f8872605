#include "resource/lua/tokens.h"

#include <ctype.h>

static const char *const keywords[] = {
    "and",      "break",  "do",   "else", "elseif", "end",   "false", "for",
    "function", "goto",   "if",   "in",   "local",  "nil",   "not",   "or",
    "repeat",   "return", "then", "true", "until",  "while", NULL,
};

static unsigned char byte_at(Str text, size_t index) {
    return index < text.len ? (unsigned char)text.ptr[index] : 0;
}

static bool is_name_byte(unsigned char byte) {
    return isalnum(byte) || byte == '_' || byte >= 0x80;
}

/* Of "[==[ ... ]==]", or 0 if the text does not start with one. */
static size_t long_bracket_length(Arena *arena, Str text) {
    size_t level = 0;
    while (byte_at(text, 0) == '[' && byte_at(text, level + 1) == '=')
        level++;
    if (byte_at(text, 0) != '[' || byte_at(text, level + 1) != '[')
        return 0;
    Str closing = str_format(arena, "]%.*s]", STR_ARG(str_slice(text, 1, level + 1)));
    size_t end = str_find(text, closing);
    return end == STR_NOT_FOUND ? text.len : end + closing.len;
}

static size_t comment_length(Arena *arena, Str text) {
    size_t bracket = long_bracket_length(arena, str_skip(text, 2)), length = 2;
    while (!bracket && length < text.len && !str_has_byte(S("\r\n"), text.ptr[length]))
        length++;
    return length + bracket;
}

static Str take_space(Arena *arena, Str *rest) {
    Str after = str_trim_start(*rest);
    while (str_starts_with(after, S("--")))
        after = str_trim_start(str_skip(after, comment_length(arena, after)));
    return str_take(rest, rest->len - after.len);
}

static Str take_quoted(Arena *arena, Str *rest) {
    Buf out = {.arena = arena};
    char quote = str_take_byte(rest);
    buf_add_char(&out, quote);
    while (rest->len) {
        char byte = str_take_byte(rest);
        bool is_escape = byte == '\\' && rest->len;
        if (is_escape) {
            byte = str_take_byte(rest);
            if (str_has_byte(S("abfnrtv\\\"'\r\n0123456789"), byte))
                buf_add_char(&out, '\\');
        }
        buf_add_char(&out, byte);
        if (byte == quote && !is_escape)
            break;
    }
    return buf_str(&out);
}

static size_t number_length(Str text) {
    int exponent = tolower(byte_at(text, 1)) == 'x' && text.ptr[0] == '0' ? 'p' : 'e';
    size_t length = 1;
    for (;; length++) {
        unsigned char byte = byte_at(text, length);
        bool is_sign =
            (byte == '+' || byte == '-') && tolower(byte_at(text, length - 1)) == exponent;
        if (!is_name_byte(byte) && byte != '.' && !is_sign)
            return length;
    }
}

static size_t symbol_length(Str text) {
    if (str_starts_with(text, S("...")))
        return 3;
    return str_is_one_of(str_slice(text, 0, 2), WORDS("..", "==", "~=", "<=", ">=", "::")) ? 2 : 1;
}

static Token take_token(Arena *arena, Str *rest) {
    Str space = take_space(arena, rest);
    unsigned char first = byte_at(*rest, 0);
    size_t length = long_bracket_length(arena, *rest);
    if (!rest->len)
        return (Token){TOKEN_END, space};
    if (length)
        return (Token){TOKEN_STRING, space, str_take(rest, length)};
    if (first == '"' || first == '\'')
        return (Token){TOKEN_STRING, space, take_quoted(arena, rest)};
    if (isdigit(first) || (first == '.' && isdigit(byte_at(*rest, 1))))
        return (Token){TOKEN_NUMBER, space, str_take(rest, number_length(*rest))};
    while (is_name_byte(byte_at(*rest, length)))
        length++;
    Str text = str_take(rest, length ? length : symbol_length(*rest));
    return (Token){length && !str_is_one_of(text, keywords) ? TOKEN_NAME : TOKEN_SYMBOL, space,
                   text};
}

/* 1LL, 1ULL and 1i. */
static bool is_foreign_number(const Token *token) {
    return token->kind == TOKEN_NUMBER &&
           str_has_byte(S("iIlLuU"), token->text.ptr[token->text.len - 1]);
}

bool tokens_read(Arena *arena, Str source, Tokens *out, Error *err) {
    *out = (Tokens){0};
    for (Str rest = source;;) {
        Token token = take_token(arena, &rest);
        if (is_foreign_number(&token)) {
            size_t line = lines_split(arena, str_slice(source, 0, source.len - rest.len)).count;
            return fail_at(err, ((Pos){.line = (uint32_t)line}), "malformed number near '%.*s'",
                           STR_ARG(token.text));
        }
        vec_push(arena, out, token);
        if (token.kind == TOKEN_END)
            return true;
    }
}

void tokens_write(Buf *out, Tokens tokens) {
    for (size_t i = 0; i < tokens.count; i++) {
        const Token *token = &tokens.items[i];
        buf_add(out, token->space);
        for (size_t j = token->before.count; j-- > 0;)
            buf_add(out, token->before.items[j]);
        buf_add(out, token->text);
        for (size_t j = 0; j < token->after.count; j++)
            buf_add(out, token->after.items[j]);
    }
}
