#include "server/route.h"

/* It leaves the store alone: restarting the server would not bring a database back. */
static bool tell_health(Request *request, Error *err UNUSED) {
    Value *health = map_new(request->arena);
    map_set(request->arena, health, "status", value_c_string(request->arena, "ok"));
    return reply_json(request, health);
}

ROUTE(route_health) = {
    .method = "GET",
    .path = "/healthz",
    .summary = "Whether the server takes requests; 503 while it drains",
    .guard = GUARD_OPEN,
    .schema = "Health",
    .ignores_unknown_query = true,
    .handle = tell_health,
};
