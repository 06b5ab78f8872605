#include "inventory/listing.h"

#include "base/file.h"
#include "inventory/model.h"
#include "source/combine.h"
#include "value/convert.h"
#include "value/json.h"
#include "value/sort.h"
#include "value/toml.h"
#include "value/yaml.h"

enum { FLUSH_SIZE = 64 << 10, GRAPH_LINE_LIMIT = 100000000 };

typedef struct {
    const Listing *listing;
    Inventory *inventory;
    Arena *arena;
    Buf out;
    bool *within_limit, *host_shown, *group_shown; /* by index */
    size_t graph_lines;
} Lister;

static const JsonStyle json_style = {.indent = "    ", .sort_keys = true, .keep_unicode = true};

static bool flush(Lister *lister, size_t threshold, Error *err) {
    if (lister->out.len < threshold)
        return true;
    Str text = buf_str(&lister->out);
    lister->out.len = 0;
    return fd_write_all(lister->listing->fd, text, lister->listing->destination, err);
}

static Value *visible_vars(Arena *arena, const Value *layers, const Value *extra_vars) {
    Value *vars = layers_flatten(arena, layers);
    vars_update(arena, vars, extra_vars);
    for (const char *const *name =
             WORDS("inventory_file", "inventory_dir", "inventory_hostname", "group_names", "groups",
                   "inventory_hostname_short", "playbook_dir", "ansible_facts", "omit");
         *name; name++)
        map_remove_c(vars, *name);
    return vars;
}

static unsigned own_vars(const Lister *lister) {
    return VARS_BESIDE_SOURCES |
           (lister->listing->names_playbook_folder ? VARS_BESIDE_PLAYBOOK : 0);
}

static bool vars_of_host(const Lister *lister, const HostRecord *host, Arena *arena,
                         const Value **vars, Error *err) {
    SCRATCH(scratch);
    bool only_own = lister->listing->by_group;
    const Value *layers;
    if (!host_collect_layers(host, scratch, only_own ? own_vars(lister) : VARS_ALL, &layers, err))
        return false;
    *vars = visible_vars(arena, layers, only_own ? NULL : lister->inventory->extra_vars);
    return true;
}

static bool vars_of_group(const Lister *lister, const Group *group, const Value **out, Error *err) {
    const Value *layers;
    if (!group_collect_layers(lister->inventory, group, lister->arena, own_vars(lister), &layers,
                              err))
        return false;
    Value *vars = visible_vars(lister->arena, layers, NULL);
    if (group->priority != 1)
        map_set(lister->arena, vars, "ansible_group_priority",
                value_int(lister->arena, group->priority));
    *out = vars;
    return true;
}

/* Wraps each string that is not a template's to evaluate, so it stays so when read back. */
static const Value *mark_unsafe(Arena *arena, const Value *value) {
    if (value->kind == VALUE_STRING &&
        !(value->flags & (VALUE_TRUSTED | VALUE_VAULT | VALUE_TIMESTAMP))) {
        Value *wrapper = map_new(arena);
        map_set(arena, wrapper, "__ansible_unsafe", value);
        return wrapper;
    }
    Value *copy = NULL;
    for (size_t i = 0; i < list_count(value); i++) {
        const Value *item = mark_unsafe(arena, value->items[i]);
        if (item != value->items[i])
            (copy = copy ? copy : list_clone(arena, value))->items[i] = item;
    }
    for (size_t i = 0; i < map_count(value); i++) {
        const Value *item = mark_unsafe(arena, value->entries[i].value);
        if (item != value->entries[i].value)
            (copy = copy ? copy : map_clone(arena, value))->entries[i].value = item;
    }
    return copy ? copy : value;
}

static bool is_listed(const Lister *lister, const Group *group, const HostRecord *host) {
    return group != lister->inventory->all && group_lists_host(group, host) &&
           (!lister->within_limit || lister->within_limit[host->host.index]);
}

/* A list of names for JSON. Otherwise a map, with each host's variables where it first appears. */
static bool describe_hosts(Lister *lister, const Group *group, Value **out, Error *err) {
    bool as_names = lister->listing->format == LISTING_JSON;
    *out = value_new(lister->arena, as_names ? VALUE_LIST : VALUE_MAP);
    for (size_t i = 0; i < group->hosts.count; i++) {
        const HostRecord *host = group->hosts.items[i];
        const Value *vars = &value_empty_map;
        if (!is_listed(lister, group, host))
            continue;
        if (as_names) {
            list_push(lister->arena, *out, host->host.name);
            continue;
        }
        SCRATCH(scratch);
        if (!lister->host_shown[host->host.index] &&
            !vars_of_host(lister, host, scratch, &vars, err))
            return false;
        lister->host_shown[host->host.index] = true;
        map_put(lister->arena, *out, host->host.name, value_copy(lister->arena, vars));
    }
    return true;
}

static bool describe_group(Lister *lister, const Group *group, Value *into, Error *err);

/* YAML nests the children's descriptions; the others name them, and put those in `document`. */
static bool describe_children(Lister *lister, const Group *group, Value *document, Value **out,
                              Error *err) {
    ListingFormat format = lister->listing->format;
    *out = value_new(lister->arena, format == LISTING_YAML ? VALUE_MAP : VALUE_LIST);
    for (size_t i = 0; i < group->children.count; i++) {
        const Group *child = group->children.items[i];
        if (format == LISTING_YAML && lister->group_shown[child->index])
            map_put(lister->arena, *out, child->name, &value_empty_map);
        if (format == LISTING_JSON || (format == LISTING_TOML && group != lister->inventory->all))
            list_push(lister->arena, *out, child->name);
        if (!lister->group_shown[child->index] &&
            !describe_group(lister, child, format == LISTING_YAML ? *out : document, err))
            return false;
    }
    return true;
}

static bool describe_group(Lister *lister, const Group *group, Value *into, Error *err) {
    Arena *arena = lister->arena;
    Value *children, *hosts, *description = map_new(arena);
    const Value *vars = &value_empty_map;
    lister->group_shown[group->index] = true;
    if (!describe_children(lister, group, into, &children, err) ||
        !describe_hosts(lister, group, &hosts, err) ||
        (lister->listing->by_group && !vars_of_group(lister, group, &vars, err)))
        return false;
    if (children->count)
        map_set(arena, description, "children", children);
    if (hosts->count)
        map_set(arena, description, "hosts", hosts);
    if (vars->count)
        map_set(arena, description, "vars",
                lister->listing->format == LISTING_JSON ? mark_unsafe(arena, vars) : vars);
    if (description->count)
        map_put(arena, into, group->name, description);
    return true;
}

static bool write_document(Lister *lister, const Value *document, Error *err) {
    ListingFormat format = lister->listing->format;
    if (!(format == LISTING_YAML
              ? yaml_write(&lister->out, document, &(YamlStyle){.flow = YAML_FLOW_NEVER}, err)
          : format == LISTING_TOML ? toml_write(&lister->out, document, err)
                                   : json_write(&lister->out, document, &json_style, err)))
        return false;
    if (format == LISTING_JSON)
        buf_add_char(&lister->out, '\n');
    return flush(lister, 0, err);
}

/* Appends one entry of `_meta.hostvars`, unless the host has no variables. */
static bool write_host_entry(Lister *lister, const HostRecord *host, bool *any, Error *err) {
    SCRATCH(scratch);
    const Value *vars;
    if (!vars_of_host(lister, host, scratch, &vars, err))
        return false;
    if (vars->count == 0)
        return true;
    Value *entry = map_new(scratch);
    map_put(scratch, entry, host->host.name, mark_unsafe(scratch, vars));
    Buf text = {.arena = scratch};
    if (!json_write(&text, entry, &json_style, err))
        return false;
    buf_add_c(&lister->out, *any ? "," : "");
    *any = true;
    Str inside = str_slice(buf_str(&text), strlen("{\n"), text.len - strlen("\n}"));
    for (Str line; str_next_line(&inside, &line);) {
        buf_add(&lister->out, S("\n        "));
        buf_add(&lister->out, line);
    }
    return flush(lister, FLUSH_SIZE, err);
}

/* The hosts' variables are most of the text, so they are written one host at a time. */
static bool write_json_with_hostvars(Lister *lister, Value *document, HostList hosts, Error *err) {
    Arena *arena = lister->arena;
    Value *meta = map_new(arena);
    map_set(arena, meta, "hostvars", &value_empty_map);
    map_set(arena, meta, "profile", value_string(arena, S("inventory_legacy")));
    map_set(arena, document, "_meta", meta);
    Buf frame = {.arena = arena};
    if (!json_write(&frame, document, &json_style, err))
        return false;
    Str opening = S("\n    \"_meta\": {\n        \"hostvars\": {");
    size_t gap = str_find(buf_str(&frame), opening) + opening.len;
    buf_add(&lister->out, str_slice(buf_str(&frame), 0, gap));

    StrList names = {0};
    for (size_t i = 0; i < hosts.count; i++)
        vec_push(arena, &names, hosts.items[i]->name->text);
    strlist_sort(names);
    bool any = false;
    for (size_t i = 0; i < names.count; i++)
        if (!write_host_entry(lister, record_of(inventory_host(lister->inventory, names.items[i])),
                              &any, err))
            return false;
    buf_add_c(&lister->out, any ? "\n        " : "");
    buf_add(&lister->out, str_skip(buf_str(&frame), gap));
    buf_add_char(&lister->out, '\n');
    return flush(lister, 0, err);
}

static Lister lister_new(Arena *arena, const Listing *listing) {
    return (Lister){listing, listing->inventory, arena, .out = {.arena = arena}};
}

bool listing_write_all(const Listing *listing, Error *err) {
    SCRATCH(scratch);
    Inventory *inventory = listing->inventory;
    Lister lister = lister_new(scratch, listing);
    lister.within_limit = arena_array(scratch, bool, inventory_size(inventory));
    lister.host_shown = arena_array(scratch, bool, inventory_size(inventory));
    lister.group_shown = arena_array(scratch, bool, inventory->groups.count);
    HostList hosts;
    if (!inventory_match(inventory, scratch, inventory->all->name, true, &hosts, err))
        return false;
    for (size_t i = 0; i < hosts.count; i++)
        lister.within_limit[hosts.items[i]->index] = true;
    Value *document = map_new(scratch);
    if (!describe_group(&lister, inventory->all, document, err))
        return false;
    return listing->format == LISTING_JSON ? write_json_with_hostvars(&lister, document, hosts, err)
                                           : write_document(&lister, document, err);
}

bool listing_write_host(const Listing *listing, Str pattern, Error *err) {
    SCRATCH(scratch);
    Lister lister = lister_new(scratch, listing);
    HostList hosts;
    const Value *vars;
    if (!inventory_match(listing->inventory, scratch, value_string(scratch, pattern), false, &hosts,
                         err))
        return false;
    if (hosts.count != 1)
        return fail_usage(err, "You must pass a single valid host to --host parameter");
    return vars_of_host(&lister, record_of(hosts.items[0]), scratch, &vars, err) &&
           write_document(&lister,
                          listing->format == LISTING_JSON ? mark_unsafe(scratch, vars) : vars, err);
}

static Buf *start_branch(Lister *lister, size_t depth) {
    lister->graph_lines++;
    for (size_t level = 0; level < depth; level++)
        buf_add(&lister->out, S("  |"));
    buf_add_c(&lister->out, depth ? "--" : "");
    return &lister->out;
}

static void draw_vars(Lister *lister, const Value *vars, size_t depth) {
    SCRATCH(scratch);
    const MapEntry *entries = map_sorted_entries(scratch, vars);
    for (size_t i = 0; i < vars->count; i++)
        buf_format(start_branch(lister, depth), "{%s = %s}\n",
                   value_to_str(scratch, entries[i].key).ptr,
                   value_to_str(scratch, entries[i].value).ptr);
}

static bool draw_group(Lister *lister, const Group *group, size_t depth, bool with_vars,
                       Error *err) {
    if (lister->graph_lines > GRAPH_LINE_LIMIT)
        return fail(err, "the graph has more than %d lines", GRAPH_LINE_LIMIT);
    buf_format(start_branch(lister, depth), "@%s:\n", group->name->text.ptr);
    for (size_t i = 0; i < group->children.count; i++)
        if (!draw_group(lister, group->children.items[i], depth + 1, with_vars, err))
            return false;
    const Value *vars = &value_empty_map;
    for (size_t i = 0; i < group->hosts.count; i++) {
        SCRATCH(scratch);
        const HostRecord *host = group->hosts.items[i];
        if (!is_listed(lister, group, host))
            continue;
        buf_format(start_branch(lister, depth + 1), "%s\n", host->host.name->text.ptr);
        if (with_vars && !vars_of_host(lister, host, scratch, &vars, err))
            return false;
        draw_vars(lister, vars, depth + 2);
        if (!flush(lister, FLUSH_SIZE, err))
            return false;
    }
    if (with_vars && !vars_of_group(lister, group, &vars, err))
        return false;
    draw_vars(lister, vars, depth + 1);
    return flush(lister, FLUSH_SIZE, err);
}

bool listing_write_graph(const Listing *listing, Str name, bool with_vars, Error *err) {
    SCRATCH(scratch);
    Lister lister = lister_new(scratch, listing);
    const Group *group = group_find(listing->inventory, name);
    if (!group)
        return fail_usage(err, "Pattern must be valid group name when using --graph");
    return draw_group(&lister, group, 0, with_vars, err) && flush(&lister, 0, err);
}
