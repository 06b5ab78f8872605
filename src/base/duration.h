/* Durations as Go spells them, such as "1h30m" or "-1.5s". They are held in nanoseconds. */
#pragma once

#include "base/error.h"

enum { NANOS_PER_SECOND = 1000 * 1000 * 1000, SECONDS_PER_HOUR = 60 * 60 };

MUST_USE bool duration_parse(Str text, int64_t *out, Error *err);
/* The same, but it may start with a whole number of days: "30d", "1d12h". */
MUST_USE bool duration_parse_with_days(Str text, int64_t *out, Error *err);
void duration_write(Buf *out, int64_t duration);
