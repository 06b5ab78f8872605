/* Lookups that only rearrange their terms, for the with_ keywords. */
#include "template/filters/support.h"
#include "template/twister.h"
#include "value/build.h"

static Value *flatten_once(Arena *arena, const Value *list) {
    Value *flat = list_new(arena);
    for (size_t i = 0; i < list->count; i++) {
        if (list->items[i]->kind == VALUE_LIST)
            list_extend(arena, flat, list->items[i]);
        else
            list_push(arena, flat, list->items[i]);
    }
    return flat;
}

static bool apply_list(Call *call, const Value **out, UNUSED Error *err) {
    *out = call->input;
    return true;
}

LOOKUP(lookup_list) = {
    .name = "list",
    .apply = apply_list,
    .summary = "The terms as they are.",
};

static bool apply_items(Call *call, const Value **out, UNUSED Error *err) {
    *out = flatten_once(call->arena, call->input);
    return true;
}

LOOKUP(lookup_items) = {
    .name = "items",
    .apply = apply_items,
    .summary = "The terms, with each list among them replaced by its items.",
};

/* As in Ansible, tuples stay whole, and the text "None" or "null" ends the list that it is in. */
static void flatten_fully(Arena *arena, Value *flat, const Value *list) {
    for (size_t i = 0; i < list->count; i++) {
        const Value *item = list->items[i];
        if (str_is_one_of(value_text(item), WORDS("None", "null")))
            return;
        if (is_plain_list(item))
            flatten_fully(arena, flat, item);
        else
            list_push(arena, flat, item);
    }
}

static bool apply_flattened(Call *call, const Value **out, UNUSED Error *err) {
    Value *flat = list_new(call->arena);
    flatten_fully(call->arena, flat, call->input);
    return op_give(out, flat);
}

LOOKUP(lookup_flattened) = {
    .name = "community.general.flattened",
    .aliases = WORDS("flattened"),
    .apply = apply_flattened,
    .summary = "The terms, with lists at any depth replaced by their items.",
};

static bool apply_indexed_items(Call *call, const Value **out, UNUSED Error *err) {
    Value *items = flatten_once(call->arena, call->input);
    for (size_t i = 0; i < items->count; i++)
        items->items[i] = LIST_OF(call->arena, value_int(call->arena, (int64_t)i), items->items[i]);
    *out = items;
    return true;
}

LOOKUP(lookup_indexed_items) = {
    .name = "indexed_items",
    .apply = apply_indexed_items,
    .summary = "What `items` gives, each paired with its index.",
};

static bool apply_dict(Call *call, const Value **out, Error *err) {
    Arena *arena = call->arena;
    const Value *key_name = value_borrow(arena, S("key"));
    const Value *value_name = value_borrow(arena, S("value"));
    Value *results = list_new(arena);
    for (size_t i = 0; i < call->input->count; i++) {
        const Value *map = call->input->items[i];
        if (map->kind != VALUE_MAP)
            return fail(err, "the 'dict' lookup plugin expects a dictionary, got a %s",
                        value_type_name(map));
        for (size_t j = 0; j < map->count; j++) {
            Value *item = map_new(arena);
            map_put(arena, item, key_name, map->entries[j].key);
            map_put(arena, item, value_name, map->entries[j].value);
            list_push(arena, results, item);
        }
    }
    *out = results;
    return true;
}

LOOKUP(lookup_dict) = {
    .name = "dict",
    .apply = apply_dict,
    .summary = "The entries of dictionaries, each as a `key` and a `value`.",
};

static bool combine_all(Arena *arena, const Value *left, const Value *right, const Value **out,
                        Error *err) {
    if (!op_check_count((size_t)left->count * right->count, err))
        return false;
    Value *combined = list_new(arena);
    for (size_t i = 0; i < left->count; i++)
        for (size_t j = 0; j < right->count; j++)
            list_push(arena, combined,
                      flatten_once(arena, LIST_OF(arena, left->items[i], right->items[j])));
    *out = combined;
    return true;
}

static bool apply_nested(Call *call, const Value **out, Error *err) {
    if (call->input->count == 0)
        return fail(err, "with_nested requires at least one element in the nested list");
    const Value *rows, *next;
    if (!op_iterate(call->templar, call->input->items[0], &rows, err))
        return false;
    for (size_t i = 1; i < call->input->count; i++)
        if (!op_iterate(call->templar, call->input->items[i], &next, err) ||
            !combine_all(call->arena, rows, next, &rows, err))
            return false;
    Value *results = list_new(call->arena);
    for (size_t i = 0; i < rows->count; i++) {
        if (!op_iterate(call->templar, rows->items[i], &next, err))
            return false;
        list_push(call->arena, results, flatten_once(call->arena, next));
    }
    *out = results;
    return true;
}

LOOKUP(lookup_nested) = {
    .name = "nested",
    .apply = apply_nested,
    .summary = "Every combination of one item from each list.",
};

static bool apply_together(Call *call, const Value **out, Error *err) {
    Arena *arena = call->arena;
    size_t width = call->input->count, length = 0;
    if (width == 0)
        return fail(err, "with_together requires at least one element in each list");
    const Value **columns = arena_array(arena, const Value *, width);
    for (size_t i = 0; i < width; i++) {
        if (!op_iterate(call->templar, call->input->items[i], &columns[i], err))
            return false;
        length = MAX(length, columns[i]->count);
    }
    Value *results = list_new(arena);
    for (size_t at = 0; at < length; at++) {
        Value *row = list_new(arena);
        for (size_t i = 0; i < width; i++)
            list_push(arena, row, at < columns[i]->count ? columns[i]->items[at] : &value_null);
        list_push(arena, results, flatten_once(arena, row));
    }
    *out = results;
    return true;
}

LOOKUP(lookup_together) = {
    .name = "together",
    .apply = apply_together,
    .summary = "The first items of the lists, then the second, and so on, padded with none.",
};

static bool apply_random_choice(Call *call, const Value **out, Error *err) {
    Twister twister;
    if (!twister_start(&twister, NULL, err))
        return false;
    Value *results = list_new(call->arena);
    if (call->input->count)
        list_push(call->arena, results,
                  call->input->items[twister_below(&twister, call->input->count)]);
    *out = results;
    return true;
}

LOOKUP(lookup_random_choice) = {
    .name = "random_choice",
    .flags = FUNCTION_IMPURE,
    .apply = apply_random_choice,
    .summary = "One of the terms, picked at random.",
};

static bool is_skipped(const Value *result) {
    const Value *skipped = map_get(result, "skipped");
    return skipped && !(skipped->kind == VALUE_BOOL && !skipped->boolean);
}

/* Follows a dotted path to a list. `*list` is NULL if it is missing and that is allowed. */
static bool find_sublist(const Value *element, Str path, bool skip_missing, const Value **list,
                         Error *err) {
    *list = NULL;
    for (Str key;;) {
        bool has_more = str_cut(path, S("."), &key, &path);
        element = map_get_str(element, key);
        if (!element)
            return skip_missing ||
                   fail(err, "could not find '%.*s' key in iterated item", STR_ARG(key));
        if (!has_more) {
            *list = element;
            return element->kind == VALUE_LIST ||
                   fail(err, "the key %.*s should point to a list, got a %s", STR_ARG(key),
                        value_type_name(element));
        }
        if (element->kind != VALUE_MAP)
            return skip_missing || fail(err, "the key %.*s should point to a dictionary, got a %s",
                                        STR_ARG(key), value_type_name(element));
    }
}

/* As in Ansible, an item's parent comes without the list that is being walked. */
static const Value *without_path(Arena *arena, const Value *map, Str path) {
    Value *copy = map_clone(arena, map);
    Str key;
    if (str_cut(path, S("."), &key, &path))
        map_set_str(arena, copy, key, without_path(arena, map_get_str(map, key), path));
    else
        map_remove(copy, value_string(arena, key));
    return copy;
}

static bool read_subelement_terms(const Value *terms, bool *skip_missing, Error *err) {
    if (terms->count < 2 || terms->count > 3)
        return fail(err, "subelements lookup expects a list of two or three items");
    const Value *parents = terms->items[0], *flags = terms->count > 2 ? terms->items[2] : NULL;
    if ((parents->kind != VALUE_LIST && parents->kind != VALUE_MAP) ||
        terms->items[1]->kind != VALUE_STRING)
        return fail(err, "subelements lookup expects first a dict or a list, second a string "
                         "pointing to the subkey");
    if (flags && flags->kind != VALUE_MAP)
        return fail(err, "the optional third item must be a dict with the flag skip_missing");
    const Value *flag = map_get(flags, "skip_missing");
    if (!value_to_bool(flag, skip_missing))
        *skip_missing = false;
    return true;
}

static bool apply_subelements(Call *call, const Value **out, Error *err) {
    bool skip_missing;
    if (!read_subelement_terms(call->input, &skip_missing, err))
        return false;
    const Value *parents = call->input->items[0], *children;
    Str path = call->input->items[1]->text;
    Value *results = list_new(call->arena);
    for (size_t i = 0; !is_skipped(parents) && i < parents->count; i++) {
        const Value *parent =
            parents->kind == VALUE_MAP ? parents->entries[i].value : parents->items[i];
        if (parent->kind != VALUE_MAP)
            return fail(err, "subelements lookup expects a dictionary, got a %s",
                        value_type_name(parent));
        if (is_skipped(parent))
            continue;
        if (!find_sublist(parent, path, skip_missing, &children, err))
            return false;
        if (children)
            parent = without_path(call->arena, parent, path);
        for (size_t j = 0; j < list_count(children); j++)
            list_push(call->arena, results, LIST_OF(call->arena, parent, children->items[j]));
    }
    *out = results;
    return true;
}

LOOKUP(lookup_subelements) = {
    .name = "subelements",
    .apply = apply_subelements,
    .summary = "Each dictionary paired with each item of the list that it has under a key.",
};
