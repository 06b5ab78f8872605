/* The input is a Host header, a request's target and its body, on three lines. */
#include "fuzz.h"
#include "server/http/routing.h"
#include "server/http/schemas.h"
#include "server/http/site.h"
#include "value/json.h"

static const Value *schemas(Error *err) {
    static Arena *lasting;
    static const Value *loaded;
    if (!lasting && !schemas_load(lasting = arena_new(), &loaded, err))
        __builtin_trap();
    return loaded;
}

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str rest = str_copy(arena, input), host, target, name, port, path, query;
    const Value *value;
    str_cut(rest, S("\n"), &host, &rest);
    str_cut(rest, S("\n"), &target, &rest);
    str_cut(target, S("?"), &path, &query);
    if (authority_split(host, &name, &port) && site_has_name(&(Site){0}, name) &&
        !str_starts_with(name, S("127.")) && !str_has_byte(name, ':'))
        __builtin_trap();
    const Route *route = route_at(route_find(S("GET"), path));
    if (route != &missing_route && !strlist_has(route_methods(arena, path), S("GET")))
        __builtin_trap();
    if (route_read_path(arena, route, path, &value, err) &&
        route_read_query(arena, route, query, &value, err) && !route->query && value->count)
        __builtin_trap();
    if (!json_parse(arena, rest, (JsonSource){0}, &value, err))
        return true;
    for (size_t i = 0; i < route_count(); i++)
        if (route_at(i)->body_schema &&
            !schemas_check(schemas(err), route_at(i)->body_schema, value, err) &&
            err->kind != ERROR_USAGE)
            __builtin_trap();
    return true;
}
