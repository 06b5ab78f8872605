/* The schemas that routes name, from each schemas.yaml below src/server. */
#pragma once

#include "value/value.h"

#define SCHEMA_PREFIX "#/components/schemas/"

/* A map by name. It fails if a route names one that is not there. */
MUST_USE bool schemas_load(Arena *arena, const Value **schemas, Error *err);
/* Checks a request's body. Errors are ERROR_USAGE, and name the field. */
MUST_USE bool schemas_check(const Value *schemas, const char *name, const Value *body, Error *err);
