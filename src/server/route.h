/* A route of the server is one record beside its code. The gate, the OpenAPI document and the
 * metrics come from it. A handler runs on a thread of a pool, once the gate has let it. */
#pragma once

#include "http/http.h"
#include "store/store.h"

typedef struct Server Server;

typedef struct {
    Str user; /* as policies name it; absent for nobody */
    StrList groups;
    Str role;  /* that a token or a login link gives; may be absent */
    Str actor; /* as the audit log names it */
} Identity;

typedef struct Route Route;

typedef struct {
    Arena *arena;
    Server *server;
    Store *store;
    const Route *route;
    Str path, peer;
    const Value *parameters; /* a map of the path's {names}, decoded */
    const Value *query;      /* a map of strings, with only the names that the route lists */
    HttpHeaders headers;
    Str body;
    Identity identity;
    struct Exchange *exchange;
} Request;

typedef enum {
    GUARD_POLICY, /* the default: the gate asks the policy, and an empty `resource` denies */
    GUARD_FILTER, /* the permission for some object; the handler shows what `request_may` allows */
    GUARD_SIGNED_IN, /* any identity; it concerns only the caller */
    GUARD_OWN,  /* the request carries its own proof, such as a signature or a callback's secret */
    GUARD_OPEN, /* it tells nothing about any plan or person */
} Guard;

/* As in policy.csv. In `action` and `object`, {name} stands for a part of the path. */
typedef struct {
    const char *resource, *action, *object;
} Permission;

typedef struct {
    const char *name, *help;
} QueryParameter;

#define QUERY(...) ((const QueryParameter[]){__VA_ARGS__, {0}})

struct Route {
    const char *method, *path; /* "GET", "/api/v1/plans/{plan}" */
    const char *summary;
    Guard guard;
    Permission permission;
    /* For an object that only the body tells. It comes before the gate, and changes nothing. With
     * an empty one, the permission for some object will do, and the handler must ask again. */
    bool (*object_of)(Request *request, Str *object, Error *err);
    const QueryParameter *query; /* may be NULL */
    const char *body_schema,
        *schema;                /* names in schemas.yaml, of request and answer; may be NULL */
    int status;                 /* of a success; 0 means 200 */
    size_t body_limit;          /* 0 means the server's usual one */
    const char *media_type;     /* of a success that is not JSON, such as "text/event-stream" */
    bool ignores_unknown_query; /* for callers that add parameters of their own */
    bool is_callback; /* running actions wait for it, so a server that drains still serves it */
    /* It replies, or fails: then the error's kind gives the status, and its message the body. */
    bool (*handle)(Request *request, Error *err);
};

#define ROUTE(id) RECORD(routes, Route, id)

static inline bool route_needs_identity(const Route *route) {
    return route->guard != GUARD_OPEN && route->guard != GUARD_OWN;
}

/* A part of the path, or of the query; absent if it was not given. */
Str request_parameter(const Request *request, const char *name);
Str request_query(const Request *request, const char *name);
Str request_header(const Request *request, const char *name);
/* Leaves `*out` alone if the query lacks it. */
MUST_USE bool request_number(const Request *request, const char *name, int64_t *out, Error *err);
/* The body as a map, checked against the route's `body_schema`. An empty body is an empty map. */
MUST_USE bool request_json(Request *request, const Value **out, Error *err);

/* Whether the policy allows it. It records nothing. */
bool request_may(const Request *request, const char *resource, const char *action, Str object);
/* The same, but a refusal is ERROR_FORBIDDEN and enters the audit log. */
MUST_USE bool request_require(Request *request, const char *resource, const char *action,
                              Str object, Error *err);

/* Counts a refusal against the caller's allowance. False if that is spent: then nothing should be
 * recorded, and the request's failure is answered with 429. */
bool request_note_refusal(Request *request);

void reply_header(Request *request, const char *name, const char *value);
/* In place of the route's status, or of the one that an error's kind would give. */
void reply_status(Request *request, int status);
/* These return true, for the handler to return. */
bool reply_json(Request *request, const Value *body);
bool reply_bytes(Request *request, const char *content_type, Str body);
bool reply_redirect(Request *request, const char *location);

/* Server-sent events. A stream holds no thread. Embed it as the first member of whatever holds its
 * state, in the request's arena, which lasts as long as it does. */
typedef struct Stream Stream;
struct Stream {
    /* Called at once, and then after notices on CHANNEL_PROGRESS, never twice at a time and not
     * while the client lags. It sends what is new. `arena` ends with the call. */
    bool (*pump)(Stream *stream, Request *request, Arena *arena, Error *err);
    bool has_more; /* set by `pump`, to be called again without a notice */
    bool is_done;  /* set by `pump`, to end the stream */
};

bool reply_stream(Request *request, Stream *stream);
/* `id` comes back as Last-Event-ID when the client reconnects; it may be absent. */
void stream_send(Request *request, const char *event, Str id, const Value *data);

/* Where people and other services reach the server, without a final slash. */
const char *server_url(const Server *server);
/* Whether they reach it over TLS, its own or a proxy's. */
bool server_is_https(const Server *server);
/* Whether it restores what drifts. */
bool server_heals(const Server *server);
