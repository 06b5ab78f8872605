#include "play/magic.h"

#include "base/hash.h"
#include "base/process.h"
#include "base/version.h"
#include "config/config.h"
#include "play/facts.h"
#include "play/state.h"
#include "plugin/finder.h"
#include "template/operations.h"

#define GETTER(name)                                                                               \
    static const Value *name(UNUSED const Magic *magic, UNUSED const Scope *scope,                 \
                             UNUSED Arena *arena)

GETTER(get_from_inventory) {
    return host_magic_var(scope->host->host, arena, str_from(magic->name));
}

GETTER(get_facts) {
    if (scope->pending[STORED_FACTS])
        return facts_without_prefix(arena, scope->host->facts, scope->pending[STORED_FACTS]);
    return scope->host->facts ? scope->host->facts : &value_empty_map;
}

/* This one keeps its name even where facts are not made variables. */
GETTER(get_local_facts) {
    return map_get(scope->host->facts, "ansible_local");
}

GETTER(get_groups) {
    return inventory_groups(scope->run->inventory);
}

GETTER(get_hostvars) {
    return scope->run->hostvars;
}

GETTER(get_vars) {
    return template_vars_view(arena, &scope->vars);
}

GETTER(get_playbook_dir) {
    return value_c_string(arena,
                          scope->play ? scope->play->source.folder : scope->run->playbook_folder);
}

GETTER(get_python) {
    const AnsibleCore *core;
    const char *found = ansible_core_find(&core, &(Error){.arena = arena})
                            ? core->python
                            : process_find(arena, "python3");
    return value_c_string(arena, found ? found : "/usr/bin/python3");
}

GETTER(get_config_file) {
    return value_c_string(arena, config_file());
}

GETTER(get_version) {
    Value *version = map_new(arena);
    map_set(arena, version, "string", value_borrow(arena, S(ANSIBLE_VERSION)));
    map_set(arena, version, "full", value_borrow(arena, S(ANSIBLE_VERSION)));
    map_set(arena, version, "major", value_int(arena, ANSIBLE_MAJOR));
    map_set(arena, version, "minor", value_int(arena, ANSIBLE_MINOR));
    map_set(arena, version, "revision", value_int(arena, ANSIBLE_REVISION));
    return version;
}

GETTER(get_check_mode) {
    return value_bool(scope->run->options.check_mode);
}

GETTER(get_diff_mode) {
    return value_bool(scope->run->options.diff_mode);
}

GETTER(get_forks) {
    return value_int(arena, scope->run->options.forks);
}

GETTER(get_verbosity) {
    return value_int(arena, scope->run->options.verbosity);
}

GETTER(get_sources) {
    return inventory_sources(scope->run->inventory);
}

GETTER(get_limit) {
    return scope->run->options.limit ? value_c_string(arena, scope->run->options.limit) : NULL;
}

GETTER(get_run_tags) {
    return list_of_strings(arena, scope->run->options.tags);
}

GETTER(get_skip_tags) {
    return list_of_strings(arena, scope->run->options.skip_tags);
}

GETTER(get_play_name) {
    return value_string(arena, scope->play_run->info.name);
}

GETTER(get_play_hosts_all) {
    return scope->play_run->all_names;
}

GETTER(get_play_hosts) {
    return scope->play_run->remaining_names;
}

GETTER(get_play_batch) {
    return scope->play_run->batch_names;
}

static void add_role_names(Arena *arena, Value *names, RoleList roles, bool own, bool depended) {
    for (size_t i = 0; i < roles.count; i++) {
        if (own)
            map_put(arena, names, roles.items[i]->name, &value_null);
        if (depended)
            add_role_names(arena, names, roles.items[i]->dependencies, true, true);
    }
}

static const Value *role_names(Arena *arena, const Play *play, bool own, bool depended) {
    Value *names = map_new(arena);
    add_role_names(arena, names, play->roles, own, depended);
    return map_keys(arena, names);
}

GETTER(get_play_role_names) {
    Value *names = list_new(arena);
    for (size_t i = 0; i < scope->play->roles.count; i++)
        list_push(arena, names, scope->play->roles.items[i]->name);
    return names;
}

GETTER(get_dependent_role_names) {
    return role_names(arena, scope->play, false, true);
}

GETTER(get_all_role_names) {
    return role_names(arena, scope->play, true, true);
}

GETTER(get_role_short_name) {
    return scope->step->role->short_name;
}

GETTER(get_role_name) {
    return scope->step->role->name;
}

GETTER(get_role_path) {
    return scope->step->role->path;
}

GETTER(get_role_uuid) {
    const Role *role = scope->step->role;
    Str unique = str_format(arena, "%zu %s", role->identity, role->path->text.ptr);
    const char *hex = hash_text(arena, HASH_SHA1, unique).ptr;
    return value_format(arena, "%.8s-%.4s-%.4s-%.4s-%.12s", hex, hex + 8, hex + 12, hex + 16,
                        hex + 20);
}

GETTER(get_collection_name) {
    return scope->step->role->collection ? scope->step->role->collection : &value_null;
}

/* The roles that included or imported this one, innermost first. */
GETTER(get_parent_roles) {
    bool paths = str_ends_with(str_from(magic->name), S("paths"));
    Value *parents = list_new(arena);
    for (const Role *role = scope->step->role; role->parent; role = role->parent)
        if (!role->is_dependency)
            list_push(arena, parents, paths ? role->parent->path : role->parent->name);
    return parents->count ? parents : NULL;
}

GETTER(get_search_path) {
    if (scope->play)
        return step_search_path(arena, scope->step ? scope->step : scope->play->root,
                                scope->play->source.folder);
    return list_wrap(arena, get_playbook_dir(magic, scope, arena));
}

GETTER(get_task_action) {
    return scope->step->action;
}

GETTER(get_environment) {
    ValueList levels = step_gather(arena, scope->step, KEY_ENVIRONMENT);
    Value *list = list_new(arena);
    for (size_t i = 0; i < levels.count; i++)
        list_push(arena, list, levels.items[i]);
    return list;
}

/* Connection variables that no one set echo their other name, or the keyword or option in force. */
static const Value *echo(const Scope *scope, Arena *arena, const char *const *names,
                         Keyword keyword, const Value *option) {
    if (scope->for_route || !scope->step)
        return NULL;
    Scope plain = *scope;
    plain.for_route = true;
    if (scope->delegate) {
        plain.host = scope->delegate;
        memset(plain.pending, 0, sizeof plain.pending);
    }
    Templar templar = scope_templar(&plain, arena);
    Error err = {.arena = arena};
    for (; *names; names++) {
        const Value *value = plain.vars.get(&plain.vars, arena, str_from(*names));
        if (value && scope->delegate && !template_resolve(&templar, value, &value, &err))
            return undefined_from_error(arena, &err);
        if (value)
            return value;
    }
    const Value *written = keyword == KEY_COUNT ? NULL : step_raw(scope->step, keyword);
    /* `remote_user: "{{ ansible_user }}"` must not find itself. */
    return !value_is_none(written) && !str_contains(value_text(written), S("ansible_")) ? written
                                                                                        : option;
}

static const Value *option_or_setting(const Value *option, Str setting_name) {
    const Setting *setting = option ? NULL : config_find(setting_name);
    return setting && !value_is_none(config_value(setting)) ? config_value(setting) : option;
}

GETTER(get_address) {
    return echo(scope, arena, WORDS("ansible_ssh_host", "ansible_host", "goherence_host"),
                KEY_COUNT, (scope->delegate ? scope->delegate : scope->host)->host->name);
}

GETTER(get_user) {
    return echo(scope, arena, WORDS("ansible_ssh_user", "ansible_user", "goherence_user"),
                KEY_REMOTE_USER,
                option_or_setting(scope->run->options.route.remote_user, S("DEFAULT_REMOTE_USER")));
}

GETTER(get_port) {
    return echo(scope, arena, WORDS("ansible_ssh_port", "ansible_port", "goherence_port"), KEY_PORT,
                option_or_setting(scope->run->options.route.port, S("DEFAULT_REMOTE_PORT")));
}

GETTER(get_key_file) {
    return echo(
        scope, arena, WORDS("ansible_ssh_private_key_file", "ansible_private_key_file"), KEY_COUNT,
        option_or_setting(scope->run->options.route.private_key, S("DEFAULT_PRIVATE_KEY_FILE")));
}

GETTER(get_connection) {
    const Value *given =
        option_or_setting(scope->run->options.route.connection, S("DEFAULT_TRANSPORT"));
    return echo(scope, arena, WORDS("ansible_connection"), KEY_CONNECTION,
                given ? given : value_borrow(arena, S("ssh")));
}

static const Magic magic_variables[] = {
    {"inventory_hostname", NEEDS_HOST, get_from_inventory, YIELDS_TO_PLAY},
    {"inventory_hostname_short", NEEDS_HOST, get_from_inventory, YIELDS_TO_PLAY},
    {"group_names", NEEDS_HOST, get_from_inventory, YIELDS_TO_PLAY},
    {"ansible_facts", NEEDS_HOST, get_facts, YIELDS_TO_PLAY},
    {"ansible_local", NEEDS_HOST, get_local_facts, YIELDS_TO_ALL},
    {"playbook_dir", NEEDS_NOTHING, get_playbook_dir},
    {"ansible_playbook_python", NEEDS_NOTHING, get_python},
    {"ansible_config_file", NEEDS_NOTHING, get_config_file},
    {"groups", NEEDS_NOTHING, get_groups},
    {"ansible_version", NEEDS_NOTHING, get_version},
    {"ansible_check_mode", NEEDS_NOTHING, get_check_mode},
    {"ansible_diff_mode", NEEDS_NOTHING, get_diff_mode},
    {"ansible_forks", NEEDS_NOTHING, get_forks},
    {"ansible_inventory_sources", NEEDS_NOTHING, get_sources},
    {"ansible_limit", NEEDS_NOTHING, get_limit},
    {"ansible_skip_tags", NEEDS_NOTHING, get_skip_tags},
    {"ansible_run_tags", NEEDS_NOTHING, get_run_tags},
    {"ansible_verbosity", NEEDS_NOTHING, get_verbosity},
    {"hostvars", NEEDS_NOTHING, get_hostvars, .is_unlisted = true},
    {"vars", NEEDS_NOTHING, get_vars, .is_unlisted = true},
    {"ansible_search_path", NEEDS_NOTHING, get_search_path, .is_unlisted = true},
    {"_task_action", NEEDS_STEP, get_task_action, .is_unlisted = true},
    {"environment", NEEDS_STEP, get_environment, YIELDS_TO_ALL},
    {"ansible_play_name", NEEDS_HOSTS, get_play_name},
    {"ansible_play_hosts_all", NEEDS_HOSTS, get_play_hosts_all},
    {"ansible_play_hosts", NEEDS_HOSTS, get_play_hosts},
    {"ansible_play_batch", NEEDS_HOSTS, get_play_batch},
    {"play_hosts", NEEDS_HOSTS, get_play_batch},
    {"ansible_role_names", NEEDS_PLAY, get_all_role_names},
    {"ansible_play_role_names", NEEDS_PLAY, get_play_role_names},
    {"ansible_dependent_role_names", NEEDS_PLAY, get_dependent_role_names},
    {"role_names", NEEDS_PLAY, get_play_role_names},
    {"role_name", NEEDS_ROLE, get_role_short_name},
    {"role_path", NEEDS_ROLE, get_role_path},
    {"role_uuid", NEEDS_ROLE, get_role_uuid},
    {"ansible_role_name", NEEDS_ROLE, get_role_name},
    {"ansible_collection_name", NEEDS_ROLE, get_collection_name},
    {"ansible_parent_role_names", NEEDS_ROLE, get_parent_roles},
    {"ansible_parent_role_paths", NEEDS_ROLE, get_parent_roles},
    {"ansible_connection", NEEDS_HOST, get_connection, YIELDS_TO_ALL},
    {"ansible_host", NEEDS_HOST, get_address, YIELDS_TO_ALL},
    {"ansible_ssh_host", NEEDS_HOST, get_address, YIELDS_TO_ALL},
    {"ansible_user", NEEDS_HOST, get_user, YIELDS_TO_ALL},
    {"ansible_ssh_user", NEEDS_HOST, get_user, YIELDS_TO_ALL},
    {"ansible_port", NEEDS_HOST, get_port, YIELDS_TO_ALL},
    {"ansible_ssh_port", NEEDS_HOST, get_port, YIELDS_TO_ALL},
    {"ansible_private_key_file", NEEDS_HOST, get_key_file, YIELDS_TO_ALL},
    {"ansible_ssh_private_key_file", NEEDS_HOST, get_key_file, YIELDS_TO_ALL},
};

static bool applies(Needs needs, const Scope *scope) {
    switch (needs) {
    case NEEDS_HOST:
        return scope->host;
    case NEEDS_PLAY:
        return scope->play;
    case NEEDS_HOSTS:
        return scope->play_run && scope->play_run->batch_names;
    case NEEDS_STEP:
        return scope->step;
    case NEEDS_ROLE:
        return scope->step && scope->step->role;
    default:
        return true;
    }
}

const Magic *magic_find(const Run *run, Str name) {
    const Value *index = map_get_str(run->magic_index, name);
    return index ? &magic_variables[index->integer] : NULL;
}

const Value *magic_value(const Magic *magic, const Scope *scope, Arena *arena) {
    return applies(magic->needs, scope) ? magic->get(magic, scope, arena) : NULL;
}

void magic_list(const Scope *scope, Arena *arena, Value *names) {
    for (size_t i = 0; i < COUNT_OF(magic_variables); i++) {
        const Magic *magic = &magic_variables[i];
        if (!magic->is_unlisted && magic_value(magic, scope, arena))
            map_set(arena, names, magic->name, &value_null);
    }
}

static const Value *hostvars_get(const Value *self, UNUSED Arena *arena, const Value *key) {
    const HostState *host = key->kind == VALUE_STRING ? run_host(self->data, key->text) : NULL;
    return host ? host->view : NULL;
}

static const Value *hostvars_keys(const Value *self, Arena *arena) {
    const Run *run = self->data;
    Value *names = list_new(arena);
    for (size_t i = 0; i < run->hosts.count; i++) {
        const HostState *host = run->hosts.items[i];
        if (!host->host->implicit && run_host(run, host_name(host)))
            list_push(arena, names, host->host->name);
    }
    return names;
}

static const ObjectClass hostvars_class = {
    .name = "HostVars", .get = hostvars_get, .keys = hostvars_keys};

void magic_prepare(Run *run) {
    run->hostvars = value_mark_lasting(value_object(run->arena, &hostvars_class, run));
    run->magic_index = map_new(run->arena);
    /* Nearly every search here misses, which is quickest in a sparse table. */
    map_reserve(run->arena, run->magic_index, COUNT_OF(magic_variables) * 8);
    for (size_t i = 0; i < COUNT_OF(magic_variables); i++)
        map_set(run->arena, run->magic_index, magic_variables[i].name,
                value_int(run->arena, (int64_t)i));
}
