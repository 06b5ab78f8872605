/* The event loop: accepting connections, draining and stopping. */
#include "base/file.h"
#include "server/http/internal.h"

#include <math.h>
#include <stdlib.h>
#include <sys/eventfd.h>

enum { PARTING_SECONDS = 2, ACCEPT_PAUSE_MICROSECONDS = 100000 };

static void free_event(void *event) {
    libevent.event_free(event);
}

struct event *loop_event(Arena *arena, Server *server, int fd, short what,
                         event_callback_fn callback, void *context) {
    struct event *event = libevent.event_new(server->base, fd, what, callback, context);
    if (!event)
        abort();
    arena_defer(arena, free_event, event);
    if (what)
        libevent.event_add(event, NULL);
    return event;
}

void loop_set_timer(struct event *timer, double seconds) {
    struct timeval delay = {(time_t)seconds, (suseconds_t)(fmod(seconds, 1) * 1e6)};
    libevent.event_add(timer, &delay);
}

bool loop_open_signal(Server *server, int *fd, Error *err) {
    *fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    fd_close_with(server->arena, fd);
    return *fd >= 0 || fail_errno(err, "cannot make an event descriptor");
}

static void resume_accepting(int fd UNUSED, short what UNUSED, void *listener) {
    libevent.evconnlistener_enable(listener);
}

/* Without descriptors to spare, the listener stays readable and would keep the loop spinning. */
static void pause_accepting(struct evconnlistener *listener, void *http UNUSED) {
    libevent.evconnlistener_disable(listener);
    libevent.event_base_once(libevent.evconnlistener_get_base(listener), -1, EV_TIMEOUT,
                             resume_accepting, listener,
                             &(struct timeval){.tv_usec = ACCEPT_PAUSE_MICROSECONDS});
}

static void drain(int fd UNUSED, short what UNUSED, void *context) {
    Server *server = context;
    if (!server->is_draining)
        server->drain_deadline = monotonic_seconds() + server->options.drain_seconds;
    server->is_draining = true;
    streams_end_all(server);
}

void loop_end_if_done(Server *server) {
    Connection *connection;
    if (!server->is_stopping || server->exchange_count)
        return;
    TAILQ_FOREACH(connection, &server->connections, link)
    if (connection->phase == PHASE_SENDING || connection->phase == PHASE_RECEIVING)
        return;
    libevent.event_base_loopbreak(server->base);
}

/* Slow clients get a moment, and handlers the whole time for draining. */
static void hurry(int fd UNUSED, short what UNUSED, void *context) {
    Server *server = context;
    connections_close_waiting(server);
    if (monotonic_seconds() >= server->drain_deadline)
        libevent.event_base_loopbreak(server->base);
    loop_set_timer(server->parting, PARTING_SECONDS);
}

static void stop(int fd, short what, void *context) {
    Server *server = context;
    drain(fd, what, server);
    server->is_stopping = true;
    loop_set_timer(server->parting, PARTING_SECONDS);
    loop_end_if_done(server);
}

static void free_base(void *base) {
    libevent.event_base_free(base);
}

static void free_http(void *http) {
    libevent.evhttp_free(http);
}

static bool open_http(Server *server, Error *err) {
    struct evhttp *http = libevent.evhttp_new(server->base);
    if (!http)
        return fail_errno(err, "cannot make an HTTP server");
    arena_defer(server->arena, free_http, http);
    libevent.evhttp_set_bevcb(http, connection_accept, server);
    libevent.evhttp_set_gencb(http, exchange_begin, server);
    libevent.evhttp_set_allowed_methods(http, UINT16_MAX);
    libevent.evhttp_set_default_content_type(http, NULL);
    libevent.evhttp_set_max_headers_size(http, HEADER_LIMIT);
    libevent.evhttp_set_max_body_size(http, (ev_ssize_t)server->limits.body);
    struct evconnlistener *listener = libevent.evconnlistener_new(
        server->base, NULL, NULL, LEV_OPT_CLOSE_ON_EXEC, 0, server->site.listener);
    if (!listener || !libevent.evhttp_bind_listener(http, listener))
        return fail_errno(err, "cannot accept connections");
    libevent.evconnlistener_set_error_cb(listener, pause_accepting);
    return true;
}

bool loop_open(Server *server, Error *err) {
    if (!libevent_load(err) || !loop_open_signal(server, &server->stop_fd, err))
        return false;
    server->base = libevent.event_base_new();
    if (!server->base)
        return fail_errno(err, "cannot make an event loop");
    arena_defer(server->arena, free_base, server->base);
    TAILQ_INIT(&server->connections);
    server->parting = loop_event(server->arena, server, -1, 0, hurry, server);
    interrupt_watch();
    loop_event(server->arena, server, interrupt_fd(), EV_READ, drain, server);
    loop_event(server->arena, server, server->stop_fd, EV_READ, stop, server);
    return open_http(server, err);
}
