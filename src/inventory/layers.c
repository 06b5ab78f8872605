/* A host's variables in their order of precedence, with those from group_vars and host_vars. */
#include "base/file.h"
#include "base/path.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "inventory/vars_plugins.h"
#include "source/combine.h"

typedef enum {
    ALL_INVENTORY,
    GROUPS_INVENTORY,
    ALL_BESIDE_INVENTORY,
    ALL_BESIDE_PLAYBOOK,
    GROUPS_BESIDE_INVENTORY,
    GROUPS_BESIDE_PLAYBOOK,
} Level;

SETTING(setting_precedence) = {
    .name = "VARIABLE_PRECEDENCE",
    .type = SETTING_LIST,
    .env = WORDS("ANSIBLE_PRECEDENCE"),
    .ini = WORDS("defaults.precedence"),
    .fallback = "all_inventory,groups_inventory,all_plugins_inventory,all_plugins_play,"
                "groups_plugins_inventory,groups_plugins_play",
    .choices = WORDS("all_inventory", "groups_inventory", "all_plugins_inventory",
                     "all_plugins_play", "groups_plugins_inventory", "groups_plugins_play"),
    .summary = "The order in which the sources of group variables apply, lowest first.",
};

static VarsRoot *new_root(Arena *arena, const char *folder) {
    VarsRoot *root = arena_one(arena, VarsRoot);
    root->path = str_to_c(arena, str_from(path_real(arena, folder)));
    root->groups.path = path_join(arena, root->path, "group_vars");
    root->hosts.path = path_join(arena, root->path, "host_vars");
    return root;
}

void vars_add_source_folder(Inventory *inventory, const char *folder) {
    VarsRoot *root = new_root(inventory->arena, folder);
    size_t count = inventory->source_roots.count;
    if (count == 0 || strcmp(inventory->source_roots.items[count - 1]->path, root->path) != 0)
        vec_push(inventory->arena, &inventory->source_roots, root);
    inventory->vars_generation++;
}

void inventory_set_playbook_folder(Inventory *inventory, const char *folder) {
    SCRATCH(scratch);
    const VarsRoot *old = inventory->playbook_root;
    if (old && strcmp(old->path, path_real(scratch, folder)) == 0)
        return;
    inventory->playbook_root = new_root(inventory->arena, folder);
    inventory->vars_generation++;
}

/* Notes every name that a file or folder in it could stand for. */
static bool list_folder(Arena *arena, VarsFolder *folder, Error *err) {
    SCRATCH(scratch);
    StrList entries = {0};
    if (file_is_folder(folder->path) && !folder_list(scratch, folder->path, &entries, err))
        return false;
    if (file_is_regular(folder->path))
        warning("Found %s that is not a directory, skipping: %s", path_name(folder->path),
                folder->path);
    folder->names = map_new(arena);
    for (size_t i = 0; i < entries.count; i++) {
        Str entry = entries.items[i];
        map_set_str(arena, folder->names, entry, &value_null);
        if (str_take_suffix(&entry, str_from(path_extension(entry.ptr))))
            map_set_str(arena, folder->names, entry, &value_null);
    }
    return true;
}

static bool read_vars_files(Inventory *inventory, VarsFolder *folder, const Value *name,
                            const Value **maps, Error *err) {
    SCRATCH(scratch);
    StrList paths;
    if (!loader_find_vars_files(scratch, folder->path, name->text.ptr, &paths, err))
        return false;
    Value *found = list_new(inventory->arena);
    for (size_t i = 0; i < paths.count; i++) {
        const char *path = paths.items[i].ptr;
        const Value *vars;
        if (!loader_data(template_env_loader(inventory->env), path, &vars, err))
            return fail_located(err, (Pos){.file = str_to_c(err->arena, paths.items[i])});
        if (!value_truthy(vars))
            continue;
        if (vars->kind != VALUE_MAP)
            return fail_syntax(err, value_pos(vars),
                               "%s must hold a dictionary of variables, not a %s", path,
                               value_type_name(vars));
        list_push(inventory->arena, found, vars);
    }
    map_put(inventory->arena, folder->names, map_find(folder->names, name)->key, found);
    *maps = found;
    return true;
}

typedef struct {
    Inventory *inventory;
    Arena *arena;
    Value *layers;
    unsigned which;
    VarsPlugins plugins;
} Collector;

static void add_layer(Collector *collector, const Value *vars) {
    if (map_count(vars))
        list_push(collector->arena, collector->layers, vars);
}

static bool add_files(Collector *collector, VarsFolder *folder, const Value *name, Error *err) {
    if (!folder->names && !list_folder(collector->inventory->arena, folder, err))
        return false;
    const Value *maps = map_lookup(folder->names, name);
    if (value_is(maps, VALUE_NULL) &&
        !read_vars_files(collector->inventory, folder, name, &maps, err))
        return false;
    list_extend(collector->arena, collector->layers, maps);
    return true;
}

static bool add_native(Collector *collector, VarsRoot *root, Entities entities, Error *err) {
    for (size_t i = 0; i < entities.groups.count; i++)
        if (!add_files(collector, &root->groups, entities.groups.items[i]->name, err))
            return false;
    return !entities.host || add_files(collector, &root->hosts, entities.host->host.name, err);
}

/* `root` may be NULL. */
static bool add_root(Collector *collector, VarsRoot *root, Entities entities, Error *err) {
    for (size_t i = 0; root && i < collector->plugins.count; i++) {
        const VarsPlugin *plugin = &collector->plugins.items[i];
        const Value *vars = NULL;
        if (!(plugin->path
                  ? vars_plugin_run(collector->inventory, plugin, root, entities, &vars, err)
                  : add_native(collector, root, entities, err)))
            return false;
        add_layer(collector, vars);
    }
    return true;
}

/* The folders beside the sources, and then the one beside the playbook. NULL for one that is not
 * wanted, or that would only repeat the one before. */
static VarsRoot *root_at(const Collector *collector, size_t index) {
    const Inventory *inventory = collector->inventory;
    if (index < inventory->source_roots.count)
        return collector->which & VARS_BESIDE_SOURCES ? inventory->source_roots.items[index] : NULL;
    VarsRoot *root = collector->which & VARS_BESIDE_PLAYBOOK ? inventory->playbook_root : NULL;
    bool repeats = root && index && !config_is_set(&setting_precedence) &&
                   strcmp(root->path, inventory->source_roots.items[index - 1]->path) == 0;
    return repeats ? NULL : root;
}

static bool add_level(Collector *collector, Level level, GroupList groups, Error *err) {
    if (level == ALL_INVENTORY || level == GROUPS_INVENTORY) {
        for (size_t i = 0; i < groups.count; i++)
            add_layer(collector, groups.items[i]->vars);
        return true;
    }
    size_t sources = collector->inventory->source_roots.count;
    bool beside_playbook = level == ALL_BESIDE_PLAYBOOK || level == GROUPS_BESIDE_PLAYBOOK;
    for (size_t at = beside_playbook ? sources : 0; at < sources + beside_playbook; at++)
        if (groups.count &&
            !add_root(collector, root_at(collector, at), (Entities){.groups = groups}, err))
            return false;
    return true;
}

static bool add_group_layers(Collector *collector, const HostRecord *host, Error *err) {
    SCRATCH(scratch);
    GroupList ancestry = host_ancestry(host, scratch);
    GroupList all = {.items = &collector->inventory->all, .count = 1};
    const Value *order = config_value(&setting_precedence);
    for (size_t i = 0; i < list_count(order); i++) {
        Level level = (Level)str_index_in(order->items[i]->text, setting_precedence.choices);
        bool of_all =
            level == ALL_INVENTORY || level == ALL_BESIDE_INVENTORY || level == ALL_BESIDE_PLAYBOOK;
        if (!add_level(collector, level, of_all ? all : ancestry, err))
            return false;
    }
    return true;
}

bool host_collect_layers(const HostRecord *host, Arena *arena, unsigned which, const Value **layers,
                         Error *err) {
    Collector collector = {host->inventory, arena, list_new(arena), which};
    *layers = collector.layers;
    if (!vars_plugins_list(arena, &collector.plugins, err) ||
        (which & VARS_OF_GROUPS && !add_group_layers(&collector, host, err)))
        return false;
    add_layer(&collector, host->origin);
    add_layer(&collector, host->vars);
    for (size_t at = 0; at <= host->inventory->source_roots.count; at++)
        if (!add_root(&collector, root_at(&collector, at), (Entities){host}, err))
            return false;
    return true;
}

bool group_collect_layers(Inventory *inventory, const Group *group, Arena *arena, unsigned which,
                          const Value **layers, Error *err) {
    Collector collector = {inventory, arena, list_new(arena), which};
    GroupList only = {.items = (Group **)&group, .count = 1};
    *layers = collector.layers;
    return vars_plugins_list(arena, &collector.plugins, err) &&
           add_level(&collector, GROUPS_INVENTORY, only, err) &&
           add_level(&collector, GROUPS_BESIDE_INVENTORY, only, err) &&
           add_level(&collector, GROUPS_BESIDE_PLAYBOOK, only, err);
}

Value *layers_flatten(Arena *arena, const Value *layers) {
    Value *vars = map_new(arena);
    for (size_t i = 0; i < layers->count; i++)
        vars_update(arena, vars, layers->items[i]);
    return vars;
}

bool host_layers(const Host *host, const Value **layers, Error *err) {
    HostRecord *record = record_of(host);
    Inventory *inventory = record->inventory;
    bool ready = record->layers.generation == inventory->vars_generation;
    if (!ready && rehearsal_forbid(err)) {
        pthread_mutex_lock(&inventory->lock);
        ready = record->layers.generation == inventory->vars_generation;
        Arena *arena = record->own_arena ? record->own_arena : inventory->arena;
        if (!ready && host_collect_layers(record, arena, VARS_ALL, &record->layers.value, err)) {
            record->layers.generation = inventory->vars_generation;
            ready = true;
        }
        pthread_mutex_unlock(&inventory->lock);
    }
    *layers = ready ? record->layers.value : NULL;
    return ready;
}
