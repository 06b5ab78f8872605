/* A plan's secrets, which are read when needed and kept only in memory. Any thread may use them. */
#pragma once

#include "plan/model.h"

#define SECRET_MASK "********"

typedef struct Secrets Secrets;

Secrets *secrets_new(Arena *arena);
/* Reads the secret as it is now, and hides it. */
MUST_USE bool secrets_fetch(Job *job, Str name, Str *out, Error *err);
/* Hides those that a program could come across without being given them. */
void secrets_hide_local(Secrets *secrets, const Plan *plan);
/* Also hides each of its lines, and its usual encodings. */
void secrets_hide(Secrets *secrets, Str secret);
/* The text itself if it holds none. */
Str secrets_mask(Secrets *secrets, Arena *arena, Str text);
/* The length of the longest, for masking text that comes in pieces. */
size_t secrets_longest(Secrets *secrets);
