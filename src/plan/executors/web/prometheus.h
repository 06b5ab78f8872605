/* The answers of Prometheus' query API. */
#pragma once

#include "plan/executor.h"

/* Fails on an error in the answer, and on a warning that some of its data could not be read. Other
 * notes go to the log. An answer of another API passes. */
MUST_USE bool prometheus_check(Job *job, const Value *answer, bool allow_warnings, Error *err);
/* The value of every sample of a scalar, a vector or a range. */
MUST_USE bool prometheus_values(Arena *arena, const Value *answer, const Value **out, Error *err);
