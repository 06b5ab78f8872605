/* Named credentials with a role, for programs and for people without OIDC. */
#pragma once

#include "server/identity/credentials.h"

typedef struct {
    Str name, role, created_by;
    int64_t expires_at;
    Str hash; /* of a secret that was chosen elsewhere; absent for a new one */
} TokenOrder;

typedef VEC(TokenOrder) TokenOrders;

/* Checks the name and the role, and spells a built-in role in full. */
MUST_USE bool token_order_check(Arena *arena, TokenOrder *order, Error *err);

/* The name of an active token is ERROR_CONFLICT. */
MUST_USE bool token_create(Arena *arena, Store *store, TokenOrder order, Str *secret, Error *err);
/* Makes these the only active tokens that `created_by` has made. */
MUST_USE bool tokens_replace(Store *store, Str created_by, TokenOrders orders, Error *err);
/* Also ends the sessions that were started with it. */
MUST_USE bool token_revoke(Store *store, Str name, Str actor, Error *err);
