/* The part of a Plan's status that people and kubectl read. */
#pragma once

#include "plan/state.h"

/* All but the conditions. `uid` is the Plan object's. */
Value *view_of_plan(Arena *arena, const PlanState *state, const char *uid);

/* What an Approval must name. It stands for one asking: of this object, action and subject, and
 * from this moment on. Unset if the action does not wait for a decision. */
Token view_approval_request(const PlanState *state, size_t index, const char *uid);
