/* What every target starts with. Include it once, and define `fuzz`. */
#pragma once

#include "base/error.h"

/* The input is not NUL-terminated. False tells libFuzzer that it is not worth keeping. */
static bool fuzz(Arena *, Str, Error *);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(arena);
    return fuzz(arena, (Str){(const char *)data, size}, &(Error){.arena = arena}) ? 0 : -1;
}
