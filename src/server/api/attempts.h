/* An action's attempts, as the audit log tells them. */
#pragma once

#include "server/api/common.h"

/* A list of Attempt, oldest first. `last_entry` is the audit log's from before `state` was read. */
MUST_USE bool attempts_read(Arena *arena, Store *store, const PlanState *state, size_t index,
                            int64_t last_entry, const Value **out, Error *err);
