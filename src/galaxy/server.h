/* Galaxy servers: where they are, and reading their paged JSON. */
#pragma once

#include "galaxy/galaxy.h"
#include "http/http.h"

enum { GALAXY_PAGE_LIMIT = 1000 };

typedef struct {
    const char *name, *url;
    const char *token, *user, *password, *auth_url;
    double timeout;
    bool ignore_certs;
    const Value *apis; /* the URL of each version of the API, once asked for */
} Server;

typedef VEC(Server *) Servers;

/* For what has no section of its own, such as a git repository. */
bool ignores_certs(const GalaxyOptions *options);

/* At least one, in the order that they are tried. */
MUST_USE bool servers_configured(Arena *arena, const GalaxyOptions *options, Servers *out,
                                 Error *err);
/* The configured server of that name or URL, or else a new one at that URL. */
MUST_USE bool server_named(Arena *arena, const GalaxyOptions *options, const char *name,
                           Server **out, Error *err);

/* `path` is below the API of `version` ("v1", "v3"). `*out` is NULL if the server lacks either. */
MUST_USE bool server_get(Arena *arena, Server *server, const char *version, const char *path,
                         const Value **out, Error *err);
/* The same for a listing: the items of all its pages. */
MUST_USE bool server_list(Arena *arena, Server *server, const char *version, const char *path,
                          const Value **out, Error *err);
/* `url` may be relative to the server, or anywhere: only the server itself gets its credentials. */
MUST_USE bool server_download(Arena *arena, const Server *server, const char *url, Str *body,
                              Error *err);
