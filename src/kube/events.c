/* The record of who did what: our own name, and Events. */
#include "kube/client.h"

#include <stdlib.h>
#include <time.h>

static const KubeKind review_kind = {"authentication.k8s.io", "v1", "SelfSubjectReview",
                                     "selfsubjectreviews", false};

static void set_text(Arena *arena, Value *map, const char *field, const char *text) {
    if (text)
        map_set(arena, map, field, value_c_string(arena, text));
}

static Value *object_new(Arena *arena, const KubeKind *kind) {
    Value *object = map_new(arena);
    set_text(arena, object, "apiVersion", kube_api_version(arena, kind));
    set_text(arena, object, "kind", kind->kind);
    return object;
}

bool kube_who_am_i(Arena *arena, Kube *kube, const char **user, Error *err) {
    KubeWrite write = {.verb = KUBE_CREATE, .body = object_new(arena, &review_kind)};
    const Value *review;
    if (!kube_write(arena, kube, &(KubeTarget){.kind = review_kind}, &write, &review, err))
        return false;
    *user = kube_text(map_get(map_get(review, "status"), "userInfo"), "username").ptr;
    return *user || fail(err, "the cluster did not say who we are");
}

static const Value *reference_to(Arena *arena, const Value *object) {
    Value *reference = map_new(arena);
    set_text(arena, reference, "apiVersion", kube_text(object, "apiVersion").ptr);
    set_text(arena, reference, "kind", kube_text(object, "kind").ptr);
    for (const char *const *field = WORDS("namespace", "name", "uid", "resourceVersion"); *field;
         field++)
        set_text(arena, reference, *field, kube_metadata(object, *field));
    return reference;
}

bool kube_record_event(Kube *kube, const Value *object, const KubeEvent *event, Error *err) {
    SCRATCH(arena);
    char now[sizeof "2000-01-01T00:00:00Z"];
    strftime(now, sizeof now, "%Y-%m-%dT%H:%M:%SZ",
             gmtime_r(&(time_t){time(NULL)}, &(struct tm){0}));
    Value *body = object_new(arena, &KUBE_EVENT), *metadata = map_new(arena),
          *source = map_new(arena);
    map_set(arena, metadata, "name",
            value_format(arena, "muster.%08x%08x", arc4random(), arc4random()));
    set_text(arena, source, "component", "muster");
    map_set(arena, body, "metadata", metadata);
    map_set(arena, body, "source", source);
    map_set(arena, body, "involvedObject", reference_to(arena, object));
    map_set(arena, body, "count", value_int(arena, 1));
    set_text(arena, body, "type", event->is_warning ? "Warning" : "Normal");
    set_text(arena, body, "reason", event->reason);
    set_text(arena, body, "message", event->message);
    set_text(arena, body, "firstTimestamp", now);
    set_text(arena, body, "lastTimestamp", now);

    /* The Events of an object that has no namespace belong in "default". */
    const char *namespace = kube_metadata(object, "namespace");
    KubeTarget target = {.kind = KUBE_EVENT, .namespace = namespace ? namespace : "default"};
    return kube_write(arena, kube, &target, &(KubeWrite){.verb = KUBE_CREATE, .body = body}, NULL,
                      err);
}
