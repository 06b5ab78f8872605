#include "operator/objects.h"

#include <time.h>

Value *object_new_at(Arena *arena, const KubeTarget *target) {
    Value *object = map_new(arena), *metadata = map_new(arena);
    field_set_text(arena, metadata, "name", str_from(target->name));
    field_set_text(arena, metadata, "namespace", str_from(target->namespace));
    field_set_text(arena, object, "apiVersion", str_from(kube_api_version(arena, &target->kind)));
    field_set_text(arena, object, "kind", str_from(target->kind.kind));
    map_set(arena, object, "metadata", metadata);
    return object;
}

KubeTarget object_target(KubeKind kind, const Value *object) {
    return (KubeTarget){kind, kube_metadata(object, "namespace"), kube_metadata(object, "name")};
}

int64_t object_number(const Value *object, const char *path) {
    const Value *number = object_get(object, path);
    return value_is(number, VALUE_INT) ? number->integer : 0;
}

bool object_write_status(Arena *arena, Kube *kube, KubeTarget target, Str version,
                         const Value *status, const Value **out, Error *err) {
    Value *object = object_new_at(arena, &target);
    map_set(arena, object, "status", status);
    KubeWrite write = {KUBE_REPLACE,
                       object_with(arena, object, WORDS("metadata", "resourceVersion"),
                                   value_string(arena, version))};
    target.subresource = "status";
    return kube_write(arena, kube, &target, &write, out, err);
}

void field_set_text(Arena *arena, Value *map, const char *field, Str text) {
    if (text.len)
        map_set(arena, map, field, value_string(arena, text));
}

void field_set_number(Arena *arena, Value *map, const char *field, int64_t number) {
    if (number)
        map_set(arena, map, field, value_int(arena, number));
}

void field_set_time(Arena *arena, Value *map, const char *field, int64_t at) {
    char seconds[sizeof "2006-01-02T15:04:05"];
    if (at > 0 && strftime(seconds, sizeof seconds, "%Y-%m-%dT%H:%M:%S",
                           gmtime_r(&(time_t){at / 1000}, &(struct tm){0})))
        map_set(arena, map, field, value_format(arena, "%s.%03d000Z", seconds, (int)(at % 1000)));
}

void field_set_readiness(Arena *arena, Value *status, Readiness readiness) {
    Value *condition = map_new(arena);
    field_set_text(arena, condition, "type", S("Ready"));
    field_set_text(arena, condition, "status", readiness.is_ready ? S("True") : S("False"));
    field_set_text(arena, condition, "reason", readiness.reason);
    map_set(arena, condition, "message", value_string(arena, readiness.message));
    field_set_number(arena, condition, "observedGeneration", readiness.generation);
    field_set_text(arena, condition, "lastTransitionTime", readiness.since);
    field_set_number(arena, status, "observedGeneration", readiness.generation);
    map_set(arena, status, "conditions", list_wrap(arena, condition));
}
