/* From a request's method and target to its route and parameters. */
#pragma once

#include "server/route.h"

size_t route_count(void);
/* The two after the last record stand for the page's files and for what is not there. */
enum { FALLBACK_ROUTE_COUNT = 2 };
const Route *route_at(size_t index);
extern const Route page_route, missing_route;

/* The index of the route for a path as it was sent, or of `missing_route`. Where several fit, a
 * literal part wins over a {name}. HEAD finds what GET does. */
size_t route_find(Str method, Str path);
/* The methods for which the path has a route. */
StrList route_methods(Arena *arena, Str path);
/* The name in a part of a route's path that is "{name}"; else absent. */
Str route_part_name(Str part);

/* Each makes a map of decoded strings. Errors are ERROR_USAGE. */
MUST_USE bool route_read_path(Arena *arena, const Route *route, Str path, const Value **out,
                              Error *err);
MUST_USE bool route_read_query(Arena *arena, const Route *route, Str query, const Value **out,
                               Error *err);
