#include "server/http/routing.h"

#include "base/encoding.h"
#include "base/utf8.h"
#include "http/form.h"

RECORD_TABLE(routes, Route);

size_t route_count(void) {
    return RECORD_COUNT(routes);
}

const Route *route_at(size_t index) {
    if (index < route_count())
        return RECORD_AT(routes, index);
    return index == route_count() ? &page_route : &missing_route;
}

Str route_part_name(Str part) {
    return str_take_prefix(&part, S("{")) && str_take_suffix(&part, S("}")) ? part : (Str){0};
}

static Str take_part(Str *rest) {
    Str part;
    str_cut(*rest, S("/"), &part, rest);
    return part;
}

/* 0 if the path does not fit. Otherwise, the earlier its literal parts, the higher. */
static uint64_t fit(const Route *route, Str path) {
    uint64_t score = 1;
    size_t at = 0;
    for (const char *wanted = route->path; *wanted; wanted++) {
        if (*wanted == '{') {
            size_t start = at;
            while (at < path.len && path.ptr[at] != '/')
                at++;
            if (at == start)
                return 0;
            wanted = strchr(wanted, '}');
        } else if (at == path.len || path.ptr[at++] != *wanted) {
            return 0;
        } else if (*wanted == '/') {
            score = score * 2 + (wanted[1] != '{');
        }
    }
    return at == path.len ? score : 0;
}

size_t route_find(Str method, Str path) {
    size_t found = route_count() + 1;
    uint64_t best = 0;
    if (str_is(method, "HEAD"))
        method = S("GET");
    for (size_t i = 0; i < route_count(); i++) {
        uint64_t score = str_is(method, route_at(i)->method) ? fit(route_at(i), path) : 0;
        if (score > best) {
            best = score;
            found = i;
        }
    }
    return found;
}

StrList route_methods(Arena *arena, Str path) {
    StrList methods = {0};
    for (size_t i = 0; i < route_count(); i++)
        if (fit(route_at(i), path))
            strlist_add_new(arena, &methods, str_from(route_at(i)->method));
    if (strlist_has(methods, S("GET")))
        vec_push(arena, &methods, S("HEAD"));
    strlist_sort(methods);
    return methods;
}

static bool check_text(Str name, Str text, Error *err) {
    return (utf8_is_valid(text) && !str_has_byte(text, '\0')) ||
           fail_usage(err, "'%.*s' must be text in UTF-8", STR_ARG(name));
}

bool route_read_path(Arena *arena, const Route *route, Str path, const Value **out, Error *err) {
    Value *parameters = map_new(arena);
    *out = parameters;
    for (Str pattern = str_from(route->path); pattern.ptr && path.ptr;) {
        Str name = route_part_name(take_part(&pattern)), text = take_part(&path);
        if (!name.ptr)
            continue;
        Buf decoded = {.arena = arena};
        if (!percent_decode(&decoded, text))
            return fail_usage(err, "the path has a malformed escape");
        if (!check_text(name, buf_str(&decoded), err))
            return false;
        map_set_str(arena, parameters, name, value_borrow(arena, buf_str(&decoded)));
    }
    return true;
}

static StrList query_names(Arena *arena, const Route *route) {
    StrList names = {0};
    for (const QueryParameter *known = route->query; known && known->name; known++)
        vec_push(arena, &names, str_from(known->name));
    return names;
}

bool route_read_query(Arena *arena, const Route *route, Str query, const Value **out, Error *err) {
    const Value *all;
    if (!form_parse(arena, query, &all, err))
        return fail_context(err, "the query");
    Value *listed = map_new(arena);
    StrList known = query_names(arena, route);
    *out = listed;
    for (size_t i = 0; i < all->count; i++) {
        Str name = value_text(all->entries[i].key);
        if (!strlist_has(known, name) && route->ignores_unknown_query)
            continue;
        if (!strlist_has(known, name))
            return fail_usage(err, "unknown query parameter '%.100s'; this route takes %s",
                              name.ptr, known.count ? str_join(arena, known, S(", ")).ptr : "none");
        if (!check_text(name, value_text(all->entries[i].value), err))
            return false;
        map_set_str(arena, listed, name, all->entries[i].value);
    }
    return true;
}
