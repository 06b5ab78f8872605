/* Decides whether a name means a Python plugin, from the files alone. */
#include "base/file.h"
#include "base/path.h"
#include "base/regex.h"
#include "base/rehearsal.h"
#include "plugin/finder.h"
#include "template/python/functions.h"
#include "template/python/record.h"

#include <ctype.h>
#include <pthread.h>

static const PluginKind plugin_kinds[] = {[FUNCTION_FILTER] = PLUGIN_FILTER,
                                          [FUNCTION_TEST] = PLUGIN_TEST,
                                          [FUNCTION_LOOKUP] = PLUGIN_LOOKUP};

/* Compiled templates point to the records, so those stay when the folders change. */
static struct {
    pthread_mutex_t lock;
    Arena *arena;
    struct {
        const Value *folders;
        Value *meanings;
    } kinds[COUNT_OF(plugin_kinds)];
} known = {PTHREAD_MUTEX_INITIALIZER};

static const ObjectClass meaning_class = {.name = "function"};

static const Function *new_record(FunctionKind kind, Str name, const char *path,
                                  const Value *folders, const Function *native) {
    PythonFunction *record = arena_one(known.arena, PythonFunction);
    *record = (PythonFunction){.function = {.name = str_to_c(known.arena, name),
                                            .flags = FUNCTION_REST | FUNCTION_KEYWORDS |
                                                     FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW |
                                                     FUNCTION_IMPURE,
                                            .apply = python_function_apply,
                                            .variant = record},
                               .kind = kind,
                               .path = path ? str_to_c(known.arena, str_from(path)) : NULL,
                               .folders = folders,
                               .native = native};
    return &record->function;
}

/* The files in `folders` that may hold filters or tests. */
static StrList python_files(Arena *arena, const Value *folders) {
    StrList paths = {0};
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i]->text.ptr;
        StrList names = folder_list_optional(arena, folder);
        for (size_t j = 0; j < names.count; j++)
            if (str_ends_with(names.items[j], S(".py")))
                vec_push(arena, &paths, str_from(path_join(arena, folder, names.items[j].ptr)));
    }
    return paths;
}

/* Many files mention "default" or "list". To replace a native function, a file must give the name a
 * value, or have it in the method that lists its functions. */
static const char *find_replacement(Arena *arena, const Value *folders, Str name) {
    if (!isalpha((unsigned char)*name.ptr))
        return NULL;
    Str pattern = str_format(
        arena,
        "['\"]%1$s['\"] *(: *[A-Za-z_(]|\\] *=[^=])|"
        "def (filters|tests)\\((?:(?!\\n *def |\\n\\w)[\\s\\S])*?(['\"]%1$s['\"]|\\b%1$s *=[^=])",
        str_to_c(arena, name));
    Error err = {.arena = arena};
    const Regex *regex;
    if (!regex_compile(arena, pattern, 0, &regex, &err))
        return NULL;
    StrList paths = python_files(arena, folders);
    for (size_t i = 0; i < paths.count; i++) {
        bool matches;
        Str text = file_read_optional(arena, paths.items[i].ptr);
        if (!regex_test(regex, text, REGEX_ANYWHERE, &matches, &err) || matches)
            return paths.items[i].ptr;
    }
    return NULL;
}

static const Function *find_override(FunctionKind kind, Str name, const Function *native) {
    SCRATCH(scratch);
    const Value *folders = plugin_folders(plugin_kinds[kind]);
    const Plugin *own = plugin_find_override(plugin_kinds[kind], name, NULL);
    const char *path = kind != FUNCTION_LOOKUP ? find_replacement(scratch, folders, name)
                       : own                   ? own->path
                                               : NULL;
    return path ? new_record(kind, name, path, folders, native) : native;
}

/* Where a filter or test may be whose name no file spells out. */
static const Value *folders_to_ask(FunctionKind kind, Str name, const Plugin *plugin) {
    Str collection, rest;
    if (kind == FUNCTION_LOOKUP || plugin->is_removed)
        return &value_empty_list;
    if (plugin->origin == PLUGIN_IN_PROJECT || (!plugin->path && !str_has_byte(name, '.')))
        return plugin_folders(plugin_kinds[kind]);
    if (!collection_split(str_from(plugin->name), &collection, &rest) ||
        !collection_folder(collection) || (!plugin->path && str_is(collection, "ansible.builtin")))
        return &value_empty_list;
    Value *folder = value_format(known.arena, "%s/plugins/%s/%s", collection_folder(collection),
                                 plugin_kind_name(plugin_kinds[kind]),
                                 str_replace(known.arena, rest, S("."), S("/")).ptr);
    return list_wrap(known.arena,
                     value_c_string(known.arena, path_parent(known.arena, folder->text.ptr)));
}

static const Function *find_plugin(FunctionKind kind, Str name) {
    SCRATCH(scratch);
    const Plugin *plugin = plugin_find(plugin_kinds[kind], name, NULL);
    bool is_own = plugin->origin == PLUGIN_IN_PROJECT;
    const Function *native = is_own ? NULL : function_named(kind, str_from(plugin->name));
    if (native && !plugin->is_removed)
        return native;
    const Value *folders = folders_to_ask(kind, name, plugin);
    if (!plugin->path && python_files(scratch, folders).count == 0)
        return NULL;
    if (plugin->deprecation)
        warning("%s", plugin->deprecation);
    bool is_guess = !plugin->path && !str_has_byte(name, '.');
    return new_record(kind, is_guess ? name : str_from(plugin->name), plugin->path, folders, NULL);
}

const Function *python_function_for(FunctionKind kind, Str name, const Function *native) {
    if (kind == FUNCTION_GLOBAL)
        return native;
    str_take_prefix(&name, S("ansible.legacy."));
    const Value *folders = plugin_folders(plugin_kinds[kind]);
    if (native && (folders->count == 0 || str_has_byte(name, '.')))
        return native;
    pthread_mutex_lock(&known.lock);
    known.arena = known.arena ? known.arena : arena_new();
    if (known.kinds[kind].folders != folders)
        known.kinds[kind].meanings = map_new(known.arena);
    known.kinds[kind].folders = folders;
    const Value *meaning = map_get_str(known.kinds[kind].meanings, name);
    const Function *function = meaning  ? meaning->data
                               : native ? find_override(kind, name, native)
                                        : find_plugin(kind, name);
    if (!meaning && function && !rehearsal_is_spoiled())
        map_put(known.arena, known.kinds[kind].meanings, value_string(known.arena, name),
                value_object(known.arena, &meaning_class, function));
    pthread_mutex_unlock(&known.lock);
    return function;
}

const char *python_function_problem(FunctionKind kind, Str name) {
    if (kind == FUNCTION_GLOBAL)
        return NULL;
    const Plugin *plugin = plugin_find(plugin_kinds[kind], name, NULL);
    bool is_builtin = str_starts_with(str_from(plugin->name), S("ansible.builtin."));
    return is_builtin && !plugin->is_removed ? NULL : plugin->problem;
}
