#include "value/build.h"

Value *map_of_members(Arena *arena, const Member *members) {
    Value *map = map_new(arena);
    for (; members->key; members++)
        if (members->value)
            map_set(arena, map, members->key, members->value);
    return map;
}

Value *list_of_items(Arena *arena, const Value *const *items, size_t count) {
    Value *list = list_new(arena);
    for (size_t i = 0; i < count; i++)
        if (items[i])
            list_push(arena, list, items[i]);
    return list;
}
