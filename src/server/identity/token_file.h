/* Tokens that a file lists, for a server whose store does not last. */
#pragma once

#include "server/identity/followed_file.h"
#include "server/identity/tokens.h"

/* Each line is "NAME, ROLE, TOKEN" or "NAME, ROLE, sha256:HASH". `path` is for messages. */
MUST_USE bool token_file_parse(Arena *arena, Str text, const char *path, TokenOrders *out,
                               Error *err);
/* Keeps the store's tokens in step with the configured file. With no file, its tokens end. */
MUST_USE bool token_file_open(Arena *arena, Store *store, FollowedFile **out, Error *err);
