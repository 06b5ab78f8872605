/* The folders of plugins that belong to no collection. */
#include "base/file.h"
#include "base/path.h"
#include "config/config.h"
#include "plugin/finder/memory.h"

#define PATH_SETTING(id, setting, kind, variable, key, what)                                       \
    SETTING(id) = {                                                                                \
        .name = "DEFAULT_" setting "_PATH",                                                        \
        .type = SETTING_PATH_LIST,                                                                 \
        .env = WORDS("ANSIBLE_" variable),                                                         \
        .ini = WORDS("defaults." key),                                                             \
        .fallback = "~/.ansible/plugins/" kind ":/usr/share/ansible/plugins/" kind,                \
        .summary = "Folders of " what ", searched after `" key "` in playbooks and roles.",        \
    }
#define PLUGIN_SETTING(id, upper, kind)                                                            \
    PATH_SETTING(id, upper "_PLUGIN", kind, upper "_PLUGINS", kind "_plugins", kind " plugins")

PATH_SETTING(setting_modules, "MODULE", "modules", "LIBRARY", "library", "modules");
PATH_SETTING(setting_module_utils, "MODULE_UTILS", "module_utils", "MODULE_UTILS", "module_utils",
             "code that Python modules share");
PLUGIN_SETTING(setting_actions, "ACTION", "action");
PLUGIN_SETTING(setting_filters, "FILTER", "filter");
PLUGIN_SETTING(setting_tests, "TEST", "test");
PLUGIN_SETTING(setting_lookups, "LOOKUP", "lookup");
PLUGIN_SETTING(setting_vars, "VARS", "vars");
PLUGIN_SETTING(setting_inventories, "INVENTORY", "inventory");

static const struct {
    const char *name, *project_folder;
    const Setting *setting;
} kinds[PLUGIN_KIND_COUNT] = {
    [PLUGIN_MODULE] = {"modules", "library", &setting_modules},
    [PLUGIN_MODULE_UTILS] = {"module_utils", "module_utils", &setting_module_utils},
    [PLUGIN_ACTION] = {"action", "action_plugins", &setting_actions},
    [PLUGIN_FILTER] = {"filter", "filter_plugins", &setting_filters},
    [PLUGIN_TEST] = {"test", "test_plugins", &setting_tests},
    [PLUGIN_LOOKUP] = {"lookup", "lookup_plugins", &setting_lookups},
    [PLUGIN_VARS] = {"vars", "vars_plugins", &setting_vars},
    [PLUGIN_INVENTORY] = {"inventory", "inventory_plugins", &setting_inventories},
};

enum { CONFIGURED_DEPTH = 2 };

/* A list is replaced when it grows, since other threads may be reading it. */
static struct {
    Value *projects;
    const Value *collections;
    const Value *added[PLUGIN_KIND_COUNT], *searched[PLUGIN_KIND_COUNT];
} noted;

const char *plugin_kind_name(PluginKind kind) {
    return kinds[kind].name;
}

static bool note_folder(Arena *lasting, const Value **folders, const char *folder) {
    SCRATCH(scratch);
    Str path = str_from(path_absolute(scratch, folder));
    if (list_has_string(*folders, path) || !file_is_folder(path.ptr))
        return false;
    Value *longer = list_clone(lasting, *folders);
    list_push(lasting, longer, value_string(lasting, path));
    *folders = longer;
    memory_forget();
    return true;
}

void plugin_add_folder(PluginKind kind, const char *folder) {
    MEMORY(lasting);
    if (note_folder(lasting, &noted.added[kind], folder))
        noted.searched[kind] = NULL;
}

void plugin_add_project(const char *folder) {
    MEMORY(lasting);
    if (map_get(noted.projects, folder))
        return;
    if (!noted.projects)
        noted.projects = map_new(lasting);
    map_put(lasting, noted.projects, value_c_string(lasting, folder), &value_true);
    SCRATCH(scratch);
    for (PluginKind kind = 0; kind < PLUGIN_KIND_COUNT; kind++)
        plugin_add_folder(kind, path_join(scratch, folder, kinds[kind].project_folder));
}

bool plugin_project_has_any(const char *folder) {
    SCRATCH(scratch);
    for (PluginKind kind = 0; kind < PLUGIN_KIND_COUNT; kind++)
        if (file_is_folder(path_join(scratch, folder, kinds[kind].project_folder)))
            return true;
    return false;
}

void plugin_add_playbook(const char *folder) {
    MEMORY(lasting);
    SCRATCH(scratch);
    plugin_add_project(folder);
    note_folder(lasting, &noted.collections, path_join(scratch, folder, "collections"));
}

const Value *folders_of_collections(void) {
    return noted.collections;
}

/* Ansible also looks in the folders below a configured one, and there first. */
static void add_configured(Arena *lasting, Value *folders, const char *folder, int depth) {
    if (!file_is_folder(folder))
        return;
    SCRATCH(scratch);
    StrList names = depth ? folder_list_optional(scratch, folder) : (StrList){0};
    for (size_t i = 0; i < names.count; i++)
        if (names.items[i].ptr[0] != '.' && !str_is(names.items[i], "__pycache__"))
            add_configured(lasting, folders, path_join(scratch, folder, names.items[i].ptr),
                           depth - 1);
    if (!list_has_string(folders, str_from(folder)))
        list_push(lasting, folders, value_c_string(lasting, folder));
}

const Value *plugin_folders(PluginKind kind) {
    MEMORY(lasting);
    if (noted.searched[kind])
        return noted.searched[kind];
    Value *folders = list_clone(lasting, noted.added[kind]);
    const Value *configured = config_value(kinds[kind].setting);
    for (size_t i = 0; i < list_count(configured); i++)
        add_configured(lasting, folders, configured->items[i]->text.ptr,
                       kind == PLUGIN_MODULE_UTILS ? 0 : CONFIGURED_DEPTH);
    return noted.searched[kind] = folders;
}
