/* A service may repeat a secret that it was given, and whichever process takes its callback must
 * not store that. So those secrets are kept with the callback, encrypted under the secret of its
 * URL. Only the service has that, and it knows them already. */
#pragma once

#include "plan/job/secrets.h"

/* Of the secrets that occur in `given`, at any depth; empty if none does. */
Str masks_seal(Arena *arena, Secrets *secrets, const Value *given, Str key);
/* Hides them, and the key. */
void masks_open(Secrets *secrets, Str sealed, Str key);
