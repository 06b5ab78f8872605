/* The HTTP server, on threads of its own. It takes its address, TLS and limits from the settings
 * under `server:`, which flags set through `config_override`. */
#pragma once

#include "plan/supervisor.h"
#include "server/route.h"

typedef struct {
    bool callbacks_only;            /* serve only the routes that have `is_callback` */
    const SupervisorCounts *counts; /* for the metrics; may be NULL */
    double drain_seconds; /* how long handlers may go on after an interrupt; they get 2 at least */
    bool skips_healing;   /* as its supervisor does */
    /* "127.0.0.1:PORT" for plain HTTP there, whatever the settings say of the site. May be NULL. */
    const char *loopback;
    /* Called in place of each route's `handle`, once the gate has let the request. May be NULL. */
    bool (*intercept)(void *context, Request *request, Error *err);
    void *context;
} ServerOptions;

/* Listens, and starts to watch for interrupts. From the first one on it drains: streams end, and
 * only callbacks are still taken. It stops when `arena` ends, which must be before the store does.
 */
MUST_USE bool server_start(Arena *arena, Store *store, const ServerOptions *options, Server **out,
                           Error *err);

/* Where it listens, with the real port: "http://127.0.0.1:8080". */
const char *server_address(const Server *server);
