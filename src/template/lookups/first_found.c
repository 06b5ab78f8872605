#include "base/path.h"
#include "source/search.h"
#include "template/lookups/support.h"
#include "template/operations.h"
#include "value/convert.h"

enum { FILES, PATHS, SKIP };
static const char *const params[] = {"files", "paths", "skip", NULL};

/* Adds the parts of each text between any of `separators`. An undefined one adds nothing. */
static bool add_parts(Arena *arena, const Value *value, const char *separators, StrList *parts,
                      Error *err) {
    if (value_is_none(value))
        return true;
    if (is_undefined(value))
        return !is_deferred_failure(value) || fail_undefined(err, value);
    for (size_t i = 0; i < list_count(value); i++)
        if (!add_parts(arena, value->items[i], separators, parts, err))
            return false;
    if (value->kind == VALUE_LIST)
        return true;
    if (value->kind != VALUE_STRING)
        return fail(err, "Invalid term supplied. A string, dict or list is required, not '%s'.",
                    value_type_name(value));
    for (const char *at = value->text.ptr; *at; at += strspn(at, separators)) {
        Str part = {at, strcspn(at, separators)};
        if (part.len)
            vec_push(arena, parts, str_copy(arena, part));
        at += part.len;
    }
    return true;
}

static bool add_candidates(const Call *call, const Value *names, StrList *candidates, Error *err) {
    Arena *arena = call->arena;
    StrList files = {0}, paths = {0};
    if (!add_parts(arena, names, ",;", &files, err) ||
        !add_parts(arena, call->args[PATHS], ",:;", &paths, err))
        return false;
    if (paths.count == 0)
        vec_push(arena, &paths, S(""));
    for (size_t i = 0; i < paths.count; i++)
        for (size_t j = 0; j < files.count; j++)
            vec_push(arena, candidates,
                     str_from(path_join(arena, paths.items[i].ptr, files.items[j].ptr)));
    return true;
}

/* A dict sets all the options anew, for itself and the terms after it. */
static bool add_term(Call *call, const Value *term, StrList *candidates, Error *err) {
    if (term->kind == VALUE_MAP) {
        for (size_t i = 0; params[i]; i++)
            call->args[i] = map_get(term, params[i]);
        return add_candidates(call, call->args[FILES], candidates, err);
    }
    if (term->kind != VALUE_LIST)
        return add_candidates(call, term, candidates, err);
    for (size_t i = 0; i < term->count; i++)
        if (!add_term(call, term->items[i], candidates, err))
            return false;
    return true;
}

/* Only `with_first_found` looks in a subfolder, which the task's action decides. */
static const char *subfolder_for(const Call *call) {
    if (!call->in_loop)
        return "";
    const Vars *vars = call->templar->vars;
    Str action = value_text(vars->get(vars, call->arena, S("_task_action")));
    if (str_contains(action, S("template")))
        return "templates";
    return str_contains(action, S("var")) ? "vars" : "files";
}

static bool apply_first_found(Call *call, const Value **out, Error *err) {
    for (size_t i = 0; params[i]; i++)
        if (call->args[i] && is_undefined(call->args[i]))
            return fail_undefined(err, call->args[i]);
    Call own = *call;
    const Value *terms = list_count(call->input) ? call->input : call->args[FILES];
    StrList candidates = {0};
    bool skip = false;
    if ((terms && !add_term(&own, terms, &candidates, err)) ||
        !lookup_bool(&own, params, SKIP, &skip, err))
        return false;
    const Value *search_path = lookup_search_path(call);
    const char *subfolder = subfolder_for(call), *path;
    for (size_t i = 0; i < candidates.count; i++) {
        if (search_file(call->arena, search_path, subfolder, candidates.items[i].ptr, &path, err)) {
            *out = list_wrap(call->arena,
                             value_c_string(call->arena, path_normalize(call->arena, path)));
            return true;
        }
    }
    *out = &value_empty_list;
    return skip || fail(err, "No file was found when using first_found. It looked for %s.",
                        value_to_repr(call->arena, list_of_strings(call->arena, candidates)).ptr);
}

LOOKUP(lookup_first_found) = {
    .name = "first_found",
    .only_looks = true,
    .params = params,
    .flags = FUNCTION_IMPURE | FUNCTION_SHALLOW | FUNCTION_TAKES_UNDEFINED,
    .apply = apply_first_found,
    .summary = "The path of the first of several files that exists.",
};
