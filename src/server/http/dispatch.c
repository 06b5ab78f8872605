/* A request on a worker. This is the only way to a handler, and it leads through the gate. */
#include "server/http/internal.h"
#include "server/identity/gate.h"

enum { STATUS_CONFLICT = 409, STATUS_BAD_GATEWAY = 502, STATUS_GATEWAY_TIMEOUT = 504 };

static bool tell_missing(Request *request, Error *err) {
    StrList methods = route_methods(request->arena, request->path);
    const char *advice = guess_advice(request->arena, request->exchange->method, request->path);
    if (!methods.count)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is nothing at %.200s; %s",
                       request->path.ptr, advice);
    const char *allowed = str_join(request->arena, methods, S(", ")).ptr;
    reply_header(request, "Allow", allowed);
    reply_status(request, HTTP_BADMETHOD);
    return fail(err, "this path takes only %s; %s", allowed, advice);
}

const Route missing_route = {
    .method = "ANY",
    .path = "unknown",
    .guard = GUARD_SIGNED_IN,
    .ignores_unknown_query = true,
    .handle = tell_missing,
};

int status_of_error(const Error *err) {
    switch (err->kind) {
    case ERROR_SYNTAX:
    case ERROR_USAGE:
    case ERROR_UNDEFINED:
        return HTTP_BADREQUEST;
    case ERROR_FORBIDDEN:
        return STATUS_FORBIDDEN;
    case ERROR_NOT_FOUND:
        return HTTP_NOTFOUND;
    case ERROR_CONFLICT:
        return STATUS_CONFLICT;
    case ERROR_UNREACHABLE:
        return store_is_outage(err) ? HTTP_SERVUNAVAIL : STATUS_BAD_GATEWAY;
    case ERROR_TIMEOUT:
    case ERROR_INTERRUPTED:
        return STATUS_GATEWAY_TIMEOUT;
    case ERROR_GENERAL:
        break;
    }
    return HTTP_INTERNAL;
}

static bool check_host(Request *request, Error *err) {
    if (!request->exchange->is_misdirected)
        return true;
    Str reason = str_format(request->arena,
                            "this server does not answer to the Host '%.*s'; its --url or "
                            "server.allowed_hosts would have to name it",
                            STR_ARG(str_slice(request_header(request, "Host"), 0, 100)));
    return gate_forbid(request, reason.ptr, err);
}

static bool check_size(Request *request, Error *err) {
    size_t limit = request->route->body_limit ? request->route->body_limit : USUAL_BODY_LIMIT;
    if (request->body.len <= limit)
        return true;
    reply_status(request, HTTP_ENTITYTOOLARGE);
    return fail(err, "the body is over %zu bytes", limit);
}

static bool check_rate(Request *request, Error *err) {
    request->exchange->is_flooding = !flood_admits(request);
    return !request->exchange->is_flooding || fail(err, "too many requests");
}

/* A field such as `action` or `dryRun` asks for less than the route would then do. */
static bool check_lacks_fields(Request *request, Error *err) {
    const Route *route = request->route;
    const Value *body;
    if (route->body_schema || !str_is_one_of(str_from(route->method), WORDS("POST", "DELETE")))
        return true;
    return request_json(request, &body, err) &&
           (!body->count ||
            fail_usage(err, "the body has the unknown field '%.100s'; this route takes none",
                       value_text(body->entries[0].key).ptr));
}

static bool read_target(Request *request, Error *err) {
    request->parameters = request->query = &value_empty_map;
    return route_read_path(request->arena, request->route, request->path, &request->parameters,
                           err) &&
           route_read_query(request->arena, request->route, request->exchange->query,
                            &request->query, err);
}

/* Someone who is not signed in learns nothing else, not even what is wrong with the request. */
static bool tell_fault(Request *request, const Error *fault, Error *err) {
    int status = request->exchange->status;
    if (route_needs_identity(request->route) && !gate_authenticate(request, err))
        return false;
    reply_status(request, status);
    *err = *fault;
    return false;
}

static bool serve(Request *request, Error *err) {
    const ServerOptions *options = &request->server->options;
    Error fault = {.arena = request->arena};
    if (!deadline_check(0, err) || !check_host(request, err))
        return false;
    if (!read_target(request, &fault) || !check_size(request, &fault))
        return tell_fault(request, &fault, err);
    if (!gate_admit(request, err) || !check_rate(request, err) || !check_lacks_fields(request, err))
        return false;
    return options->intercept ? options->intercept(options->context, request, err)
                              : request->route->handle(request, err);
}

static void tell_failure(Exchange *exchange, const Error *err) {
    Request *request = &exchange->request;
    int status = exchange->status >= HTTP_BADREQUEST ? exchange->status : status_of_error(err);
    Str message = err->message;
    if (exchange->is_flooding) {
        status = STATUS_TOO_MANY_REQUESTS;
        message = S("too many requests");
    } else if (store_is_outage(err)) {
        /* The caller may be a stranger, who is not to learn where the database is. */
        message = S("the server cannot reach its database; try again soon");
    } else if (err->kind == ERROR_INTERRUPTED) {
        message = str_format(request->arena, "the request took over %.0f seconds",
                             request->server->limits.handler_seconds);
    } else if (err->pos.file && err->pos.line) {
        message =
            str_format(request->arena, "%s:%u: %s", err->pos.file, err->pos.line, message.ptr);
    }
    if (status == HTTP_INTERNAL)
        warning("%s %s: %s", request->route->method, request->route->path, message.ptr);
    reply_error(request, status, message);
}

void dispatch(Exchange *exchange) {
    Request *request = &exchange->request;
    Error err = {.arena = request->arena};
    if (!serve(request, &err))
        tell_failure(exchange, &err);
    else if (!exchange->status)
        exchange->status = request->route->status ? request->route->status : HTTP_OK;
}
