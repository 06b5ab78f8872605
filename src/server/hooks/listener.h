/* Takes callbacks in a process that drives a plan without a server. */
#pragma once

#include "plan/model.h"
#include "store/store.h"

/* Does nothing unless the plan needs it. It listens until `arena` ends. */
MUST_USE bool listener_start(Arena *arena, Store *store, const Plan *plan, Error *err);
