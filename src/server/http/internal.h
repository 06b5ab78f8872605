/* What the parts of the HTTP server share. One thread runs the event loop and never waits; it hands
 * each exchange to the workers, and touches only its own part of it until they give it back. */
#pragma once

#include "base/interrupt.h"
#include "library/libevent.h"
#include "server/http/routing.h"
#include "server/http/site.h"
#include "server/server.h"

#include <pthread.h>
#include <sys/queue.h>

enum {
    HEADER_LIMIT = 64 << 10,
    USUAL_BODY_LIMIT = 1 << 20,
    /* For all requests that are arriving, and again for all that are being worked on. */
    BODY_MEMORY_LIMIT = 64 << 20,
    STATUS_UNAUTHORIZED = 401,
    STATUS_FORBIDDEN = 403,
    STATUS_TOO_MANY_REQUESTS = 429,
};

typedef struct Exchange Exchange;
typedef struct Connection Connection;
typedef struct Lanes Lanes;
typedef struct Floods Floods;
typedef struct Metrics Metrics;
typedef STAILQ_HEAD(ExchangeQueue, Exchange) ExchangeQueue;

typedef struct {
    double client_seconds, handler_seconds;
    size_t connections, streams, body;
    double requests_per_second;
} Limits;

struct Server {
    Arena *arena;
    Store *store;
    ServerOptions options;
    Site site;
    Limits limits;
    const Value *schemas;
    struct Gate *gate;
    Lanes *lanes;
    Floods *floods;
    Metrics *metrics;
    pthread_t thread;
    bool is_running;
    int stop_fd;
    atomic_size_t connection_count, stream_count;

    /* Only the event thread uses the rest. */
    struct event_base *base;
    SSL_CTX *tls;
    TAILQ_HEAD(ConnectionList, Connection)
    connections; /* first the one that has been in its phase longest */
    LIST_HEAD(, Exchange) streams;
    size_t exchange_count, received_bytes, body_bytes;
    int notice_fd;
    struct event *notice, *notice_pause, *heartbeat, *parting;
    double drain_deadline;
    bool is_draining, is_stopping;
};

typedef enum {
    PHASE_IDLE,
    PHASE_RECEIVING,
    PHASE_WORKING, /* the client waits for the server */
    PHASE_SENDING,
} ConnectionPhase;

struct Connection {
    Arena *arena;
    Server *server;
    struct bufferevent *channel;
    struct evhttp_connection *http;
    struct event *deadline, *attention;
    ConnectionPhase phase;
    size_t received_bytes;
    bool is_known;       /* a request on it has had valid credentials */
    bool began_in_drain; /* its phase did */
    bool must_linger;
    int lingering_fd; /* all that is left once evhttp has closed it; else -1 */
    Exchange *exchange;
    TAILQ_ENTRY(Connection) link;
};

/* A request and its answer. All of it is in the request's arena. */
struct Exchange {
    Request request;
    Str method, query;
    size_t route_index;
    double started;
    Stop *stop;
    bool is_misdirected, is_flooding, has_noted_refusal;

    int status;
    HttpHeaders headers;
    const char *content_type;
    Str body;

    Stream *stream;
    Arena *pass; /* of one call of the stream's pump */
    Buf events;

    void (*work)(Exchange *exchange);   /* on a worker */
    void (*resume)(Exchange *exchange); /* then on the event thread */
    STAILQ_ENTRY(Exchange) queue_link;

    /* Only the event thread uses the rest. */
    Connection *connection; /* NULL once the client has gone */
    struct evhttp_request *wire;
    struct event *deadline;
    bool is_with_workers, is_streaming, is_lagging, is_due, owes_heartbeat;
    LIST_ENTRY(Exchange) stream_link;
};

/* limits.c */
/* It raises the limit on descriptors to fit them. */
Limits limits_read(void);

/* loop.c */
/* An event that is freed with `arena`. With `fd` -1 and no `what`, it is a timer. */
struct event *loop_event(Arena *arena, Server *server, int fd, short what,
                         event_callback_fn callback, void *context);
void loop_set_timer(struct event *timer, double seconds);
/* An eventfd, by which another thread wakes the loop. */
MUST_USE bool loop_open_signal(Server *server, int *fd, Error *err);
MUST_USE bool loop_open(Server *server, Error *err);
/* Ends the loop if the server is stopping and owes nobody an answer. */
void loop_end_if_done(Server *server);

/* tls.c */
MUST_USE bool tls_open(Server *server, Error *err);
bool tls_has_name(const Server *server, Str name);

/* connection.c */
struct bufferevent *connection_accept(struct event_base *base, void *context);
Connection *connection_of(Server *server, struct evhttp_request *wire);
void connection_enter(Connection *connection, ConnectionPhase phase);
/* Those whose clients the server waits for. */
void connections_close_waiting(Server *server);
void connections_close_all(Server *server);

/* malformed.c */
/* Why a proxy could read the request in another way than evhttp has; else NULL. */
const char *malformed_reason(const Request *request);
/* If evhttp is about to send a refusal of its own, in HTML, replaces that with one in JSON. */
bool malformed_reword(Connection *connection);

/* exchange.c */
void exchange_begin(struct evhttp_request *wire, void *context);
void exchange_hand_over(Exchange *exchange, void (*work)(Exchange *), void (*resume)(Exchange *));
void exchange_take_back(Exchange *exchange);
void exchange_write_headers(Exchange *exchange);
/* Ends it, and leaves the sending of what has been written to its connection. */
void exchange_complete(Exchange *exchange);
/* Parts it from its connection, and frees it as soon as no worker has it. */
void exchange_end(Exchange *exchange);

/* dispatch.c */
void dispatch(Exchange *exchange);
int status_of_error(const Error *err);

/* guess.c */
/* The path as a route spells it, if it differs only by a last slash or by that in phase/action. */
Str guess_path(Arena *arena, Str path);
/* Which routes a request for what is not there may have meant. */
const char *guess_advice(Arena *arena, Str method, Str path);

/* page.c */
bool page_serves(const Request *request);

/* reply.c */
extern const HttpHeader security_headers[];
typedef struct {
    int code;
    const char *phrase;
} Status;
enum { STATUS_COUNT = 25 };
/* The last stands for any that is not among them. */
extern const Status statuses[STATUS_COUNT];
size_t status_index(int status);
const Value *error_value(Arena *arena, int status, Str message);
const char *status_phrase(int status);
Str error_body(Arena *arena, int status, Str message);
/* In place of whatever was to be answered. */
void reply_error(Request *request, int status, Str message);
void json_write_compact(Buf *out, const Value *value);

/* lanes.c */
MUST_USE bool lanes_open(Server *server, Error *err);
void lanes_submit(Lanes *lanes, Exchange *exchange);
/* Waits for all work, and gives each exchange back. */
void lanes_finish(Lanes *lanes);

/* stream.c */
MUST_USE bool streams_open(Server *server, Error *err);
void stream_begin(Exchange *exchange);
void stream_forget(Exchange *exchange);
void streams_end_all(Server *server);

/* flood.c */
Floods *floods_new(Arena *arena);
/* Whether the caller, whom the gate has let in, is within the rate of requests. */
bool flood_admits(Request *request);

/* metrics.c */
Metrics *metrics_new(Arena *arena);
void metrics_count(Metrics *metrics, const Exchange *exchange);
