/* Entries stand in insertion order. A small map is searched in that order; a larger one has a
 * hash index of twice its capacity, stored right after the entries. */
#include "value/value.h"

enum { LARGEST_UNINDEXED = 8 };

static bool is_indexed(const Value *map) {
    return map->capacity > LARGEST_UNINDEXED;
}

/* A slot holds an entry's position plus one, or 0 when free. */
static uint32_t *slots_of(const Value *map) {
    return (uint32_t *)(map->entries + map->capacity);
}

static inline bool same_key(const Value *a, const Value *b) {
    if (a->kind != VALUE_STRING || b->kind != VALUE_STRING)
        return value_equal(a, b);
    /* Most searches miss, and the first byte usually says so without a call. */
    return a->text.len == b->text.len &&
           (a->text.len == 0 || (a->text.ptr[0] == b->text.ptr[0] && str_equal(a->text, b->text)));
}

/* The slot that has `key`, or the free one where it belongs. */
static inline uint32_t *find_slot(const Value *map, const Value *key) {
    uint32_t *slots = slots_of(map);
    size_t mask = (size_t)map->capacity * 2 - 1;
    size_t at = (key->kind == VALUE_STRING ? str_hash(key->text) : value_hash(key)) & mask;
    while (slots[at] && !same_key(map->entries[slots[at] - 1].key, key))
        at = (at + 1) & mask;
    return &slots[at];
}

static void rebuild_index(Value *map) {
    if (!is_indexed(map))
        return;
    memset(slots_of(map), 0, (size_t)map->capacity * 2 * sizeof(uint32_t));
    for (uint32_t i = 0; i < map->count; i++)
        *find_slot(map, map->entries[i].key) = i + 1;
}

Value *map_new(Arena *arena) {
    return value_new(arena, VALUE_MAP);
}

Value *map_of_one(Arena *arena, const char *key, const Value *value) {
    Value *map = map_new(arena);
    map_set(arena, map, key, value);
    return map;
}

void map_reserve(Arena *arena, Value *map, size_t capacity) {
    if (capacity <= map->capacity)
        return;
    size_t entry_size = sizeof(MapEntry);
    if (capacity > LARGEST_UNINDEXED) {
        capacity = (size_t)1 << (64 - __builtin_clzll(capacity - 1));
        entry_size += 2 * sizeof(uint32_t);
    }
    MapEntry *entries = arena_bytes(arena, capacity * entry_size);
    if (map->count)
        memcpy(entries, map->entries, map->count * sizeof(MapEntry));
    map->entries = entries;
    map->capacity = (uint32_t)capacity;
    rebuild_index(map);
}

static inline MapEntry *find_entry(const Value *map, const Value *key) {
    if (map_count(map) == 0)
        return NULL;
    if (is_indexed(map)) {
        uint32_t slot = *find_slot(map, key);
        return slot ? &map->entries[slot - 1] : NULL;
    }
    for (size_t i = 0; i < map->count; i++)
        if (same_key(map->entries[i].key, key))
            return &map->entries[i];
    return NULL;
}

const MapEntry *map_find(const Value *map, const Value *key) {
    return find_entry(map, key);
}

const Value *map_lookup(const Value *map, const Value *key) {
    const MapEntry *entry = find_entry(map, key);
    return entry ? entry->value : NULL;
}

const Value *map_get_str(const Value *map, Str key) {
    const MapEntry *entry = find_entry(map, &(Value){.kind = VALUE_STRING, .text = key});
    return entry ? entry->value : NULL;
}

void map_put(Arena *arena, Value *map, const Value *key, const Value *value) {
    map->flags |= value->flags & VALUE_INHERITED_FLAGS;
    MapEntry *entry = find_entry(map, key);
    if (entry) {
        entry->value = value;
        return;
    }
    if (map->count == map->capacity)
        map_reserve(arena, map, MAX((size_t)map->count * 2, (size_t)4));
    if (is_indexed(map))
        *find_slot(map, key) = map->count + 1;
    map->entries[map->count++] = (MapEntry){key, value};
}

void map_set_str(Arena *arena, Value *map, Str key, const Value *value) {
    map_put(arena, map, value_string(arena, key), value);
}

void map_update(Arena *arena, Value *map, const Value *more) {
    for (size_t i = 0; i < map_count(more); i++)
        map_put(arena, map, more->entries[i].key, more->entries[i].value);
}

const Value *map_remove(Value *map, const Value *key) {
    MapEntry *entry = find_entry(map, key);
    if (!entry)
        return NULL;
    const Value *value = entry->value;
    map->count--;
    memmove(entry, entry + 1, (size_t)(map->entries + map->count - entry) * sizeof *entry);
    rebuild_index(map);
    return value;
}

const Value *map_remove_c(Value *map, const char *key) {
    return map_remove(map, &(Value){.kind = VALUE_STRING, .text = str_from(key)});
}

void map_clear(Value *map) {
    if (map_count(map) == 0)
        return;
    map->count = 0;
    map->flags &= (uint16_t)~VALUE_INHERITED_FLAGS;
    rebuild_index(map);
}

Value *map_clone(Arena *arena, const Value *map) {
    Value *clone = map_new(arena);
    map_reserve(arena, clone, map_count(map));
    map_update(arena, clone, map);
    return clone;
}

Value *map_merge_deep(Arena *arena, const Value *under, const Value *over) {
    Value *merged = map_clone(arena, under);
    for (size_t i = 0; i < map_count(over); i++) {
        MapEntry entry = over->entries[i];
        const Value *old = map_lookup(merged, entry.key);
        if (value_is(old, VALUE_MAP) && value_is(entry.value, VALUE_MAP))
            entry.value = map_merge_deep(arena, old, entry.value);
        map_put(arena, merged, entry.key, entry.value);
    }
    return merged;
}

Value *map_keys(Arena *arena, const Value *map) {
    Value *keys = list_new(arena);
    list_reserve(arena, keys, map_count(map));
    for (size_t i = 0; i < map_count(map); i++)
        list_push(arena, keys, map->entries[i].key);
    return keys;
}

Value *map_values(Arena *arena, const Value *map) {
    Value *values = list_new(arena);
    for (size_t i = 0; i < map_count(map); i++)
        list_push(arena, values, map->entries[i].value);
    return values;
}
