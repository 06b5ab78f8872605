#pragma once

#include "store/store.h"

/* The variables of the server's environment that hold its own secrets. A plan that printed its
 * environment would show them to all who may read its log. */
MUST_USE bool withheld_list(Arena *arena, Store *store, StrList *names, Error *err);
