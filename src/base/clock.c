#include "base/clock.h"

#include <time.h>

static double seconds_on(clockid_t clock) {
    struct timespec now;
    clock_gettime(clock, &now);
    return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

double monotonic_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC);
}

double coarse_seconds(void) {
    return seconds_on(CLOCK_MONOTONIC_COARSE);
}

double processor_seconds(void) {
    return seconds_on(CLOCK_THREAD_CPUTIME_ID);
}

int64_t wall_milliseconds(void) {
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    return (int64_t)now.tv_sec * 1000 + now.tv_nsec / 1000000;
}

int milliseconds_until(double deadline) {
    const double longest = 1e9;
    double left = (deadline - monotonic_seconds()) * 1000 + 1;
    return deadline > 0 ? (int)MAX(0, MIN(left, longest)) : -1;
}
