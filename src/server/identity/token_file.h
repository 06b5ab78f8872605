/* Tokens that a file lists, for a server whose store does not last. */
#pragma once

#include "server/identity/credentials.h"
#include "server/identity/followed_file.h"

/* Each line is "NAME, ROLE, TOKEN" or "NAME, ROLE, sha256:HASH". `path` is for messages. */
MUST_USE bool token_file_parse(Arena *arena, Str text, const char *path, TokenOrders *out,
                               Error *err);
/* Keeps the store's tokens in step with the configured file, if there is one. */
MUST_USE bool token_file_open(Arena *arena, Store *store, FollowedFile **out, Error *err);
