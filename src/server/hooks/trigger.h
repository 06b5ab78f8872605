/* Makes a plan from a template, once for each delivery. */
#pragma once

#include "server/hooks/templates.h"

typedef struct {
    Str actor;
    Str cause;              /* for the audit log */
    const Value *variables; /* a map; all must be declared */
    Str commit;             /* for .git.commit; may be absent */
    /* A trigger that shares one with an earlier one of this template repeats it. */
    StrList marks;
    Str content; /* if it is not absent, a repeat with other content is ERROR_CONFLICT */
} Trigger;

/* From a map of variables and commit, as the API takes it. `key` may be absent. */
Trigger trigger_by_hand(Arena *arena, Str actor, Str key, const Value *fields);

typedef struct {
    Str plan;
    bool is_new;
} Triggered;

MUST_USE bool trigger_fire(Arena *arena, Store *store, const PlanTemplate *template,
                           const Trigger *trigger, Triggered *out, Error *err);
/* As the API answers. */
Value *triggered_describe(Arena *arena, Triggered triggered);
