#pragma once

#include "plan/state.h"

/* Fails with ERROR_CONFLICT if retrying that one action could not run it. */
MUST_USE bool retry_check(const PlanState *state, size_t named, Error *err);
