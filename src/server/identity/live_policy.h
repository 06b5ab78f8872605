/* The server's policy, which follows its file. Any thread may use it. */
#pragma once

#include "access/policy.h"

typedef struct LivePolicy LivePolicy;

/* The configured policy as it is now; without a file, only the built-in roles. */
MUST_USE bool policy_read_configured(Arena *arena, const AccessPolicy **out, Error *err);

MUST_USE bool live_policy_open(Arena *arena, LivePolicy **out, Error *err);
/* Reads the file again if it has changed. A bad one is reported, and the old policy stays. */
void live_policy_refresh(LivePolicy *policy);
bool live_policy_allows(LivePolicy *policy, const AccessRequest *request);
