/* An action's attempts, as the audit log tells them. */
#pragma once

#include "server/api/common.h"

/* A list of Attempt, oldest first. */
MUST_USE bool attempts_read(Arena *arena, Store *store, Str plan, Str action, const Value **out,
                            Error *err);
