/* Removes plans and log lines that are older than the settings allow. The audit log stays. */
#pragma once

#include "store/store.h"

/* Does that now and then, on a thread of its own, until `arena` ends. */
MUST_USE bool retention_start(Arena *arena, Store *store, Str actor, Error *err);
