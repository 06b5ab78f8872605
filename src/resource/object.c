#include "resource/object.h"

#include "base/file.h"
#include "base/utf8.h"
#include "value/json.h"
#include "value/yaml.h"

#include <time.h>

const Value *object_get(const Value *object, const char *path) {
    for (Str rest = str_from(path), key; rest.ptr && object;) {
        str_cut(rest, S("."), &key, &rest);
        object = map_get_str(object, key);
    }
    return value_is_none(object) ? NULL : object;
}

const Value *object_condition(const Value *object, const char *type, const char *status) {
    const Value *conditions = object_get(object, "status.conditions");
    for (size_t i = 0; i < list_count(conditions); i++)
        if (object_says(conditions->items[i], "type", type) &&
            (!status || object_says(conditions->items[i], "status", status)))
            return conditions->items[i];
    return NULL;
}

Str object_explain(Arena *arena, const Value *state) {
    Str reason = object_text(state, "reason"), message = str_trim(object_text(state, "message"));
    return str_format(arena, "%.*s%s%.*s", STR_ARG(reason), reason.len && message.len ? ": " : "",
                      STR_ARG(message));
}

const Value *object_follow(const Value *object, const char *const *keys) {
    for (; *keys; keys++)
        object = map_get(object, *keys);
    return object;
}

const Value *object_with(Arena *arena, const Value *object, const char *const *keys,
                         const Value *value) {
    if (!*keys)
        return value;
    if (!value && !object_follow(object, keys))
        return object;
    Value *copy = value_is(object, VALUE_MAP) ? map_clone(arena, object) : map_new(arena);
    const Value *member = object_with(arena, map_get(object, *keys), keys + 1, value);
    if (member)
        map_set(arena, copy, *keys, member);
    else
        map_remove_c(copy, *keys);
    return copy;
}

ObjectName object_name(const Value *object) {
    ObjectName name = {
        .api_version = object_text(object, "apiVersion"),
        .kind = object_text(object, "kind"),
        .namespace = object_text(object, "metadata.namespace"),
        .name = object_text(object, "metadata.name"),
    };
    Str version;
    if (!str_cut(name.api_version, S("/"), &name.group, &version))
        name.group = S("");
    return name;
}

const char *object_describe(Arena *arena, const Value *object) {
    ObjectName name = object_name(object);
    return str_format(arena, "%.*s %.*s%s%.*s", STR_ARG(name.kind), STR_ARG(name.namespace),
                      name.namespace.len ? "/" : "", STR_ARG(name.name))
        .ptr;
}

Str object_lookup_key(Arena *arena, const Value *object) {
    ObjectName name = object_name(object);
    return str_format(arena, "%.*s%s%.*s", STR_ARG(name.group), name.group.len ? "/" : "",
                      STR_ARG(name.kind));
}

bool object_same_identity(const Value *a, const Value *b) {
    ObjectName left = object_name(a), right = object_name(b);
    return str_equal(left.api_version, right.api_version) && str_equal(left.kind, right.kind) &&
           str_equal(left.namespace, right.namespace) && str_equal(left.name, right.name);
}

bool json_equal(const Value *a, const Value *b) {
    if (a == b || !a || !b)
        return a == b;
    if (a->kind == VALUE_LIST && b->kind == VALUE_LIST) {
        for (size_t i = 0; a->count == b->count && i < a->count; i++)
            if (!json_equal(a->items[i], b->items[i]))
                return false;
        return a->count == b->count;
    }
    if (a->kind == VALUE_MAP && b->kind == VALUE_MAP) {
        for (size_t i = 0; a->count == b->count && i < a->count; i++)
            if (!json_equal(a->entries[i].value, map_lookup(b, a->entries[i].key)))
                return false;
        return a->count == b->count;
    }
    return (a->kind == VALUE_BOOL) == (b->kind == VALUE_BOOL) && value_equal(a, b);
}

static const char *kind_name(ValueKind kind) {
    static const char *const names[] = {
        [VALUE_NULL] = "null",      [VALUE_BOOL] = "a boolean",    [VALUE_INT] = "an integer",
        [VALUE_FLOAT] = "a number", [VALUE_STRING] = "a string",   [VALUE_LIST] = "an array",
        [VALUE_MAP] = "an object",  [VALUE_OBJECT] = "an integer",
    };
    return names[kind];
}

const char *json_type_name(const Value *value) {
    return kind_name(value ? value->kind : VALUE_NULL);
}

const Value *member_get(const Value *map, const char *name) {
    const Value *member = map_get(map, name);
    for (size_t i = 0; !member && i < map_count(map); i++)
        if (str_equal_folded(value_text(map->entries[i].key), str_from(name)))
            member = map->entries[i].value;
    return value_is_none(member) ? NULL : member;
}

bool member_expect(const Value *map, const char *name, ValueKind kind, const Value **out,
                   Error *err) {
    *out = member_get(map, name);
    return !*out || (*out)->kind == kind ||
           fail_at(err, value_pos(*out), "%s must be %s, not %s", name, kind_name(kind),
                   json_type_name(*out));
}

bool manifests_parse(Arena *arena, Str text, const char *file, const Value **out, Error *err) {
    Value *documents = list_new(arena);
    *out = documents;
    const Value *parsed;
    if (str_starts_with(str_trim_start(utf8_skip_bom(text)), S("{")) &&
        json_parse(arena, text, (JsonSource){file}, &parsed, &(Error){.arena = arena})) {
        list_push(arena, documents, parsed);
        return true;
    }
    YamlSource source = {.file = file, .duplicates = YAML_DUPLICATES_IGNORE, .kubernetes = true};
    if (!yaml_parse_all(arena, text, source, &parsed, err))
        return false;
    for (size_t i = 0; i < parsed->count; i++)
        if (!value_is_none(parsed->items[i]))
            list_push(arena, documents, parsed->items[i]);
    return true;
}

bool manifests_read(Arena *arena, const char *path, const Value **out, Error *err) {
    Str text;
    return file_read(arena, path, &text, err) && manifests_parse(arena, text, path, out, err);
}

bool manifest_read(Arena *arena, const char *path, const Value **out, Error *err) {
    const Value *documents;
    if (!manifests_read(arena, path, &documents, err))
        return false;
    *out = documents->count ? documents->items[0] : &value_null;
    return true;
}

bool object_read(Arena *arena, const char *path, const Value **out, Error *err) {
    return manifest_read(arena, path, out, err) &&
           (object_name(*out).kind.len ||
            fail_at(err, value_pos(*out), "%s is not a Kubernetes object: it has no kind", path));
}

static bool write_yaml(Buf *out, const Value *object, bool keep_key_order, Error *err) {
    YamlStyle style = {
        .flow = YAML_FLOW_NEVER, .keep_key_order = keep_key_order, .kubernetes = true};
    return yaml_write(out, object, &style, err);
}

bool object_write_yaml(Buf *out, const Value *object, Error *err) {
    return write_yaml(out, object, true, err);
}

bool object_write_sorted_yaml(Buf *out, const Value *object, Error *err) {
    return write_yaml(out, object, false, err);
}

static _Thread_local time_t held_moment;

time_t resource_now(void) {
    return held_moment ? held_moment : time(NULL);
}

double resource_seed(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return held_moment ? (double)held_moment : (double)now.tv_sec + (double)now.tv_nsec;
}

void resource_hold_clock(time_t moment) {
    held_moment = moment;
}

const Value *resource_timestamp(Arena *arena) {
    char text[sizeof "2006-01-02T15:04:05Z"];
    struct tm calendar;
    time_t now = resource_now();
    size_t length = strftime(text, sizeof text, "%Y-%m-%dT%H:%M:%SZ", gmtime_r(&now, &calendar));
    return value_string(arena, (Str){text, length});
}
