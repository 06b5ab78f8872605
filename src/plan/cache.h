/* The plans that were last loaded to be shown, so that reading a status need not parse one. Any
 * thread may use it. A plan that it gives lasts as long as `user` does. */
#pragma once

#include "plan/model.h"

/* NULL if it has none. */
const Plan *plan_cache_find(Arena *user, Str name, Token digest);
/* Takes over `*home`, the arena that the plan lives in, and leaves NULL there. */
void plan_cache_add(Arena *user, Arena **home, const Plan *plan);
