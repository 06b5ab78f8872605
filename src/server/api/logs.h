/* Where a plan's log ends. */
#pragma once

#include "server/api/common.h"

/* 0 if it is empty. */
MUST_USE bool log_last_id(Store *store, int64_t plan_id, int64_t *id, Error *err);
