/* Clocks and deadlines. */
#pragma once

#include "base/macros.h"

/* Seconds on a clock that never steps back. */
double monotonic_seconds(void);
/* The same to within some milliseconds, and much cheaper. */
double coarse_seconds(void);
/* Seconds that the calling thread has run. */
double processor_seconds(void);
/* Milliseconds since 1970. */
int64_t wall_milliseconds(void);

/* A moment on the monotonic clock; 0 is never. */
static inline double deadline_after(double seconds) {
    return seconds > 0 ? monotonic_seconds() + seconds : 0;
}

static inline double deadline_sooner(double first, double second) {
    return first > 0 && second > 0 ? MIN(first, second) : MAX(first, second);
}

/* The timeout that makes poll() wait until a deadline. */
int milliseconds_until(double deadline);
