/* Argo CD's resource actions and health checks: Lua scripts, and built-in rules for the core kinds,
 * applied to Kubernetes objects. Nothing here reaches a cluster.
 *
 * Any thread may call any of it. Customizations are read-only once loaded, and each script runs in
 * a fresh Lua state on the caller's thread. Results live in `arena` and share parts of the inputs.
 */
#pragma once

#include "value/value.h"

#include <time.h>

/* What names an object. `group` is empty for the core group, as is anything that it lacks. */
typedef struct {
    Str api_version, group, kind, namespace, name;
} ObjectName;

ObjectName object_name(const Value *object);
/* "Deployment shop/web", for messages. */
const char *object_describe(Arena *arena, const Value *object);

/* The first document of a YAML or JSON file as Kubernetes reads it: dates and keys are text. */
MUST_USE bool manifest_read(Arena *arena, const char *path, const Value **out, Error *err);
/* The same, which must be an object with a kind. */
MUST_USE bool object_read(Arena *arena, const char *path, const Value **out, Error *err);
/* As YAML in kubectl's style, with the keys in the object's own order. */
MUST_USE bool object_write_yaml(Buf *out, const Value *object, Error *err);
MUST_USE bool object_write_sorted_yaml(Buf *out, const Value *object, Error *err);
/* The seconds since 1970 that actions see. */
time_t resource_now(void);
/* For their random numbers. */
double resource_seed(void);
/* Holds both at a moment for the calling thread, or lets them go on for 0. */
void resource_hold_clock(time_t moment);
/* The present moment as Kubernetes writes one. */
const Value *resource_timestamp(Arena *arena);

typedef struct Customizations Customizations;

/* Any may be NULL; with none, only the built-in actions and rules exist. */
typedef struct {
    const Value *config_map;     /* the argocd-cm object, which must outlive the result */
    const char *config_map_path; /* or a file that holds it */
    const char *scripts_folder;  /* a resource_customizations tree */
} CustomizationSources;

MUST_USE bool customizations_load(Arena *arena, CustomizationSources sources,
                                  const Customizations **out, Error *err);

typedef struct {
    Str name, icon_class, display_name;
    StrList parameters; /* their names */
    bool disabled;
} ResourceAction;

typedef VEC(ResourceAction) ResourceActions;

/* Whether anything defines actions for this kind of object. */
bool resource_has_actions(const Customizations *customizations, const Value *object);
/* In byte order of name. */
MUST_USE bool resource_list_actions(Arena *arena, const Customizations *customizations,
                                    const Value *object, ResourceActions *out, Error *err);

typedef enum { OPERATION_PATCH, OPERATION_CREATE } OperationKind;

typedef struct {
    OperationKind kind;
    const Value *object; /* whole, as it should become */
} Operation;

typedef VEC(Operation) Operations;

typedef struct {
    const Value *object;
    Str action;
    const Value *parameters; /* a map of strings, or NULL */
} ActionRequest;

/* Refuses a disabled action and a patch to another object. Patches that change nothing are left
 * out, so no operations means that the action changes nothing. */
MUST_USE bool resource_run_action(Arena *arena, const Customizations *customizations,
                                  ActionRequest request, Operations *out, Error *err);

/* The JSON merge patch (RFC 7386) that turns one object into the other: an empty map for none. */
const Value *resource_merge_patch(Arena *arena, const Value *before, const Value *after);
/* What `diff OLD NEW` prints for the two as YAML with sorted keys. */
MUST_USE bool resource_write_diff(Buf *out, const Value *before, const Value *after, Error *err);
/* Of a Secret it shows the keys, and which differ from `other`, which may be NULL, but no data. */
const Value *object_redact(Arena *arena, const Value *object, const Value *other);
/* A unified diff of the two, redacted. `before` is NULL for a new object. */
MUST_USE bool resource_write_redacted_diff(Buf *out, Str name, const Value *before,
                                           const Value *after, Error *err);

/* An OpenAPI v3 schema. `components` is the map that "#/components/schemas/NAME" refers to. */
typedef struct {
    const Value *root, *components;
} ResourceSchema;

/* The list of CustomResourceDefinitions in some files, or NULL if there are no files. A file
 * without one is an error. */
MUST_USE bool resource_read_definitions(Arena *arena, StrList paths, const Value **out, Error *err);
/* Finds the schema of the object's kind and version in a list of CustomResourceDefinitions.
 * `out->root` is NULL if none of them is for that kind. */
MUST_USE bool resource_find_schema(const Value *definitions, const Value *object,
                                   ResourceSchema *out, Error *err);
/* Fails, naming each, if `after` adds or changes fields that the schema lacks or gives another
 * type. `before` is NULL for a new object. */
MUST_USE bool resource_check_schema(ResourceSchema schema, const Value *before, const Value *after,
                                    Error *err);
/* Checks each result of an action on `source`. Only a created object may lack a definition. */
MUST_USE bool resource_check_operations(const Value *definitions, const Value *source,
                                        Operations operations, Error *err);

typedef struct {
    bool assessed; /* false if no script or rule covers this kind */
    Str status;    /* Healthy, Suspended, Progressing, Missing, Degraded, Unknown, or empty */
    Str message;
} Health;

MUST_USE bool resource_health(Arena *arena, const Customizations *customizations,
                              const Value *object, Health *out, Error *err);
