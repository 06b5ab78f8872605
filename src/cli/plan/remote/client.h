/* Requests to a server's API. */
#pragma once

#include "cli/plan/service.h"
#include "http/http.h"

typedef struct {
    Service service;
    Arena *arena;
    RemoteOptions options;
    Str url;           /* without a final slash */
    HttpRequest basis; /* what every request has */
} Remote;

MUST_USE bool remote_connect(Remote *remote, Error *err);

/* Paths to which a query may be added. The second is "/plans/NAME", followed by `rest`. */
Buf address_fixed(Arena *arena, const char *text);
Buf address_of_plan(Arena *arena, Str name, const char *rest);

/* `path` follows /api/v1. */
HttpRequest remote_request(Arena *arena, const Remote *remote, Str path);
/* Fails with the words of an error that the server has sent, which may be NULL. */
MUST_USE bool remote_fail(Remote *remote, int64_t status, const Value *error, Error *err);
/* The same, unless the answer is one of success. */
MUST_USE bool remote_check(Remote *remote, const HttpResponse *response, Error *err);
/* `body` may be NULL. `*out` is a map. */
MUST_USE bool remote_call(Remote *remote, Arena *arena, const char *method, Buf path,
                          const Value *body, const Value **out, Error *err);
