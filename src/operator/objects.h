/* The operator's kinds, and the making of their fields. */
#pragma once

#include "kube/kube.h"
#include "resource/object.h"

#define OPERATOR_GROUP "planifest.io"
#define KIND_PLAN ((KubeKind){OPERATOR_GROUP, "v1alpha1", "Plan", "plans", true})
#define KIND_EXECUTOR ((KubeKind){OPERATOR_GROUP, "v1alpha1", "Executor", "executors", true})
#define KIND_APPROVAL ((KubeKind){OPERATOR_GROUP, "v1alpha1", "Approval", "approvals", true})

/* One with its apiVersion and kind, and with the target's name and namespace. */
Value *object_new_at(Arena *arena, const KubeTarget *target);
KubeTarget object_target(KubeKind kind, const Value *object);
/* 0 if the field is no integer. */
int64_t object_number(const Value *object, const char *path);
/* Replaces the status of the object that has this resourceVersion. `out` may be NULL. */
MUST_USE bool object_write_status(Arena *arena, Kube *kube, KubeTarget target, Str version,
                                  const Value *status, const Value **out, Error *err);

/* These leave out an empty text, and the number or time 0. Times are milliseconds since 1970. */
void field_set_text(Arena *arena, Value *map, const char *field, Str text);
void field_set_number(Arena *arena, Value *map, const char *field, int64_t number);
void field_set_time(Arena *arena, Value *map, const char *field, int64_t at);

typedef struct {
    bool is_ready;
    Str reason, message;
    int64_t generation;
    Str since; /* a time, as Kubernetes writes it */
} Readiness;

/* Sets observedGeneration, and the conditions. */
void field_set_readiness(Arena *arena, Value *status, Readiness readiness);
