/* A plan's phases and dependencies, in the language of a program that draws them. */
#pragma once

#include "plan/state.h"

typedef struct GraphFormat GraphFormat;

/* "mermaid", which is also the default, or "dot"; NULL for any other. */
const GraphFormat *graph_format_find(Str name);
/* `state->actions` may be NULL, for a plan that is not stored. */
Str graph_draw(Arena *arena, const GraphFormat *format, const PlanState *state);
