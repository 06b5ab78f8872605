/* Reading and changing the fields of an object. */
#pragma once

#include "resource/resource.h"

/* NULL if it is missing or null. `path` is keys with dots between them. */
const Value *object_get(const Value *object, const char *path);

static inline Str object_text(const Value *object, const char *path) {
    return value_text(object_get(object, path));
}

static inline bool object_says(const Value *object, const char *path, const char *text) {
    return str_is(object_text(object, path), text);
}

static inline bool object_flag(const Value *object, const char *path) {
    const Value *flag = object_get(object, path);
    return value_is(flag, VALUE_BOOL) && flag->boolean;
}

/* The first in status.conditions with that type and status, or NULL. A NULL status is any. */
const Value *object_condition(const Value *object, const char *type, const char *status);
/* "REASON: MESSAGE" of a condition, an Event or a container's state, or what it has of those. */
Str object_explain(Arena *arena, const Value *state);

const Value *object_follow(const Value *object, const char *const *keys);
/* A copy with that field set, and any maps that lead to it made. NULL removes the field. */
const Value *object_with(Arena *arena, const Value *object, const char *const *keys,
                         const Value *value);

/* "apps/Deployment", or "Pod" in the core group: what scripts are filed under. */
Str object_lookup_key(Arena *arena, const Value *object);
bool object_same_identity(const Value *a, const Value *b);

/* Equality as JSON has it: 1 equals 1.0 but not true. */
bool json_equal(const Value *a, const Value *b);
/* JSON's name for the type, with its article: "an object". */
const char *json_type_name(const Value *value);
/* A member as Go's JSON decoder finds it: in any case, and NULL if it is null. */
const Value *member_get(const Value *map, const char *name);
/* The same, which must be of that kind if it is there. */
MUST_USE bool member_expect(const Value *map, const char *name, ValueKind kind, const Value **out,
                            Error *err);

/* A list of the documents that are not empty. `file` is for positions, and may be NULL. */
MUST_USE bool manifests_parse(Arena *arena, Str text, const char *file, const Value **out,
                              Error *err);
MUST_USE bool manifests_read(Arena *arena, const char *path, const Value **out, Error *err);
