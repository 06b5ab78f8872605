/* What a handler answers with. */
#include "base/utf8.h"
#include "server/http/internal.h"
#include "value/json.h"

#include <math.h>

enum { STATUS_SEE_OTHER = 303 };

const HttpHeader security_headers[] = {
    {"Content-Security-Policy", "default-src 'self'; img-src 'self' data:; object-src 'none'; "
                                "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"},
    {"X-Content-Type-Options", "nosniff"},
    {"X-Frame-Options", "DENY"},
    {"Referrer-Policy", "same-origin"},
    {"Cross-Origin-Resource-Policy", "same-origin"},
    {"Cache-Control", "no-store"},
    {0},
};

const Status statuses[STATUS_COUNT] = {
    {200, "OK"},
    {201, "Created"},
    {202, "Accepted"},
    {204, "No Content"},
    {302, "Found"},
    {303, "See Other"},
    {304, "Not Modified"},
    {400, "Bad Request"},
    {401, "Unauthorized"},
    {403, "Forbidden"},
    {404, "Not Found"},
    {405, "Method Not Allowed"},
    {409, "Conflict"},
    {410, "Gone"},
    {412, "Precondition Failed"},
    {413, "Content Too Large"},
    {415, "Unsupported Media Type"},
    {417, "Expectation Failed"},
    {422, "Unprocessable Content"},
    {429, "Too Many Requests"},
    {501, "Not Implemented"},
    {502, "Bad Gateway"},
    {503, "Service Unavailable"},
    {504, "Gateway Timeout"},
    {500, "Internal Server Error"},
};

size_t status_index(int status) {
    size_t index = 0;
    while (index < STATUS_COUNT - 1 && statuses[index].code != status)
        index++;
    return index;
}

const char *status_phrase(int status) {
    return statuses[status_index(status)].phrase;
}

/* Python writes NaN and Infinity, and a browser would refuse the whole answer for one. */
static const Value *finite_or_null(UNUSED Arena *arena, const Value *value) {
    return value_is(value, VALUE_FLOAT) && !isfinite(value->real) ? &value_null : value;
}

void json_write_compact(Buf *out, const Value *value) {
    static const JsonStyle style = {
        .item_separator = ",", .key_separator = ":", .convert = finite_or_null};
    Error err = {.arena = out->arena};
    size_t start = out->len;
    if (json_write(out, value, &style, &err))
        return;
    warning("cannot write an answer: %s", err.message.ptr);
    out->len = start;
    buf_add_c(out, "null");
}

static Str json_line(Arena *arena, const Value *value) {
    Buf text = {.arena = arena};
    json_write_compact(&text, value);
    buf_add_char(&text, '\n');
    return buf_str(&text);
}

const Value *error_value(Arena *arena, int status, Str message) {
    Str code = str_ascii_lower(arena, str_from(status_phrase(status)));
    Value *error = map_new(arena);
    map_set(arena, error, "error", value_borrow(arena, utf8_mended(arena, message)));
    map_set(arena, error, "status", value_int(arena, status));
    map_set(arena, error, "code", value_borrow(arena, str_replace(arena, code, S(" "), S("_"))));
    return error;
}

Str error_body(Arena *arena, int status, Str message) {
    return json_line(arena, error_value(arena, status, message));
}

void reply_error(Request *request, int status, Str message) {
    Exchange *exchange = request->exchange;
    exchange->stream = NULL;
    reply_status(request, status);
    if (status == STATUS_TOO_MANY_REQUESTS || status == HTTP_SERVUNAVAIL)
        reply_header(request, "Retry-After", "1");
    if (status == STATUS_UNAUTHORIZED && !http_header(exchange->headers, "WWW-Authenticate"))
        reply_header(request, "WWW-Authenticate", "Bearer");
    reply_bytes(request, "application/json", error_body(request->arena, status, message));
}

void reply_header(Request *request, const char *name, const char *value) {
    Buf line = {.arena = request->arena};
    for (; *value; value++)
        buf_add_char(&line, *value == '\r' || *value == '\n' ? (char)' ' : *value);
    vec_push(request->arena, &request->exchange->headers,
             (HttpHeader){str_to_c(request->arena, str_from(name)), buf_str(&line).ptr});
}

void reply_status(Request *request, int status) {
    request->exchange->status = status;
}

bool reply_bytes(Request *request, const char *content_type, Str body) {
    request->exchange->content_type = content_type;
    request->exchange->body = body;
    return true;
}

bool reply_json(Request *request, const Value *body) {
    return reply_bytes(request, "application/json", json_line(request->arena, body));
}

bool reply_redirect(Request *request, const char *location) {
    reply_status(request, request->route->status ? request->route->status : STATUS_SEE_OTHER);
    reply_header(request, "Location", location);
    return true;
}
