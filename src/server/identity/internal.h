/* What the gate shares with the routes of signing in. */
#pragma once

#include "server/identity/gate.h"
#include "server/identity/live_policy.h"
#include "server/identity/oidc/provider.h"
#include "server/identity/refusals.h"
#include "server/identity/sessions.h"
#include "server/identity/token_file.h"

struct Gate {
    Store *store;
    LivePolicy *policy; /* NULL if it is only for callbacks */
    FollowedFile *token_file;
    Refusals *refusals;
    Provider *provider; /* NULL without OIDC */
};

/* Takes up what has changed in the files of the policy and of tokens. */
void gate_refresh(Gate *gate);

/* What a request shows to say who it is. */
typedef struct {
    Str secret; /* absent if nothing */
    bool is_cookie;
} Proof;

Proof proof_of(const Request *request);
/* Why that is no active credential of the kind, or NULL if it is one. */
const char *credential_flaw(Arena *arena, const Credential *credential, CredentialKind kind);
/* Audits `reason`, and sends the browser to the page, which explains `code`. Returns true. */
bool refuse_login(Request *request, const char *code, const char *reason);
/* Audits a request from another site, and fails with ERROR_FORBIDDEN. */
MUST_USE bool gate_check_origin(Request *request, Error *err);
