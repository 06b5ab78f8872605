/* Hosts, groups and their variables. Threads may read it together while none changes it. */
#pragma once

#include "template/template.h"

typedef struct Inventory Inventory;

typedef struct {
    const Value *name; /* a lasting string */
    size_t index;      /* dense from 0, and the same for a name through the whole run */
    bool implicit;     /* the localhost that no source listed */
} Host;

typedef VEC(Host *) HostList;

/* It keeps its own memory, which ends with `arena`. All the values that it gives out are lasting.
 */
Inventory *inventory_new(Arena *arena, TemplateEnv *env);
/* Reads files, folders, scripts and comma-separated host lists; with none, the configured ones.
 * `extra_vars` may be NULL. */
MUST_USE bool inventory_load(Inventory *inventory, StrList sources, const Value *extra_vars,
                             Error *err);
/* From now on, inventory plugins ask their sources and not their caches. */
void inventory_bypass_caches(Inventory *inventory);
/* Having no source at all is then no cause for a warning. */
void inventory_make_optional(Inventory *inventory);
/* Reads the sources again, keeping what `inventory_add_host` and `inventory_group_by` added. */
MUST_USE bool inventory_refresh(Inventory *inventory, Error *err);
/* Sets the playbook folder whose group_vars and host_vars apply. */
void inventory_set_playbook_folder(Inventory *inventory, const char *folder);
/* Brings what is derived up to date after changes, in time that grows with what changed.
 * Call it before reading. */
MUST_USE bool inventory_settle(Inventory *inventory, Error *err);

/* These two copy what they keep. `groups` is a list of names. */
MUST_USE bool inventory_add_host(Inventory *inventory, Str name, const Value *groups,
                                 const Value *vars, bool *changed, Error *err);
MUST_USE bool inventory_group_by(Inventory *inventory, Host *host, Str group, const Value *parents,
                                 bool *changed, Error *err);

/* NULL if unknown. "localhost" and its addresses always give a host. */
Host *inventory_host(const Inventory *inventory, Str name);
/* A host that no source lists, to delegate to. It has the variables of "all", and no index. */
Host *inventory_stranger(const Inventory *inventory, Arena *arena, Str name);
/* Above every host's index. */
size_t inventory_size(const Inventory *inventory);
/* A host stays where it is through the whole run, even if a refresh drops it. */
Host *inventory_host_at(const Inventory *inventory, size_t index);

/* --limit, with its @FILE form. */
MUST_USE bool inventory_limit(Inventory *inventory, Str pattern, Error *err);
/* The hosts of a pattern (a string or a list of them), in inventory order. The first one to
 * match the implicit localhost gives it its name, so this counts as a change. */
MUST_USE bool inventory_match(Inventory *inventory, Arena *arena, const Value *pattern,
                              bool within_limit, HostList *out, Error *err);

/* What a command checks before it starts: it warns of an empty inventory, and fails if the
 * inventory has hosts but the limit leaves none of `pattern` ("all" for a playbook). */
MUST_USE bool inventory_check_targets(Inventory *inventory, Str pattern, Error *err);

/* The `groups` variable: each group's host names. */
const Value *inventory_groups(const Inventory *inventory);
/* The `ansible_inventory_sources` variable. */
const Value *inventory_sources(const Inventory *inventory);
/* The names that `host_magic_var` knows, ending in NULL. */
extern const char *const host_magic_names[];
/* `inventory_hostname`, `inventory_hostname_short` or `group_names`; NULL for any other name.
 * (`inventory_file` and `inventory_dir` are in the layers.) */
const Value *host_magic_var(const Host *host, Arena *arena, Str name);
/* A list of the host's maps of variables from the inventory and from group_vars and host_vars,
 * lowest precedence first. Its files are read on first use, so that a vault of hosts that take no
 * part stays shut: call this for a play's hosts before their first task. */
MUST_USE bool host_layers(const Host *host, const Value **layers, Error *err);
