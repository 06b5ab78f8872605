/* Gets a hub running on a host. */
#pragma once

#include "host/route.h"
#include "wire/peer.h"

typedef struct {
    Arena *arena;
    Peer hub;
    const char *hub_path; /* set once it runs */
    bool has_begun, joins_master;
} Session;

/* Starts ssh, which logs in by itself while nobody waits for it. */
MUST_USE bool session_begin(Session *session, const Route *route, Error *err);
/* Begins unless that is done, and tries again where that may help. */
MUST_USE bool session_establish(Session *session, const Route *route, double deadline, Error *err);
