/* Cookies, and telling the page's own requests from those that another site has forged. */
#pragma once

#include "server/route.h"

typedef struct {
    const char *name;
    const char *same_site;
    int seconds; /* 0 for as long as the browser runs */
} CookieKind;

extern const CookieKind session_cookie;

/* The value of one cookie in a Cookie header; absent if it has none. */
Str cookie_find(Str header, Str name);
Str cookie_read(const Request *request, const CookieKind *kind);
/* An absent value removes it. */
void cookie_write(Request *request, const CookieKind *kind, Str value);

Str csrf_token(Arena *arena, Str session_secret);
/* The scheme, host and port by which the caller came. */
const char *visited_origin(const Request *request);
/* False if the browser says that another site made the request. */
bool origin_is_own(const Request *request);
/* `path` if it is a place on this server and fit for a header, or else "/". */
Str safe_return_path(Str path);
