/* Where a server listens, and by what names it may be called. */
#pragma once

#include "base/error.h"

typedef struct {
    int listener;
    const char *address, *url;
    const char *certificate, *key; /* NULL without TLS */
    bool is_behind_proxy;
    bool asks_for_https; /* browsers are told never to call its name without TLS */
    bool is_on_all_addresses;
    StrList names;
} Site;

/* Binds as the settings say, or as ServerOptions' `loopback`. The socket is closed when `arena`
 * ends. */
MUST_USE bool site_open(Arena *arena, const char *loopback, Site *site, Error *err);

/* Splits NAME, NAME:PORT or [IPV6]:PORT. The name loses its brackets, and the port may be absent.
 */
MUST_USE bool authority_split(Str authority, Str *name, Str *port);
bool name_is_address(Str name);
bool site_has_name(const Site *site, Str name);
