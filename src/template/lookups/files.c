/* Lookups that read or list the controller's files. */
#include "base/file.h"
#include "base/path.h"
#include "source/search.h"
#include "template/lookups/support.h"
#include "template/text.h"

#include <dirent.h>
#include <fnmatch.h>

enum { LSTRIP, RSTRIP };
static const char *const file_params[] = {"lstrip", "rstrip", NULL};

static bool add_file(Call *call, const Value *term, Value *results, Error *err) {
    bool lstrip = false, rstrip = true;
    const char *path;
    Str text;
    if (!lookup_bool(call, file_params, LSTRIP, &lstrip, err) ||
        !lookup_bool(call, file_params, RSTRIP, &rstrip, err) ||
        !lookup_read_file(call, term->text, &path, &text, err))
        return false;
    if (lstrip)
        text = text_strip_start(text, (Str){0});
    if (rstrip)
        text = text_strip_end(text, (Str){0});
    list_push(call->arena, results, value_string(call->arena, text));
    return true;
}

TERM_LOOKUP(lookup_file, add_file, .name = "file", .only_looks = true, .params = file_params,
            .summary = "The text of each file, without white space at its end.");

static bool add_unvaulted(Call *call, const Value *term, Value *results, Error *err) {
    const char *path;
    Str text;
    if (!lookup_read_file(call, term->text, &path, &text, err))
        return false;
    list_push(call->arena, results, value_borrow(call->arena, text));
    return true;
}

TERM_LOOKUP(lookup_unvault, add_unvaulted, .name = "unvault", .only_looks = true,
            .summary = "The whole text of each file, decrypted if it is a vault.");

/* In the folder's own order, which is what Ansible gives. Says whether any file matched. */
static bool add_matches(Arena *arena, const char *folder, const char *pattern, Value *results) {
    size_t count_before = results->count;
    DIR *listing = opendir(folder);
    if (!listing)
        return false;
    for (const struct dirent *entry; (entry = readdir(listing));) {
        if (fnmatch(pattern, entry->d_name, FNM_PERIOD | FNM_NOESCAPE) != 0)
            continue;
        const char *path = path_join(arena, folder, entry->d_name);
        if (file_is_regular(path))
            list_push(arena, results, value_c_string(arena, path));
    }
    closedir(listing);
    return results->count > count_before;
}

static bool add_glob(Call *call, const Value *term, Value *results, Error *err) {
    Arena *arena = call->arena;
    const Value *search_path = lookup_search_path(call);
    const char *pattern = path_name(term->text.ptr), *folder = path_parent(arena, term->text.ptr);
    if (*folder) {
        if (search_file(arena, search_path, "files", folder, &folder, err))
            add_matches(arena, folder, pattern, results);
        else
            warning("Unable to find '%s' in expected paths.", folder);
        return true;
    }
    for (size_t i = 0; i < search_path->count; i++) {
        folder = value_text(search_path->items[i]).ptr;
        if (folder && (add_matches(arena, path_join(arena, folder, "files"), pattern, results) ||
                       add_matches(arena, folder, pattern, results)))
            break;
    }
    return true;
}

TERM_LOOKUP(lookup_fileglob, add_glob, .name = "fileglob", .only_looks = true,
            .summary = "The paths of the files in one folder whose names fit a pattern.");

static const char *const template_params[] = {
    "template_vars",       "trim_blocks",          "variable_start_string",
    "variable_end_string", "comment_start_string", "comment_end_string",
    "convert_data",        "jinja2_native",        NULL,
};

static bool add_rendered(Call *call, const Value *term, Value *results, Error *err) {
    Arena *arena = call->arena;
    const char *path;
    if (!search_file(arena, lookup_search_path(call), "templates", term->text.ptr, &path, err))
        return fail_context(err, "the template file %s could not be found for the lookup",
                            term->text.ptr);
    Value *options = map_new(arena);
    for (size_t i = 0; template_params[i]; i++)
        if (!value_is_none(call->args[i]))
            map_set(arena, options, template_params[i], call->args[i]);
    Templar templar = *call->templar;
    const Value *extra = map_get(options, "template_vars"), *rendered;
    if (extra && extra->kind != VALUE_MAP)
        return fail(err, "template_vars must be a dict, not a %s", value_type_name(extra));
    if (extra)
        templar.vars = vars_over(arena, extra, templar.vars);
    if (!template_evaluate_file(&templar, path, options, &rendered, err))
        return false;
    /* A template that gives nothing is none, but a blank file is no template. */
    Str source = value_is_none(rendered) ? file_read_optional(arena, path) : (Str){0};
    if (source.ptr && str_trim(source).len == 0)
        rendered = value_borrow(arena, source);
    list_push(arena, results, rendered);
    return true;
}

TERM_LOOKUP(lookup_template, add_rendered, .name = "template", .only_looks = true,
            .params = template_params, .summary = "Each template file, rendered.");
