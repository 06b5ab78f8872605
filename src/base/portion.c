#include "base/portion.h"

enum { PARTS = 64 };

static bool is_shared;

void portion_limit_inputs(void) {
    is_shared = true;
}

bool portion_is_shared(void) {
    return is_shared;
}

size_t portion_of(size_t whole) {
    return is_shared ? whole / PARTS : whole;
}
