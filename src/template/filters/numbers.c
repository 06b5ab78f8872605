/* Filters that make numbers and compute with them. */
#include "template/filters/support.h"
#include "template/text.h"
#include "template/time/datetime.h"
#include "value/bigint.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

/* Python allows space around a number and single underscores between its digits. */
static Str number_text(Arena *arena, Str text, int (*is_digit)(int)) {
    text = text_strip(text, (Str){0});
    for (size_t i = 0; i < text.len; i++)
        if (text.ptr[i] == '_' &&
            (i == 0 || i + 1 == text.len || !is_digit((unsigned char)text.ptr[i - 1]) ||
             !is_digit((unsigned char)text.ptr[i + 1])))
            return S("");
    return str_replace(arena, text, S("_"), S(""));
}

/* Takes off a "0x", "0o" or "0b" that agrees with the base. Base 0 accepts any. */
static int64_t take_base_prefix(Str *digits, int64_t base) {
    static const struct {
        const char *prefix;
        int64_t base;
    } known[] = {{"0x", 16}, {"0o", 8}, {"0b", 2}};
    for (size_t i = 0; i < COUNT_OF(known); i++) {
        if ((base == 0 || base == known[i].base) &&
            str_equal_folded(str_slice(*digits, 0, 2), str_from(known[i].prefix))) {
            *digits = str_skip(*digits, 2);
            return known[i].base;
        }
    }
    return base ? base : 10;
}

/* Python's int(text, base), or NULL. */
static const Value *parse_integer(Arena *arena, Str text, int64_t base) {
    Str digits = number_text(arena, text, isalnum);
    bool negative = str_take_sign(&digits);
    base = take_base_prefix(&digits, base);
    Value *integer = value_int(arena, 0);
    if (base < 2 || base > 36 || !digits.len || !isalnum((unsigned char)digits.ptr[0]))
        return NULL;
    if (base <= 16)
        return integer_from_digits(arena, digits, (unsigned)base, negative, integer) ? integer
                                                                                     : NULL;
    if (!str_to_int(digits, (int)base, &integer->integer))
        return NULL;
    integer->integer *= negative ? -1 : 1;
    return integer;
}

/* Python's float(). */
static bool parse_float(Arena *arena, const Value *value, double *real) {
    if (value->kind == VALUE_STRING)
        return str_to_float(number_text(arena, value->text, isdigit), real);
    return number_to_float(value, real);
}

static bool int_apply(Call *call, const Value **out, Error *err) {
    const Value *input = call->input;
    int64_t base = 10;
    if (input->kind == VALUE_INT || value_is_bigint(input))
        return op_give(out, input);
    if (input->kind == VALUE_STRING && !call_int(call, 1, &base, err))
        return false;
    *out = input->kind == VALUE_STRING ? parse_integer(call->arena, input->text, base) : NULL;
    if (*out)
        return true;
    double real;
    if (parse_float(call->arena, input, &real) &&
        (isfinite(real) || (isinf(real) && input->kind == VALUE_FLOAT)))
        return give_whole(call, out, trunc(real), err);
    return op_give(out, call->args[0] ? call->args[0] : value_int(call->arena, 0));
}

FILTER(filter_int) = {
    .name = "int",
    .params = WORDS("default", "base"),
    .apply = int_apply,
    .summary = "A value as an integer, or `default` if it is no number.",
};

static bool give_float(Call *call, const Value **out, double real) {
    return op_give(out, value_float(call->arena, real));
}

static bool float_apply(Call *call, const Value **out, UNUSED Error *err) {
    double real;
    if (parse_float(call->arena, call->input, &real))
        return give_float(call, out, real);
    return call->args[0] ? op_give(out, call->args[0]) : give_float(call, out, 0);
}

FILTER(filter_float) = {
    .name = "float",
    .params = WORDS("default"),
    .apply = float_apply,
    .summary = "A value as a float, or `default` if it is no number.",
};

static bool abs_apply(Call *call, const Value **out, Error *err) {
    if (value_is_object(call->input, &timedelta_class))
        return op_give(out, timedelta_value(call->arena, llabs(timedelta_micros(call->input))));
    double real;
    if (!number_to_float(call->input, &real))
        return fail(err, "bad operand type for abs(): '%s'", value_type_name(call->input));
    if (call->input->kind == VALUE_FLOAT)
        return give_float(call, out, fabs(real));
    Str digits = call->input->kind == VALUE_BOOL ? (real > 0 ? S("1") : S("0")) : input_str(call);
    return op_give(out, parse_integer(call->arena, str_skip(digits, real < 0), 10));
}

FILTER(filter_abs) = {
    .name = "abs",
    .apply = abs_apply,
    .summary = "A number without its sign.",
};

enum { MOST_DECIMALS = 330 };

/* For a negative precision. Of two multiples that are as near, it takes the even one. */
static long double round_to_unit(long double number, int64_t precision) {
    long double unit = powl(10, (long double)-MAX(precision, -MOST_DECIMALS));
    return copysignl(number - remainderl(number, unit), number);
}

static bool round_nearest(Call *call, double real, int64_t precision, const Value **out,
                          Error *err) {
    if (is_integer(call->input)) {
        long double whole = (long double)integer_of(call->input);
        if (precision < 0)
            whole = round_to_unit(whole, precision);
        if (whole >= 0x1p63L || whole < -0x1p63L)
            return give_whole(call, out, (double)whole, err);
        return op_give(out, value_int(call->arena, (int64_t)whole));
    }
    if (!isfinite(real) || precision > MOST_DECIMALS)
        return op_give(out, call->input);
    if (precision < 0)
        return give_float(call, out, (double)round_to_unit(real, precision));
    /* printf rounds the exact binary value, as Python does. */
    return give_float(call, out,
                      strtod(str_format(call->arena, "%.*f", (int)precision, real).ptr, NULL));
}

static bool round_apply(Call *call, const Value **out, Error *err) {
    Str method = S("common");
    int64_t precision = 0;
    double real;
    if (!call_int(call, 0, &precision, err) || !call_text(call, 1, &method, err))
        return false;
    if (!str_is_one_of(method, WORDS("common", "ceil", "floor")))
        return fail(err, "method must be common, ceil or floor");
    if (!as_real(call->input, &real))
        return fail(err, "type %s doesn't define __round__ method", value_type_name(call->input));
    if (str_is(method, "common"))
        return round_nearest(call, real, precision, out, err);
    double scale = pow(10, (double)precision);
    double whole = str_is(method, "ceil") ? ceil(real * scale) : floor(real * scale);
    if (!isfinite(whole) || scale == 0)
        return fail(err, "cannot round %s to that precision", input_str(call).ptr);
    return give_float(call, out, whole == 0 ? 0 : whole / scale);
}

FILTER(filter_round) = {
    .name = "round",
    .params = WORDS("precision", "method"),
    .apply = round_apply,
    .summary = "A number rounded to some decimals, by the method common, ceil or floor.",
};

static double logarithm(double number, double base) {
    if (number <= 0 || base <= 0 || base == 1)
        return NAN;
    return base == 10 ? log10(number) : log(number) / log(base);
}

static double root(double number, double degree) {
    if (degree == 0)
        return NAN;
    return degree == 2 ? sqrt(number) : pow(number, 1 / degree);
}

typedef struct {
    const char *name;
    double (*compute)(double input, double argument);
    double fallback;
} Formula;

static bool formula_apply(Call *call, const Value **out, Error *err) {
    const Formula *formula = call->variant;
    double input, argument = formula->fallback;
    if (!number_to_float(call->input, &input) ||
        (call->args[0] && !number_to_float(call->args[0], &argument)))
        return fail(err, "%s() can only be used on numbers", formula->name);
    double result = formula->compute(input, argument);
    if (!isfinite(result) && isfinite(input) && isfinite(argument))
        return fail(err, "math %s error", isnan(result) ? "domain" : "range");
    return give_float(call, out, result);
}

FILTER(filter_log) = {
    .name = "log",
    .params = WORDS("base"),
    .apply = formula_apply,
    .variant = &(const Formula){"log", logarithm, M_E},
    .summary = "A number's logarithm; the natural one unless a base is given.",
};

FILTER(filter_pow) = {
    .name = "pow",
    .params = WORDS("y"),
    .required = 1,
    .apply = formula_apply,
    .variant = &(const Formula){"pow", pow, 1},
    .summary = "A number to a power, as a float.",
};

FILTER(filter_root) = {
    .name = "root",
    .params = WORDS("base"),
    .apply = formula_apply,
    .variant = &(const Formula){"root", root, 2},
    .summary = "A number's square root, or its root of another degree.",
};
