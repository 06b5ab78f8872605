/* Guesses a host's coming requests, by rehearsing its next tasks as if nothing changed. A wrong
 * guess costs only time. */
#pragma once

#include "play/run/execution.h"

typedef struct {
    size_t requests;
    double seconds_each; /* a task that takes longer to rehearse is passed over from then on */
} ScoutLimits;

/* From inside a call of `origin`. A list of encoded requests in `arena`, all for its route.
 * `*attempts` says how many tasks and items were gone through for them. */
Value *scout_requests(Arena *arena, const Attempt *origin, ScoutLimits limits, size_t *attempts);
/* Stands in for a call that a rehearsed attempt makes. */
MUST_USE bool scout_note_call(Scout *scout, Attempt *attempt, const Request *request,
                              Value **result, Error *err);
/* Whether a rehearsed attempt may go to that delegate. */
bool scout_knows_delegate(const Scout *scout, Str name);

/* Whether the request may be answered by a probe, and may carry others. */
bool request_may_go_ahead(const Attempt *attempt, const Request *request);
/* Whether it may carry others, though no probe can answer it. */
bool request_only_reads(const Attempt *attempt, const Request *request);
