#include "server/http/schemas.h"

#include "base/utf8.h"
#include "plugin/embedded.h"
#include "server/http/routing.h"
#include "value/yaml.h"

/* The build makes this table. */
extern const EmbeddedSource schema_files[];

static bool check_named(const Value *schemas, const Route *route, const char *name, Error *err) {
    return !name || map_get(schemas, name) ||
           fail(err, "%s %s names the unknown schema %s", route->method, route->path, name);
}

bool schemas_load(Arena *arena, const Value **schemas, Error *err) {
    Value *all = map_new(arena);
    *schemas = all;
    for (const EmbeddedSource *file = schema_files; file->path; file++) {
        const Value *some;
        if (!yaml_parse(arena, file->text, (YamlSource){0}, &some, err))
            return fail_context(err, "%s", file->path);
        map_update(arena, all, some);
    }
    for (size_t i = 0; i < route_count(); i++)
        if (!check_named(all, route_at(i), route_at(i)->schema, err) ||
            !check_named(all, route_at(i), route_at(i)->body_schema, err))
            return false;
    return true;
}

/* Where a value is in the body. Only a failure spells it out. */
typedef struct Place {
    const struct Place *parent; /* NULL for the body itself */
    Str key;                    /* absent for an item of a list */
    size_t index;
} Place;

static const char *spell(Arena *arena, const Place *place) {
    if (!place->parent)
        return "the body";
    if (!place->key.ptr)
        return str_format(arena, "%s[%zu]", spell(arena, place->parent), place->index).ptr;
    if (!place->parent->parent)
        return str_format(arena, "%.100s", place->key.ptr).ptr;
    return str_format(arena, "%s.%.100s", spell(arena, place->parent), place->key.ptr).ptr;
}

#define fail_field(err, place, format, ...)                                                        \
    fail_usage(err, "%s " format, spell((err)->arena, place), __VA_ARGS__)

static bool check_type(const Value *schema, const Value *value, const Place *place, Error *err) {
    static const char *const types[] = {
        [VALUE_NULL] = "null",    [VALUE_BOOL] = "boolean",  [VALUE_INT] = "integer",
        [VALUE_FLOAT] = "number", [VALUE_STRING] = "string", [VALUE_LIST] = "array",
        [VALUE_MAP] = "object",   [VALUE_OBJECT] = "number"};
    Str wanted = value_text(map_get(schema, "type"));
    return !wanted.ptr || str_is(wanted, types[value->kind]) ||
           (str_is(wanted, "number") && value->kind == VALUE_INT) ||
           fail_field(err, place, "must be of type %s, not %s", wanted.ptr, types[value->kind]);
}

static bool check_choice(const Value *schema, const Value *value, const Place *place, Error *err) {
    const Value *choices = map_get(schema, "enum");
    if (!choices || list_has(choices, value))
        return true;
    StrList names = {0};
    for (size_t i = 0; i < choices->count; i++)
        vec_push(err->arena, &names, value_text(choices->items[i]));
    return fail_field(err, place, "must be one of %s", str_join(err->arena, names, S(", ")).ptr);
}

typedef struct {
    const char *least, *most, *verb, *unit;
} Bounds;

static bool check_bounds(const Value *schema, Bounds bounds, double size, const Place *place,
                         Error *err) {
    const Value *least = map_get(schema, bounds.least), *most = map_get(schema, bounds.most);
    if (least && size < (double)least->integer)
        return fail_field(err, place, "must %s at least %lld%s", bounds.verb,
                          (long long)least->integer, bounds.unit);
    if (most && size > (double)most->integer)
        return fail_field(err, place, "must %s at most %lld%s", bounds.verb,
                          (long long)most->integer, bounds.unit);
    return true;
}

static bool check(const Value *schemas, const Value *schema, const Value *value, const Place *place,
                  Error *err);

static bool fail_unknown(const Value *properties, Str key, const Place *place, Error *err) {
    StrList known = {0};
    for (size_t i = 0; i < map_count(properties); i++)
        vec_push(err->arena, &known, value_text(properties->entries[i].key));
    return fail_field(err, place, "has the unknown field '%.100s'; it takes %s", key.ptr,
                      str_join(err->arena, known, S(", ")).ptr);
}

static bool check_map(const Value *schemas, const Value *schema, const Value *map,
                      const Place *place, Error *err) {
    const Value *properties = map_get(schema, "properties"),
                *required = map_get(schema, "required");
    const Value *others = map_get(schema, "additionalProperties");
    for (size_t i = 0; i < map->count; i++) {
        Place field = {place, value_text(map->entries[i].key)};
        const Value *own = map_get_str(properties, field.key);
        if (!own && value_is(others, VALUE_BOOL) && !others->boolean)
            return fail_unknown(properties, field.key, place, err);
        if (!check(schemas, own ? own : others, map->entries[i].value, &field, err))
            return false;
    }
    for (size_t i = 0; i < list_count(required); i++)
        if (!map_lookup(map, required->items[i]))
            return fail_field(err, place, "lacks '%s'", value_text(required->items[i]).ptr);
    return true;
}

static bool check_list(const Value *schemas, const Value *schema, const Value *list,
                       const Place *place, Error *err) {
    for (size_t i = 0; i < list->count; i++)
        if (!check(schemas, map_get(schema, "items"), list->items[i], &(Place){place, .index = i},
                   err))
            return false;
    return check_bounds(schema, (Bounds){"minItems", "maxItems", "have", " items"}, list->count,
                        place, err);
}

static bool check(const Value *schemas, const Value *schema, const Value *value, const Place *place,
                  Error *err) {
    static const Bounds of_number = {"minimum", "maximum", "be", ""};
    static const Bounds of_text = {"minLength", "maxLength", "have", " characters"};
    Str reference = value_text(map_get(schema, "$ref"));
    if (str_take_prefix(&reference, S(SCHEMA_PREFIX)))
        schema = map_get_str(schemas, reference);
    if (!map_count(schema) || (value_is_none(value) && value_truthy(map_get(schema, "nullable"))))
        return true;
    if (!check_type(schema, value, place, err) || !check_choice(schema, value, place, err))
        return false;
    switch (value->kind) {
    case VALUE_MAP:
        return check_map(schemas, schema, value, place, err);
    case VALUE_LIST:
        return check_list(schemas, schema, value, place, err);
    case VALUE_STRING:
        return check_bounds(schema, of_text, (double)utf8_length(value->text), place, err);
    case VALUE_INT:
        return check_bounds(schema, of_number, (double)value->integer, place, err);
    case VALUE_FLOAT:
        return check_bounds(schema, of_number, value->real, place, err);
    default:
        return true;
    }
}

bool schemas_check(const Value *schemas, const char *name, const Value *body, Error *err) {
    return check(schemas, map_get(schemas, name), body, &(Place){0}, err);
}
