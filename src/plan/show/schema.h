/* The JSON Schema of a plan, for editors. Its executors come from their records. */
#pragma once

#include "value/value.h"

MUST_USE bool plan_schema(Arena *arena, const Value **out, Error *err);
