/* muster's part in a Job's Pod. */
#pragma once

#include "base/error.h"

/* Carries out the order in that file, whose SHA-256 must be `digest`, and reports on standard
 * output. An action that fails is no error. */
MUST_USE bool runner_run(Arena *arena, const char *path, Str digest, bool *succeeded, Error *err);
