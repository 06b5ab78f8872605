/* An exchange on the event thread: reading it off the wire, and writing its answer. */
#include "server/http/internal.h"

static Str method_of(struct evhttp_request *wire) {
    /* In the order of evhttp's bits. */
    static const char *const names[] = {"GET",     "POST",  "HEAD",    "PUT",  "DELETE",
                                        "OPTIONS", "TRACE", "CONNECT", "PATCH"};
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (libevent.evhttp_request_get_command(wire) == 1U << i)
            return str_from(names[i]);
    return S("UNKNOWN");
}

static void read_headers(Request *request, struct evhttp_request *wire) {
    Arena *arena = request->arena;
    struct evkeyval *header;
    TAILQ_FOREACH(header, libevent.evhttp_request_get_input_headers(wire), next)
    vec_push(arena, &request->headers,
             (HttpHeader){str_to_c(arena, str_from(header->key)),
                          str_to_c(arena, str_from(header->value))});
}

static void read_body(Request *request, struct evhttp_request *wire) {
    struct evbuffer *input = libevent.evhttp_request_get_input_buffer(wire);
    size_t size = libevent.evbuffer_get_length(input);
    char *bytes = arena_bytes(request->arena, size + 1);
    libevent.evbuffer_remove(input, bytes, size);
    bytes[size] = '\0';
    request->body = (Str){bytes, size};
    request->server->body_bytes += size;
}

/* Only the last address in X-Forwarded-For is the proxy's word; a client can write the others. */
static Str peer_of(const Exchange *exchange) {
    const Request *request = &exchange->request;
    char *address;
    uint16_t port;
    Str forwarded = {0};
    for (size_t i = 0; request->server->site.is_behind_proxy && i < request->headers.count; i++)
        if (str_equal_folded(str_from(request->headers.items[i].name), S("X-Forwarded-For")))
            forwarded = str_from(request->headers.items[i].value);
    size_t comma = str_find_last(forwarded, S(","));
    forwarded = str_trim(str_skip(forwarded, comma == STR_NOT_FOUND ? 0 : comma + 1));
    libevent.evhttp_connection_get_peer(exchange->connection->http, &address, &port);
    return str_copy(request->arena, name_is_address(forwarded) ? forwarded : str_from(address));
}

/* A page that has rebound a name of its own to this server sends that name. Probes send an address,
 * or nothing. */
static bool is_addressed_here(const Request *request) {
    Str host = request_header(request, "Host"), name, port;
    return authority_split(host, &name, &port) &&
           (site_has_name(&request->server->site, name) || tls_has_name(request->server, name) ||
            (request->route->guard == GUARD_OPEN && (!host.ptr || name_is_address(name))));
}

static void read_request(Exchange *exchange) {
    Request *request = &exchange->request;
    Str target =
        str_copy(request->arena, str_from(libevent.evhttp_request_get_uri(exchange->wire)));
    str_cut(target, S("?"), &request->path, &exchange->query);
    request->path = str_copy(request->arena, request->path);
    exchange->method = method_of(exchange->wire);
    read_headers(request, exchange->wire);
    read_body(request, exchange->wire);
    request->peer = peer_of(exchange);
    exchange->route_index = route_find(exchange->method, request->path);
    bool is_missing = route_at(exchange->route_index) == &missing_route;
    if (is_missing && page_serves(request)) {
        exchange->route_index = route_count();
    } else if (is_missing) {
        request->path = guess_path(request->arena, request->path);
        exchange->route_index = route_find(exchange->method, request->path);
    }
    request->route = route_at(exchange->route_index);
    exchange->is_misdirected = !is_addressed_here(request);
}

void exchange_end(Exchange *exchange) {
    Server *server = exchange->request.server;
    if (exchange->connection)
        exchange->connection->exchange = NULL;
    exchange->connection = NULL;
    exchange->wire = NULL;
    if (exchange->is_with_workers) {
        stop_raise(exchange->stop);
        return;
    }
    stream_forget(exchange);
    server->body_bytes -= exchange->request.body.len;
    arena_free(exchange->request.arena);
    server->exchange_count--;
    loop_end_if_done(server);
}

static void on_sent(struct evhttp_request *wire UNUSED, void *context) {
    Connection *connection = context;
    connection_enter(connection, PHASE_IDLE);
    loop_end_if_done(connection->server);
}

void exchange_complete(Exchange *exchange) {
    connection_enter(exchange->connection, PHASE_SENDING);
    libevent.evhttp_request_set_on_complete_cb(exchange->wire, on_sent, exchange->connection);
    exchange_end(exchange);
}

void exchange_write_headers(Exchange *exchange) {
    Server *server = exchange->request.server;
    struct evkeyvalq *headers = libevent.evhttp_request_get_output_headers(exchange->wire);
    for (const HttpHeader *header = security_headers; header->name; header++)
        if (!http_header(exchange->headers, header->name))
            libevent.evhttp_add_header(headers, header->name, header->value);
    for (size_t i = 0; i < exchange->headers.count; i++)
        libevent.evhttp_add_header(headers, exchange->headers.items[i].name,
                                   exchange->headers.items[i].value);
    if (exchange->content_type)
        libevent.evhttp_add_header(headers, "Content-Type", exchange->content_type);
    if (server->site.asks_for_https)
        libevent.evhttp_add_header(headers, "Strict-Transport-Security", "max-age=31536000");
    if (server->is_draining || exchange->stream)
        libevent.evhttp_add_header(headers, "Connection", "close");
    metrics_count(server->metrics, exchange);
}

static void send_answer(Exchange *exchange) {
    struct evhttp_request *wire = exchange->wire;
    Str body = exchange->body;
    bool has_body = exchange->status != HTTP_NOCONTENT && exchange->status != HTTP_NOTMODIFIED;
    if (has_body && !exchange->stream)
        reply_header(&exchange->request, "Content-Length",
                     str_format(exchange->request.arena, "%zu", body.len).ptr);
    if (has_body && body.len && !str_is(exchange->method, "HEAD"))
        libevent.evbuffer_add(libevent.evhttp_request_get_output_buffer(wire), body.ptr, body.len);
    exchange_write_headers(exchange);
    int status = exchange->status;
    exchange_complete(exchange);
    libevent.evhttp_send_reply(wire, status, status_phrase(status), NULL);
}

static void refuse(Exchange *exchange, int status, const char *reason) {
    reply_error(&exchange->request, status, str_from(reason));
    send_answer(exchange);
}

static void answer(Exchange *exchange) {
    Server *server = exchange->request.server;
    exchange->connection->is_known |= exchange->request.identity.user.len > 0;
    if (!exchange->stream || str_is(exchange->method, "HEAD"))
        send_answer(exchange);
    else if (server->is_draining)
        refuse(exchange, HTTP_SERVUNAVAIL, "the server is shutting down");
    else if (server->stream_count >= server->limits.streams)
        refuse(exchange, STATUS_TOO_MANY_REQUESTS, "too many event streams are open");
    else
        stream_begin(exchange);
}

static void on_deadline(int fd UNUSED, short what UNUSED, void *exchange) {
    stop_raise(((Exchange *)exchange)->stop);
}

void exchange_hand_over(Exchange *exchange, void (*work)(Exchange *), void (*resume)(Exchange *)) {
    Server *server = exchange->request.server;
    exchange->work = work;
    exchange->resume = resume;
    exchange->is_with_workers = true;
    loop_set_timer(exchange->deadline, server->limits.handler_seconds);
    lanes_submit(server->lanes, exchange);
}

void exchange_take_back(Exchange *exchange) {
    exchange->is_with_workers = false;
    libevent.event_del(exchange->deadline);
    if (exchange->connection)
        exchange->resume(exchange);
    else
        exchange_end(exchange);
}

static Exchange *exchange_new(Connection *connection, struct evhttp_request *wire) {
    Server *server = connection->server;
    Arena *arena = arena_new();
    Exchange *exchange = connection->exchange = arena_one(arena, Exchange);
    *exchange = (Exchange){
        .request = {.arena = arena, .server = server, .store = server->store, .exchange = exchange},
        .started = monotonic_seconds(),
        .connection = connection,
        .wire = wire,
        .deadline = loop_event(arena, server, -1, 0, on_deadline, exchange)};
    server->exchange_count++;
    return exchange;
}

void exchange_begin(struct evhttp_request *wire, void *context) {
    Server *server = context;
    Connection *connection = connection_of(server, wire);
    Exchange *exchange = exchange_new(connection, wire);
    Request *request = &exchange->request;
    Error err = {.arena = request->arena};
    /* What had begun to arrive before the server began to drain is under way. */
    bool is_new = connection->phase == PHASE_IDLE || connection->began_in_drain;
    connection_enter(connection, PHASE_WORKING);
    libevent.bufferevent_disable(connection->channel, EV_READ);
    read_request(exchange);
    const char *malformed = malformed_reason(request);
    if (malformed) {
        reply_header(request, "Connection", "close");
        refuse(exchange, HTTP_BADREQUEST, malformed);
    } else if (server->body_bytes > BODY_MEMORY_LIMIT && request->body.len > HEADER_LIMIT) {
        refuse(exchange, STATUS_TOO_MANY_REQUESTS, "too many large requests are under way");
    } else if (server->options.callbacks_only && !request->route->is_callback) {
        refuse(exchange, HTTP_NOTFOUND, "this server takes only callbacks");
    } else if (server->is_draining && is_new && !request->route->is_callback) {
        refuse(exchange, HTTP_SERVUNAVAIL, "the server is shutting down");
    } else if (!stop_new(request->arena, &exchange->stop, &err)) {
        refuse(exchange, HTTP_SERVUNAVAIL, err.message.ptr);
    } else {
        stop_shelter(exchange->stop);
        exchange_hand_over(exchange, dispatch, answer);
    }
}
