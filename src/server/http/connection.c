/* What each connection may take: time, memory and a place. evhttp counts none of these, so its
 * connections are watched through their buffers. */
#include "base/file.h"
#include "server/http/internal.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* Longer than proxies keep an idle connection, so that it is they who close it. */
enum { IDLE_SECONDS = 130 };
/* What evhttp allocates for a piece that it takes off the input, such as a header's line. */
enum { PIECE_COST = 64 };
enum { LINGER_SECONDS = 5 };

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
    if (connection->phase == PHASE_IDLE)
        connection_enter(connection, PHASE_RECEIVING);
    set_received(connection, connection->received_bytes + change->n_added + PIECE_COST);
    bool is_streaming = connection->exchange && connection->exchange->is_streaming;
    if (is_streaming || libevent.evbuffer_get_length(input) > server->limits.body + HEADER_LIMIT)
        close_soon(connection);
    else if (server->received_bytes > BODY_MEMORY_LIMIT)
        close_largest(server);
}

static void on_output(struct evbuffer *output UNUSED, const struct evbuffer_cb_info *change,
                      void *context) {
    Connection *connection = context;
    if (change->n_added && connection->phase <= PHASE_RECEIVING)
        libevent.event_active(connection->attention, EV_TIMEOUT, 0);
}

static void let_go_of_channel(Connection *connection) {
    struct bufferevent *channel = connection->channel;
    libevent.evbuffer_remove_cb(libevent.bufferevent_get_input(channel), on_input, connection);
    libevent.evbuffer_remove_cb(libevent.bufferevent_get_output(channel), on_output, connection);
    libevent.bufferevent_decref(channel);
    connection->channel = NULL;
    connection->http = NULL;
    set_received(connection, 0);
}

static void forget(Connection *connection) {
    Server *server = connection->server;
    int lingering_fd = connection->lingering_fd;
    if (connection->channel)
        let_go_of_channel(connection);
    TAILQ_REMOVE(&server->connections, connection, link);
    server->connection_count--;
    arena_free(connection->arena);
    fd_close(&lingering_fd);
    loop_end_if_done(server);
}

static void connection_close(Connection *connection) {
    connection->must_linger = false;
    if (connection->http)
        libevent.evhttp_connection_free(connection->http);
    else
        forget(connection);
}

static void discard_input(int fd, short what UNUSED, void *connection) {
    char discarded[1 << 16];
    ssize_t count = read(fd, discarded, sizeof discarded);
    if (count == 0 || (count < 0 && errno != EAGAIN))
        forget(connection);
}

/* Closing a socket with unread input resets it, and a client that is still sending would never see
 * why it was refused. */
static bool linger(Connection *connection) {
    int fd = fcntl(libevent.bufferevent_getfd(connection->channel), F_DUPFD_CLOEXEC, 0);
    if (fd < 0)
        return false;
    connection->lingering_fd = fd;
    let_go_of_channel(connection);
    connection_enter(connection, PHASE_IDLE);
    loop_set_timer(connection->deadline, LINGER_SECONDS);
    loop_event(connection->arena, connection->server, fd, EV_READ | EV_PERSIST, discard_input,
               connection);
    loop_end_if_done(connection->server);
    return true;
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
    if (!connection->must_linger || !linger(connection))
        forget(connection);
}

static bool is_new(const Connection *connection) {
    return connection->channel && !connection->http;
}

/* Strangers go first, and among equals the one that has kept the server waiting longest. NULL
 * if the excess is only those that are yet to be adopted, as each will make its own room. */
static Connection *most_dispensable(Connection *newcomer) {
    Server *server = newcomer->server;
    Connection *connection, *known = NULL;
    size_t adopted = 0;
    TAILQ_FOREACH(connection, &server->connections, link) {
        adopted += !is_new(connection);
        if (connection == newcomer || is_new(connection) || connection->phase == PHASE_WORKING)
            continue;
        if (!connection->is_known)
            return connection;
        if (!known && connection->phase == PHASE_IDLE)
            known = connection;
    }
    if (adopted <= server->limits.connections)
        return NULL;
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
    Connection *surplus =
        server->connection_count > server->limits.connections ? most_dispensable(connection) : NULL;
    if (surplus)
        connection_close(surplus);
}

static void attend(int fd UNUSED, short what UNUSED, void *context) {
    Connection *connection = context;
    if (is_new(connection)) {
        adopt(connection);
    } else if (connection->http && malformed_reword(connection)) {
        connection->must_linger = true;
        connection_enter(connection, PHASE_SENDING);
    }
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
                     .lingering_fd = -1,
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

void connections_close_waiting(Server *server) {
    for (Connection *connection = TAILQ_FIRST(&server->connections), *next; connection;
         connection = next) {
        next = TAILQ_NEXT(connection, link);
        if (connection->phase != PHASE_WORKING && !is_new(connection))
            connection_close(connection);
    }
}

void connections_close_all(Server *server) {
    while (!TAILQ_EMPTY(&server->connections))
        connection_close(TAILQ_FIRST(&server->connections));
}
