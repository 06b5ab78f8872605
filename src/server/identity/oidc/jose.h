/* JSON Web Signatures (RFC 7515) in compact form, by public keys. */
#pragma once

#include "value/value.h"

/* `*payload` is the JSON object that a key of the JWKS document `key_set` has signed. */
MUST_USE bool jose_verify(Arena *arena, Str token, const Value *key_set, const Value **payload,
                          Error *err);
