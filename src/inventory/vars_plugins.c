#include "inventory/vars_plugins.h"

#include "base/builtin.h"
#include "base/file.h"
#include "base/path.h"
#include "config/config.h"
#include "plugin/finder.h"
#include "template/python/session.h"

SETTING(setting_vars_plugins) = {
    .name = "VARIABLE_PLUGINS_ENABLED",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_VARS_ENABLED"),
    .ini = WORDS("defaults.vars_plugins_enabled"),
    .fallback = "host_group_vars",
    .summary =
        "The vars plugins to run besides a project's own. `host_group_vars` reads group_vars "
        "and host_vars.",
};

static bool is_listed(const VarsPlugins *plugins, Str name) {
    for (size_t i = 0; i < plugins->count; i++)
        if (str_is(name, plugins->items[i].name))
            return true;
    return false;
}

static bool is_enabled(Arena *arena, Str name) {
    const Value *enabled = config_value(&setting_vars_plugins);
    return list_has_string(enabled, name) ||
           list_has_string(enabled, str_format(arena, "ansible.legacy.%.*s", STR_ARG(name)));
}

static void list_folder(Arena *arena, const char *folder, VarsPlugins *plugins) {
    StrList files = folder_list_optional(arena, folder);
    for (size_t i = 0; i < files.count; i++) {
        Str name = files.items[i];
        if (str_take_suffix(&name, S(".py")) && !str_is(name, "__init__") &&
            !is_listed(plugins, name))
            vec_push(arena, plugins,
                     (VarsPlugin){str_to_c(arena, name),
                                  path_join(arena, folder, files.items[i].ptr),
                                  is_enabled(arena, name)});
    }
}

static bool is_native(Str name) {
    return str_is(builtin_name(name), "host_group_vars");
}

bool vars_plugins_list(Arena *arena, VarsPlugins *plugins, Error *err) {
    const Value *folders = plugin_folders(PLUGIN_VARS),
                *enabled = config_value(&setting_vars_plugins);
    *plugins = (VarsPlugins){0};
    for (size_t i = 0; i < folders->count; i++)
        list_folder(arena, folders->items[i]->text.ptr, plugins);
    for (size_t i = 0; i < list_count(enabled); i++)
        if (is_native(enabled->items[i]->text) && !is_listed(plugins, S("host_group_vars")))
            vec_push(arena, plugins, (VarsPlugin){"host_group_vars"});
    for (size_t i = 0; i < list_count(enabled); i++) {
        Str name = enabled->items[i]->text;
        if (name.len == 0 || is_native(name))
            continue;
        const Plugin *plugin = plugin_find(PLUGIN_VARS, name, NULL);
        /* To go on without its variables would run the play with the wrong ones. */
        if (!plugin->path)
            return fail(err, "the vars plugin '%s' was not found: %s", name.ptr, plugin->problem);
        if (!is_listed(plugins, str_from(plugin->name)))
            vec_push(arena, plugins, (VarsPlugin){plugin->name, plugin->path, true});
    }
    return true;
}

/* `groups` is null for a group. */
static void add_entity(Arena *arena, Value *rows, const Value *name, const Value *vars,
                       const Value *groups) {
    Value *row = list_new(arena);
    list_push(arena, row, name);
    list_push(arena, row, vars ? vars : &value_null);
    list_push(arena, row, groups);
    list_push(arena, rows, row);
}

static const Value *describe_entities(Arena *arena, Entities entities) {
    Value *rows = list_new(arena);
    const HostRecord *host = entities.host;
    if (host)
        add_entity(arena, rows, host->host.name, host->vars,
                   host_magic_var(&host->host, arena, S("group_names")));
    for (size_t i = 0; i < entities.groups.count; i++)
        add_entity(arena, rows, entities.groups.items[i]->name, entities.groups.items[i]->vars,
                   &value_null);
    return rows;
}

bool vars_plugin_run(Inventory *inventory, const VarsPlugin *plugin, const VarsRoot *root,
                     Entities entities, const Value **vars, Error *err) {
    SCRATCH(scratch);
    Value *request = map_new(scratch);
    map_set(scratch, request, "name", value_c_string(scratch, plugin->name));
    map_set(scratch, request, "path", value_c_string(scratch, plugin->path));
    map_set(scratch, request, "enabled", value_bool(plugin->is_enabled));
    map_set(scratch, request, "folder", value_c_string(scratch, root->path));
    map_set(scratch, request, "beside_source", value_bool(root != inventory->playbook_root));
    map_set(scratch, request, "entities", describe_entities(scratch, entities));
    Templar templar = {inventory->env, scratch};
    if (!plugin_session_call(&(PluginSession){.templar = &templar}, "vars_plugins.get_vars",
                             request, vars, err))
        return fail_context(err, "The vars plugin '%s' failed", plugin->name);
    *vars = value_keep(inventory->arena, *vars);
    return true;
}
