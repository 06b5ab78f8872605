/* A query string, or the body of a form. */
#pragma once

#include "value/value.h"

/* A map of strings. A name that comes twice or a malformed escape is ERROR_SYNTAX. */
MUST_USE bool form_parse(Arena *arena, Str text, const Value **out, Error *err);
