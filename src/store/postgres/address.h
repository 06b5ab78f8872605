/* What libpq is told about a database. */
#pragma once

#include "base/error.h"

typedef struct {
    VEC(const char *) keywords, values; /* each ends with NULL */
} Address;

/* Takes PGPASSWORD out of the environment if it applies. No error quotes the URL. */
MUST_USE bool address_read(Arena *arena, const char *url, Address *out, Error *err);
