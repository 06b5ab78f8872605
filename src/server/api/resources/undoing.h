/* Which of an action's changes self-healing would undo. */
#pragma once

#include "value/value.h"

/* The paths of the fields that `sets` has, that differ between the two objects, and that do not
 * become what it says. In `sets`, null stands for a value that is not known. */
StrList fields_undone(Arena *arena, const Value *sets, const Value *before, const Value *after);
