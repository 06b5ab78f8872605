/* PostgreSQL's text is valid UTF-8 without NUL, and ours is any bytes. A byte that it would refuse
 * is stored as a private-use character, U+F700 plus its value, and so is each byte of a character
 * of that range. All other text is stored as it is. */
#pragma once

#include "base/str.h"

/* Either may return the text that it was given. */
Str text_to_postgres(Arena *arena, Str text);
Str text_from_postgres(Arena *arena, Str text);
