/* Looking into values. */
#include "base/portion.h"
#include "base/utf8.h"
#include "template/evaluation.h"
#include "template/methods/method.h"
#include "template/object.h"
#include "template/text.h"
#include "value/convert.h"

bool op_check_size(size_t bytes, Error *err) {
    size_t limit = portion_of(TEMPLATE_SIZE_LIMIT);
    return bytes <= limit ||
           fail(err, "a template may not build more than %zu MiB of text", limit >> 20);
}

bool op_check_count(size_t items, Error *err) {
    size_t limit = portion_of(TEMPLATE_ITEM_LIMIT);
    return items <= limit ||
           fail(err, "a template may not build a list of more than %zu items", limit);
}

static bool is_view(const Value *value) {
    return value_is(value, VALUE_OBJECT) && value->class->get;
}

bool is_mapping(const Value *value) {
    return value_is(value, VALUE_MAP) || is_view(value);
}

Value *tuple_of_two(Arena *arena, const Value *first, const Value *second) {
    Value *tuple = list_new(arena);
    tuple->flags = VALUE_TUPLE;
    list_reserve(arena, tuple, 2);
    list_push(arena, tuple, first);
    list_push(arena, tuple, second);
    return tuple;
}

static bool position_in(const Value *key, size_t count, size_t *position) {
    int64_t index;
    if (!as_integer(key, &index))
        return false;
    *position = (size_t)index + (index < 0 ? count : 0);
    return *position < count;
}

static const Value *find_item(Arena *arena, const Value *container, const Value *key) {
    size_t at;
    switch (container->kind) {
    case VALUE_MAP:
        return map_lookup(container, key);
    case VALUE_OBJECT:
        return container->class->get ? container->class->get(container, arena, key) : NULL;
    case VALUE_LIST:
        return position_in(key, container->count, &at) ? container->items[at] : NULL;
    case VALUE_STRING:
        return position_in(key, utf8_length(container->text), &at)
                   ? value_string(arena, text_slice(container->text, at, at + 1))
                   : NULL;
    default:
        return NULL;
    }
}

static const Value *find_attribute(Arena *arena, const Value *self, Str name) {
    const ObjectBehavior *behavior = self->kind == VALUE_OBJECT ? self->class->behavior : NULL;
    if (behavior && behavior->attribute)
        return behavior->attribute(self, arena, name);
    int group_part = self->flags & VALUE_GROUP ? str_index_in(name, WORDS("grouper", "list")) : -1;
    return group_part >= 0 ? self->items[group_part] : number_attribute(arena, self, name);
}

static const Value *missing(Arena *arena, const Value *container, const Value *key) {
    const char *shown = value_to_repr(arena, key).ptr;
    if (key->kind == VALUE_INT && key->integer == 0)
        return container->kind == VALUE_NULL
                   ? undefined_new(arena, "None has no element 0")
                   : undefined_new(arena, "%s object has no element 0", value_type_name(container));
    if (is_view(container) && strcmp(container->class->name, "HostVars") == 0)
        return undefined_new(arena, "\"hostvars[%s]\" is undefined", shown);
    return undefined_new(arena, "object of type '%s' has no attribute %s",
                         value_type_name(container), shown);
}

static bool arrive(Templar *templar, Lazy *lazy, const Value *key, const Value *item) {
    if (value_is_object(lazy->value, &vars_view_class)) {
        lazy->vars = lazy->value->data;
        if (templar->evaluation)
            templar->evaluation->variable = key->text;
    }
    return op_give(&lazy->value, item);
}

bool lazy_descend(Templar *templar, Lazy *lazy, const Value *key, bool as_attribute, Error *err) {
    Arena *arena = templar->arena;
    const Value *container = lazy->value;
    const Function *method = as_attribute ? method_find(container, key->text) : NULL;
    const Value *item = method ? NULL : find_item(arena, container, key);
    if (item)
        return arrive(templar, lazy, key, item);
    if (is_undefined(container))
        return true;
    if (is_undefined(key))
        return fail_undefined(err, key);
    if (key->kind == VALUE_STRING && (method = method_find(container, key->text)))
        return lazy_force(templar, *lazy, &container, err) &&
               op_give(&lazy->value, method_bind(arena, method, container));
    item = key->kind == VALUE_STRING ? find_attribute(arena, container, key->text) : NULL;
    return op_give(&lazy->value, item ? item : missing(arena, container, key));
}

static bool reach(Templar *templar, const Value *container, const Value *key, bool as_attribute,
                  const Value **out, Error *err) {
    Lazy lazy = {container, templar->vars};
    if (!lazy_descend(templar, &lazy, key, as_attribute, err))
        return false;
    return lazy.value->flags & VALUE_UNRESOLVED ? lazy_force(templar, lazy, out, err)
                                                : op_give(out, lazy.value);
}

bool op_item(Templar *templar, const Value *container, const Value *key, const Value **out,
             Error *err) {
    return reach(templar, container, key, false, out, err);
}

bool op_attribute(Templar *templar, const Value *container, const Value *name, const Value **out,
                  Error *err) {
    return reach(templar, container, name, name->kind == VALUE_STRING, out, err);
}

static bool read_bound(const Value *bound, int64_t *out, Error *err) {
    if (is_undefined(bound))
        return fail_undefined(err, bound);
    return value_is_none(bound) || as_integer(bound, out) ||
           fail(err, "slice indices must be integers or None");
}

static int64_t clamp_bound(int64_t bound, int64_t count, int64_t step) {
    bound += bound < 0 ? count : 0;
    return step > 0 ? MIN(MAX(bound, 0), count) : MIN(MAX(bound, -1), count - 1);
}

bool op_slice(Arena *arena, const Value *sequence, const Value *const bounds[3], const Value **out,
              Error *err) {
    bool is_text = sequence->kind == VALUE_STRING;
    if (is_undefined(sequence))
        return op_give(out, sequence);
    if (!is_text && sequence->kind != VALUE_LIST)
        return fail(err, "'%s' object is not subscriptable", value_type_name(sequence));
    int64_t step = 1;
    if (!read_bound(bounds[2], &step, err))
        return false;
    int64_t start = step > 0 ? 0 : INT64_MAX, stop = step > 0 ? INT64_MAX : INT64_MIN;
    if (!read_bound(bounds[0], &start, err) || !read_bound(bounds[1], &stop, err))
        return false;
    if (step == 0)
        return fail(err, "slice step cannot be zero");

    int64_t count = is_text ? (int64_t)utf8_length(sequence->text) : sequence->count;
    start = clamp_bound(start, count, step);
    stop = clamp_bound(stop, count, step);
    if (is_text && step == 1)
        return op_give(out, value_string(arena, text_slice(sequence->text, start, stop)));
    step = MAX(MIN(step, count + 1), -count - 1);
    StrList characters = is_text ? text_characters(arena, sequence->text) : (StrList){0};
    Buf text = {.arena = arena};
    Value *list = list_new(arena);
    list->flags = sequence->flags & VALUE_TUPLE;
    for (int64_t at = start; step > 0 ? at < stop : at > stop; at += step) {
        if (is_text)
            buf_add(&text, characters.items[at]);
        else
            list_push(arena, list, sequence->items[at]);
    }
    return op_give(out, is_text ? value_borrow(arena, buf_str(&text)) : list);
}

bool op_iterate(Templar *templar, const Value *value, const Value **list, Error *err) {
    Arena *arena = templar->arena;
    if (value->kind == VALUE_LIST)
        return op_give(list, value);
    if (value->kind == VALUE_MAP)
        return op_give(list, map_keys(arena, value));
    if (value->kind == VALUE_STRING)
        return op_check_count(value->text.len, err) &&
               op_give(list, list_of_strings(arena, text_characters(arena, value->text)));
    if (is_view(value))
        return op_give(list, value->class->keys(value, arena));
    if (is_undefined(value))
        return fail_undefined(err, value);
    return fail(err, "'%s' object is not iterable", value_type_name(value));
}

bool op_length(Templar *templar, const Value *value, size_t *length, Error *err) {
    if (is_undefined(value))
        return fail_undefined(err, value);
    if (is_view(value))
        value = value->class->keys(value, templar->arena);
    if (value->kind != VALUE_STRING && value->kind != VALUE_LIST && value->kind != VALUE_MAP)
        return fail(err, "object of type '%s' has no len()", value_type_name(value));
    *length = value->kind == VALUE_STRING ? utf8_length(value->text) : value->count;
    return true;
}

bool op_check_key(const Value *key, Error *err) {
    if (is_undefined(key))
        return fail_undefined(err, key);
    if (is_mapping(key) || (key->kind == VALUE_LIST && !(key->flags & VALUE_TUPLE)))
        return fail(err, "unhashable type: '%s'", value_type_name(key));
    for (size_t i = 0; i < list_count(key); i++)
        if (!op_check_key(key->items[i], err))
            return false;
    return true;
}

/* A long list that one evaluation searches again and again, as a group is in a loop over hosts, is
 * worth an index. NULL for any other. Only a lasting list keeps its address and its items. */
static const Value *index_of(Evaluation *evaluation, const Value *list) {
    enum { SHORTEST = 64, SEARCHES_WITHOUT = 16 };
    if (!evaluation || list->count < SHORTEST || !(list->flags & VALUE_LASTING))
        return NULL;
    Arena *arena = evaluation->arena;
    const Value *known =
        map_lookup(evaluation->searched, &(Value){VALUE_INT, .integer = (intptr_t)list});
    if (value_is(known, VALUE_MAP))
        return known;
    int64_t searches = known ? known->integer + 1 : 1;
    Value *index = searches > SEARCHES_WITHOUT ? map_new(arena) : NULL;
    for (size_t i = 0; index && i < list->count; i++)
        map_put(arena, index, list->items[i], &value_true);
    if (!evaluation->searched)
        evaluation->searched = map_new(arena);
    map_put(arena, evaluation->searched, value_int(arena, (intptr_t)list),
            index ? index : value_int(arena, searches));
    return index;
}

static bool list_contains(Templar *templar, const Value *list, const Value *item, bool *found,
                          Error *err) {
    bool is_plain = !((list->flags | item->flags) & VALUE_HAS_OBJECT);
    const Value *index = is_plain ? index_of(templar->evaluation, list) : NULL;
    *found = index ? map_find(index, item) != NULL : is_plain && list_has(list, item);
    for (size_t i = 0; !is_plain && !*found && i < list->count; i++) {
        const Value *same;
        if (!op_binary(templar, OP_EQUAL, list->items[i], item, &same, err))
            return false;
        *found = same->boolean;
    }
    return true;
}

bool op_contains(Templar *templar, const Value *container, const Value *item, bool *found,
                 Error *err) {
    if (container->kind == VALUE_LIST)
        return list_contains(templar, container, item, found, err);
    if (is_undefined(container) || is_undefined(item))
        return fail_undefined(err, is_undefined(container) ? container : item);
    if (is_mapping(container)) {
        if (!op_check_key(item, err))
            return false;
        *found = find_item(templar->arena, container, item) != NULL;
        return true;
    }
    if (container->kind != VALUE_STRING)
        return fail(err, "argument of type '%s' is not iterable", value_type_name(container));
    if (item->kind != VALUE_STRING)
        return fail(err, "'in <string>' requires string as left operand, not %s",
                    value_type_name(item));
    *found = str_contains(container->text, item->text);
    return true;
}

bool op_truth(Templar *templar, const Value *value, bool *truth, Error *err) {
    *truth = value_truthy(value);
    if (value->kind != VALUE_OBJECT)
        return true;
    if (value->class->behavior && value->class->behavior->truthy)
        *truth = value->class->behavior->truthy(value);
    else if (is_view(value))
        *truth = value->class->keys(value, templar->arena)->count > 0;
    return !is_undefined(value) || fail_undefined(err, value);
}

static bool view_to_map(Templar *templar, const Value *view, Value *map, Error *err) {
    const Value *keys = view->class->keys(view, templar->arena);
    for (size_t i = 0; i < keys->count; i++) {
        const Value *item;
        if (!op_item(templar, view, keys->items[i], &item, err))
            return false;
        map_put(templar->arena, map, keys->items[i], item);
    }
    return true;
}

bool op_update(Templar *templar, Value *map, const Value *source, Error *err) {
    if (is_view(source))
        return view_to_map(templar, source, map, err);
    if (source->kind == VALUE_MAP) {
        map_update(templar->arena, map, source);
        return true;
    }
    const Value *pairs, *pair;
    if (!op_iterate(templar, source, &pairs, err))
        return false;
    for (size_t i = 0; i < pairs->count; i++) {
        if (!op_iterate(templar, pairs->items[i], &pair, err))
            return false;
        if (pair->count != 2)
            return fail(err, "dictionary update sequence element #%zu has length %u; 2 is required",
                        i, pair->count);
        if (!op_check_key(pair->items[0], err))
            return false;
        map_put(templar->arena, map, pair->items[0], pair->items[1]);
    }
    return true;
}
