/* Refusals in the audit log. Those of a flood are counted, and recorded together. */
#pragma once

#include "server/route.h"

typedef struct Refusals Refusals;

/* What is only counted so far is recorded when `arena` ends. */
MUST_USE bool refusals_open(Arena *arena, Store *store, Refusals **out, Error *err);
/* `plan` may be absent. A failure to record it is a warning, as the refusal stands anyway. */
void refusals_add(Refusals *refusals, Request *request, Str plan, Str reason);
