/* Checking an ID token of OpenID Connect: a signed JSON Web Token. */
#pragma once

#include "value/value.h"

typedef struct {
    const Value *key_set; /* the provider's JWKS document */
    Str issuer, client_id, nonce;
    int64_t now; /* seconds since 1970 */
} IdTokenExpectation;

/* Each failure is ERROR_FORBIDDEN. */
MUST_USE bool id_token_verify(Arena *arena, Str token, const IdTokenExpectation *expected,
                              const Value **claims, Error *err);
