#include "base/portion.h"

#include "base/clock.h"

enum { PARTS = 64, PROCESSOR_SECONDS = 3 };

static bool is_shared;
static _Thread_local double time_limit;

void portion_limit_inputs(void) {
    is_shared = true;
}

bool portion_is_shared(void) {
    return is_shared;
}

size_t portion_of(size_t whole) {
    return is_shared ? whole / PARTS : whole;
}

void portion_start_clock(void) {
    time_limit = is_shared ? processor_seconds() + PROCESSOR_SECONDS : 0;
}

void portion_stop_clock(void) {
    time_limit = 0;
}

bool portion_check_clock(Error *err) {
    return time_limit <= 0 || processor_seconds() < time_limit ||
           fail(err, "it takes more than %d s of processor time", PROCESSOR_SECONDS);
}
