#include "base/thread.h"
#include "server/http/internal.h"
#include "server/http/prompt.h"
#include "server/http/schemas.h"
#include "server/identity/gate.h"

#include <sys/eventfd.h>

static void *run_loop(void *argument) {
    Server *server = argument;
    thread_ask_for_prompt_turns();
    libevent.event_base_dispatch(server->base);
    connections_close_all(server);
    lanes_finish(server->lanes);
    return NULL;
}

/* Answers the requests that are under way, and ends its threads. */
static void server_stop(Server *server) {
    if (!server->is_running)
        return;
    eventfd_write(server->stop_fd, 1);
    pthread_join(server->thread, NULL);
    server->is_running = false;
}

static void end_server(void *server) {
    server_stop(server);
    arena_free(((Server *)server)->arena);
}

bool server_start(Arena *arena, Store *store, const ServerOptions *options, Server **out,
                  Error *err) {
    Server *server = *out = arena_one(arena, Server);
    Arena *own = arena_new();
    *server = (Server){.arena = own,
                       .store = store,
                       .options = *options,
                       .limits = limits_read(),
                       .floods = floods_new(own),
                       .metrics = metrics_new(own)};
    arena_defer(arena, end_server, server);
    if (!schemas_load(own, &server->schemas, err) ||
        !site_open(own, options->loopback, &server->site, err) ||
        !(options->callbacks_only ? gate_open_for_callbacks : gate_open)(own, store, &server->gate,
                                                                         err) ||
        !loop_open(server, err) || !tls_open(server, err) || !streams_open(server, err) ||
        !lanes_open(server, err))
        return false;
    server->is_running = thread_start(&server->thread, run_loop, server);
    return server->is_running || fail_errno(err, "cannot start a thread");
}

const char *server_address(const Server *server) {
    return server->site.address;
}

const char *server_url(const Server *server) {
    return server->site.url;
}

bool server_heals(const Server *server) {
    return !server->options.skips_healing;
}

bool server_is_https(const Server *server) {
    return str_starts_with(str_from(server->site.url), S("https:")) || server->site.is_behind_proxy;
}

Gate *server_gate(const Server *server) {
    return server->gate;
}
