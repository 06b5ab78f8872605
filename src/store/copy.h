#pragma once

#include "store/store.h"

/* Copies all that a SQLite state holds into an empty one in PostgreSQL, or else nothing. Refuses a
 * source that another process has open. */
MUST_USE bool store_copy(Store *source, Store *target, Error *err);
