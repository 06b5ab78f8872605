#include "template/go/literal.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "template/go/complex.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <stdlib.h>

/* Takes a prefix such as "0x" off the digits. */
static int take_base(Str *digits) {
    static const char *const prefixes[] = {"0b", "0o", "0x"};
    static const int bases[] = {2, 8, 16};
    for (size_t i = 0; digits->len > 2 && i < COUNT_OF(prefixes); i++)
        if (str_equal_folded(str_slice(*digits, 0, 2), str_from(prefixes[i]))) {
            *digits = str_skip(*digits, 2);
            return bases[i];
        }
    return 10;
}

/* An underscore may stand between digits, or between a prefix and a digit. */
static bool underscores_are_placed(Str text) {
    str_take_sign(&text);
    int base = take_base(&text);
    int (*is_digit)(int) = base == 16 ? isxdigit : isdigit;
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == '_' && !((i ? is_digit((uint8_t)text.ptr[i - 1]) : base != 10) &&
                                    i + 1 < text.len && is_digit((uint8_t)text.ptr[i + 1])))
            return false;
    return true;
}

static bool parse_magnitude(Str text, uint64_t *out) {
    if (!text.len || !underscores_are_placed(text))
        return false;
    int base = take_base(&text);
    if (base == 10 && text.ptr[0] == '0')
        base = 8;
    *out = 0;
    while (text.len) {
        int byte = tolower((uint8_t)str_take_byte(&text));
        int digit = isdigit(byte) ? byte - '0' : isxdigit(byte) ? byte - 'a' + 10 : base;
        if (byte != '_' && (digit >= base || __builtin_mul_overflow(*out, base, out) ||
                            __builtin_add_overflow(*out, digit, out)))
            return false;
    }
    return true;
}

bool go_parse_int(Str text, int64_t *out) {
    bool is_negative = str_take_sign(&text);
    uint64_t magnitude;
    if (!parse_magnitude(text, &magnitude) || magnitude > (uint64_t)INT64_MAX + is_negative)
        return false;
    *out = (int64_t)(is_negative ? -magnitude : magnitude);
    return true;
}

/* Rules out what only C's strtod takes. */
static bool may_be_float(Str text) {
    Str digits = text;
    str_take_sign(&digits);
    if (!digits.len || !underscores_are_placed(text))
        return false;
    if (tolower((uint8_t)digits.ptr[0]) == 'n')
        return str_equal_folded(text, S("nan"));
    if (take_base(&digits) == 16)
        return str_has_byte(digits, 'p') || str_has_byte(digits, 'P');
    return !isspace((uint8_t)text.ptr[0]);
}

bool go_parse_float(Str text, double *out) {
    if (!may_be_float(text))
        return false;
    SCRATCH(scratch);
    Str plain = str_replace(scratch, text, S("_"), S(""));
    char *end;
    errno = 0;
    *out = strtod(plain.ptr, &end);
    return end == plain.ptr + plain.len && !(errno == ERANGE && isinf(*out));
}

/* What follows a backslash. `is_byte` says that it is one byte, and no code point. */
static bool take_escape(Str *rest, char quote, uint32_t *code, bool *is_byte) {
    *is_byte = isdigit((uint8_t)rest->ptr[0]) || rest->ptr[0] == 'x';
    if (escape_take_digits(rest, 8, 3, 3, code))
        return *code <= UINT8_MAX;
    if (escape_take_hex(rest, code))
        return go_valid_rune(*code) == *code;
    return escape_take_letter(rest, code) && *code != (quote == '"' ? '\'' : '"');
}

static bool take_character(Str *rest, char quote, uint32_t *code, bool *is_byte) {
    if (str_take_prefix(rest, S("\\")))
        return rest->len && take_escape(rest, quote, code, is_byte);
    *is_byte = false;
    *code = go_valid_rune(utf8_next(rest));
    return true;
}

static const Value *read_string(Arena *arena, Str inside) {
    Buf text = {.arena = arena};
    while (inside.len) {
        uint32_t code;
        bool is_byte;
        if (!take_character(&inside, '"', &code, &is_byte))
            return NULL;
        if (is_byte)
            buf_add_char(&text, (char)code);
        else
            utf8_add(&text, code);
    }
    return value_borrow(arena, buf_str(&text));
}

static GoNumber from_integer(int64_t integer) {
    return (GoNumber){true, integer >= 0, true, integer, (double)integer};
}

static GoNumber from_real(double real) {
    bool is_whole = real == trunc(real) && real >= -0x1p63 && real < 0x1p63;
    return is_whole ? from_integer((int64_t)real) : (GoNumber){.is_real = true, .real = real};
}

static const Value *read_character(Arena *arena, Str inside, GoNumber *number) {
    uint32_t code;
    bool is_byte;
    if (!inside.len || !take_character(&inside, '\'', &code, &is_byte) || inside.len)
        return NULL;
    *number = from_integer(code);
    return value_int(arena, code);
}

static const Value *read_complex(Arena *arena, Str text, GoNumber *number) {
    double real = 0, imaginary;
    bool is_read = go_parse_float(text, &imaginary);
    for (size_t at = 1; !is_read && at < text.len; at++)
        is_read = str_has_byte(S("+-"), text.ptr[at]) &&
                  go_parse_float(str_slice(text, 0, at), &real) &&
                  go_parse_float(str_skip(text, at), &imaginary);
    if (is_read && imaginary == 0)
        *number = from_real(real);
    return is_read ? go_complex(arena, real, imaginary) : NULL;
}

static const Value *read_number(Arena *arena, Str text, GoNumber *number) {
    int64_t integer;
    uint64_t magnitude;
    double real;
    if (str_take_suffix(&text, S("i")))
        return read_complex(arena, text, number);
    if (go_parse_int(text, &integer)) {
        *number = from_integer(integer);
        return value_int(arena, integer);
    }
    if (parse_magnitude(text, &magnitude)) {
        *number = (GoNumber){false, true, true, (int64_t)magnitude, (double)magnitude};
        return NULL;
    }
    if (strcspn(str_to_c(arena, text), ".eEpP") == text.len || !go_parse_float(text, &real))
        return NULL;
    *number = from_real(real);
    number->real = real;
    return value_float(arena, real);
}

bool go_read_literal(Arena *arena, Str token, GoNode *node, Error *err) {
    Str inside = str_slice(token, 1, token.len - 1);
    if (token.ptr[0] == '`')
        return op_give(&node->value,
                       value_borrow(arena, str_replace(arena, inside, S("\r"), S(""))));
    if (token.ptr[0] == '"')
        return (node->value = read_string(arena, inside)) ||
               fail(err, "unknown escape in %.*s; a string in backquotes has no escapes",
                    STR_ARG(token));
    GoNumber *number = arena_one(arena, GoNumber);
    node->number = number;
    if (token.ptr[0] == '\'')
        return (node->value = read_character(arena, inside, number)) ||
               fail(err, "%.*s is not one character; a string takes double quotes", STR_ARG(token));
    node->value = read_number(arena, token, number);
    return node->value || number->is_unsigned ||
           fail(err, "%.*s is not a number, or is too large", STR_ARG(token));
}
