#include "value/yaml/scalar.h"

#include "base/encoding.h"
#include "value/bigint.h"
#include "value/convert.h"

#include <ctype.h>
#include <math.h>
#include <time.h>

#define DIGITS "0123456789"

/* Takes up to `most` bytes that are in `set` off the front. */
static Str take_run(Str *rest, const char *set, size_t most) {
    size_t length = 0;
    while (length < MIN(most, rest->len) && rest->ptr[length] && strchr(set, rest->ptr[length]))
        length++;
    return str_take(rest, length);
}

static bool take_one(Str *rest, const char *set) {
    return take_run(rest, set, 1).len;
}

static bool take_all(Str *rest, const char *set) {
    return take_run(rest, set, SIZE_MAX).len;
}

static bool consists_of(Str text, const char *set) {
    return take_all(&text, set) && text.len == 0;
}

static bool take_number(Str *rest, size_t fewest, size_t most, int *number) {
    Str digits = take_run(rest, DIGITS, most);
    *number = 0;
    for (size_t i = 0; i < digits.len; i++)
        *number = *number * 10 + (digits.ptr[i] - '0');
    return digits.len >= fewest;
}

static bool take_minus(Str *rest) {
    return str_is(take_run(rest, "+-", 1), "-");
}

typedef struct {
    int year, month, day, hour, minute, second, microsecond;
    int zone_minutes;
    bool has_time, has_zone;
} Timestamp;

static bool read_zone(Str rest, Timestamp *stamp) {
    stamp->has_zone = rest.len > 0;
    take_all(&rest, " \t");
    if (!stamp->has_zone || str_is(rest, "Z"))
        return true;
    Str sign = take_run(&rest, "+-", 1);
    int hours, minutes = 0;
    if (!sign.len || !take_number(&rest, 1, 2, &hours) ||
        (take_one(&rest, ":") && !take_number(&rest, 2, 2, &minutes)))
        return false;
    stamp->zone_minutes = (hours * 60 + minutes) * (str_is(sign, "-") ? -1 : 1);
    return rest.len == 0;
}

static bool read_timestamp(Str text, Timestamp *stamp) {
    Str rest = text;
    *stamp = (Timestamp){0};
    if (!take_number(&rest, 4, 4, &stamp->year) || !take_one(&rest, "-") ||
        !take_number(&rest, 1, 2, &stamp->month) || !take_one(&rest, "-") ||
        !take_number(&rest, 1, 2, &stamp->day))
        return false;
    if (rest.len == 0)
        return text.len == strlen("YYYY-MM-DD");
    stamp->has_time = true;
    if (!(take_one(&rest, "Tt") || take_all(&rest, " \t")) ||
        !take_number(&rest, 1, 2, &stamp->hour) || !take_one(&rest, ":") ||
        !take_number(&rest, 2, 2, &stamp->minute) || !take_one(&rest, ":") ||
        !take_number(&rest, 2, 2, &stamp->second))
        return false;
    if (take_one(&rest, ".")) {
        Str fraction = take_run(&rest, DIGITS, SIZE_MAX);
        for (size_t i = 0; i < 6; i++)
            stamp->microsecond =
                stamp->microsecond * 10 + (i < fraction.len ? fraction.ptr[i] - '0' : 0);
    }
    return read_zone(rest, stamp);
}

static bool is_real_moment(const Timestamp *stamp) {
    struct tm date = {
        .tm_year = stamp->year - 1900, .tm_mon = stamp->month - 1, .tm_mday = stamp->day};
    timegm(&date);
    return stamp->year > 0 && date.tm_mon == stamp->month - 1 && date.tm_mday == stamp->day &&
           stamp->hour < 24 && stamp->minute < 60 && stamp->second < 60 &&
           MAX(stamp->zone_minutes, -stamp->zone_minutes) < 24 * 60;
}

static bool construct_timestamp(Arena *arena, Str text, Value *value) {
    Timestamp stamp;
    if (!read_timestamp(text, &stamp) || !is_real_moment(&stamp))
        return false;
    Buf out = {.arena = arena};
    buf_format(&out, "%04d-%02d-%02d", stamp.year, stamp.month, stamp.day);
    if (stamp.has_time)
        buf_format(&out, " %02d:%02d:%02d", stamp.hour, stamp.minute, stamp.second);
    if (stamp.microsecond)
        buf_format(&out, ".%06d", stamp.microsecond);
    int zone = MAX(stamp.zone_minutes, -stamp.zone_minutes);
    if (stamp.has_zone)
        buf_format(&out, "%c%02d:%02d", stamp.zone_minutes < 0 ? '-' : '+', zone / 60, zone % 60);
    value->text = buf_str(&out);
    value->flags = VALUE_TIMESTAMP;
    return true;
}

static bool is_infinity(Str text) {
    return str_is_one_of(text, WORDS(".inf", ".Inf", ".INF"));
}

/* What may follow a float's point: digits, then an exponent that must have a sign. */
static bool is_fraction(Str rest) {
    take_all(&rest, DIGITS "_");
    return rest.len == 0 ||
           (take_one(&rest, "eE") && take_one(&rest, "+-") && consists_of(rest, DIGITS));
}

/* `rest` follows the first part of a number such as 1:30:00. */
static ScalarType sexagesimal_type(Str rest, bool leading_zero) {
    for (int part; take_one(&rest, ":");)
        if (!take_number(&rest, 1, 2, &part) || part >= 60)
            return SCALAR_STRING;
    if (take_one(&rest, "."))
        return rest.len == 0 || consists_of(rest, DIGITS "_") ? SCALAR_FLOAT : SCALAR_STRING;
    return rest.len || leading_zero ? SCALAR_STRING : SCALAR_INT;
}

static ScalarType number_type(Str text) {
    bool has_sign = take_one(&text, "+-");
    Str rest = text;
    if (take_one(&rest, ".")) {
        bool unsigned_float = str_is_one_of(rest, WORDS("nan", "NaN", "NAN")) ||
                              (take_one(&rest, DIGITS) && is_fraction(rest));
        return is_infinity(text) || (unsigned_float && !has_sign) ? SCALAR_FLOAT : SCALAR_STRING;
    }
    if (str_take_prefix(&rest, S("0b")))
        return consists_of(rest, "01_") ? SCALAR_INT : SCALAR_STRING;
    if (str_take_prefix(&rest, S("0x")))
        return consists_of(rest, DIGITS "abcdefABCDEF_") ? SCALAR_INT : SCALAR_STRING;
    if (!take_one(&rest, DIGITS))
        return SCALAR_STRING;
    take_all(&rest, DIGITS "_");
    bool leading_zero = text.ptr[0] == '0';
    if (rest.len == 0)
        return !leading_zero || consists_of(text, "01234567_") ? SCALAR_INT : SCALAR_STRING;
    if (take_one(&rest, "."))
        return is_fraction(rest) ? SCALAR_FLOAT : SCALAR_STRING;
    if (rest.ptr[0] == ':')
        return sexagesimal_type(rest, leading_zero);
    Timestamp stamp;
    return !has_sign && read_timestamp(text, &stamp) ? SCALAR_TIMESTAMP : SCALAR_STRING;
}

static ScalarType word_type(Str text) {
    static const struct {
        char word[6];
        ScalarType type;
    } words[] = {
        {"true", SCALAR_BOOL},  {"True", SCALAR_BOOL},  {"TRUE", SCALAR_BOOL},
        {"false", SCALAR_BOOL}, {"False", SCALAR_BOOL}, {"FALSE", SCALAR_BOOL},
        {"yes", SCALAR_BOOL},   {"Yes", SCALAR_BOOL},   {"YES", SCALAR_BOOL},
        {"no", SCALAR_BOOL},    {"No", SCALAR_BOOL},    {"NO", SCALAR_BOOL},
        {"on", SCALAR_BOOL},    {"On", SCALAR_BOOL},    {"ON", SCALAR_BOOL},
        {"off", SCALAR_BOOL},   {"Off", SCALAR_BOOL},   {"OFF", SCALAR_BOOL},
        {"null", SCALAR_NULL},  {"Null", SCALAR_NULL},  {"NULL", SCALAR_NULL},
        {"~", SCALAR_NULL},     {"<<", SCALAR_MERGE},   {"=", SCALAR_DEFAULT},
    };
    for (size_t i = 0; text.len < sizeof words[0].word && i < COUNT_OF(words); i++)
        if (words[i].word[0] == text.ptr[0] && str_is(text, words[i].word))
            return words[i].type;
    return SCALAR_STRING;
}

ScalarType scalar_type(Str text) {
    if (text.len == 0)
        return SCALAR_NULL;
    char first = text.ptr[0];
    if (isdigit((unsigned char)first) || first == '-' || first == '+' || first == '.')
        return number_type(text);
    return word_type(text);
}

static bool is_spelled_with(Str text, Str bytes) {
    while (text.len && str_has_byte(bytes, text.ptr[0]))
        text = str_skip(text, 1);
    return !text.len;
}

ScalarType scalar_type_in_kubernetes(Str text) {
    ScalarType type = scalar_type(text);
    if (type == SCALAR_TIMESTAMP || type == SCALAR_DEFAULT || str_has_byte(text, ':'))
        return SCALAR_STRING;
    if (type != SCALAR_STRING)
        return type;
    if (text.len == 1 && is_spelled_with(text, S("yYnN")))
        return SCALAR_BOOL;
    if (str_take_prefix(&text, S("0o")))
        return text.len && is_spelled_with(text, S("01234567")) ? SCALAR_INT : SCALAR_STRING;
    double real;
    bool is_number = is_spelled_with(text, S("0123456789+-.eE")) && str_to_float(text, &real);
    return is_number && isfinite(real) ? SCALAR_FLOAT : SCALAR_STRING;
}

static Str without_underscores(Arena *arena, Str text) {
    return str_contains(text, S("_")) ? str_replace(arena, text, S("_"), S("")) : text;
}

static bool construct_sexagesimal(Str rest, bool negative, Value *value) {
    int64_t total = 0, part;
    for (Str digits; rest.ptr;) {
        str_cut(rest, S(":"), &digits, &rest);
        if (!str_to_int(digits, 10, &part) || __builtin_mul_overflow(total, 60, &total) ||
            __builtin_add_overflow(total, negative ? -part : part, &total))
            return false;
    }
    value->kind = VALUE_INT;
    value->integer = total;
    return true;
}

static bool construct_int(Arena *arena, Str text, Value *value) {
    Str digits = without_underscores(arena, text);
    bool negative = take_minus(&digits);
    if (str_contains(digits, S(":")))
        return construct_sexagesimal(digits, negative, value);
    unsigned base = str_take_prefix(&digits, S("0b"))   ? 2
                    : str_take_prefix(&digits, S("0x")) ? 16
                    : str_take_prefix(&digits, S("0o")) ? 8
                    : str_starts_with(digits, S("0"))   ? 8
                                                        : 10;
    return integer_from_digits(arena, digits, base, negative, value);
}

static bool construct_float(Arena *arena, Str text, Value *value) {
    Str rest = without_underscores(arena, text);
    double sign = take_minus(&rest) ? -1 : 1, total = 0, weight = 1, part;
    value->kind = VALUE_FLOAT;
    if (str_equal_folded(rest, S(".inf")) || str_equal_folded(rest, S(".nan")))
        rest = str_skip(rest, 1);
    /* Sexagesimal parts are added smallest first, which decides the last digit. */
    for (size_t colon = 0; colon != STR_NOT_FOUND; weight *= 60) {
        colon = str_find_last(rest, S(":"));
        if (!str_to_float(str_skip(rest, colon == STR_NOT_FOUND ? 0 : colon + 1), &part))
            return false;
        total += part * weight;
        rest = str_slice(rest, 0, colon);
    }
    value->real = sign * total;
    return true;
}

static bool construct_bool(Str text, Value *value) {
    value->kind = VALUE_BOOL;
    return text.len > 1 &&
           value_to_bool(&(Value){.kind = VALUE_STRING, .text = text}, &value->boolean);
}

bool scalar_construct(Arena *arena, ScalarType type, Str text, Value *value, Error *err) {
    const char *problem = NULL;
    value->kind = VALUE_STRING;
    switch (type) {
    case SCALAR_STRING:
    case SCALAR_MERGE:
    case SCALAR_DEFAULT:
        value->text = str_copy(arena, text);
        break;
    case SCALAR_NULL:
        value->kind = VALUE_NULL;
        break;
    case SCALAR_BOOL:
        problem = construct_bool(text, value) ? NULL : "a boolean";
        break;
    case SCALAR_INT:
        problem = construct_int(arena, text, value) ? NULL : "an integer of up to 4300 digits";
        break;
    case SCALAR_FLOAT:
        problem = construct_float(arena, text, value) ? NULL : "a number";
        break;
    case SCALAR_TIMESTAMP:
        problem = construct_timestamp(arena, text, value) ? NULL : "a date or time that exists";
        break;
    case SCALAR_BINARY:
        problem = base64_decode(arena, text, &value->text) ? NULL : "Base64";
        break;
    }
    return !problem || fail(err, "'%.*s' is not %s. Put it in quotes if it is text.",
                            STR_ARG(str_slice(text, 0, 60)), problem);
}
