/* What a request that fits no route may have meant. */
#include "server/http/internal.h"

enum { SHOWN_ROUTES = 3, STEM_LENGTH = 4, PART_LIMIT = 12 };

static bool has_route(Arena *arena, Str path) {
    return route_methods(arena, path).count;
}

static Str with_action_joined(Arena *arena, Str path) {
    Str plan, action, phase, rest;
    return str_cut(path, S("/actions/"), &plan, &action) && str_cut(action, S("/"), &phase, &rest)
               ? str_format(arena, "%.*s/actions/%.*s%%2F%.*s", STR_ARG(plan), STR_ARG(phase),
                            STR_ARG(rest))
               : path;
}

Str guess_path(Arena *arena, Str path) {
    Str mended = path;
    str_take_suffix(&mended, S("/"));
    if (!has_route(arena, mended))
        mended = with_action_joined(arena, mended);
    return has_route(arena, mended) ? str_copy(arena, mended) : path;
}

static StrList parts_of(Arena *arena, Str path) {
    StrList parts = {0};
    for (Str part; path.len && parts.count < PART_LIMIT;) {
        str_cut(path, S("/"), &part, &path);
        if (part.len && !str_is_one_of(part, WORDS("api", "v1")) && !route_part_name(part).ptr)
            vec_push(arena, &parts, part);
    }
    return parts;
}

/* As "approvals" does "approve", and "hooks" does "webhook". */
static bool any_resembles(StrList asked, Str known) {
    for (size_t i = 0; i < asked.count; i++)
        if (asked.items[i].len >= STEM_LENGTH &&
            str_contains(known, str_slice(asked.items[i], 0, STEM_LENGTH)))
            return true;
    return false;
}

/* 0 if they have no word in common. */
static int likeness(Arena *arena, const Route *route, Str method, StrList asked) {
    StrList known = parts_of(arena, str_from(route->path));
    int shared = 0;
    for (size_t i = 0; i < known.count; i++)
        shared += any_resembles(asked, known.items[i]);
    int others = (int)known.count - shared;
    bool does_alike = str_is(method, route->method) ||
                      (str_is(method, "POST") && strcmp(route->method, "PUT") == 0);
    return shared ? 8 * shared + 4 * does_alike - others : 0;
}

const char *guess_advice(Arena *arena, Str method, Str path) {
    StrList asked = parts_of(arena, path), nearest = {0};
    int *scores = arena_array(arena, int, route_count());
    for (size_t i = 0; i < route_count(); i++)
        scores[i] = likeness(arena, route_at(i), method, asked);
    while (nearest.count < SHOWN_ROUTES) {
        size_t best = 0;
        for (size_t i = 1; i < route_count(); i++)
            best = scores[i] > scores[best] ? i : best;
        if (!scores[best])
            break;
        scores[best] = 0;
        vec_push(arena, &nearest,
                 str_format(arena, "%s %s", route_at(best)->method, route_at(best)->path));
    }
    return str_format(arena, "/api/v1/openapi.json has every route%s%s",
                      nearest.count ? ", such as " : "", str_join(arena, nearest, S(", ")).ptr)
        .ptr;
}
