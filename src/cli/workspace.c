#include "cli/workspace.h"

#include "base/path.h"
#include "config/config.h"
#include "plugin/finder.h"
#include "source/combine.h"
#include "value/keyvalue.h"
#include "value/yaml.h"

SETTING(setting_playbook_folder) = {
    .name = "PLAYBOOK_DIR",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_PLAYBOOK_DIR"),
    .ini = WORDS("defaults.playbook_dir"),
    .summary = "What stands for the playbook's folder in commands that have no playbook.",
};

const Option workspace_options[] = {
    OPTION_LIST(WorkspaceOptions, inventory, "-i --inventory --inventory-file", "SOURCE",
                "an inventory file, folder or script, or host names with commas"),
    OPTION_TEXT(WorkspaceOptions, limit, "-l --limit", "PATTERN",
                "Use only the hosts that match, or those listed in @FILE"),
    OPTION_LIST(WorkspaceOptions, extra_vars, "-e --extra-vars", "VARS",
                "Variables that override all others: key=value, YAML, JSON or @FILE"),
    OPTION_GROUP(WorkspaceOptions, vault, vault_options),
    {0},
};

static bool parse_extra_vars(Arena *arena, Loader *loader, Str text, const Value **vars,
                             Error *err) {
    if (text.ptr[0] == '@')
        return loader_data(loader, path_expand(arena, text.ptr + 1), vars, err);
    if (text.ptr[0] == '/' || text.ptr[0] == '.')
        return fail_usage(err, "Please prepend extra_vars filename '%s' with '@'", text.ptr);
    if (text.ptr[0] == '{' || text.ptr[0] == '[')
        return json_or_yaml_parse(arena, text, (YamlSource){.trusted = true}, vars, err) ||
               fail_context(err, "in --extra-vars");
    Value *pairs;
    if (!keyvalue_parse(arena, value_trust(value_string(arena, text)), NULL, &pairs, err))
        return fail_context(err, "in --extra-vars");
    *vars = pairs;
    return true;
}

bool workspace_load_extra_vars(Arena *arena, StrList given, Workspace *workspace, Error *err) {
    Value *merged = map_new(arena);
    for (size_t i = 0; i < given.count; i++) {
        Str text = str_copy(arena, given.items[i]);
        const Value *vars;
        if (text.len == 0)
            continue;
        if (!parse_extra_vars(arena, workspace->loader, text, &vars, err))
            return false;
        if (vars->kind != VALUE_MAP)
            return fail_as(err, ERROR_USAGE, value_pos(vars),
                           "Invalid extra vars option supplied. '%s' could not be made into a "
                           "dictionary",
                           text.ptr);
        vars_update(arena, merged, vars);
    }
    workspace->extra_vars = value_mark_lasting(merged);
    return true;
}

const char *workspace_folder(Arena *arena, const char *given) {
    const char *folder = given ? given : config_string(&setting_playbook_folder);
    return path_absolute(arena, folder ? path_expand(arena, folder) : ".");
}

Workspace workspace_new(Arena *arena, const char *playbook_folder) {
    Workspace workspace = {.loader = loader_new(arena)};
    workspace.templates = template_env_new(arena, workspace.loader);
    workspace.inventory = inventory_new(arena, workspace.templates);
    const char *folder = workspace_folder(arena, playbook_folder);
    inventory_set_playbook_folder(workspace.inventory, folder);
    if (playbook_folder || config_string(&setting_playbook_folder))
        plugin_add_playbook(folder);
    return workspace;
}

bool workspace_open(Arena *arena, const WorkspaceOptions *options, const char *playbook_folder,
                    Workspace *out, Error *err) {
    *out = workspace_new(arena, playbook_folder);
    if (options->flush_cache)
        inventory_bypass_caches(out->inventory);
    if (options->needs_no_hosts)
        inventory_make_optional(out->inventory);
    return loader_unlock(out->loader, &options->vault, err) &&
           workspace_load_extra_vars(arena, options->extra_vars, out, err) &&
           inventory_load(out->inventory, options->inventory, out->extra_vars, err) &&
           inventory_limit(out->inventory, str_from(options->limit), err);
}
