/* From what a provider says about a person, to who that is here. */
#pragma once

#include "server/identity/credentials.h"

/* Whether they have the user and the groups, so that there is no need to ask for more. */
bool claims_are_complete(const Value *claims);
/* Fills in the identity and the name. Each failure is ERROR_FORBIDDEN. */
MUST_USE bool claims_identify(Arena *arena, const Value *claims, Credential *session, Error *err);
