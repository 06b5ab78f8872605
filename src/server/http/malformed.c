/* Requests that are not well-formed HTTP, or are too large to be read. */
#include "server/http/internal.h"

#include <event2/http_struct.h>

static size_t count_headers(const Request *request, const char *name) {
    size_t count = 0;
    for (size_t i = 0; i < request->headers.count; i++)
        count += str_equal_folded(str_from(request->headers.items[i].name), str_from(name));
    return count;
}

static bool has_spaced_name(const Request *request) {
    for (size_t i = 0; i < request->headers.count; i++)
        if (strpbrk(request->headers.items[i].name, " \t"))
            return true;
    return false;
}

const char *malformed_reason(const Request *request) {
    Str length = request_header(request, "Content-Length");
    Str encoding = request_header(request, "Transfer-Encoding");
    uint64_t size;
    if (has_spaced_name(request))
        return "a header's name has a space in it";
    size_t hosts = count_headers(request, "Host");
    /* HTTP/1.0 needs none, and HAProxy's probes have none. */
    if (hosts > 1 || (!hosts && request->exchange->wire->minor > 0))
        return "a request must have one Host header";
    if (count_headers(request, "Content-Length") + count_headers(request, "Transfer-Encoding") >
            1 ||
        (length.ptr && !(str_to_unsigned(length, &size) && size == request->body.len)) ||
        (encoding.ptr && (!str_equal_folded(encoding, S("chunked")) ||
                          str_is_one_of(request->exchange->method, WORDS("HEAD", "TRACE")))))
        return "it is not clear where the request's body ends";
    return NULL;
}

static Str explain(Arena *arena, const Server *server, int status) {
    if (status == HTTP_ENTITYTOOLARGE)
        return str_format(arena, "the body is malformed, or over %zu bytes", server->limits.body);
    return str_format(arena, "the request is malformed, or its headers are over %d bytes",
                      HEADER_LIMIT);
}

static Str whole_answer(Arena *arena, const Server *server, int status) {
    Str body = error_body(arena, status, explain(arena, server, status));
    Buf answer = {.arena = arena};
    buf_format(&answer, "HTTP/1.1 %d %s\r\n", status, status_phrase(status));
    for (const HttpHeader *header = security_headers; header->name; header++)
        buf_format(&answer, "%s: %s\r\n", header->name, header->value);
    buf_add_c(&answer, "Connection: close\r\nContent-Type: application/json\r\n");
    buf_format(&answer, "Content-Length: %zu\r\n\r\n%s", body.len, body.ptr);
    return buf_str(&answer);
}

bool malformed_reword(Connection *connection) {
    struct evbuffer *output = libevent.bufferevent_get_output(connection->channel);
    char start[sizeof "HTTP/1.1 400"] = {0};
    int64_t status;
    libevent.evbuffer_copyout(output, start, sizeof start - 1);
    if (!str_to_int(str_skip(str_from(start), strlen("HTTP/1.1 ")), 10, &status) ||
        status < HTTP_BADREQUEST)
        return false;
    Str answer = whole_answer(connection->arena, connection->server, (int)status);
    libevent.evbuffer_unfreeze(output, true);
    libevent.evbuffer_drain(output, libevent.evbuffer_get_length(output));
    libevent.evbuffer_add(output, answer.ptr, answer.len);
    return true;
}
