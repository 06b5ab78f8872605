#include "base/duration.h"

#include <ctype.h>

static const struct {
    const char *name;
    uint64_t nanos;
} units[] = {
    {"h", (uint64_t)SECONDS_PER_HOUR *NANOS_PER_SECOND},
    {"m", (uint64_t)60 * NANOS_PER_SECOND},
    {"s", NANOS_PER_SECOND},
    {"ms", 1000000},
    {"\u00b5s", 1000},
    {"ns", 1},
    {"us", 1000},
    {"\u03bcs", 1000},
};

enum { UNIT_HOUR, UNIT_MINUTE, UNIT_SECOND };

#define LONGEST ((uint64_t)INT64_MAX + 1)

static int is_not_numeric(int byte) {
    return !isdigit(byte) && byte != '.';
}

static double fraction_of_unit(Str digits, uint64_t unit) {
    enum { DIGITS_THAT_FIT = 18 };
    int64_t numerator = 0;
    double scale = 1;
    for (size_t i = 0; i < MIN(digits.len, DIGITS_THAT_FIT); i++) {
        numerator = numerator * 10 + (digits.ptr[i] - '0');
        scale *= 10;
    }
    return (double)numerator * ((double)unit / scale);
}

/* Adds one number with its unit to `*total`. */
static bool take_term(Str *rest, unsigned __int128 *total) {
    Str whole = str_take_while(rest, isdigit), fraction = {0};
    if (str_take_prefix(rest, S(".")))
        fraction = str_take_while(rest, isdigit);
    Str name = str_take_while(rest, is_not_numeric);
    unsigned __int128 count = 0;
    for (size_t i = 0; i < whole.len && count <= LONGEST; i++)
        count = count * 10 + (unsigned)(whole.ptr[i] - '0');
    for (size_t i = 0; i < COUNT_OF(units); i++)
        if (str_is(name, units[i].name) && (whole.len || fraction.len)) {
            *total += count * units[i].nanos + (uint64_t)fraction_of_unit(fraction, units[i].nanos);
            return *total <= LONGEST;
        }
    return false;
}

bool duration_parse(Str text, int64_t *out, Error *err) {
    Str rest = text;
    bool negative = str_take_sign(&rest);
    unsigned __int128 total = 0;
    bool valid = rest.len > 0;
    if (!str_is(rest, "0"))
        while (valid && rest.len)
            valid = take_term(&rest, &total);
    if (!valid || (total == LONGEST && !negative))
        return fail(err, "\"%.*s\" is not a duration such as 1h30m", STR_ARG(text));
    *out = (int64_t)(negative ? -(uint64_t)total : (uint64_t)total);
    return true;
}

static void write_in_unit(Buf *out, uint64_t nanos, size_t unit) {
    uint64_t size = units[unit].nanos;
    buf_format(out, "%llu", (unsigned long long)(nanos / size));
    if (nanos % size)
        buf_add_char(out, '.');
    for (nanos %= size; nanos; nanos %= size) {
        size /= 10;
        buf_add_char(out, (char)('0' + nanos / size));
    }
    buf_add_c(out, units[unit].name);
}

void duration_write(Buf *out, int64_t duration) {
    uint64_t nanos = duration < 0 ? -(uint64_t)duration : (uint64_t)duration;
    if (duration < 0)
        buf_add_char(out, '-');
    size_t unit = nanos ? UNIT_HOUR : UNIT_SECOND;
    while (nanos && nanos < units[unit].nanos)
        unit++;
    for (; unit < UNIT_SECOND; unit++) {
        write_in_unit(out, nanos - nanos % units[unit].nanos, unit);
        nanos %= units[unit].nanos;
    }
    write_in_unit(out, nanos, unit);
}

bool duration_parse_with_days(Str text, int64_t *out, Error *err) {
    const int64_t day = (int64_t)24 * SECONDS_PER_HOUR * NANOS_PER_SECOND;
    Str count, rest;
    uint64_t days;
    int64_t more = 0;
    if (!str_cut(text, S("d"), &count, &rest) || !str_to_unsigned(count, &days))
        return duration_parse(text, out, err);
    if (rest.len && !duration_parse(rest, &more, err))
        return false;
    return (!__builtin_mul_overflow(days, day, out) && !__builtin_add_overflow(*out, more, out)) ||
           fail(err, "the duration %.*s is too long", STR_ARG(text));
}
