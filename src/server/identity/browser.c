#include "server/identity/browser.h"

#include "access/secret.h"

#include <ctype.h>

enum { RETURN_PATH_LIMIT = 1000 };

const CookieKind session_cookie = {"muster_session", "Strict"};

Str cookie_find(Str header, Str name) {
    while (header.len) {
        Str pair, key, value;
        str_cut(header, S(";"), &pair, &header);
        if (str_cut(pair, S("="), &key, &value) && str_equal(str_trim(key), name))
            return str_trim(value);
    }
    return (Str){0};
}

/* A browser lets no other host, and nothing without TLS, set a cookie with this prefix. */
static Str full_name(const Request *request, const CookieKind *kind) {
    return str_format(request->arena, "%s%s", server_is_https(request->server) ? "__Host-" : "",
                      kind->name);
}

Str cookie_read(const Request *request, const CookieKind *kind) {
    return cookie_find(request_header(request, "Cookie"), full_name(request, kind));
}

void cookie_write(Request *request, const CookieKind *kind, Str value) {
    Buf header = {.arena = request->arena};
    buf_format(&header, "%s=%.*s; Path=/; HttpOnly; SameSite=%s", full_name(request, kind).ptr,
               STR_ARG(value), kind->same_site);
    if (!value.ptr || kind->seconds)
        buf_format(&header, "; Max-Age=%d", value.ptr ? kind->seconds : 0);
    if (server_is_https(request->server))
        buf_add_c(&header, "; Secure");
    reply_header(request, "Set-Cookie", buf_str(&header).ptr);
}

Str csrf_token(Arena *arena, Str session_secret) {
    return secret_derive(arena, "csrf:", session_secret);
}

const char *visited_origin(const Request *request) {
    return str_format(request->arena, "%s://%.*s",
                      server_is_https(request->server) ? "https" : "http",
                      STR_ARG(request_header(request, "Host")))
        .ptr;
}

/* `kubectl port-forward` passes by the proxy that provides TLS, and browsers trust loopback. */
static bool is_forwarded_port(const Request *request, const char *origin) {
    Str plain = str_format(request->arena, "http://%.*s", STR_ARG(request_header(request, "Host")));
    return http_is_loopback(origin) && http_same_origin(origin, plain.ptr);
}

bool origin_is_own(const Request *request) {
    const char *origin = request_header(request, "Origin").ptr;
    return !origin || http_same_origin(origin, visited_origin(request)) ||
           http_same_origin(origin, server_url(request->server)) ||
           is_forwarded_port(request, origin);
}

/* A browser reads a backslash as a slash and skips tabs, so either could name another host. */
static int is_plain_in_url(int byte) {
    return isgraph(byte) && byte != '\\';
}

Str safe_return_path(Str path) {
    Str rest = path;
    str_take_while(&rest, is_plain_in_url);
    bool is_local = str_starts_with(path, S("/")) && !str_starts_with(path, S("//"));
    return is_local && !rest.len && path.len <= RETURN_PATH_LIMIT ? path : S("/");
}
