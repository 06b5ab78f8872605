/* Filters that compare items with each other. */
#include "template/filters/attribute_path.h"
#include "template/text.h"

static bool may_have_capitals(Str text) {
    bool found = false;
    for (size_t i = 0; i < text.len; i++)
        found |= (uint8_t)(text.ptr[i] - 'A') < 26 || (uint8_t)text.ptr[i] >= 0x80;
    return found;
}

/* The list with its strings in lower case. It is copied only if one has to change. */
static const Value *fold_case(Arena *arena, const Value *list) {
    Value *folded = NULL;
    for (size_t i = 0; i < list->count; i++) {
        Str text = value_text(list->items[i]);
        if (!may_have_capitals(text))
            continue;
        if (!folded)
            folded = list_clone(arena, list);
        folded->items[i] = value_borrow(arena, text_lower(arena, text));
    }
    return folded ? folded : list;
}

/* What the items are compared by. */
static bool comparison_keys(Call *call, const Value *items, AttributePath path, bool case_sensitive,
                            const Value **keys, Error *err) {
    return attribute_of_each(call->templar, &path, items, keys, err) &&
           (case_sensitive || op_give(keys, fold_case(call->arena, *keys)));
}

/* Sorting by "a,b" compares lists of both attributes. */
static bool sort_keys(Call *call, const Value *items, const Value **keys, Error *err) {
    Arena *arena = call->arena;
    const Value *attribute = call->args[2];
    bool case_sensitive = call_flag(call, 1, false);
    if (!str_has_byte(value_text(attribute), ','))
        return comparison_keys(call, items, attribute_path(arena, attribute), case_sensitive, keys,
                               err);
    StrList names = str_split(arena, attribute->text, S(","));
    const Value **columns = arena_array(arena, const Value *, names.count);
    for (size_t i = 0; i < names.count; i++) {
        AttributePath path = attribute_path(arena, value_string(arena, names.items[i]));
        if (!comparison_keys(call, items, path, case_sensitive, &columns[i], err))
            return false;
    }
    Value *rows = list_new(arena);
    for (size_t at = 0; at < items->count; at++) {
        Value *row = list_new(arena);
        for (size_t i = 0; i < names.count; i++)
            list_push(arena, row, columns[i]->items[at]);
        list_push(arena, rows, row);
    }
    return op_give(keys, rows);
}

static bool all_equal(const Value *keys) {
    for (size_t i = 1; i < keys->count; i++)
        if (!value_equal(keys->items[i], keys->items[0]))
            return false;
    return true;
}

static bool sort_apply(Call *call, const Value **out, Error *err) {
    const Value *items, *keys;
    if (!input_items(call, &items, err) || !sort_keys(call, items, &keys, err))
        return false;
    /* Jinja never asks for the order of equal keys, so they may be of any type. */
    if (all_equal(keys))
        return op_give(out, list_clone(call->arena, items));
    return op_sort(call->arena, items, keys, call_flag(call, 0, false), out, err);
}

FILTER(filter_sort) = {
    .name = "sort",
    .params = WORDS("reverse", "case_sensitive", "attribute"),
    .flags = FUNCTION_SHALLOW,
    .apply = sort_apply,
    .summary = "The items in order. `attribute` may name several, with commas between.",
};

static bool dictsort_apply(Call *call, const Value **out, Error *err) {
    Str by = S("key");
    if (!call_text(call, 1, &by, err))
        return false;
    int side = str_index_in(by, WORDS("key", "value"));
    if (side < 0)
        return fail(err, "You can only sort by either \"key\" or \"value\"");
    AttributePath path = attribute_path(call->arena, value_int(call->arena, side));
    const Value *pairs, *keys;
    return input_pairs(call, &pairs, err) &&
           comparison_keys(call, pairs, path, call_flag(call, 0, false), &keys, err) &&
           op_sort(call->arena, pairs, keys, call_flag(call, 2, false), out, err);
}

FILTER(filter_dictsort) = {
    .name = "dictsort",
    .params = WORDS("case_sensitive", "by", "reverse"),
    .flags = FUNCTION_SHALLOW,
    .apply = dictsort_apply,
    .summary = "A mapping's pairs, in the order of their keys or values.",
};

static bool groupby_apply(Call *call, const Value **out, Error *err) {
    Arena *arena = call->arena;
    AttributePath path = attribute_path(arena, call->args[0]);
    path.fallback = call->args[1];
    const Value *items, *keys, *names;
    if (!input_items(call, &items, err) ||
        !comparison_keys(call, items, path, call_flag(call, 2, false), &keys, err) ||
        !op_sort(arena, items, keys, false, &items, err) ||
        !attribute_of_each(call->templar, &path, items, &names, err))
        return false;
    keys = call_flag(call, 2, false) ? names : fold_case(arena, names);
    Value *groups = list_new(arena);
    for (size_t at = 0; at < items->count;) {
        size_t first = at;
        Value *members = list_new(arena);
        do
            list_push(arena, members, items->items[at++]);
        while (at < items->count && value_equal(keys->items[at], keys->items[first]));
        Value *group = tuple_of_two(arena, names->items[first], members);
        group->flags |= VALUE_GROUP;
        list_push(arena, groups, group);
    }
    return op_give(out, groups);
}

FILTER(filter_groupby) = {
    .name = "groupby",
    .params = WORDS("attribute", "default", "case_sensitive"),
    .required = 1,
    .flags = FUNCTION_SHALLOW,
    .apply = groupby_apply,
    .summary = "Sorted pairs of an attribute's value and the items that have it.",
};

/* For filters whose parameters are `case_sensitive` and `attribute`. */
static bool items_and_keys(Call *call, const Value **items, const Value **keys, Error *err) {
    return input_items(call, items, err) &&
           comparison_keys(call, *items, attribute_path(call->arena, call->args[1]),
                           call_flag(call, 0, false), keys, err);
}

static bool extreme_apply(Call *call, const Value **out, Error *err) {
    const int *direction = call->variant;
    const Value *items, *keys;
    if (!items_and_keys(call, &items, &keys, err))
        return false;
    if (!items->count)
        return op_give(out, undefined_new(call->arena, "No aggregated item, sequence was empty."));
    size_t best = 0;
    for (size_t i = 1; i < items->count; i++) {
        int order;
        if (!op_order(keys->items[i], keys->items[best], &order, err))
            return false;
        if (order != 0 && (order > 0) == (*direction > 0))
            best = i;
    }
    return op_give(out, items->items[best]);
}

FILTER(filter_min) = {
    .name = "min",
    .params = WORDS("case_sensitive", "attribute"),
    .flags = FUNCTION_SHALLOW,
    .apply = extreme_apply,
    .variant = &(const int){-1},
    .summary = "The smallest item.",
};

FILTER(filter_max) = {
    .name = "max",
    .params = WORDS("case_sensitive", "attribute"),
    .flags = FUNCTION_SHALLOW,
    .apply = extreme_apply,
    .variant = &(const int){1},
    .summary = "The largest item.",
};

static bool unique_apply(Call *call, const Value **out, Error *err) {
    const Value *items, *keys;
    if (!items_and_keys(call, &items, &keys, err))
        return false;
    if (!all_hashable(keys)) {
        /* Ansible then compares whole items, case and all. */
        if (value_equal(call->args[0], &value_false) || value_truthy(call->args[1]))
            return fail(err, "unique cannot fall back to comparing lists or dictionaries with "
                             "`attribute` or `case_sensitive=false`");
        if (!op_plain(call->templar, items, &keys, err))
            return false;
    }
    Value *seen = map_new(call->arena), *kept = list_new(call->arena);
    for (size_t i = 0; i < items->count; i++) {
        map_put(call->arena, seen, keys->items[i], &value_true);
        if (seen->count > kept->count)
            list_push(call->arena, kept, items->items[i]);
    }
    return op_give(out, kept);
}

FILTER(filter_unique) = {
    .name = "unique",
    .params = WORDS("case_sensitive", "attribute"),
    .flags = FUNCTION_SHALLOW,
    .apply = unique_apply,
    .summary = "The items without those that repeat an earlier one.",
};
