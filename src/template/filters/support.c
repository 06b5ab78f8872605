#include "template/filters/support.h"

#include "value/bigint.h"

#include <math.h>

bool give_markup(Call *call, const Value **out, Str text) {
    Value *markup = value_string(call->arena, text);
    markup->flags |= VALUE_MARKUP;
    return op_give(out, markup);
}

bool give_whole(Call *call, const Value **out, double whole, Error *err) {
    if (fabs(whole) < 0x1p63)
        return op_give(out, value_int(call->arena, (int64_t)whole));
    Value *big = value_int(call->arena, 0);
    Str digits = str_format(call->arena, "%.0f", fabs(whole));
    if (!integer_from_digits(call->arena, digits, 10, whole < 0, big))
        return fail(err, "cannot convert float %g to integer", whole);
    return op_give(out, big);
}

bool input_text(Call *call, Str *text, Error *err) {
    *text = value_text(call->input);
    return text->ptr || fail(err, "expected a string, not %s", value_type_name(call->input));
}

bool input_defined_items(Call *call, const Value **items, Error *err) {
    return input_items(call, items, err) && check_items_defined(*items, err);
}

bool check_items_defined(const Value *list, Error *err) {
    for (size_t i = 0; list->flags & VALUE_HAS_OBJECT && i < list->count; i++)
        if (is_undefined(list->items[i]))
            return fail_undefined(err, list->items[i]);
    return true;
}

bool input_pairs(Call *call, const Value **pairs, Error *err) {
    if (!is_mapping(call->input))
        return fail(err, "Can only get item pairs from a mapping.");
    return op_method(call->templar, call->input, "items", NULL, NULL, pairs, err) &&
           op_iterate(call->templar, *pairs, pairs, err);
}

const Value *as_string(Arena *arena, const Value *value) {
    if (value->kind == VALUE_STRING && !(value->flags & VALUE_TIMESTAMP))
        return value;
    return value_borrow(arena, value_to_str(arena, value));
}

Value *tuple_new(Arena *arena) {
    Value *tuple = list_new(arena);
    tuple->flags |= VALUE_TUPLE;
    return tuple;
}

Value *set_of(Arena *arena, const Value *list) {
    Value *set = map_new(arena);
    for (size_t i = 0; i < list->count; i++)
        map_put(arena, set, list->items[i], &value_true);
    return set;
}

bool all_hashable(const Value *list) {
    for (size_t i = 0; i < list->count; i++) {
        const Value *item = list->items[i];
        if (item->kind == VALUE_MAP || is_plain_list(item) ||
            (item->kind == VALUE_LIST && !all_hashable(item)))
            return false;
    }
    return true;
}

bool is_integer(const Value *value) {
    return value_is(value, VALUE_INT) || value_is(value, VALUE_BOOL);
}

bool is_number(const Value *value) {
    return is_integer(value) || value_is(value, VALUE_FLOAT) || value_is_bigint(value);
}

bool number_to_float(const Value *value, double *real) {
    if (value_is_bigint(value))
        return str_to_float(bigint_digits(value), real);
    if (is_integer(value))
        *real = (double)integer_of(value);
    else if (value_is(value, VALUE_FLOAT))
        *real = value->real;
    return is_number(value);
}
