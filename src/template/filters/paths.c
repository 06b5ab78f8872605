/* Filters on paths, with the meanings of Python's os.path and ntpath. */
#include "base/file.h"
#include "base/path.h"
#include "template/filters/support.h"

#include <glob.h>

static bool path_of(const Value *value, const char **path, Error *err) {
    if (value->kind != VALUE_STRING)
        return fail(err, "expected str, bytes or os.PathLike object, not %s",
                    value_type_name(value));
    *path = value->text.ptr;
    return !str_has_byte(value->text, '\0') || fail(err, "a path cannot hold a NUL byte");
}

static const char *base_name(UNUSED Arena *arena, const char *path) {
    return path_name(path);
}

static Str with_slashes(Arena *arena, const char *path) {
    return str_replace(arena, str_from(path), S("\\"), S("/"));
}

/* How long a Windows path's "C:" or "\\host\share" is. */
static size_t drive_length(Str path) {
    if (!str_starts_with(path, S("//")))
        return str_starts_with(str_skip(path, 1), S(":")) && path.ptr[0] != '/' ? 2 : 0;
    size_t at = str_equal_folded(str_slice(path, 0, 8), S("//?/UNC/")) ? 8 : 2;
    for (int separators = 0; at < path.len; at++)
        if (path.ptr[at] == '/' && ++separators == 2)
            break;
    return at;
}

static const char *windows_name(Arena *arena, const char *path) {
    Str slashed = with_slashes(arena, path);
    return path + (path_name(slashed.ptr + drive_length(slashed)) - slashed.ptr);
}

static const char *windows_parent(Arena *arena, const char *path) {
    Str slashed = with_slashes(arena, path);
    size_t drive = drive_length(slashed), root = drive + (slashed.ptr[drive] == '/');
    size_t end = (size_t)(windows_name(arena, path) - path);
    while (end > root && slashed.ptr[end - 1] == '/')
        end--;
    return str_to_c(arena, (Str){path, end});
}

typedef struct {
    const char *(*change)(Arena *arena, const char *path);
} PathChange;

static bool change_apply(Call *call, const Value **out, Error *err) {
    const PathChange *variant = call->variant;
    const char *path;
    return path_of(call->input, &path, err) &&
           give_text(call, out, str_from(variant->change(call->arena, path)));
}

#define PATH_FILTER(id, change, purity, text)                                                      \
    FILTER(filter_##id) = {.name = #id,                                                            \
                           .flags = (purity),                                                      \
                           .only_looks = true,                                                     \
                           .apply = change_apply,                                                  \
                           .variant = &(const PathChange){change},                                 \
                           .summary = (text)}

PATH_FILTER(basename, base_name, 0, "What follows a path's last slash.");
PATH_FILTER(dirname, path_parent, 0, "What precedes a path's last slash.");
PATH_FILTER(normpath, path_normalize, 0, "A path without '.', '..' and doubled slashes.");
PATH_FILTER(realpath, path_real, FUNCTION_IMPURE, "A path on the controller, its links resolved.");
PATH_FILTER(expanduser, path_expand_home, FUNCTION_IMPURE, "A path with the controller's '~'.");
PATH_FILTER(expandvars, path_expand_variables, FUNCTION_IMPURE,
            "Text with the controller's environment variables filled in.");
PATH_FILTER(win_basename, windows_name, 0, "The last part of a Windows path.");
PATH_FILTER(win_dirname, windows_parent, 0, "The folder of a Windows path.");

static bool give_halves(Call *call, const Value **out, size_t at) {
    Str path = call->input->text;
    return op_give(out, tuple_of_two(call->arena, value_string(call->arena, str_slice(path, 0, at)),
                                     value_string(call->arena, str_skip(path, at))));
}

static bool splitext_apply(Call *call, const Value **out, Error *err) {
    const char *path;
    return path_of(call->input, &path, err) &&
           give_halves(call, out, strlen(path) - strlen(path_extension(path)));
}

FILTER(filter_splitext) = {
    .name = "splitext",
    .apply = splitext_apply,
    .summary = "A path and its extension, as a pair.",
};

static bool win_splitdrive_apply(Call *call, const Value **out, Error *err) {
    const char *path;
    return path_of(call->input, &path, err) &&
           give_halves(call, out, drive_length(with_slashes(call->arena, path)));
}

FILTER(filter_win_splitdrive) = {
    .name = "win_splitdrive",
    .apply = win_splitdrive_apply,
    .summary = "A Windows path's drive or share and the rest, as a pair.",
};

static bool path_join_apply(Call *call, const Value **out, Error *err) {
    if (call->input->kind == VALUE_STRING)
        return op_give(out, call->input);
    if (!list_count(call->input))
        return fail(err, "|path_join expects string or sequence, got %s instead.",
                    value_to_repr(call->arena, call->input).ptr);
    const char *joined = "", *part;
    for (size_t i = 0; i < call->input->count; i++) {
        if (!path_of(call->input->items[i], &part, err))
            return false;
        joined = path_join(call->arena, joined, part);
    }
    return give_text(call, out, str_from(joined));
}

FILTER(filter_path_join) = {
    .name = "path_join",
    .apply = path_join_apply,
    .summary = "Parts as one path. An absolute part drops those before it.",
};

static StrList path_parts(Arena *arena, const char *path) {
    StrList parts = {0};
    for (Str part, rest = str_from(path); rest.ptr;) {
        str_cut(rest, S("/"), &part, &rest);
        if (part.len && !str_is(part, "."))
            vec_push(arena, &parts, part);
    }
    return parts;
}

static size_t count_shared(StrList a, StrList b) {
    size_t count = 0;
    while (count < MIN(a.count, b.count) && str_equal(a.items[count], b.items[count]))
        count++;
    return count;
}

static bool commonpath_apply(Call *call, const Value **out, Error *err) {
    if (!list_count(call->input))
        return fail(err, "|commonpath expects a sequence of paths, got %s instead.",
                    value_to_repr(call->arena, call->input).ptr);
    const char *first, *path;
    if (!path_of(call->input->items[0], &first, err))
        return false;
    StrList common = path_parts(call->arena, first);
    for (size_t i = 1; i < call->input->count; i++) {
        if (!path_of(call->input->items[i], &path, err))
            return false;
        if ((path[0] == '/') != (first[0] == '/'))
            return fail(err, "Can't mix absolute and relative paths");
        common.count = count_shared(common, path_parts(call->arena, path));
    }
    return op_give(out, value_format(call->arena, "%s%s", first[0] == '/' ? "/" : "",
                                     str_join(call->arena, common, S("/")).ptr));
}

FILTER(filter_commonpath) = {
    .name = "commonpath",
    .apply = commonpath_apply,
    .summary = "The longest start that all the paths share.",
};

static bool relpath_apply(Call *call, const Value **out, Error *err) {
    Arena *arena = call->arena;
    const char *path, *start = ".";
    if (!path_of(call->input, &path, err) ||
        (!value_is_none(call->args[0]) && !path_of(call->args[0], &start, err)))
        return false;
    if (!path[0])
        return fail(err, "no path specified");
    StrList to = path_parts(arena, path_absolute(arena, path)), steps = {0};
    StrList from = path_parts(arena, path_absolute(arena, start));
    size_t shared = count_shared(from, to);
    for (size_t i = shared; i < from.count; i++)
        vec_push(arena, &steps, S(".."));
    for (size_t i = shared; i < to.count; i++)
        vec_push(arena, &steps, to.items[i]);
    return give_text(call, out, steps.count ? str_join(arena, steps, S("/")) : S("."));
}

FILTER(filter_relpath) = {
    .name = "relpath",
    .params = WORDS("start"),
    .apply = relpath_apply,
    .summary = "The way to a path from `start`, or from the controller's working folder.",
};

static bool fileglob_apply(Call *call, const Value **out, Error *err) {
    const char *pattern;
    if (!path_of(call->input, &pattern, err))
        return false;
    Value *files = list_new(call->arena);
    SCOPED(globfree) glob_t found = {0};
    glob(pattern, GLOB_NOESCAPE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++)
        if (file_is_regular(found.gl_pathv[i]))
            list_push(call->arena, files, value_c_string(call->arena, found.gl_pathv[i]));
    return op_give(out, files);
}

FILTER(filter_fileglob) = {
    .name = "fileglob",
    .only_looks = true,
    .flags = FUNCTION_IMPURE,
    .apply = fileglob_apply,
    .summary = "The controller's files whose paths match a shell pattern.",
};
