#include "graphql/decimal.h"

#include "value/convert.h"
#include "value/json.h"

#include <ctype.h>

enum { EXPONENT_LIMIT = 999999999, INTEGER_ZEROS_LIMIT = 4096 };

/* The number is `digits` times ten to the `exponent`. No zero starts or ends the digits. */
typedef struct {
    bool negative;
    Str digits;
    int64_t exponent;
    Str spelling;
} Decimal;

static void decimal_write(const Value *self, Buf *out) {
    buf_add(out, ((const Decimal *)self->data)->spelling);
}

static bool decimal_equal(const Value *self, const Value *other) {
    if (!value_is_decimal(other))
        return false;
    const Decimal *a = self->data, *b = other->data;
    return a->negative == b->negative && a->exponent == b->exponent &&
           str_equal(a->digits, b->digits);
}

static const ObjectClass decimal_class = {
    .name = "number", .write = decimal_write, .equal = decimal_equal};

bool value_is_decimal(const Value *value) {
    return value_is_object(value, &decimal_class);
}

static const Value *decimal_value(Arena *arena, Decimal decimal) {
    Decimal *kept = arena_one(arena, Decimal);
    *kept = decimal;
    return value_object(arena, &decimal_class, kept);
}

static int is_zero(int byte) {
    return byte == '0';
}

static Decimal normalized(Decimal decimal) {
    str_take_while(&decimal.digits, is_zero);
    while (str_take_suffix(&decimal.digits, S("0")))
        decimal.exponent++;
    return decimal.digits.len ? decimal : (Decimal){.spelling = decimal.spelling};
}

static bool read_exponent(Str text, int64_t *exponent) {
    *exponent = 0;
    if (!str_take_prefix(&text, S("e")) && !str_take_prefix(&text, S("E")))
        return !text.len;
    bool negative = str_take_sign(&text);
    if (!str_to_int(str_take_while(&text, isdigit), 10, exponent))
        return false;
    *exponent = negative ? -*exponent : *exponent;
    return !text.len;
}

bool decimal_parse(Arena *arena, Str text, const Value **out, Error *err) {
    *out = NULL;
    Decimal decimal = {.negative = str_take_sign(&text)};
    Str whole = str_take_while(&text, isdigit);
    Str fraction = str_take_prefix(&text, S(".")) ? str_take_while(&text, isdigit) : S("");
    if (whole.len + fraction.len == 0 || !read_exponent(text, &decimal.exponent))
        return true;
    if (decimal.exponent > EXPONENT_LIMIT || decimal.exponent < -EXPONENT_LIMIT)
        return fail(err, "a number's exponent may be at most %d", EXPONENT_LIMIT);
    str_take_while(&whole, is_zero);
    decimal.digits = str_format(arena, "%.*s%.*s", STR_ARG(whole), STR_ARG(fraction));
    decimal.exponent -= (int64_t)fraction.len;
    decimal.spelling =
        str_format(arena, "%s%s%.*s%s%.*s%.*s", decimal.negative ? "-" : "", whole.len ? "" : "0",
                   STR_ARG(whole), fraction.len ? "." : "", STR_ARG(fraction), STR_ARG(text));
    *out = decimal_value(arena, normalized(decimal));
    return true;
}

bool decimal_as_integer(Arena *arena, const Value *decimal, const Value **out, Error *err) {
    Decimal integer = *(const Decimal *)decimal->data;
    *out = NULL;
    if (integer.exponent < 0)
        return true;
    if (integer.exponent > INTEGER_ZEROS_LIMIT)
        return fail(err, "an integer may end in at most %d zeros", INTEGER_ZEROS_LIMIT);
    Buf text = {.arena = arena};
    buf_format(&text, "%s%.*s", integer.negative ? "-" : "", STR_ARG(integer.digits));
    buf_repeat(&text, '0', integer.digits.len ? (size_t)integer.exponent : 1);
    integer.spelling = buf_str(&text);
    *out = decimal_value(arena, integer);
    return true;
}

static const Value *read_json_number(Arena *arena, Str text) {
    const Value *number;
    return decimal_parse(arena, text, &number, &(Error){.arena = arena}) ? number : NULL;
}

bool exact_json_parse(Arena *arena, Str text, const Value **out, Error *err) {
    return json_parse(arena, text, (JsonSource){.read_number = read_json_number}, out, err);
}

static bool write_scalar(Buf *out, const Value *value, Error *err) {
    if (!value_is_decimal(value))
        return json_write(out, value, &(JsonStyle){.keep_unicode = true}, err);
    decimal_write(value, out);
    return true;
}

bool exact_json_write(Buf *out, const Value *value, const char *indent, Error *err) {
    JsonStyle style = {.indent = indent,
                       .item_separator = ",",
                       .key_separator = indent ? ": " : ":",
                       .write_scalar = write_scalar};
    return json_write(out, value, &style, err);
}
