/* Why a workload is not ready, in its Pods' words. */
#include "base/interrupt.h"
#include "plan/executors/cluster/objects.h"
#include "resource/object.h"
#include "value/convert.h"

enum { PATIENCE_SECONDS = 5, REASONS_SHOWN = 3 };

static Str reason_with_message(Arena *arena, const Value *state) {
    Str reason = value_text(map_get(state, "reason")),
        message = str_trim(value_text(map_get(state, "message")));
    return str_format(arena, "%.*s%s%.*s", STR_ARG(reason), reason.len && message.len ? ": " : "",
                      STR_ARG(message));
}

static Str explain_container(Arena *arena, const Value *container) {
    const Value *state = map_get(container, "state"), *waiting = map_get(state, "waiting");
    const Value *ended = map_get(
        map_get(state, "terminated") ? state : map_get(container, "lastState"), "terminated");
    bool has_failed = value_truthy(map_get(ended, "exitCode"));
    if (value_truthy(map_get(container, "ready")) || !(waiting || has_failed))
        return (Str){0};
    Buf text = {.arena = arena};
    buf_format(&text, "container %s: %s", value_to_str(arena, map_get(container, "name")).ptr,
               reason_with_message(arena, waiting ? waiting : ended).ptr);
    if (has_failed)
        buf_format(&text, " (exit code %s)", value_to_str(arena, map_get(ended, "exitCode")).ptr);
    return buf_str(&text);
}

/* Of the first condition that has that status and, unless it is NULL, that type. */
static Str explain_condition(Arena *arena, const Value *object, const char *type,
                             const char *status) {
    const Value *conditions = object_get(object, "status.conditions");
    for (size_t i = 0; i < list_count(conditions); i++)
        if (str_is(value_text(map_get(conditions->items[i], "status")), status) &&
            map_get(conditions->items[i], "reason") &&
            (!type || str_is(value_text(map_get(conditions->items[i], "type")), type)))
            return reason_with_message(arena, conditions->items[i]);
    return (Str){0};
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
    return explain_condition(arena, pod, NULL, "False");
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
    KubeTarget target = {{"", "v1", "Pod", "pods", true},
                         object->target.namespace,
                         .labels = buf_str(&selector).ptr};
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
    Str refusal = explain_condition(arena, live, "ReplicaFailure", "True");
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
