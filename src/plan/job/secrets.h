/* A plan's secrets, which are read when needed and kept only in memory. Any thread may use them. */
#pragma once

#include "plan/model.h"

#define SECRET_MASK "********"

typedef struct Secrets Secrets;

Secrets *secrets_new(Arena *arena);
/* From {env: NAME} or {file: PATH}. A relative path counts from `folder`. */
MUST_USE bool secret_reference_read(Arena *arena, const Value *written, const char *folder,
                                    SecretReference *out, Error *err);
/* One in the environment or in a file. */
MUST_USE bool secret_read_local(Arena *arena, const char *folder, const SecretReference *reference,
                                Str *out, Error *err);
/* A key of a Kubernetes Secret, read as the job acts. */
MUST_USE bool secret_read_from_cluster(Job *job, const SecretReference *reference, Str *out,
                                       Error *err);
/* Reads the secret as it is now, and hides it. */
MUST_USE bool secrets_fetch(Job *job, Str name, Str *out, Error *err);
/* Hides those that a program could come across without being given them. */
void secrets_hide_local(Secrets *secrets, const Plan *plan);
/* The same for those of a cluster, which an earlier process may have left in a file. */
void secrets_hide_remote(Job *job);
/* Also hides each of its lines, and its usual encodings. */
void secrets_hide(Secrets *secrets, Str secret);
/* The text itself if it holds none. */
Str secrets_mask(Secrets *secrets, Arena *arena, Str text);
/* The same as valid UTF-8 without NUL. */
Str secrets_sanitize(Secrets *secrets, Arena *arena, Str text);
/* Adds those that occur in the text, unless `found` has them. */
void secrets_find(Secrets *secrets, Arena *arena, Str text, StrList *found);
/* The length of the longest, for masking text that comes in pieces. */
size_t secrets_longest(Secrets *secrets);
