/* Tokens, login links and sessions. The store has only the hash of each secret, and is asked every
 * time, so an ended one is refused at once by every server. Making and ending one is audited. */
#pragma once

#include "server/route.h"

typedef enum {
    CREDENTIAL_TOKEN,
    CREDENTIAL_LINK,
    /* What fetching a link gives. The first to be used becomes a session and ends the link, which a
     * program that only previews the link never does. */
    CREDENTIAL_OFFER,
    CREDENTIAL_SESSION,
} CredentialKind;

typedef struct {
    CredentialKind kind;
    Str hash;   /* absent if there is no such credential */
    Str parent; /* the hash of the token or link that it came from, or empty */
    Identity identity;
    Str name; /* for people to read */
    Str created_by;
    int64_t created_at, expires_at, revoked_at; /* milliseconds since 1970; 0 for never */
} Credential;

typedef VEC(Credential) Credentials;

MUST_USE bool credential_find(Arena *arena, Store *store, Str secret, Credential *out, Error *err);
/* "active", "expired" or "revoked". */
const char *credential_state(const Credential *credential);
bool credential_is_active(const Credential *credential);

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
MUST_USE bool token_list(Arena *arena, Store *store, Credentials *out, Error *err);
/* Also ends the sessions that were started with it. */
MUST_USE bool token_revoke(Store *store, Str name, Str actor, Error *err);

/* A link below `url` that signs one browser in as admin. */
MUST_USE bool link_create(Arena *arena, Store *store, const char *url, Str actor, Str *link,
                          Error *err);
/* The URL of the server that last started on the store, for later links; NULL if none has. */
MUST_USE bool link_read_url(Arena *arena, Store *store, const char **url, Error *err);
MUST_USE bool link_keep_url(Store *store, const char *url, bool *is_first, Error *err);
MUST_USE bool link_offer(Arena *arena, Store *store, const Credential *link, Str *secret,
                         Error *err);
/* Makes it a session, unless another offer of its link was faster. Find it again afterwards. */
MUST_USE bool offer_accept(Store *store, const Credential *offer, Str peer, Error *err);

/* `session` has the identity and name, and of a token, the parent and expiry. `how` is for the
 * audit log. */
MUST_USE bool session_start(Arena *arena, Store *store, Credential *session, Str how, Str *secret,
                            Error *err);
MUST_USE bool session_end(Store *store, const Credential *session, Error *err);
/* Ends every session of the user. */
MUST_USE bool sessions_end_of(Store *store, Str user, Str actor, Error *err);
