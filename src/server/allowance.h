/* An allowance that refills with time. */
#pragma once

#include "base/interrupt.h"

typedef struct {
    double per_second, burst;
} Rate;

/* The moment at which it will be whole again. */
typedef double Allowance;

/* Takes one from it, unless it is spent. */
static inline bool allowance_spend(Allowance *allowance, Rate rate) {
    double now = monotonic_seconds();
    double whole_at = MAX(*allowance, now) + 1 / rate.per_second;
    if (whole_at - now > rate.burst / rate.per_second)
        return false;
    *allowance = whole_at;
    return true;
}
