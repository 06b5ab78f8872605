/* What each connection may take: time, memory and a place. evhttp counts none of these, so its
 * connections are watched through their buffers. */
#include "server/http/internal.h"

#include <stdlib.h>

/* Longer than proxies keep an idle connection, so that it is they who close it. */
enum { IDLE_SECONDS = 130 };
/* Of all requests that have not yet arrived whole, in bodies of the largest size. */
enum { RECEIVING_BODY_COUNT = 4 };

void connection_close(Connection *connection) {
    libevent.evhttp_connection_free(connection->http);
}

/* For callbacks of a buffer, inside which it cannot be freed. */
static void close_soon(Connection *connection) {
    libevent.bufferevent_disable(connection->channel, EV_READ);
    libevent.event_active(connection->deadline, EV_TIMEOUT, 0);
}

static void set_received(Connection *connection, size_t bytes) {
    connection->server->received_bytes += bytes - connection->received_bytes;
    connection->received_bytes = bytes;
}

void connection_enter(Connection *connection, ConnectionPhase phase) {
    Server *server = connection->server;
    connection->phase = phase;
    connection->began_in_drain = server->is_draining;
    set_received(connection, 0);
    TAILQ_REMOVE(&server->connections, connection, link);
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    if (phase == PHASE_WORKING)
        libevent.event_del(connection->deadline);
    else
        loop_set_timer(connection->deadline,
                       phase == PHASE_IDLE ? IDLE_SECONDS : server->limits.client_seconds);
}

static void close_largest(Server *server) {
    Connection *connection, *largest = TAILQ_FIRST(&server->connections);
    TAILQ_FOREACH(connection, &server->connections, link)
    if (connection->received_bytes > largest->received_bytes)
        largest = connection;
    set_received(largest, 0);
    close_soon(largest);
}

static void on_input(struct evbuffer *input, const struct evbuffer_cb_info *change, void *context) {
    Connection *connection = context;
    Server *server = connection->server;
    if (!change->n_added)
        return;
    if (connection->phase == PHASE_IDLE)
        connection_enter(connection, PHASE_RECEIVING);
    /* evhttp discards a body that is too large as it arrives, but not a line that never ends. */
    size_t most = server->limits.body + HEADER_LIMIT;
    set_received(connection, MIN(connection->received_bytes + change->n_added, most));
    if (libevent.evbuffer_get_length(input) > 2 * most)
        close_soon(connection);
    else if (server->received_bytes > RECEIVING_BODY_COUNT * most)
        close_largest(server);
}

static void on_output(struct evbuffer *output UNUSED, const struct evbuffer_cb_info *change,
                      void *context) {
    Connection *connection = context;
    if (change->n_added && connection->phase <= PHASE_RECEIVING)
        libevent.event_active(connection->attention, EV_TIMEOUT, 0);
}

static Str refusal_text(Arena *arena, const Server *server, int status) {
    if (status == HTTP_ENTITYTOOLARGE)
        return str_format(arena, "the body is malformed or over %zu bytes", server->limits.body);
    return str_format(arena, "the request is malformed, or its headers are over %d bytes",
                      HEADER_LIMIT);
}

/* evhttp itself refuses what it cannot read, with a page of HTML that has not been sent yet. */
static void reword_refusal(Connection *connection) {
    SCRATCH(scratch);
    struct evbuffer *output = libevent.bufferevent_get_output(connection->channel);
    char start[sizeof "HTTP/1.1 400"] = {0};
    int64_t code;
    libevent.evbuffer_copyout(output, start, sizeof start - 1);
    if (!str_to_int(str_skip(str_from(start), strlen("HTTP/1.1 ")), 10, &code) ||
        code < HTTP_BADREQUEST)
        return;
    int status = (int)code;
    Str body = error_body(scratch, status, refusal_text(scratch, connection->server, status));
    Buf answer = {.arena = scratch};
    buf_format(&answer, "HTTP/1.1 %d %s\r\n", status, status_phrase(status));
    for (const HttpHeader *header = security_headers; header->name; header++)
        buf_format(&answer, "%s: %s\r\n", header->name, header->value);
    buf_format(
        &answer,
        "Connection: close\r\nContent-Type: application/json\r\nContent-Length: %zu\r\n\r\n%s",
        body.len, body.ptr);
    connection_enter(connection, PHASE_SENDING);
    libevent.evbuffer_unfreeze(output, true);
    libevent.evbuffer_drain(output, libevent.evbuffer_get_length(output));
    libevent.evbuffer_add(output, answer.ptr, answer.len);
}

static void forget(Connection *connection) {
    Server *server = connection->server;
    struct bufferevent *channel = connection->channel;
    libevent.evbuffer_remove_cb(libevent.bufferevent_get_input(channel), on_input, connection);
    libevent.evbuffer_remove_cb(libevent.bufferevent_get_output(channel), on_output, connection);
    libevent.bufferevent_decref(channel);
    set_received(connection, 0);
    TAILQ_REMOVE(&server->connections, connection, link);
    server->connection_count--;
    arena_free(connection->arena);
    loop_end_if_done(server);
}

static void on_close(struct evhttp_connection *http UNUSED, void *context) {
    Connection *connection = context;
    Exchange *exchange = connection->exchange;
    if (exchange) {
        /* evhttp leaves an unanswered request to us if the client has gone. */
        if (!libevent.evhttp_request_get_connection(exchange->wire))
            libevent.evhttp_request_free(exchange->wire);
        exchange_end(exchange);
    }
    forget(connection);
}

/* Strangers go first, and among equals the one that has kept the server waiting longest. */
static Connection *most_dispensable(Connection *newcomer) {
    Connection *connection, *known = NULL;
    TAILQ_FOREACH(connection, &newcomer->server->connections, link) {
        if (connection == newcomer || !connection->http || connection->phase == PHASE_WORKING)
            continue;
        if (!connection->is_known)
            return connection;
        if (!known && connection->phase == PHASE_IDLE)
            known = connection;
    }
    return known ? known : newcomer;
}

/* evhttp makes its connection only after asking for the channel, whose callbacks then carry it. */
static void adopt(Connection *connection) {
    Server *server = connection->server;
    void *http = NULL;
    libevent.bufferevent_getcb(connection->channel, NULL, NULL, NULL, &http);
    if (!http) {
        forget(connection);
        return;
    }
    connection->http = http;
    libevent.evhttp_connection_set_closecb(http, on_close, connection);
    loop_set_timer(connection->deadline, server->limits.client_seconds);
    if (server->connection_count > server->limits.connections)
        connection_close(most_dispensable(connection));
}

static void attend(int fd UNUSED, short what UNUSED, void *context) {
    Connection *connection = context;
    if (connection->http)
        reword_refusal(connection);
    else
        adopt(connection);
}

static void on_deadline(int fd UNUSED, short what UNUSED, void *connection) {
    connection_close(connection);
}

static struct bufferevent *new_channel(Server *server) {
    if (!server->tls)
        return libevent.bufferevent_socket_new(server->base, -1, BEV_OPT_CLOSE_ON_FREE);
    return libssl.bufferevent_openssl_socket_new(server->base, -1, libssl.SSL_new(server->tls),
                                                 BUFFEREVENT_SSL_ACCEPTING, BEV_OPT_CLOSE_ON_FREE);
}

struct bufferevent *connection_accept(struct event_base *base UNUSED, void *context) {
    Server *server = context;
    struct bufferevent *channel = new_channel(server);
    /* Memory has run out. Given no channel, evhttp would go on without TLS. */
    if (!channel)
        abort();
    Arena *arena = arena_new();
    Connection *connection = arena_one(arena, Connection);
    *connection =
        (Connection){.arena = arena,
                     .server = server,
                     .channel = channel,
                     .deadline = loop_event(arena, server, -1, 0, on_deadline, connection),
                     .attention = loop_event(arena, server, -1, 0, attend, connection)};
    TAILQ_INSERT_TAIL(&server->connections, connection, link);
    server->connection_count++;
    libevent.bufferevent_incref(channel);
    libevent.evbuffer_add_cb(libevent.bufferevent_get_input(channel), on_input, connection);
    libevent.evbuffer_add_cb(libevent.bufferevent_get_output(channel), on_output, connection);
    libevent.event_active(connection->attention, EV_TIMEOUT, 0);
    return channel;
}

/* The one that has just received is at the end of the list, or near it. */
Connection *connection_of(Server *server, struct evhttp_request *wire) {
    struct evhttp_connection *http = libevent.evhttp_request_get_connection(wire);
    Connection *connection = TAILQ_LAST(&server->connections, ConnectionList);
    while (connection->http != http)
        connection = TAILQ_PREV(connection, ConnectionList, link);
    return connection;
}

void connections_close_all(Server *server) {
    for (Connection *connection; (connection = TAILQ_FIRST(&server->connections));)
        if (connection->http)
            connection_close(connection);
        else
            forget(connection);
}
