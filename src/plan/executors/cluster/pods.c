/* Why a workload is not ready, in its Pods' words. */
#include "base/interrupt.h"
#include "plan/executors/cluster/objects.h"
#include "resource/object.h"
#include "value/convert.h"

enum { PATIENCE_SECONDS = 5, REASONS_SHOWN = 3 };

static Str explain_container(Arena *arena, const Value *container) {
    const Value *state = map_get(container, "state"), *waiting = map_get(state, "waiting");
    const Value *ended = map_get(
        map_get(state, "terminated") ? state : map_get(container, "lastState"), "terminated");
    bool has_failed = value_truthy(map_get(ended, "exitCode"));
    if (value_truthy(map_get(container, "ready")) || !(waiting || has_failed))
        return (Str){0};
    Buf text = {.arena = arena};
    buf_format(&text, "container %s: %s", value_to_str(arena, map_get(container, "name")).ptr,
               object_explain(arena, waiting ? waiting : ended).ptr);
    if (has_failed)
        buf_format(&text, " (exit code %s)", value_to_str(arena, map_get(ended, "exitCode")).ptr);
    return buf_str(&text);
}

/* Some conditions give no reason. */
static const Value *unmet_condition(const Value *pod) {
    const Value *conditions = object_get(pod, "status.conditions");
    for (size_t i = 0; i < list_count(conditions); i++)
        if (object_says(conditions->items[i], "status", "False") &&
            map_get(conditions->items[i], "reason"))
            return conditions->items[i];
    return NULL;
}

static Str explain_pod(Arena *arena, const Value *pod) {
    for (const char *const *key = WORDS("initContainerStatuses", "containerStatuses"); *key;
         key++) {
        const Value *containers = map_get(map_get(pod, "status"), *key);
        for (size_t i = 0; i < list_count(containers); i++) {
            Str reason = explain_container(arena, containers->items[i]);
            if (reason.len)
                return reason;
        }
    }
    return object_explain(arena, unmet_condition(pod));
}

static const Value *pods_of(Objects *objects, const Object *object, const Value *live) {
    Arena *arena = objects->job->arena;
    const Value *labels = object_get(live, "spec.template.metadata.labels"), *pods = NULL;
    if (object_says(live, "kind", "Pod"))
        return list_wrap(arena, live);
    if (map_count(labels) == 0)
        return NULL;
    Buf selector = {.arena = arena};
    for (size_t i = 0; i < labels->count; i++)
        buf_format(&selector, "%s%s=%s", i ? "," : "",
                   value_to_str(arena, labels->entries[i].key).ptr,
                   value_to_str(arena, labels->entries[i].value).ptr);
    KubeTarget target = {KUBE_POD, object->target.namespace, .labels = buf_str(&selector).ptr};
    Kube *kube = kube_vary(arena, objects->kube, NULL, PATIENCE_SECONDS);
    /* This is asked when the time is already up. */
    Stop *stop = stop_obey(NULL);
    bool listed = kube_list(arena, kube, &target, &pods, &(Error){.arena = arena});
    stop_obey(stop);
    return listed ? pods : NULL;
}

Str pods_explain(Objects *objects, const Object *object, const Value *live) {
    Arena *arena = objects->job->arena;
    const Value *pods = pods_of(objects, object, live);
    StrList reasons = {0};
    Str refusal = object_explain(arena, object_condition(live, "ReplicaFailure", "True"));
    if (refusal.len)
        vec_push(arena, &reasons, refusal);
    for (size_t i = 0; i < list_count(pods) && reasons.count < REASONS_SHOWN; i++) {
        Str reason = explain_pod(arena, pods->items[i]);
        if (reason.len)
            vec_push(
                arena, &reasons,
                str_format(arena, "Pod %s: %s", kube_metadata(pods->items[i], "name"), reason.ptr));
    }
    return str_join(arena, reasons, S("; "));
}
