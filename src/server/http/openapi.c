/* The OpenAPI document, made from the routes' records and the schemas. */
#include "base/version.h"
#include "server/http/internal.h"
#include "server/http/schemas.h"

#include <ctype.h>

static const char *const guard_names[] = {[GUARD_POLICY] = "policy",
                                          [GUARD_FILTER] = "filter",
                                          [GUARD_SIGNED_IN] = "signed-in",
                                          [GUARD_OWN] = "own",
                                          [GUARD_OPEN] = "open"};

/* From names and texts in turn. A NULL text is left out. */
static Value *map_of_texts(Arena *arena, const char *const *pairs) {
    Value *map = map_new(arena);
    for (; *pairs; pairs += 2)
        if (pairs[1])
            map_set(arena, map, pairs[0], value_c_string(arena, pairs[1]));
    return map;
}

static Value *content(Arena *arena, const char *media_type, const char *schema) {
    const Value *shape =
        schema ? map_of_one(arena, "$ref", value_format(arena, SCHEMA_PREFIX "%s", schema))
               : map_of_texts(arena, WORDS("type", "string"));
    return map_of_one(arena, "content",
                      map_of_one(arena, media_type ? media_type : "application/json",
                                 map_of_one(arena, "schema", shape)));
}

static Value *responses(Arena *arena, const Route *route) {
    int status = route->status ? route->status : HTTP_OK;
    Value *success = route->schema || route->media_type
                         ? content(arena, route->media_type, route->schema)
                         : map_new(arena);
    Value *failure = content(arena, NULL, "Error");
    map_set(arena, success, "description", value_c_string(arena, status_phrase(status)));
    map_set(arena, failure, "description", value_c_string(arena, "A refusal or a failure"));
    Value *all = map_of_one(arena, str_format(arena, "%d", status).ptr, success);
    map_set(arena, all, "default", failure);
    return all;
}

static Value *parameter(Arena *arena, const char *name, const char *place, const char *help) {
    Value *described = map_of_texts(arena, WORDS("name", name, "in", place, "description", help));
    map_set(arena, described, "required", value_bool(strcmp(place, "path") == 0));
    map_set(arena, described, "schema", map_of_texts(arena, WORDS("type", "string")));
    return described;
}

static Value *parameters(Arena *arena, const Route *route) {
    Value *all = list_new(arena);
    StrList parts = str_split(arena, str_from(route->path), S("/"));
    for (size_t i = 0; i < parts.count; i++) {
        Str name = route_part_name(parts.items[i]);
        if (name.ptr)
            list_push(arena, all, parameter(arena, str_to_c(arena, name), "path", NULL));
    }
    for (const QueryParameter *query = route->query; query && query->name; query++)
        list_push(arena, all, parameter(arena, query->name, "query", query->help));
    return all;
}

/* "getApiV1PlansPlan" */
static const char *operation_id(Arena *arena, const Route *route) {
    Buf id = {.arena = arena};
    buf_add(&id, str_ascii_lower(arena, str_from(route->method)));
    for (const char *at = route->path + 1; *at; at++)
        if (isalnum(*at))
            buf_add_char(&id, (char)(isalnum(at[-1]) ? *at : toupper(*at)));
    return buf_str(&id).ptr;
}

static Value *operation(Arena *arena, const Route *route) {
    const Permission *permission = &route->permission;
    Value *described =
        map_of_texts(arena, WORDS("operationId", operation_id(arena, route), "summary",
                                  route->summary, "x-guard", guard_names[route->guard]));
    if (permission->resource)
        map_set(arena, described, "x-permission",
                map_of_texts(arena, WORDS("resource", permission->resource, "action",
                                          permission->action, "object", permission->object)));
    if (route->guard == GUARD_OPEN || route->guard == GUARD_OWN)
        map_set(arena, described, "security", &value_empty_list);
    map_set(arena, described, "parameters", parameters(arena, route));
    if (route->body_schema)
        map_set(arena, described, "requestBody", content(arena, NULL, route->body_schema));
    map_set(arena, described, "responses", responses(arena, route));
    return described;
}

static Value *paths(Arena *arena) {
    Value *all = map_new(arena);
    for (size_t i = 0; i < route_count(); i++) {
        const Route *route = route_at(i);
        const Value *before = map_get(all, route->path);
        Value *methods = before ? map_clone(arena, before) : map_new(arena);
        map_set_str(arena, methods, str_ascii_lower(arena, str_from(route->method)),
                    operation(arena, route));
        map_set(arena, all, route->path, methods);
    }
    return all;
}

static bool describe(Request *request, Error *err UNUSED) {
    Arena *arena = request->arena;
    Value *schemes =
        map_of_one(arena, "bearer", map_of_texts(arena, WORDS("type", "http", "scheme", "bearer")));
    Value *components = map_of_one(arena, "schemas", request->server->schemas);
    Value *document = map_of_texts(arena, WORDS("openapi", "3.0.3"));
    map_set(arena, components, "securitySchemes", schemes);
    map_set(arena, document, "info",
            map_of_texts(arena, WORDS("title", "muster", "version", MUSTER_VERSION)));
    map_set(arena, document, "security",
            list_wrap(arena, map_of_one(arena, "bearer", &value_empty_list)));
    map_set(arena, document, "paths", paths(arena));
    map_set(arena, document, "components", components);
    return reply_json(request, document);
}

ROUTE(route_openapi) = {
    .method = "GET",
    .path = "/api/v1/openapi.json",
    .summary = "This document",
    .guard = GUARD_OPEN,
    .schema = "OpenApi",
    .handle = describe,
};

ROUTE(route_openapi_at_top) = {
    .method = "GET",
    .path = "/openapi.json",
    .summary = "This document, where tools look for it",
    .guard = GUARD_OPEN,
    .schema = "OpenApi",
    .handle = describe,
};
