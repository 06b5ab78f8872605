/* Choosing hosts: by a play's pattern, by --limit and in a template. */
#include "base/file.h"
#include "base/space.h"
#include "base/utf8.h"
#include "config/config.h"
#include "inventory/model.h"
#include "inventory/pattern.h"
#include "template/function.h"

SETTING(setting_localhost_warning) = {
    .name = "LOCALHOST_WARNING",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_LOCALHOST_WARNING"),
    .ini = WORDS("defaults.localhost_warning"),
    .fallback = "true",
    .summary = "Warn when the inventory has no hosts.",
};

static bool add_limit_file(Arena *arena, const char *path, Value *terms, Error *err) {
    Str text, line;
    if (!file_exists(path))
        return fail(err, "Unable to find limit file %s", path);
    if (file_is_folder(path))
        return fail(err, "Limit starting with \"@\" must be a file, not a directory: %s", path);
    if (!file_read(arena, path, &text, err))
        return false;
    for (text = utf8_skip_bom(text); next_saved_line(&text, &line);)
        if (unicode_trim(line).len)
            list_push(arena, terms, value_string(arena, unicode_trim(line)));
    return true;
}

bool inventory_limit(Inventory *inventory, Str pattern, Error *err) {
    Arena *arena = inventory->arena;
    Value *given = list_new(arena), *terms = list_new(arena);
    const Value *whole = value_string(arena, pattern);
    /* A path may hold the spaces, commas and colons that divide a pattern. */
    if (whole->text.ptr[0] == '@' && file_is_regular(whole->text.ptr + 1))
        list_push(arena, given, whole);
    else if (!pattern_split(arena, whole, given, err))
        return false;
    for (size_t i = 0; i < given->count; i++) {
        const char *term = given->items[i]->text.ptr;
        if (term[0] != '@')
            list_push(arena, terms, given->items[i]);
        else if (!add_limit_file(arena, term + 1, terms, err))
            return false;
    }
    inventory->limit = given->count ? terms : NULL;
    return true;
}

/* Sets the flag of each host that the terms choose, and appends to `hosts` if it is not NULL. */
static bool choose(Inventory *inventory, Arena *arena, const Value *terms, bool *flags,
                   HostList *hosts, Error *err) {
    Universe universe = {groups_for_now(inventory, arena), inventory->host_indexes};
    const Value *names;
    if (!pattern_select(arena, universe, terms, &names, err))
        return false;
    for (size_t i = 0; i < names->count; i++) {
        const Value *name = names->entries[i].key;
        Host *host = inventory_host(inventory, name->text);
        if (host->implicit && !inventory->implicit_is_named)
            host->name = value_keep(inventory->arena, name);
        inventory->implicit_is_named |= host->index == 0;
        if (hosts && !flags[host->index])
            vec_push(arena, hosts, host);
        flags[host->index] = true;
    }
    return true;
}

bool inventory_match(Inventory *inventory, Arena *arena, const Value *pattern, bool within_limit,
                     HostList *out, Error *err) {
    SCRATCH(scratch);
    Value *terms = list_new(scratch);
    HostList hosts = {0};
    bool *chosen = arena_array(scratch, bool, inventory_size(inventory));
    bool *allowed = arena_array(scratch, bool, inventory_size(inventory));
    const Value *limit = within_limit ? inventory->limit : NULL;
    if (!pattern_split(scratch, pattern, terms, err) ||
        (value_truthy(pattern) && !choose(inventory, scratch, terms, chosen, &hosts, err)))
        return fail_located(err, value_pos(pattern));
    if (limit && limit->count && !choose(inventory, scratch, limit, allowed, NULL, err))
        return false;
    *out = (HostList){0};
    for (size_t i = 0; i < hosts.count; i++)
        if (!limit || allowed[hosts.items[i]->index])
            vec_push(arena, out, hosts.items[i]);
    return true;
}

bool inventory_check_targets(Inventory *inventory, Str pattern, Error *err) {
    SCRATCH(scratch);
    bool is_empty = list_count(map_get(groups_for_now(inventory, scratch), "all")) == 0;
    bool is_localhost = str_is_one_of(pattern, localhost_names);
    if (is_empty && !is_localhost && config_bool(&setting_localhost_warning))
        warning("provided hosts list is empty, only localhost is available. Note that the "
                "implicit localhost does not match 'all'");
    HostList hosts;
    if (!inventory_match(inventory, scratch, value_string(scratch, pattern), true, &hosts, err))
        return false;
    if (hosts.count || is_empty || is_localhost)
        return true;
    if (value_truthy(inventory->limit))
        return fail(
            err,
            "Specified inventory, host pattern and/or --limit leaves us with no hosts to target.");
    warning("No hosts matched, nothing to do");
    return true;
}

static bool lookup_hostnames(Call *call, const Value **out, Error *err) {
    const Value *groups, *names = &value_empty_map;
    Value *terms = list_new(call->arena), *hosts = map_new(call->arena);
    if (!template_variable(call->templar, "groups", &groups, err) ||
        !pattern_split(call->arena, call->input, terms, err))
        return false;
    for (size_t i = 0; i < map_count(groups); i++) {
        const Value *members = groups->entries[i].value;
        bool is_text = value_is(groups->entries[i].key, VALUE_STRING);
        for (size_t at = 0; at < list_count(members); at++) {
            is_text &= value_is(members->items[at], VALUE_STRING);
            map_put(call->arena, hosts, members->items[at], &value_null);
        }
        if (!is_text)
            return fail(err, "the variable 'groups' must map names to lists of names");
    }
    /* As in Ansible, a pattern that is in error has no hosts. */
    if (terms->count && !pattern_select(call->arena, (Universe){groups, hosts}, terms, &names, err))
        names = &value_empty_map;
    *out = map_keys(call->arena, names);
    return true;
}

LOOKUP(lookup_inventory_hostnames) = {
    .name = "inventory_hostnames",
    .apply = lookup_hostnames,
    .summary = "The names of the hosts that match a host pattern.",
};
