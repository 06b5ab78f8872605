/* Installed collections, and what their meta/runtime.yml says. */
#include "base/file.h"
#include "base/path.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "plugin/finder/memory.h"
#include "value/yaml.h"

#include <stdlib.h>

SETTING(setting_collections_path) = {
    .name = "COLLECTIONS_PATHS",
    .type = SETTING_PATH_LIST,
    .env = WORDS("ANSIBLE_COLLECTIONS_PATH"),
    .ini = WORDS("defaults.collections_path"),
    .fallback = "~/.ansible/collections:/usr/share/ansible/collections",
    .summary = "Folders of collections, searched after `collections` beside the playbook.",
};

SETTING(setting_scan_python_path) = {
    .name = "COLLECTIONS_SCAN_SYS_PATH",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_COLLECTIONS_SCAN_SYS_PATH"),
    .ini = WORDS("defaults.collections_scan_sys_path"),
    .fallback = "true",
    .summary = "Whether the collections that were installed as Python packages are used.",
};

enum { GROUP_DEPTH_LIMIT = 16 };

static const AnsibleCore *optional_core(void) {
    SCRATCH(scratch);
    const AnsibleCore *core;
    return ansible_core_find(&core, &(Error){.arena = scratch}) ? core : NULL;
}

static void add_root(Arena *arena, Value *roots, const char *root) {
    if (str_is(str_from(path_name(root)), "ansible_collections"))
        root = path_parent(arena, root);
    if (*root && !list_has_string(roots, str_from(root)) &&
        file_is_folder(path_join(arena, root, "ansible_collections")))
        list_push(arena, roots, value_c_string(arena, root));
}

static void add_roots(Arena *arena, Value *roots, const Value *folders) {
    for (size_t i = 0; i < list_count(folders); i++)
        add_root(arena, roots, path_normalize(arena, folders->items[i]->text.ptr));
}

static void add_python_roots(Arena *arena, Value *roots) {
    const AnsibleCore *core = optional_core();
    if (!core)
        return;
    add_roots(arena, roots,
              list_of_strings(arena, str_split(arena, str_from(getenv("PYTHONPATH")), S(":"))));
    const char *series = path_name(path_real(arena, core->python));
    const char *const *shared =
        WORDS("~/.local/lib/%s/site-packages", "/usr/local/lib/%s/dist-packages",
              "/usr/local/lib/%s/site-packages");
    for (; str_starts_with(str_from(core->python), S("/usr/")) && *shared; shared++)
        add_root(arena, roots, path_expand_home(arena, str_format(arena, *shared, series).ptr));
    add_root(arena, roots, path_parent(arena, core->package));
}

const Value *collection_roots(void) {
    MEMORY(lasting);
    const Value *known = memory_recall(S("roots"));
    if (known)
        return known;
    Value *roots = list_new(lasting);
    add_roots(lasting, roots, folders_of_collections());
    add_roots(lasting, roots, config_value(&setting_collections_path));
    if (config_bool(&setting_scan_python_path))
        add_python_roots(lasting, roots);
    if (!rehearsal_is_on())
        memory_keep(S("roots"), roots);
    return roots;
}

bool collection_split(Str name, Str *collection, Str *rest) {
    Str space, own;
    if (str_has_byte(name, '/') || !str_cut(name, S("."), &space, rest) ||
        !str_cut(*rest, S("."), &own, rest))
        return false;
    *collection = str_slice(name, 0, space.len + 1 + own.len);
    return space.len && own.len && rest->len;
}

static const char *search(Arena *lasting, Str collection) {
    if (str_is(collection, "ansible.builtin"))
        return optional_core() ? optional_core()->package : "";
    const Value *roots = collection_roots();
    Str relative = str_replace(lasting, collection, S("."), S("/"));
    for (size_t i = 0; i < roots->count; i++) {
        Str folder = str_format(lasting, "%s/ansible_collections/%s", roots->items[i]->text.ptr,
                                relative.ptr);
        if (file_is_folder(folder.ptr))
            return folder.ptr;
    }
    return "";
}

const char *collection_folder(Str collection) {
    MEMORY(lasting);
    SCRATCH(scratch);
    Str key = str_format(scratch, "folder %.*s", STR_ARG(collection));
    const char *folder = memory_recall(key);
    if (!folder) {
        folder = search(lasting, collection);
        /* An earlier task may yet install it. */
        if (*folder || rehearsal_forbid(&(Error){.arena = scratch}))
            memory_keep(key, folder);
    }
    return *folder ? folder : NULL;
}

const Value *collection_runtime(Str collection) {
    static Value *parsed; /* by path, so it outlasts a change of folders */
    MEMORY(lasting);
    SCRATCH(scratch);
    const char *folder = collection_folder(collection);
    if (!folder)
        return NULL;
    const char *path =
        path_join(scratch, folder,
                  str_is(collection, "ansible.builtin") ? "config/ansible_builtin_runtime.yml"
                                                        : "meta/runtime.yml");
    const Value *runtime = map_get(parsed, path);
    if (!runtime) {
        Error err = {.arena = scratch};
        if (!yaml_parse(lasting, file_read_optional(lasting, path),
                        (YamlSource){.duplicates = YAML_DUPLICATES_IGNORE}, &runtime, &err)) {
            warning("ignoring %s: %s", path, err.message.ptr);
            runtime = &value_null;
        }
        parsed = parsed ? parsed : map_new(lasting);
        map_put(lasting, parsed, value_c_string(lasting, path), runtime);
    }
    return value_is(runtime, VALUE_MAP) ? runtime : NULL;
}

/* A name in a collection's own file may leave out that collection. */
static Str qualified(Arena *arena, Str collection, Str name) {
    Str other, rest;
    return collection_split(name, &other, &rest)
               ? name
               : str_format(arena, "%.*s.%.*s", STR_ARG(collection), STR_ARG(name));
}

/* The last part of a name, which a redirect nearly always keeps. */
static Str last_part(Str name) {
    return str_skip(name, str_find_last(name, S(".")) + 1);
}

static bool is_module(Str member, Str module) {
    return str_equal(member, module) ||
           (str_equal(last_part(member), last_part(module)) &&
            str_is(module, plugin_find(PLUGIN_MODULE, member, NULL)->name));
}

static bool group_has(Arena *arena, Str group, Str module, int depth) {
    Str collection, name;
    if (depth > GROUP_DEPTH_LIMIT || !collection_split(group, &collection, &name))
        return false;
    const Value *members =
        map_get_str(map_get(collection_runtime(collection), "action_groups"), name);
    for (size_t i = 0; i < list_count(members); i++) {
        Str member = value_text(members->items[i]);
        if (member.len && is_module(qualified(arena, collection, member), module))
            return true;
        const Value *extended =
            list_wrap(arena, map_get(map_get(members->items[i], "metadata"), "extend_group"));
        for (size_t j = 0; j < extended->count; j++)
            if (group_has(arena, qualified(arena, collection, value_text(extended->items[j])),
                          module, depth + 1))
                return true;
    }
    return false;
}

bool collection_group_has(Str group, Str module) {
    SCRATCH(scratch);
    return group_has(scratch, qualified(scratch, S("ansible.builtin"), group), module, 0);
}
