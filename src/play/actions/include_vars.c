#include "base/file.h"
#include "base/path.h"
#include "base/regex.h"
#include "play/run/execution.h"
#include "source/combine.h"
#include "source/search.h"

enum { BEHAVIOUR_REPLACE, BEHAVIOUR_MERGE };

typedef struct {
    const char *file, *dir, *name;
    int64_t depth;
    Str files_matching;
    const Value *ignore_files;
    StrList extensions;
    bool ignore_unknown_extensions;
    int hash_behaviour;
} IncludeVars;

typedef struct {
    const IncludeVars *args;
    ActionCall *call;
    Value *vars, *files;
} Reading;

static bool read_file(Reading *reading, const char *path, Error *err) {
    ActionCall *call = reading->call;
    Loader *loader = template_env_loader(call->templar->env);
    const Value *vars;
    Str text;
    bool was_vault;
    if (!loader_data(loader, path, &vars, err))
        return false;
    if (!value_is_none(vars) && vars->kind != VALUE_MAP)
        return fail_at(err, value_pos(vars), "%s must be stored as a dictionary/hash", path);
    /* The result would show what was encrypted. */
    if (!loader_read(loader, call->arena, path, &text, &was_vault, err))
        return false;
    call->attempt->no_log |= was_vault;
    vars_update(call->arena, reading->vars, vars);
    list_push(call->arena, reading->files, value_c_string(call->arena, path));
    return true;
}

static bool matches(Arena *arena, Str pattern, const char *name, bool *found, Error *err) {
    const Regex *regex;
    return regex_compile(arena, pattern, 0, &regex, err) &&
           regex_test(regex, str_from(name), REGEX_ANYWHERE, found, err);
}

static bool is_wanted(const Reading *reading, const char *name, bool *wanted, Error *err) {
    const IncludeVars *args = reading->args;
    Arena *arena = reading->call->arena;
    *wanted = true;
    if (args->files_matching.len && !matches(arena, args->files_matching, name, wanted, err))
        return false;
    const Value *ignored = list_wrap(arena, args->ignore_files);
    for (size_t i = 0; i < ignored->count; i++) {
        Str rest = value_text(ignored->items[i]), pattern;
        while (*wanted && str_next_word(&rest, &pattern)) {
            bool found;
            if (!matches(arena, str_format(arena, "%.*s$", STR_ARG(pattern)), name, &found, err))
                return false;
            *wanted = !found;
        }
    }
    if (!*wanted || strlist_has(args->extensions, str_skip(str_from(path_extension(name)), 1)))
        return true;
    *wanted = false;
    return args->ignore_unknown_extensions ||
           fail(err, "%s does not have a valid extension: %s", name,
                str_join(arena, args->extensions, S(", ")).ptr);
}

/* A folder's own files come before those of its subfolders. */
static bool read_folder(Reading *reading, const char *folder, int64_t depth, Error *err) {
    Arena *arena = reading->call->arena;
    const Role *role = reading->call->attempt->scope.step->role;
    StrList names, subfolders = {0};
    if (!vars_folder_list(arena, folder, depth, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i].ptr);
        bool wanted;
        if (file_is_folder(path))
            vec_push(arena, &subfolders, str_from(path));
        else if (role && !strcmp(path, path_join(arena, role->path->text.ptr, "vars/main.yml")))
            continue; /* the role has it already, at a lower precedence */
        else if (!is_wanted(reading, names.items[i].ptr, &wanted, err) ||
                 (wanted && !read_file(reading, path, err)))
            return false;
    }
    for (size_t i = 0; depth != reading->args->depth && i < subfolders.count; i++)
        if (!read_folder(reading, subfolders.items[i].ptr, depth + 1, err))
            return false;
    return true;
}

static bool read_source(Reading *reading, Error *err) {
    const IncludeVars *args = reading->args;
    ActionCall *call = reading->call;
    const char *path;
    if (!args->file && !args->dir)
        return fail(err,
                    "Could not find file: include_vars was given neither a 'file' nor a 'dir'");
    const char *name =
        str_to_c(call->arena, str_trim_end(str_from(args->file ? args->file : args->dir)));
    if (!search_file(call->arena, call->search_path, "vars", name, &path, err))
        return false;
    if (args->file)
        return read_file(reading, path, err);
    return file_is_folder(path) ? read_folder(reading, path, 1, err)
                                : fail(err, "%s is not a directory", path);
}

static bool include_vars_run(ActionCall *call, const void *given, Error *err) {
    const IncludeVars *args = given;
    Arena *arena = call->arena;
    Reading reading = {args, call, map_new(arena), list_new(arena)};
    action_set(call, "ansible_facts", &value_empty_map);
    action_set(call, "ansible_included_var_files", reading.files);
    if (!read_source(&reading, err)) {
        action_set(call, "message", value_string(arena, err->message));
        return false;
    }
    Value *vars = reading.vars;
    if (args->name) {
        vars = map_new(arena);
        map_set(arena, vars, args->name, reading.vars);
    }
    const Vars *known = call->templar->vars;
    for (size_t i = 0; i < vars->count; i++) {
        MapEntry entry = vars->entries[i];
        const Value *old = args->hash_behaviour == BEHAVIOUR_MERGE
                               ? known->get(known, arena, value_text(entry.key))
                               : NULL;
        if (value_is(old, VALUE_MAP) && entry.value->kind == VALUE_MAP)
            map_put(arena, vars, entry.key, map_merge_deep(arena, old, entry.value));
    }
    action_set(call, "ansible_facts", vars);
    return attempt_set_vars(call->attempt, STORED_INCLUDED, vars, err);
}

ACTION(action_include_vars) = {
    .name = "include_vars",
    .summary = "Loads variables from a file, or from the files of a folder.",
    .flags = ACTION_CHECK | ACTION_TRUSTED | ACTION_FREE_FORM | ACTION_REHEARSED,
    .args = ARGS(
        ARG_STR(IncludeVars, file, .aliases = WORDS("_raw_params"),
                .excludes = WORDS("dir", "depth", "files_matching", "ignore_files"),
                .help = "A YAML or JSON file, looked for in `vars` first."),
        ARG_STR(IncludeVars, dir, .help = "A folder whose files are read in order of name."),
        ARG_STR(IncludeVars, name, .help = "Put them all under this one variable."),
        ARG_INT(IncludeVars, depth, .fallback = "0", .help = "Levels of `dir` to read; 0 is all."),
        ARG_TEXT(IncludeVars, files_matching, .help = "Read only names that match this pattern."),
        ARG_ANY(IncludeVars, ignore_files, .help = "Patterns for the ends of names to pass over."),
        ARG_STRINGS(IncludeVars, extensions, .fallback = "json,yaml,yml",
                    .help = "The extensions that files in `dir` may have."),
        ARG_BOOL(IncludeVars, ignore_unknown_extensions, .fallback = "no",
                 .help = "Pass over other files instead of failing."),
        ARG_CHOICE(IncludeVars, hash_behaviour, .choices = WORDS("replace", "merge"),
                   .help = "With `merge`, dictionaries are merged into those already defined.")),
    .args_size = sizeof(IncludeVars),
    .run = include_vars_run,
};
