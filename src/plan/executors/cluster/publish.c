/* The objects of an action, for those who look at its plan. */
#include "plan/executors/cluster/objects.h"
#include "resource/object.h"

enum { OUTLINE_TEXT = 100, OUTLINE_DEPTH = 12, OUTLINE_VALUES = 30000 };

/* The fields that a manifest sets. Null stands for a value that is left out, as too long or too
 * deep, so a field that the manifest gives as null, and does not set, is dropped. */
static const Value *outline(Arena *arena, const Value *value, int depth) {
    if (value->kind != VALUE_MAP && value->kind != VALUE_LIST)
        return value_text(value).len > OUTLINE_TEXT ? &value_null : value;
    if (depth == 0)
        return &value_null;
    Value *copy = value->kind == VALUE_MAP ? map_new(arena) : list_new(arena);
    for (size_t i = 0; i < list_count(value); i++)
        list_push(arena, copy, outline(arena, value->items[i], depth - 1));
    for (size_t i = 0; i < map_count(value); i++)
        if (!value_is_none(value->entries[i].value))
            map_put(arena, copy, value->entries[i].key,
                    outline(arena, value->entries[i].value, depth - 1));
    return copy;
}

static size_t count_values(const Value *value) {
    size_t count = 1;
    for (size_t i = 0; i < list_count(value); i++)
        count += count_values(value->items[i]);
    for (size_t i = 0; i < map_count(value); i++)
        count += count_values(value->entries[i].value);
    return count;
}

/* A large manifest is cut off at the depth that fits its share. */
static const Value *outline_within(Arena *arena, const Value *manifest, size_t share) {
    const Value *redacted = object_redact(arena, manifest, NULL), *outlined;
    int depth = OUTLINE_DEPTH;
    while (count_values(outlined = outline(arena, redacted, depth)) > share && depth > 1)
        depth--;
    return outlined;
}

static const Value *describe_object(Arena *arena, const Objects *objects, const Object *object) {
    const KubeTarget *target = &object->target;
    Value *map = map_new(arena);
    map_set(arena, map, "claim", value_borrow(arena, object_claim_name(arena, objects, object)));
    map_set(arena, map, "group", value_c_string(arena, target->kind.group));
    map_set(arena, map, "version", value_c_string(arena, target->kind.version));
    map_set(arena, map, "kind", value_c_string(arena, target->kind.kind));
    map_set(arena, map, "plural", value_c_string(arena, target->kind.plural));
    map_set(arena, map, "namespace",
            value_c_string(arena, target->kind.namespaced ? target->namespace : ""));
    map_set(arena, map, "name", value_c_string(arena, target->name));
    map_set(arena, map, "sets",
            outline_within(arena, object->manifest, OUTLINE_VALUES / objects->objects.count));
    return map;
}

void objects_publish(const Objects *objects) {
    SCRATCH(scratch);
    Job *job = objects->job;
    if (job->is_dry_run || (job->is_healing && job_has_published(job, "objects")))
        return;
    Value *published = map_new(scratch), *items = list_new(scratch);
    for (size_t i = 0; i < objects->objects.count; i++)
        if (objects->objects.items[i].is_located)
            list_push(scratch, items,
                      describe_object(scratch, objects, &objects->objects.items[i]));
    map_set(scratch, published, "kubeconfig", value_c_string(scratch, objects->options.kubeconfig));
    map_set(scratch, published, "context", value_c_string(scratch, objects->options.context));
    map_set(scratch, published, "server", value_c_string(scratch, kube_server(objects->kube)));
    map_set(scratch, published, "items", items);
    job_publish(job, "objects", published);
}
