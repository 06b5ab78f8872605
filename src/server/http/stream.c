/* Server-sent events. A stream is pumped when something may be new and its client has taken all
 * that came before, so it holds at most one pump's output. */
#include "base/file.h"
#include "server/http/internal.h"
#include "server/identity/gate.h"

enum { HEARTBEAT_SECONDS = 5 };
/* The first notice is acted on at once. Those that follow within this time are taken together. */
static const double least_pause = 0.01, pause_per_stream = 0.0005;

bool reply_stream(Request *request, Stream *stream) {
    request->exchange->stream = stream;
    /* This keeps nginx from holding events back. */
    reply_header(request, "X-Accel-Buffering", "no");
    return reply_bytes(request, "text/event-stream", (Str){0});
}

void stream_send(Request *request, const char *event, Str id, const Value *data) {
    Buf *out = &request->exchange->events;
    buf_format(out, "event: %s\n", event);
    if (id.ptr)
        buf_format(out, "id: %.*s\n", STR_ARG(id));
    buf_add_c(out, "data: ");
    json_write_compact(out, data);
    buf_add_c(out, "\n\n");
}

static void pump(Exchange *exchange) {
    Request *request = &exchange->request;
    Stream *stream = exchange->stream;
    Error err = {.arena = exchange->pass};
    stream->has_more = false;
    if (deadline_check(0, &err) && gate_readmit(request, &err) &&
        stream->pump(stream, request, exchange->pass, &err))
        return;
    /* After a plain end the client connects again, to this server or to the next. */
    if (!interrupted())
        stream_send(request, "failure", (Str){0},
                    error_value(exchange->pass, status_of_error(&err), err.message));
    stream->is_done = true;
}

static void finish(Exchange *exchange) {
    struct evhttp_request *wire = exchange->wire;
    exchange_complete(exchange);
    libevent.evhttp_send_reply_end(wire);
}

static void send_pumped(Exchange *exchange);

static void advance(Exchange *exchange) {
    if (exchange->is_with_workers || exchange->is_lagging || !exchange->is_due)
        return;
    exchange->is_due = false;
    exchange->pass = arena_new();
    exchange->events = (Buf){.arena = exchange->pass};
    exchange_hand_over(exchange, pump, send_pumped);
}

static void on_taken(struct evhttp_connection *http UNUSED, void *context) {
    Connection *connection = context;
    connection_enter(connection, PHASE_WORKING);
    connection->exchange->is_lagging = false;
    advance(connection->exchange);
}

static void send_text(Exchange *exchange, Str text) {
    struct evbuffer *chunk = libevent.evhttp_request_get_output_buffer(exchange->wire);
    libevent.evbuffer_add(chunk, text.ptr, text.len);
    exchange->is_lagging = true;
    connection_enter(exchange->connection, PHASE_SENDING);
    libevent.evhttp_send_reply_chunk_with_cb(exchange->wire, chunk, on_taken, exchange->connection);
}

static void send_pumped(Exchange *exchange) {
    if (exchange->events.len)
        send_text(exchange, buf_str(&exchange->events));
    else if (exchange->owes_heartbeat)
        send_text(exchange, S(": alive\n\n"));
    exchange->owes_heartbeat = false;
    arena_free(exchange->pass);
    exchange->pass = NULL;
    exchange->is_due |= exchange->stream->has_more;
    if (exchange->stream->is_done || exchange->request.server->is_draining)
        finish(exchange);
    else
        advance(exchange);
}

static void wake_all(Server *server, bool is_heartbeat) {
    Exchange *exchange;
    LIST_FOREACH(exchange, &server->streams, stream_link) {
        exchange->is_due = true;
        exchange->owes_heartbeat |= is_heartbeat;
        advance(exchange);
    }
}

static void on_notice(int fd, short what UNUSED, void *context) {
    Server *server = context;
    store_heard(fd);
    wake_all(server, false);
    loop_set_timer(server->notice_pause,
                   least_pause + pause_per_stream * (double)server->stream_count);
}

static void await_notice(int fd UNUSED, short what UNUSED, void *server) {
    libevent.event_add(((Server *)server)->notice, NULL);
}

/* Some changes come without a notice: a credential expires, or a driver is killed. */
static void on_heartbeat(int fd UNUSED, short what UNUSED, void *context) {
    Server *server = context;
    wake_all(server, true);
    loop_set_timer(server->heartbeat, HEARTBEAT_SECONDS);
}

void stream_begin(Exchange *exchange) {
    Server *server = exchange->request.server;
    if (server->stream_count++ == 0) {
        await_notice(-1, 0, server);
        loop_set_timer(server->heartbeat, HEARTBEAT_SECONDS);
    }
    LIST_INSERT_HEAD(&server->streams, exchange, stream_link);
    exchange->is_streaming = exchange->is_due = true;
    exchange_write_headers(exchange);
    libevent.evhttp_send_reply_start(exchange->wire, exchange->status,
                                     status_phrase(exchange->status));
    /* Only reading tells when the client has gone. */
    libevent.bufferevent_enable(exchange->connection->channel, EV_READ);
    advance(exchange);
}

void stream_forget(Exchange *exchange) {
    Server *server = exchange->request.server;
    if (!exchange->is_streaming)
        return;
    arena_free(exchange->pass);
    LIST_REMOVE(exchange, stream_link);
    if (--server->stream_count)
        return;
    libevent.event_del(server->notice);
    libevent.event_del(server->notice_pause);
    libevent.event_del(server->heartbeat);
}

/* One that is being pumped ends when it comes back. */
void streams_end_all(Server *server) {
    for (Exchange *exchange = LIST_FIRST(&server->streams), *next; exchange; exchange = next) {
        next = LIST_NEXT(exchange, stream_link);
        if (exchange->is_with_workers)
            stop_raise(exchange->stop);
        else
            finish(exchange);
    }
}

bool streams_open(Server *server, Error *err) {
    Arena *arena = server->arena;
    server->notice_fd = -1;
    fd_close_with(server->arena, &server->notice_fd);
    if (!store_listen(server->store, CHANNEL_PROGRESS, &server->notice_fd, err))
        return false;
    server->notice = loop_event(arena, server, server->notice_fd, EV_READ, on_notice, server);
    server->notice_pause = loop_event(arena, server, -1, 0, await_notice, server);
    server->heartbeat = loop_event(arena, server, -1, 0, on_heartbeat, server);
    libevent.event_del(server->notice);
    return true;
}
