#include "value/toml/scalar.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "value/bigint.h"
#include "value/yaml/scalar.h"

#include <ctype.h>

size_t toml_bare_key_length(Str text) {
    size_t length = 0;
    while (length < text.len &&
           (isalnum((unsigned char)text.ptr[length]) || str_has_byte(S("_-"), text.ptr[length])))
        length++;
    return length;
}

static bool take_line_break(Str *rest) {
    return str_take_prefix(rest, S("\n")) || str_take_prefix(rest, S("\r\n"));
}

static bool take_escape(Str *rest, bool multiline, Buf *text, Error *err) {
    static const char letters[] = "btnfr\"\\", bytes[] = "\b\t\n\f\r\"\\";
    Str after = str_trim_start(*rest);
    if (multiline && str_has_byte(str_slice(*rest, 0, rest->len - after.len), '\n')) {
        *rest = after;
        return true;
    }
    char letter = rest->len ? str_take_byte(rest) : ' ';
    if (letter && strchr(letters, letter)) {
        buf_add_char(text, bytes[strchr(letters, letter) - letters]);
        return true;
    }
    size_t digits = letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
    uint32_t code;
    if (!digits || !escape_take_digits(rest, 16, digits, digits, &code) ||
        (code >= 0xD800 && code <= 0xDFFF))
        return fail(err, "a string has an invalid escape");
    utf8_add(text, code);
    return true;
}

bool toml_take_string(Arena *arena, Str *rest, bool may_span_lines, Str *out, Error *err) {
    bool multiline =
        may_span_lines && (str_starts_with(*rest, S("'''")) || str_starts_with(*rest, S("\"\"\"")));
    Str quote = str_slice(*rest, 0, multiline ? 3 : 1);
    *rest = str_skip(*rest, quote.len);
    if (multiline)
        take_line_break(rest);
    Buf text = {.arena = arena};
    while (!str_take_prefix(rest, quote)) {
        if (multiline && take_line_break(rest)) {
            buf_add_char(&text, '\n');
            continue;
        }
        if (rest->len == 0 || str_has_byte(S("\r\n"), rest->ptr[0]))
            return fail(err, "a string is not closed");
        if (toml_is_control(rest->ptr[0]))
            return fail(err, "a string holds a control character");
        char byte = str_take_byte(rest);
        if (byte != '\\' || quote.ptr[0] == '\'')
            buf_add_char(&text, byte);
        else if (!take_escape(rest, multiline, &text, err))
            return false;
    }
    for (int extra = 0; multiline && extra < 2 && str_take_prefix(rest, str_slice(quote, 0, 1));
         extra++)
        buf_add_char(&text, quote.ptr[0]);
    *out = buf_str(&text);
    return true;
}

/* In `shape`, '9' stands for a digit. */
static bool take_shape(Str *rest, const char *shape) {
    size_t length = strlen(shape);
    for (size_t i = 0; i < length; i++)
        if (i == rest->len ||
            (shape[i] == '9' ? !isdigit((unsigned char)rest->ptr[i]) : rest->ptr[i] != shape[i]))
            return false;
    *rest = str_skip(*rest, length);
    return true;
}

static bool take_time(Str *rest) {
    if (!take_shape(rest, "99:99:99"))
        return false;
    if (take_shape(rest, ".9"))
        while (take_shape(rest, "9")) {
        }
    return true;
}

/* YAML's timestamps include TOML's, so its reader checks and spells them. */
static bool spell_moment(Arena *arena, Str text, bool has_date, Value *value, Error *err) {
    static const char any_date[] = "2000-01-01 ";
    Str whole = str_format(arena, "%s%.*s", has_date ? "" : any_date, STR_ARG(text));
    value->kind = VALUE_STRING;
    if (!scalar_construct(arena, SCALAR_TIMESTAMP, str_ascii_upper(arena, whole), value, err))
        return fail(err, "%.*s is not a real date or time", STR_ARG(text));
    if (!has_date) {
        value->text = str_skip(value->text, strlen(any_date));
        value->flags = 0;
    }
    return true;
}

static void skip_time_of_date(Str *rest) {
    Str after = str_skip(*rest, 1);
    if (rest->len == 0 || !str_has_byte(S("Tt "), rest->ptr[0]) || !take_time(&after))
        return;
    UNUSED bool has_zone = take_shape(&after, "Z") || take_shape(&after, "z") ||
                           take_shape(&after, "+99:99") || take_shape(&after, "-99:99");
    *rest = after;
}

/* Takes digits with single underscores between them. */
static bool take_digits(Str *rest, int (*is_digit)(int), Buf *digits) {
    do {
        if (rest->len == 0 || !is_digit((unsigned char)rest->ptr[0]))
            return false;
        while (rest->len && is_digit((unsigned char)rest->ptr[0]))
            buf_add_char(digits, str_take_byte(rest));
    } while (str_take_prefix(rest, S("_")));
    return true;
}

static bool take_mark(Str *rest, const char *marks, Buf *digits) {
    bool found = rest->len && str_has_byte(str_from(marks), rest->ptr[0]);
    if (found)
        buf_add_char(digits, str_take_byte(rest));
    return found;
}

static bool take_decimal(Arena *arena, Str *rest, Buf *digits, Value *value) {
    bool negative = str_take_sign(rest);
    if (str_starts_with(*rest, S("inf")) || str_starts_with(*rest, S("nan"))) {
        buf_add(digits, str_slice(*rest, 0, 3));
        *rest = str_skip(*rest, 3);
    } else {
        if (!take_digits(rest, isdigit, digits) || (digits->len > 1 && digits->ptr[0] == '0'))
            return false;
        size_t whole = digits->len;
        if (take_mark(rest, ".", digits) && !take_digits(rest, isdigit, digits))
            return false;
        if (take_mark(rest, "eE", digits)) {
            take_mark(rest, "+-", digits);
            if (!take_digits(rest, isdigit, digits))
                return false;
        }
        if (digits->len == whole)
            return integer_from_digits(arena, buf_str(digits), 10, negative, value);
    }
    value->kind = VALUE_FLOAT;
    if (!str_to_float(buf_str(digits), &value->real))
        return false;
    value->real = negative ? -value->real : value->real;
    return true;
}

static bool take_number(Arena *arena, Str *rest, Value *value) {
    SCRATCH(scratch);
    Buf digits = {.arena = scratch};
    unsigned base = take_shape(rest, "0x")   ? 16
                    : take_shape(rest, "0o") ? 8
                    : take_shape(rest, "0b") ? 2
                                             : 10;
    if (base == 10)
        return take_decimal(arena, rest, &digits, value);
    return take_digits(rest, isxdigit, &digits) &&
           integer_from_digits(arena, buf_str(&digits), base, false, value);
}

bool toml_take_unquoted(Arena *arena, Str *rest, Value *value, Error *err) {
    Str start = *rest;
    if (take_shape(rest, "true") || take_shape(rest, "false")) {
        value->kind = VALUE_BOOL;
        value->boolean = start.ptr[0] == 't';
        return true;
    }
    bool has_date = take_shape(rest, "9999-99-99");
    if (has_date)
        skip_time_of_date(rest);
    if (has_date || take_time(rest))
        return spell_moment(arena, str_slice(start, 0, start.len - rest->len), has_date, value,
                            err);
    return take_number(arena, rest, value) || fail(err, "expected a value; text needs quotes");
}
