/* A plan's rows of the store as one text, which its status keeps for the next leader. It holds no
 * readable secret, and of a callback's URL only a hash. */
#pragma once

#include "plan/state.h"
#include "store/store.h"

/* What users have asked of a Plan through its annotations, as hashes of their values. */
typedef struct {
    Token retry, cancel;
} Requests;

MUST_USE bool checkpoint_make(Arena *arena, const Transaction *transaction, const PlanState *state,
                              Requests handled, Str *out, Error *err);
/* Puts the plan, which the store must not have, back with those rows. A text that this version
 * cannot read is ERROR_SYNTAX. */
MUST_USE bool checkpoint_restore(const Transaction *transaction, const Plan *plan, Str text,
                                 Requests *handled, Error *err);
