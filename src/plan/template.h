/* The Go templates in a plan's strings. */
#pragma once

#include "template/go/go.h"

static inline bool plan_is_template(const Value *value) {
    return str_contains(value_text(value), S("{{"));
}

/* At any depth, keys too. */
bool plan_has_template(const Value *value);
/* Refuses the functions that would give a plan inputs which it does not declare. */
MUST_USE bool plan_template_parse(Arena *arena, const Value *text, GoTemplate *out, Error *err);

/* `options.root` is what the template sees. A scalar that is no template is its own text. */
MUST_USE bool plan_render_text(Arena *arena, const Value *raw, GoOptions options, Str *out,
                               Error *err);

typedef struct {
    bool (*convert)(void *context, const Value *scalar, const Value **out, Error *err);
    void *context;
} ScalarMapper;

/* A copy in which each scalar, keys too, went through the mapper. */
MUST_USE bool plan_map_scalars(Arena *arena, const Value *value, ScalarMapper mapper,
                               const Value **out, Error *err);
/* Adds to `*size`, and fails past the limit: a value that shares its parts takes little memory
 * until it is written out. */
MUST_USE bool plan_add_size(const Value *value, size_t *size, Error *err);
/* Renders at any depth. A string that is one action gives that action's value. */
MUST_USE bool plan_render_value(Arena *arena, const Value *raw, const Value *root,
                                const Value **out, Error *err);
/* `when` is a boolean or a template that gives one. */
MUST_USE bool plan_condition(const Value *when, const Value *root, bool *holds, Error *err);
