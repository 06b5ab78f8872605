/* Functions that change a value's type. */
#include "template/go/sprig/support.h"
#include "template/go/sprig/time/classes.h"

#include <ctype.h>

int64_t sprig_parse_decimal(Str text) {
    Str rest = text;
    bool negative = str_take_sign(&rest);
    int64_t number;
    if (!str_consists_of(rest, isdigit))
        return 0;
    return str_to_int(text, 10, &number) ? number : negative ? INT64_MIN : INT64_MAX;
}

/* "3.00" is read as 3, though "3.5" is no integer. */
static Str without_zero_fraction(Str text) {
    Str whole = text;
    while (str_take_suffix(&whole, S("0"))) {
    }
    return whole.len < text.len && str_take_suffix(&whole, S(".")) ? whole : text;
}

int64_t sprig_to_integer(const Value *value) {
    int64_t integer;
    switch (value->kind) {
    case VALUE_BOOL:
        return value->boolean;
    case VALUE_FLOAT:
        return value->real >= -0x1p63 && value->real < 0x1p63 ? (int64_t)value->real : INT64_MIN;
    case VALUE_STRING:
        return go_parse_int(without_zero_fraction(value->text), &integer) ? integer : 0;
    default:
        return go_class_of(value) != &go_duration_class && go_as_integer(value, &integer) ? integer
                                                                                          : 0;
    }
}

double sprig_to_float(const Value *value) {
    double real;
    if (value->kind == VALUE_FLOAT)
        return value->real;
    if (value->kind == VALUE_STRING)
        return go_parse_float(value->text, &real) ? real : 0;
    return go_is_unsigned(value) ? (double)(uint64_t)value->integer
                                 : (double)sprig_to_integer(value);
}

static bool to_integer(GoCall *call, const Value **out, UNUSED Error *err) {
    const GoType *type = call->variant;
    return yield_integer(call, out, *type, sprig_to_integer(call->args[0]));
}

GO_FUNCTION(sprig_int) = {
    .name = "int",
    .usage = "VALUE",
    .params = {GO_ANY},
    .apply = to_integer,
    .variant = &(const GoType){GO_INT},
    .summary = "VALUE as an int, or 0. Text may start with `0x`, `0b`, `0o` or, for octal, `0`.",
};

GO_FUNCTION(sprig_int64) = {
    .name = "int64",
    .usage = "VALUE",
    .params = {GO_ANY},
    .apply = to_integer,
    .variant = &(const GoType){GO_INT64},
    .summary = "As `int`, but an int64.",
};

static bool to_float(GoCall *call, const Value **out, UNUSED Error *err) {
    return yield_float(call, out, sprig_to_float(call->args[0]));
}

GO_FUNCTION(sprig_float64) = {
    .name = "float64",
    .usage = "VALUE",
    .params = {GO_ANY},
    .apply = to_float,
    .summary = "VALUE as a float64, or 0.",
};

static bool from_decimal(GoCall *call, const Value **out, UNUSED Error *err) {
    return yield_integer(call, out, GO_INT, sprig_parse_decimal(text_at(call, 0)));
}

GO_FUNCTION(sprig_atoi) = {
    .name = "atoi",
    .usage = "TEXT",
    .params = {GO_STRING},
    .apply = from_decimal,
    .summary = "The int that TEXT spells in decimal, or 0.",
};

static bool from_octal(GoCall *call, const Value **out, UNUSED Error *err) {
    Str text = go_to_str(call->arena, call->args[0]);
    int64_t number;
    bool valid = sprig_parse_decimal(text) && str_to_int(text, 8, &number);
    return yield_integer(call, out, GO_INT64, valid ? number : 0);
}

GO_FUNCTION(sprig_to_decimal) = {
    .name = "toDecimal",
    .usage = "VALUE",
    .params = {GO_ANY},
    .apply = from_octal,
    .summary = "The int64 that VALUE spells in octal, or 0.",
};

static bool to_string(GoCall *call, const Value **out, UNUSED Error *err) {
    return yield_text(call, out, go_to_str(call->arena, call->args[0]));
}

GO_FUNCTION(sprig_to_string) = {
    .name = "toString",
    .usage = "VALUE",
    .params = {GO_ANY},
    .apply = to_string,
    .summary = "VALUE as `print` writes it.",
};
