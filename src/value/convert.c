#include "value/convert.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "value/bigint.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

void int_write(Buf *out, int64_t integer) {
    char digits[20];
    size_t start = sizeof digits;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    do
        digits[--start] = (char)('0' + rest % 10);
    while (rest /= 10);
    if (integer < 0)
        digits[--start] = '-';
    buf_add(out, (Str){digits + start, sizeof digits - start});
}

/* Writes "D.DDDe+XX" with the fewest digits that read back as `real`, or those and zeros. */
static void format_shortest(char text[static FLOAT_TEXT_SIZE], double real) {
    int exponent;
    bool power_of_two = frexp(real, &exponent) == 0.5;
    for (int decimals = isnormal(real) ? 14 : 0;; decimals++) {
        snprintf(text, FLOAT_TEXT_SIZE, "%#.*e", decimals, real);
        if (decimals == 16 || strtod(text, NULL) == real)
            return;
        /* Floats are spaced wider above a power of two, so the farther decimal may read back. */
        char *last = &text[decimals + 1];
        if (power_of_two && isnormal(real) && (*last)++ < '9' && strtod(text, NULL) == real)
            return;
    }
}

Str float_shortest_digits(char text[static FLOAT_TEXT_SIZE], double real, int *exponent) {
    format_shortest(text, real);
    const char *suffix = strchr(text, 'e');
    *exponent = (int)strtol(suffix + 1, NULL, 10);
    text[1] = text[0];
    Str digits = {text + 1, (size_t)(suffix - text) - 1};
    while (digits.len > 1 && str_take_suffix(&digits, S("0"))) {
    }
    return digits;
}

void float_write_scientific(Buf *out, Str digits, int exponent, char letter) {
    buf_format(out, "%c%s%.*s%c%+03d", digits.ptr[0], digits.len > 1 ? "." : "",
               STR_ARG(str_skip(digits, 1)), letter, exponent);
}

void float_write_positional(Buf *out, Str digits, int exponent) {
    size_t whole = (size_t)MAX(exponent + 1, 0);
    buf_add(out, whole ? str_slice(digits, 0, whole) : S("0"));
    buf_repeat(out, '0', whole - MIN(whole, digits.len));
    if (digits.len <= whole)
        return;
    buf_add_char(out, '.');
    buf_repeat(out, '0', (size_t)MAX(-exponent - 1, 0));
    buf_add(out, str_skip(digits, whole));
}

static void write_finite(Buf *out, double real) {
    char text[FLOAT_TEXT_SIZE];
    int exponent;
    Str digits = float_shortest_digits(text, real, &exponent);
    if (exponent < -4 || exponent >= 16) {
        float_write_scientific(out, digits, exponent, 'e');
        return;
    }
    float_write_positional(out, digits, exponent);
    if ((int)digits.len <= exponent + 1)
        buf_add(out, S(".0"));
}

void float_write(Buf *out, double real) {
    if (isnan(real)) {
        buf_add(out, S("nan"));
        return;
    }
    if (signbit(real))
        buf_add_char(out, '-');
    if (isinf(real))
        buf_add(out, S("inf"));
    else
        write_finite(out, fabs(real));
}

static void write_quoted(Buf *out, Str text) {
    char quote = str_contains(text, S("'")) && !str_contains(text, S("\"")) ? '"' : '\'';
    buf_add_char(out, quote);
    while (text.len) {
        uint32_t code = utf8_next(&text);
        if (code == (uint32_t)quote || code == '\\')
            buf_format(out, "\\%c", (char)code);
        else if (utf8_is_printable(code))
            utf8_add(out, code);
        else if (code == '\n' || code == '\r' || code == '\t')
            buf_add_c(out, code == '\n' ? "\\n" : code == '\r' ? "\\r" : "\\t");
        else
            escape_add_hex(out, code);
    }
    buf_add_char(out, quote);
}

static void write_list(Buf *out, const Value *list) {
    bool tuple = list->flags & VALUE_TUPLE;
    buf_add_char(out, tuple ? '(' : '[');
    for (size_t i = 0; i < list->count; i++) {
        if (i)
            buf_add(out, S(", "));
        value_write_repr(out, list->items[i]);
    }
    buf_add_c(out, !tuple ? "]" : list->count == 1 ? ",)" : ")");
}

static void write_map(Buf *out, const Value *map) {
    buf_add_char(out, '{');
    for (size_t i = 0; i < map->count; i++) {
        if (i)
            buf_add(out, S(", "));
        value_write_repr(out, map->entries[i].key);
        buf_add(out, S(": "));
        value_write_repr(out, map->entries[i].value);
    }
    buf_add_char(out, '}');
}

void value_write(Buf *out, const Value *value) {
    switch ((ValueKind)(value ? value->kind : VALUE_NULL)) {
    case VALUE_NULL:
        buf_add(out, S("None"));
        break;
    case VALUE_BOOL:
        buf_add(out, value->boolean ? S("True") : S("False"));
        break;
    case VALUE_INT:
        int_write(out, value->integer);
        break;
    case VALUE_FLOAT:
        float_write(out, value->real);
        break;
    case VALUE_STRING:
        buf_add(out, value->text);
        break;
    case VALUE_LIST:
        write_list(out, value);
        break;
    case VALUE_MAP:
        write_map(out, value);
        break;
    case VALUE_OBJECT:
        if (value->class->write)
            value->class->write(value, out);
        else
            buf_format(out, "<%s>", value->class->name);
        break;
    }
}

void value_write_repr(Buf *out, const Value *value) {
    if (value_is(value, VALUE_STRING))
        write_quoted(out, value->text);
    else
        value_write(out, value);
}

Str value_to_str(Arena *arena, const Value *value) {
    return value_is(value, VALUE_STRING) ? value->text : value_to_repr(arena, value);
}

Str value_to_repr(Arena *arena, const Value *value) {
    Buf out = {.arena = arena};
    value_write_repr(&out, value);
    return buf_str(&out);
}

bool value_is_timestamp(const Value *value) {
    if (value->kind == VALUE_OBJECT)
        return str_is_one_of(str_from(value->class->name), WORDS("date", "datetime"));
    return value->flags & VALUE_TIMESTAMP;
}

static bool is_any_folded(Str text, const char *const *words) {
    for (; *words; words++)
        if (str_equal_folded(text, str_from(*words)))
            return true;
    return false;
}

bool value_to_bool(const Value *value, bool *out) {
    Str text = str_trim(value_text(value));
    if (value_equal(value, &value_true) ||
        is_any_folded(text, WORDS("yes", "true", "on", "1", "y", "t")))
        *out = true;
    else if (value_equal(value, &value_false) ||
             is_any_folded(text, WORDS("no", "false", "off", "0", "n", "f")))
        *out = false;
    else
        return false;
    return true;
}

enum { LONGEST_SPELLING = 1024 };

/* Drops what Python allows in a number: space around it, and an underscore between digits. */
static Str plain_number(Str text, char copy[static LONGEST_SPELLING]) {
    text = str_trim(text);
    if (text.len > LONGEST_SPELLING)
        return (Str){0};
    size_t length = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool separator = text.ptr[i] == '_' && i > 0 && i + 1 < text.len &&
                         isdigit((unsigned char)text.ptr[i - 1]) &&
                         isdigit((unsigned char)text.ptr[i + 1]);
        if (!separator)
            copy[length++] = text.ptr[i];
    }
    return (Str){copy, length};
}

bool value_to_float(const Value *value, double *out) {
    char copy[LONGEST_SPELLING];
    if (value_is(value, VALUE_FLOAT))
        *out = value->real;
    else if (value_is(value, VALUE_INT))
        *out = (double)value->integer;
    else if (value_is(value, VALUE_BOOL))
        *out = value->boolean;
    else if (value_is_bigint(value))
        return str_to_float(bigint_digits(value), out);
    else
        return str_to_float(plain_number(value_text(value), copy), out);
    return true;
}

bool value_to_int(const Value *value, int64_t *out) {
    if (value_is(value, VALUE_INT)) {
        *out = value->integer;
        return true;
    }
    char copy[LONGEST_SPELLING];
    if (str_to_int(plain_number(value_text(value), copy), 10, out))
        return true;
    /* Above 2^53, text may have been rounded on its way to a float. */
    double real, bound = value_is(value, VALUE_FLOAT) ? 0x1p63 : 0x1p53;
    if (!value_to_float(value, &real) || !(fabs(real) < bound) || trunc(real) != real)
        return false;
    *out = (int64_t)real;
    return true;
}
