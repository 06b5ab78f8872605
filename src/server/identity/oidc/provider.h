/* The OpenID Connect provider: the code flow with PKCE. Any thread may use it. */
#pragma once

#include "server/identity/credentials.h"

typedef struct Provider Provider;

/* `*out` is NULL if none is configured. It is not asked anything until someone signs in. */
MUST_USE bool provider_open(Arena *arena, Provider **out, Error *err);

typedef struct {
    const char *redirect_uri;
    Str secret; /* that only the browser has; state, nonce and verifier all derive from it */
} Login;

Str login_state(Arena *arena, Login login);
/* Where to send the browser. */
MUST_USE bool provider_login_url(Arena *arena, Provider *provider, Login login, Str *url,
                                 Error *err);
/* Trades the code for who signed in. `issuer` is what the callback says, and may be absent. What
 * is wrong with the answer or the account is ERROR_FORBIDDEN. */
MUST_USE bool provider_identify(Arena *arena, Provider *provider, Login login, Str code, Str issuer,
                                Credential *session, Error *err);
