/* The one gate that every request passes: who asks, and whether the route lets them. It reads its
 * own settings, and any thread may use it. */
#pragma once

#include "server/route.h"

typedef struct Gate Gate;

/* It fails on a bad policy or setting, and asks no provider yet. It closes when `arena` ends. */
MUST_USE bool gate_open(Arena *arena, Store *store, Gate **out, Error *err);
/* One that knows nobody and reads no settings, for a server of only callbacks. */
MUST_USE bool gate_open_for_callbacks(Arena *arena, Store *store, Gate **out, Error *err);
/* The gate that the server has opened. */
Gate *server_gate(const Server *server);

/* On the first start with this store, a one-time login link below `url`; otherwise absent. */
MUST_USE bool gate_first_link(Arena *arena, Gate *gate, const char *url, Str *link, Error *err);

/* Fills in `request->identity`, calls the route's `object_of` and asks the policy. A refusal is
 * ERROR_FORBIDDEN, with the reply's status set to 401 where nobody is known; it is audited. */
MUST_USE bool gate_admit(Request *request, Error *err);
/* Before each turn of a stream: its credential may have ended since, or the policy changed. It
 * leaves nothing in the request's arena. */
MUST_USE bool gate_readmit(const Request *request, Error *err);

/* For a request that nobody may make: audits it, and fails with ERROR_FORBIDDEN. */
MUST_USE bool gate_forbid(Request *request, const char *reason, Error *err);
/* For a GUARD_OWN route whose proof is missing or wrong: audits it, sets 401 and returns false.
 * `reason` is also the answer, and holds no secret. */
MUST_USE bool gate_refuse(Request *request, const char *reason, Error *err);
/* The first half of `gate_admit`: who asks. */
MUST_USE bool gate_authenticate(Request *request, Error *err);
