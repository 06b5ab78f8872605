/* Maps and lists in one expression. NULL members are left out. */
#pragma once

#include "value/value.h"

typedef struct {
    const char *key;
    const Value *value;
} Member;

/* `MAP_OF(arena, {"name", name}, {"ready", &value_true})` */
#define MAP_OF(arena, ...) map_of_members(arena, (const Member[]){__VA_ARGS__, {0}})
#define LIST_OF(arena, ...)                                                                        \
    list_of_items(arena, (const Value *const[]){__VA_ARGS__},                                      \
                  sizeof((const Value *const[]){__VA_ARGS__}) / sizeof(const Value *))

Value *map_of_members(Arena *arena, const Member *members);
Value *list_of_items(Arena *arena, const Value *const *items, size_t count);
