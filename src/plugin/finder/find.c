/* From a plugin's name to its file. */
#include "base/file.h"
#include "base/path.h"
#include "plugin/finder/memory.h"
#include "value/convert.h"

enum { REDIRECT_LIMIT = 32 };

static const Plugin nothing;

static StrList folder_names(Arena *lasting, const char *folder) {
    Str key = str_format(lasting, "names %s", folder);
    const StrList *known = memory_recall(key);
    if (known)
        return *known;
    StrList *names = arena_one(lasting, StrList);
    *names = folder_list_optional(lasting, folder);
    memory_keep(key, names);
    return *names;
}

/* A module may be in any language, so any ending will do but those of documents and leftovers. */
static bool is_module_file(Str file, Str name) {
    return str_take_prefix(&file, name) &&
           (file.len == 0 ||
            (str_find_last(file, S(".")) == 0 && !str_ends_with(file, S("~")) &&
             !str_is_one_of(file, WORDS(".pyc", ".pyo", ".swp", ".bak", ".rpm", ".md", ".txt",
                                        ".rst", ".yaml", ".yml", ".ini", ".ps1"))));
}

static bool quotes_name(const char *path, Str name) {
    SCRATCH(scratch);
    Str text = file_read_optional(scratch, path);
    return str_contains(text, str_format(scratch, "'%.*s'", STR_ARG(name))) ||
           str_contains(text, str_format(scratch, "\"%.*s\"", STR_ARG(name)));
}

static const char *find_in_folder(Arena *lasting, PluginKind kind, const char *folder, Str name) {
    const char *python = str_format(lasting, "%s/%.*s.py", folder, STR_ARG(name)).ptr;
    if (file_is_regular(python))
        return python;
    if (kind == PLUGIN_MODULE_UTILS) {
        const char *package = path_join(lasting, folder, str_to_c(lasting, name));
        return file_is_folder(package) ? package : NULL;
    }
    bool holds_many = kind == PLUGIN_FILTER || kind == PLUGIN_TEST;
    StrList files = folder_names(lasting, folder);
    for (size_t i = 0; i < files.count; i++) {
        Str file = files.items[i];
        if (holds_many ? !str_ends_with(file, S(".py"))
                       : kind != PLUGIN_MODULE || !is_module_file(file, name))
            continue;
        const char *path = path_join(lasting, folder, file.ptr);
        if (holds_many ? quotes_name(path, name) : file_is_regular(path))
            return path;
    }
    return NULL;
}

/* In a collection, the dots of a name are folders. */
static const char *find_below(Arena *lasting, PluginKind kind, const char *folder, Str name) {
    const char *path = path_join(lasting, folder, str_replace(lasting, name, S("."), S("/")).ptr);
    return find_in_folder(lasting, kind, path_parent(lasting, path), str_from(path_name(path)));
}

static const char *kind_folder(Arena *arena, PluginKind kind, Str collection, const char *home) {
    bool at_top = str_is(collection, "ansible.builtin") &&
                  (kind == PLUGIN_MODULE || kind == PLUGIN_MODULE_UTILS);
    return str_format(arena, "%s/%s%s", home, at_top ? "" : "plugins/", plugin_kind_name(kind)).ptr;
}

static const char *describe_end(Arena *arena, const char *name, const Value *notice, bool is_over) {
    Buf text = {.arena = arena};
    buf_format(&text, "%s has been %s.", name, is_over ? "removed" : "deprecated");
    Str advice = str_trim(value_text(map_get(notice, "warning_text")));
    if (advice.len)
        buf_format(&text, " %.*s%s", STR_ARG(advice), str_ends_with(advice, S(".")) ? "" : ".");
    const Value *version = map_get(notice, "removal_version"),
                *date = map_get(notice, "removal_date");
    if (version || date)
        buf_format(&text, " It %s removed %s %s.", is_over ? "was" : "will be",
                   version ? "in version" : "after",
                   value_to_str(arena, version ? version : date).ptr);
    return buf_str(&text).ptr;
}

const char *collection_describe_absence(Arena *arena, Str collection) {
    const AnsibleCore *core;
    Error err = {.arena = arena};
    if (str_is(collection, "ansible.builtin") && !ansible_core_find(&core, &err))
        return err.message.ptr;
    return str_format(arena,
                      "the collection %.*s is not installed on the controller: run `muster galaxy "
                      "collection install %.*s` there",
                      STR_ARG(collection), STR_ARG(collection))
        .ptr;
}

/* Looks at one name. Returns true if runtime.yml has put another in its place. */
static bool follow_name(Arena *lasting, PluginKind kind, Plugin *plugin) {
    Str collection, name;
    if (!collection_split(str_from(plugin->name), &collection, &name)) {
        plugin->problem = str_format(lasting, "%s is not a plugin's name", plugin->name).ptr;
        return false;
    }
    plugin->collection = str_to_c(lasting, collection);
    const char *home = collection_folder(collection);
    if (!home) {
        plugin->problem = collection_describe_absence(lasting, collection);
        return false;
    }
    const Value *routes = map_get(collection_runtime(collection), "plugin_routing");
    const Value *route = map_get_str(map_get(routes, plugin_kind_name(kind)), name);
    if (map_get(route, "deprecation"))
        plugin->deprecation =
            describe_end(lasting, plugin->name, map_get(route, "deprecation"), false);
    if (map_get(route, "tombstone")) {
        plugin->is_removed = true;
        plugin->problem = describe_end(lasting, plugin->name, map_get(route, "tombstone"), true);
        return false;
    }
    const char *redirect = value_text(map_get(route, "redirect")).ptr;
    if (redirect) {
        plugin->name = redirect;
        return true;
    }
    plugin->action = value_text(map_get(route, "action_plugin")).ptr;
    plugin->path = find_below(lasting, kind, kind_folder(lasting, kind, collection, home), name);
    if (plugin->path)
        plugin->origin =
            str_is(collection, "ansible.builtin") ? PLUGIN_IN_CORE : PLUGIN_IN_COLLECTION;
    else
        plugin->problem = str_format(lasting, "%s, installed in %s, has no '%s' among its %s%s",
                                     plugin->collection, home, name.ptr, plugin_kind_name(kind),
                                     kind <= PLUGIN_MODULE_UTILS ? "" : " plugins")
                              .ptr;
    return false;
}

static const Plugin *find_by_full_name(Arena *lasting, PluginKind kind, Str name) {
    Plugin *plugin = arena_one(lasting, Plugin);
    plugin->name = str_to_c(lasting, name);
    for (int redirects = 0; redirects <= REDIRECT_LIMIT; redirects++)
        if (!follow_name(lasting, kind, plugin))
            return plugin;
    plugin->problem =
        str_format(lasting, "the redirects of %.*s form a loop, or there are more than %d",
                   STR_ARG(name), REDIRECT_LIMIT)
            .ptr;
    return plugin;
}

static const Plugin *find_in_project(Arena *lasting, PluginKind kind, Str name) {
    const Value *folders = plugin_folders(kind);
    for (size_t i = 0; i < folders->count; i++) {
        const char *folder = folders->items[i]->text.ptr;
        const char *path = kind == PLUGIN_MODULE_UTILS
                               ? find_below(lasting, kind, folder, name)
                               : find_in_folder(lasting, kind, folder, name);
        /* A leading underscore marks a module as deprecated, and is no part of its name. */
        if (!path && kind == PLUGIN_MODULE)
            path =
                find_in_folder(lasting, kind, folder, str_format(lasting, "_%.*s", STR_ARG(name)));
        if (!path)
            continue;
        Plugin *plugin = arena_one(lasting, Plugin);
        *plugin = (Plugin){PLUGIN_IN_PROJECT, .name = str_to_c(lasting, name), .path = path};
        return plugin;
    }
    return &nothing;
}

/* An absent `collection` is the project. */
static const Plugin *find_in(PluginKind kind, Str collection, Str name) {
    MEMORY(lasting);
    SCRATCH(scratch);
    Str full = str_format(scratch, "%.*s.%.*s", STR_ARG(collection), STR_ARG(name));
    Str key = str_format(scratch, "%s %s", plugin_kind_name(kind), full.ptr);
    const Plugin *plugin = memory_recall(key);
    if (!plugin) {
        plugin = collection.len ? find_by_full_name(lasting, kind, full)
                                : find_in_project(lasting, kind, name);
        memory_keep(key, plugin);
    }
    return plugin;
}

const Plugin *plugin_find_override(PluginKind kind, Str name, const Value *collections) {
    Str collection, rest;
    if (str_take_prefix(&name, S("ansible.legacy.")))
        collections = NULL;
    if (str_has_byte(name, '/') || collection_split(name, &collection, &rest))
        return NULL;
    for (size_t i = 0; i < list_count(collections); i++) {
        collection = value_text(collections->items[i]);
        const Plugin *plugin =
            find_in(kind, str_is(collection, "ansible.legacy") ? (Str){0} : collection, name);
        if (plugin->origin == PLUGIN_IN_CORE)
            return NULL;
        if (plugin->path || plugin->is_removed)
            return plugin;
    }
    const Plugin *own = plugin_folders(kind)->count ? find_in(kind, (Str){0}, name) : &nothing;
    return own->path ? own : NULL;
}

const Plugin *plugin_find(PluginKind kind, Str name, const Value *collections) {
    const Plugin *override = plugin_find_override(kind, name, collections);
    if (override)
        return override;
    Str collection, rest;
    if (!str_take_prefix(&name, S("ansible.legacy.")) && collection_split(name, &collection, &rest))
        return find_in(kind, collection, rest);
    return find_in(kind, S("ansible.builtin"), name);
}
