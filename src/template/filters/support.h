/* What most filters and tests do with their input and their result. */
#pragma once

#include "template/function.h"
#include "template/operations.h"
#include "value/convert.h"

/* Each sets the result and returns true. */
static inline bool give_bool(const Value **out, bool truth) {
    return op_give(out, value_bool(truth));
}

static inline bool give_text(Call *call, const Value **out, Str text) {
    return op_give(out, value_string(call->arena, text));
}

static inline bool give_buf(const Value **out, Buf *text) {
    return op_give(out, value_borrow(text->arena, buf_str(text)));
}

bool give_markup(Call *call, const Value **out, Str text);
/* A float with no fraction as an integer of any size. Fails for one that is not finite. */
MUST_USE bool give_whole(Call *call, const Value **out, double whole, Error *err);

/* The input as Python's str() writes it. */
static inline Str input_str(Call *call) {
    return value_to_str(call->arena, call->input);
}

/* The input's text. Any other type is an error. */
MUST_USE bool input_text(Call *call, Str *text, Error *err);

static inline MUST_USE bool input_items(Call *call, const Value **items, Error *err) {
    return op_iterate(call->templar, call->input, items, err);
}

/* The same, but an undefined item is an error. */
MUST_USE bool input_defined_items(Call *call, const Value **items, Error *err);
MUST_USE bool check_items_defined(const Value *list, Error *err);

/* The keys and values of a mapping, as a list of tuples. */
MUST_USE bool input_pairs(Call *call, const Value **pairs, Error *err);

/* A string as it is, and anything else as Python's str() writes it. */
const Value *as_string(Arena *arena, const Value *value);
/* Null for the absent Str. */

/* A list's item or a map's value. */
static inline const Value *member_at(const Value *container, size_t index) {
    return container->kind == VALUE_MAP ? container->entries[index].value : container->items[index];
}

static inline bool is_plain_list(const Value *value) {
    return value_is(value, VALUE_LIST) && !(value->flags & VALUE_TUPLE);
}

Value *tuple_new(Arena *arena);

/* A map whose keys are the items, for tests of membership. */
Value *set_of(Arena *arena, const Value *list);
/* Whether Python could put each item in a set. */
bool all_hashable(const Value *list);

/* Python counts booleans among its integers. */
bool is_integer(const Value *value);
bool is_number(const Value *value);
/* False for anything but a number. */
MUST_USE bool number_to_float(const Value *value, double *real);

static inline int64_t integer_of(const Value *value) {
    return value->kind == VALUE_BOOL ? value->boolean : value->integer;
}
