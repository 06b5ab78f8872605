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

/* By name. */
MUST_USE bool credentials_list(Arena *arena, Store *store, CredentialKind kind, Credentials *out,
                               Error *err);

/* Gives it a secret unless it has a hash, and clears away the sessions that are over. */
MUST_USE bool credential_insert(Arena *arena, const Transaction *transaction,
                                Credential *credential, Str *secret, Error *err);
/* With all that came from it. */
MUST_USE bool credential_revoke(Store *store, Str hash, Error *err);
MUST_USE bool credential_forget(Store *store, Str hash, Error *err);
MUST_USE bool credentials_audit(const Transaction *transaction, Str actor, Str event, Str detail,
                                Error *err);
/* Also has open streams check their credentials. */
MUST_USE bool credentials_commit(Transaction *transaction, Error *err);
