/* A login outlasts its run by a minute, as ssh's ControlMaster, so that the next run needs none. */
#pragma once

#include "base/argv.h"
#include "host/route.h"

/* Adds to ssh's options: the socket, if the user's own ask for a master and name none; and a master
 * with its socket, if they leave that to muster. */
MUST_USE bool sharing_add_options(Arena *arena, const Route *route, Argv *words, Error *err);
/* Whether a master may be waiting on a socket that muster chose. */
bool sharing_has_master(const Route *route);
/* Whether ssh's message blames a socket that the user did not ask for. */
bool sharing_has_failed(const Route *route, Str message);
