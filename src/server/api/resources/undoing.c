#include "server/api/resources/undoing.h"

#include "resource/object.h"

typedef struct {
    Buf path;
    StrList undone;
} Comparison;

static bool are_equal(const Value *a, const Value *b) {
    return value_is_none(a) || value_is_none(b) ? value_is_none(a) == value_is_none(b)
                                                : json_equal(a, b);
}

/* The cluster merges such a list item by item. Any other, it replaces as a whole. */
static bool is_keyed_by_name(const Value *list) {
    for (size_t i = 0; i < list_count(list); i++)
        if (!value_text(map_get(list->items[i], "name")).len)
            return false;
    return list_count(list);
}

static const Value *item_named(const Value *list, Str name) {
    for (size_t i = 0; i < list_count(list); i++)
        if (str_equal(value_text(map_get(list->items[i], "name")), name))
            return list->items[i];
    return NULL;
}

static void compare(Comparison *comparison, const Value *sets, const Value *before,
                    const Value *after) {
    Buf *path = &comparison->path;
    size_t length = path->len;
    if (are_equal(before, after))
        return;
    if (sets->kind == VALUE_MAP) {
        for (size_t i = 0; i < sets->count; i++, path->len = length) {
            MapEntry entry = sets->entries[i];
            buf_format(path, "%s%.*s", length ? "." : "", STR_ARG(value_text(entry.key)));
            compare(comparison, entry.value, map_lookup(before, entry.key),
                    map_lookup(after, entry.key));
        }
    } else if (is_keyed_by_name(sets)) {
        for (size_t i = 0; i < sets->count; i++, path->len = length) {
            Str name = value_text(map_get(sets->items[i], "name"));
            buf_format(path, "[%s]", name.ptr);
            compare(comparison, sets->items[i], item_named(before, name), item_named(after, name));
        }
    } else if (value_is_none(sets) || !are_equal(sets, after)) {
        vec_push(path->arena, &comparison->undone, str_copy(path->arena, buf_str(path)));
    }
}

StrList fields_undone(Arena *arena, const Value *sets, const Value *before, const Value *after) {
    Comparison comparison = {{.arena = arena}};
    compare(&comparison, sets, before, after);
    return comparison.undone;
}
