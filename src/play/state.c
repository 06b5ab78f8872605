#include "play/state.h"

#include "config/config.h"
#include "play/facts.h"
#include "source/combine.h"

SETTING(setting_debug) = {
    .name = "DEFAULT_DEBUG",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_DEBUG"),
    .ini = WORDS("defaults.debug"),
    .fallback = "false",
    .summary = "Whether the runner's notes on what it does are shown without -vv.",
};

void run_note(const Run *run, const char *format, ...) {
    SCRATCH(scratch);
    va_list arguments;
    va_start(arguments, format);
    Str text = str_vformat(scratch, format, arguments);
    va_end(arguments);
    report_emit(run->report, &(Event){.kind = EVENT_NOTE,
                                      .text = text,
                                      .verbosity = config_bool(&setting_debug) ? 0 : 2});
}

bool run_sync_hosts(Run *run, Error *err) {
    run->inventory_changed = false;
    if (!inventory_settle(run->inventory, err))
        return false;
    while (run->hosts.count < inventory_size(run->inventory)) {
        HostState *state = arena_one(run->arena, HostState);
        state->host = inventory_host_at(run->inventory, run->hosts.count);
        state->own_scope = (Scope){.run = run, .host = state};
        scope_open_outside_play(&state->own_scope);
        state->view = value_mark_lasting(template_vars_view(run->arena, &state->own_scope.vars));
        vec_push(run->arena, &run->hosts, state);
        if (!fact_cache_read(state, err))
            return false;
    }
    return true;
}

void run_free_hosts(Run *run) {
    for (size_t i = 0; i < run->hosts.count; i++) {
        for (StoredKind kind = 0; kind < STORED_KINDS; kind++)
            store_clear(&run->hosts.items[i]->stored[kind]);
        arena_free(run->hosts.items[i]->forecast_arena);
    }
}

HostState *run_host(const Run *run, Str name) {
    const Host *host = inventory_host(run->inventory, name);
    return host && host->index < run->hosts.count ? run->hosts.items[host->index] : NULL;
}

HostSet run_states(const Run *run, Arena *arena, HostList hosts) {
    HostSet states = {0};
    for (size_t i = 0; i < hosts.count; i++)
        vec_push(arena, &states, run->hosts.items[hosts.items[i]->index]);
    return states;
}

Value *host_set_names(Arena *arena, HostSet hosts) {
    Value *names = list_new(arena);
    list_reserve(arena, names, hosts.count);
    for (size_t i = 0; i < hosts.count; i++)
        list_push(arena, names, hosts.items[i]->host->name);
    return names;
}

HostSet host_set_active(Arena *arena, HostSet hosts) {
    HostSet active = {0};
    for (size_t i = 0; i < hosts.count; i++)
        if (host_is_active(hosts.items[i]))
            vec_push(arena, &active, hosts.items[i]);
    return active;
}

const Value *host_set_remaining_names(Arena *arena, HostSet hosts) {
    Value *names = list_new(arena);
    for (size_t i = 0; i < hosts.count; i++)
        if (!hosts.items[i]->failed && !hosts.items[i]->unreachable &&
            !hosts.items[i]->in_play.ended && !hosts.items[i]->in_play.removed)
            list_push(arena, names, hosts.items[i]->host->name);
    return names;
}

void play_list_remaining(PlayRun *play_run) {
    play_run->remaining_names = host_set_remaining_names(play_run->arena, play_run->all_hosts);
    play_run->batch_names = host_set_remaining_names(play_run->arena, play_run->batch);
}

static void derive_facts(HostState *host) {
    VarStore *store = &host->stored[STORED_FACTS];
    host->facts = store->map ? facts_without_prefix(store->arena, NULL, store->map) : NULL;
}

void host_store(HostState *host, StoredKind kind, const Value *vars) {
    VarStore *store = &host->stored[kind];
    SCRATCH(scratch);
    for (size_t i = 0; i < map_count(vars); i++) {
        MapEntry entry = vars->entries[i];
        if (kind == STORED_INCLUDED)
            entry.value = vars_override(scratch, map_lookup(store->map, entry.key), entry.value);
        store_put(store, entry.key, entry.value);
    }
    if (kind == STORED_FACTS) {
        derive_facts(host);
        host->has_facts = value_truthy(map_get(store->map, "module_setup"));
    }
}

void host_clear_facts(HostState *host) {
    /* Another host's task may still be reading the old values. */
    VarStore *store = &host->stored[STORED_FACTS];
    if (store->map)
        store->map = map_new(store->arena);
    host->facts = NULL;
    host->has_facts = false;
}

void host_compact(HostState *host) {
    for (StoredKind kind = 0; kind < STORED_KINDS; kind++)
        if (store_compact(&host->stored[kind]) && kind == STORED_FACTS)
            derive_facts(host);
}

RoleProgress host_role_progress(const HostState *host, const Role *role) {
    return role->identity < host->in_play.roles.count ? host->in_play.roles.items[role->identity]
                                                      : ROLE_NOT_RUN;
}

void host_set_role_progress(Arena *arena, HostState *host, const Role *role,
                            RoleProgress progress) {
    while (host->in_play.roles.count <= role->identity)
        vec_push(arena, &host->in_play.roles, ROLE_NOT_RUN);
    uint8_t *slot = &host->in_play.roles.items[role->identity];
    *slot = (uint8_t)MAX(*slot, progress);
}

bool run_enter_folder(Run *run, const char *folder, Error *err) {
    if (run->entered_folder && strcmp(run->entered_folder, folder) == 0)
        return true;
    run->playbook_folder = run->entered_folder = folder;
    inventory_set_playbook_folder(run->inventory, folder);
    return run_sync_hosts(run, err);
}
