/* The sessions of browsers, and the one-time links that start them. */
#pragma once

#include "server/identity/credentials.h"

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
