#pragma once

#include "base/error.h"

/* Writes muster.1, and a page such as muster-plan.1 for each family of commands. */
MUST_USE bool manual_write(Arena *arena, const char *folder, Error *err);
