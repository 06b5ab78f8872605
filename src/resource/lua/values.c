/* Values into Lua and back. Lua has no null, no integers, no key order and one kind of empty table,
 * so the way back compares each result with its counterpart in the input and restores those. */
#include "base/utf8.h"
#include "resource/lua/tables.h"
#include "value/bigint.h"

#include <math.h>

enum { RESULT_LIMIT = 64 << 20, STACK_PER_LEVEL = 12 };

/* NaN for anything but a number. */
static double as_double(const Value *value) {
    double number;
    if (value_is(value, VALUE_INT) || value_is(value, VALUE_FLOAT))
        return value->kind == VALUE_INT ? (double)value->integer : value->real;
    return value && value_is_bigint(value) && str_to_float(bigint_digits(value), &number) ? number
                                                                                          : NAN;
}

static void push_number(lua_State *lua, const Value *value) {
    Sandbox *sandbox = sandbox_of(lua);
    double number = as_double(value);
    lua_pushnumber(lua, number);
    if (value->kind == VALUE_FLOAT || fabs(number) < 0x1p53)
        return;
    const Value *key = value_float(sandbox->scratch, number);
    const Value *known = map_lookup(sandbox->wide_integers, key);
    map_put(sandbox->scratch, sandbox->wide_integers, key,
            !known || value_equal(known, value) ? value : &value_null);
}

static void push_container(lua_State *lua, const Value *container) {
    Sandbox *sandbox = sandbox_of(lua);
    luaL_checkstack(lua, STACK_PER_LEVEL, "the object is nested too deeply");
    lua_createtable(lua, (int)list_count(container), (int)map_count(container));
    int table = lua_gettop(lua), length = 0;
    for (size_t i = 0; i < container->count; i++) {
        bool is_list = container->kind == VALUE_LIST;
        const Value *member = is_list ? container->items[i] : container->entries[i].value;
        if (value_is_none(member))
            continue;
        if (is_list)
            lua_pushinteger(lua, ++length);
        else
            push_str(lua, value_text(container->entries[i].key));
        if (!is_list && member->kind == VALUE_MAP && !member->count)
            map_put(sandbox->scratch, sandbox->empty_map_keys, container->entries[i].key, member);
        value_push(lua, member);
        table_set(lua, table);
    }
    table_track(lua, table, container);
}

void value_push(lua_State *lua, const Value *value) {
    if (value->kind == VALUE_LIST || value->kind == VALUE_MAP)
        push_container(lua, value);
    else if (value->kind == VALUE_STRING)
        push_str(lua, value->text);
    else if (value->kind == VALUE_BOOL)
        lua_pushboolean(lua, value->boolean);
    else
        push_number(lua, value);
}

/* One value on the way from the result down to what is being read. */
typedef struct Place {
    const struct Place *parent;
    Str key; /* absent in a list */
    int index, depth;
    const void *table;
    const Value *counterpart;
} Place;

typedef struct {
    lua_State *lua;
    Sandbox *sandbox;
    Arena *arena;
    size_t bytes;
} Reader;

static const Value *read_value(Reader *reader, Place *place);

static void add_place(Buf *out, const Place *place) {
    enum { DEPTH_SHOWN = 12, KEY_SHOWN = 100 };
    if (!place->parent)
        return;
    add_place(out, place->parent);
    if (place->depth > DEPTH_SHOWN)
        return;
    if (place->key.ptr)
        buf_format(out, "%s%.*s", out->len ? "." : "",
                   STR_ARG(str_slice(place->key, 0, KEY_SHOWN)));
    else
        buf_format(out, "[%d]", place->index);
}

static const Value *refuse(const Reader *reader, const Place *place, const char *problem) {
    Buf path = sandbox_buffer(reader->lua);
    add_place(&path, place);
    lua_pushfstring(reader->lua, "%s, in the result%s%s", problem, path.len ? " at " : "",
                    buf_str(&path).ptr);
    lua_error(reader->lua);
    return &value_null;
}

/* A table may be used many times, so a small script can describe a huge result. */
static void spend(Reader *reader, const Place *place, size_t bytes) {
    sandbox_check(reader->lua);
    reader->bytes += bytes;
    if (reader->bytes > RESULT_LIMIT)
        refuse(
            reader, place,
            lua_pushfstring(reader->lua, "there are more than %d MiB of data", RESULT_LIMIT >> 20));
}

static const Value *valid_string(Arena *arena, Str text) {
    return value_string(arena, utf8_is_valid(text) ? text : utf8_mended(arena, text));
}

static const Value *read_string(Reader *reader, const Place *place) {
    Str text = text_argument(reader->lua, -1);
    spend(reader, place, text.len);
    bool is_unchanged =
        value_is(place->counterpart, VALUE_STRING) && str_equal(place->counterpart->text, text);
    return is_unchanged ? place->counterpart : valid_string(reader->arena, text);
}

/* Go's JSON has no fraction or exponent in a whole number below 1e21. */
static const Value *new_number(Arena *arena, double number) {
    if (number != floor(number) || fabs(number) >= 1e21)
        return value_float(arena, number);
    Value *integer = arena_one(arena, Value);
    Str digits = str_format(arena, "%.0f", fabs(number));
    return integer_from_digits(arena, digits, 10, number < 0, integer) ? integer : &value_null;
}

static const Value *read_number(Reader *reader, const Place *place) {
    double number = lua_tonumber(reader->lua, -1);
    if (number == as_double(place->counterpart))
        return place->counterpart;
    if (!isfinite(number))
        return refuse(reader, place, "cannot encode NaN or infinity to JSON");
    const Value *wide =
        map_lookup(reader->sandbox->wide_integers, &(Value){.kind = VALUE_FLOAT, .real = number});
    if (value_is(wide, VALUE_NULL))
        return refuse(reader, place, "cannot tell which of several integers above 2^53 was moved");
    return wide ? wide : new_number(reader->arena, number);
}

static size_t count_visible(const Value *container) {
    size_t count = 0;
    for (size_t i = 0; i < list_count(container); i++)
        count += !value_is_none(container->items[i]);
    for (size_t i = 0; i < map_count(container); i++)
        count += !value_is_none(container->entries[i].value);
    return count;
}

/* Copies the nulls at `*next` in the old list, and gives the item after them. */
static const Value *pass_nulls(Arena *arena, Value *list, const Value *old, size_t *next) {
    while (*next < list_count(old)) {
        const Value *item = old->items[(*next)++];
        if (!value_is_none(item))
            return item;
        list_push(arena, list, item);
    }
    return NULL;
}

static const Value *read_list(Reader *reader, const Place *place, int length) {
    lua_State *lua = reader->lua;
    const Value *old = place->counterpart;
    bool has_shifted = count_visible(old) != (size_t)length;
    Value *list = list_new(reader->arena);
    size_t next = 0;
    for (int i = 1; i <= length; i++) {
        Place item = {place, .index = i,
                      .counterpart = pass_nulls(reader->arena, list, old, &next)};
        if (has_shifted && fabs(as_double(item.counterpart)) >= 0x1p53)
            item.counterpart = NULL;
        lua_rawgeti(lua, -1, i);
        list_push(reader->arena, list, read_value(reader, &item));
    }
    while (pass_nulls(reader->arena, list, old, &next)) {
    }
    return list;
}

/* Puts the members in the old map's order, with the nulls that Lua could not see. */
static const Value *in_old_order(Arena *arena, const Value *members, const Value *old) {
    Value *map = map_new(arena);
    for (size_t i = 0; i < old->count; i++) {
        const Value *value = map_lookup(members, old->entries[i].key);
        if (value || value_is_none(old->entries[i].value))
            map_put(arena, map, old->entries[i].key, value ? value : &value_null);
    }
    map_update(arena, map, members);
    return map;
}

static bool has_visible_keys_of(const Value *members, const Value *old) {
    for (size_t i = 0; i < old->count; i++)
        if (!value_is_none(old->entries[i].value) && !map_lookup(members, old->entries[i].key))
            return false;
    return true;
}

static const Value *read_map(Reader *reader, const Place *place) {
    lua_State *lua = reader->lua;
    const Value *old = place->counterpart;
    Value *members = map_new(reader->arena);
    int table = lua_gettop(lua);
    for (lua_pushnil(lua); table_next(lua, table);) {
        Place member = {place, text_argument(lua, -2)};
        member.counterpart = map_get_str(old, member.key);
        spend(reader, place, member.key.len);
        map_put(reader->arena, members, valid_string(reader->arena, member.key),
                read_value(reader, &member));
    }
    /* A table of the script's own counts as the old map only if it looks like a copy of it. */
    bool is_old =
        value_is(old, VALUE_MAP) && (table_origin(lua, table) || has_visible_keys_of(members, old));
    return is_old ? in_old_order(reader->arena, members, old) : members;
}

/* Argo CD makes every new empty table a list, which Kubernetes refuses where it wants a map. */
static bool empty_table_is_map(const Reader *reader, const Place *place) {
    if (value_is(place->counterpart, VALUE_MAP) || value_is(place->counterpart, VALUE_LIST))
        return place->counterpart->kind == VALUE_MAP;
    return place->key.ptr &&
           (map_get_str(reader->sandbox->empty_map_keys, place->key) ||
            str_is_one_of(place->key,
                          WORDS("metadata", "labels", "annotations", "spec", "status", "selector",
                                "matchLabels", "nodeSelector", "emptyDir", "securityContext")));
}

static const Value *read_table(Reader *reader, Place *place) {
    lua_State *lua = reader->lua;
    int table = lua_gettop(lua), names = 0, others = 0;
    place->table = lua_topointer(lua, table);
    for (const Place *outer = place->parent; outer; outer = outer->parent)
        if (outer->table == place->table)
            return refuse(reader, place,
                          "cannot encode recursively nested tables to JSON: there is a cycle");
    if (place->depth >= VALUE_DEPTH_LIMIT || !lua_checkstack(lua, STACK_PER_LEVEL))
        return refuse(reader, place, "tables are nested too deeply: the limit is 200 levels");
    const Value *origin = table_origin(lua, table);
    place->counterpart = origin ? origin : place->counterpart;
    table_catch_up(lua, table);
    int indexes = 0, length = table_length(lua, table);
    for (lua_pushnil(lua); lua_next(lua, table); lua_pop(lua, 1)) {
        double key = lua_type(lua, -2) == LUA_TNUMBER ? lua_tonumber(lua, -2) : 0;
        bool is_index = key >= 1 && key == floor(key);
        ++*(lua_type(lua, -2) == LUA_TSTRING ? &names : is_index ? &indexes : &others);
    }
    if (others || (names && indexes))
        return refuse(reader, place, "cannot encode mixed or invalid key types");
    if (indexes != length)
        return refuse(reader, place, "cannot encode sparse array");
    if (names || (!length && empty_table_is_map(reader, place)))
        return read_map(reader, place);
    return length || !count_visible(place->counterpart) ? read_list(reader, place, length)
                                                        : &value_empty_list;
}

static const Value *read_by_type(Reader *reader, Place *place) {
    lua_State *lua = reader->lua;
    switch (lua_type(lua, -1)) {
    case LUA_TBOOLEAN:
        return value_bool(lua_toboolean(lua, -1));
    case LUA_TNUMBER:
        return read_number(reader, place);
    case LUA_TSTRING:
        return read_string(reader, place);
    case LUA_TTABLE:
        return read_table(reader, place);
    default:
        return refuse(reader, place,
                      lua_pushfstring(lua, "cannot encode %s to JSON", luaL_typename(lua, -1)));
    }
}

/* Reads and pops the value on top of the stack. */
static const Value *read_value(Reader *reader, Place *place) {
    place->depth = place->parent ? place->parent->depth + 1 : 0;
    spend(reader, place, sizeof(Value));
    /* The `resource` of an operation may be the script's own copy of the object. */
    if (place->depth == 2 && !place->parent->key.ptr && str_is(place->key, "resource"))
        place->counterpart = place->parent->parent->counterpart;
    const Value *value = read_by_type(reader, place);
    lua_pop(reader->lua, 1);
    return value;
}

const Value *value_from_lua(lua_State *lua, int index, const Value *original) {
    Sandbox *sandbox = sandbox_of(lua);
    lua_pushvalue(lua, index);
    return read_value(&(Reader){lua, sandbox, sandbox->arena}, &(Place){.counterpart = original});
}
