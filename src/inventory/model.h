/* The inventory's insides, for the code in this folder. */
#pragma once

#include "inventory/inventory.h"

#include <pthread.h>
#include <stdatomic.h>

enum { GROUP_DEPTH_LIMIT = 200 };

typedef struct Group Group;
typedef VEC(Group *) GroupList;

/* Something derived on first use, valid while its generation is the inventory's. */
typedef struct {
    const Value *value;
    _Atomic uint64_t generation;
} Derived;

typedef struct {
    Host host;
    Inventory *inventory;
    GroupList groups;    /* those that list it */
    bool grouped;        /* it is in a group other than "all" and "ungrouped" */
    const Value *origin; /* `inventory_file` and `inventory_dir` */
    const Value *vars;   /* a source's lasting map, until it needs one of its own */
    Derived layers;
    Arena *own_arena; /* of a stranger, which is not kept in the inventory's */
} HostRecord;

typedef VEC(HostRecord *) HostRecords;

struct Group {
    const Value *name;
    size_t index, depth;
    int64_t priority;
    GroupList parents, children;
    HostRecords hosts; /* read them through `group_lists_host` */
    Value *vars;
};

/* One folder's group_vars or host_vars. */
typedef struct {
    const char *path;
    Value *names; /* of what it holds, to its list of maps once read; NULL until listed */
} VarsFolder;

typedef struct {
    const char *path;
    VarsFolder groups, hosts;
} VarsRoot;

/* What `add_host` or `group_by` did, to do again after a refresh. */
typedef struct {
    const Value *host, *groups, *vars;
    const Value *parents; /* NULL for `add_host` */
} Addition;

struct Inventory {
    Arena *arena;
    TemplateEnv *env;
    const Value *sources, *extra_vars;
    const Value *origin; /* of the source being read */
    const Value *limit;  /* a list of patterns, or NULL */
    bool ignores_caches; /* those that Python plugins keep of their sources */
    bool is_optional;
    VEC(Addition) additions;

    HostRecords hosts;   /* by index, with those that a refresh dropped */
    Value *host_indexes; /* by name, in the order that they were listed */
    Value *former_indexes;
    GroupList groups;
    Value *group_indexes;
    Group *all, *ungrouped;
    size_t settled_hosts, settled_groups;
    bool warned_of_group_names;

    HostRecord implicit;    /* at index 0; it becomes an ordinary host if its name is listed */
    bool implicit_is_named; /* by the first pattern that asked for it */
    HostRecord *localhost;  /* what the names of localhost stand for */

    VEC(VarsRoot *) source_roots;
    VarsRoot *playbook_root;

    pthread_mutex_t lock; /* guards `arena` and what is derived while threads read */
    uint64_t vars_generation, membership_generation;
    bool
        membership_changed; /* `groups` shows it only once settled, so a loop does not rebuild it */
    Derived groups_variable;
};

extern const char *const localhost_names[];

static inline HostRecord *record_of(const Host *host) {
    return (HostRecord *)host;
}

/* Forgets every host and group, but not the hosts' indexes. */
void model_reset(Inventory *inventory);

/* Has localhost be implicit again. */
void hosts_reset(Inventory *inventory);
/* The `groups` variable, in `arena` unless one is at hand. */
const Value *groups_for_now(const Inventory *inventory, Arena *arena);

/* Only a host that was listed. */
HostRecord *host_find(const Inventory *inventory, Str name);
/* In the order of `host_indexes`. */
HostRecord *host_listed_at(const Inventory *inventory, size_t position);
/* Finds or makes the host. `port` may be 0, and applies only to a new one. */
MUST_USE bool host_declare(Inventory *inventory, Str name, int64_t port, HostRecord **out,
                           Error *err);
/* These keep a lasting copy. */
void host_set_var(HostRecord *host, const Value *name, const Value *value);
void host_set_vars(HostRecord *host, const Value *vars);
/* Its groups and their ancestors but for "all", lowest precedence first. */
GroupList host_ancestry(const HostRecord *host, Arena *arena);

Group *group_find(const Inventory *inventory, Str name);
/* With '_' for each character that a variable's name cannot have. */
Str group_name_made_valid(Arena *arena, Str name);
/* The name under which a group is kept, as the configuration decides. */
Str group_name_as_configured(Inventory *inventory, Arena *arena, Str name);
/* Finds or makes the group. */
MUST_USE bool group_declare(Inventory *inventory, Str name, Group **out, Error *err);
/* False if it was there already. */
bool group_add_host(Group *group, HostRecord *host);
MUST_USE bool group_add_child(Inventory *inventory, Group *parent, Group *child, Error *err);
MUST_USE bool group_set_var(Inventory *inventory, Group *group, const Value *name,
                            const Value *value, Error *err);
MUST_USE bool group_set_vars(Inventory *inventory, Group *group, const Value *vars, Error *err);

/* A host leaves "ungrouped" by joining another group, though it stays in its array. */
static inline bool group_lists_host(const Group *group, const HostRecord *host) {
    return !host->grouped || group != host->inventory->ungrouped;
}

/* Which variables to collect, besides those that the sources give the host or group itself. */
enum {
    VARS_OF_GROUPS = 1,
    VARS_BESIDE_SOURCES = 2,
    VARS_BESIDE_PLAYBOOK = 4,
    VARS_ALL = VARS_OF_GROUPS | VARS_BESIDE_SOURCES | VARS_BESIDE_PLAYBOOK,
};

MUST_USE bool host_collect_layers(const HostRecord *host, Arena *arena, unsigned which,
                                  const Value **layers, Error *err);
/* The group's own variables, then those of its group_vars. */
MUST_USE bool group_collect_layers(Inventory *inventory, const Group *group, Arena *arena,
                                   unsigned which, const Value **layers, Error *err);
Value *layers_flatten(Arena *arena, const Value *layers);
/* Has the group_vars and host_vars in `folder` apply, above those of earlier folders. */
void vars_add_source_folder(Inventory *inventory, const char *folder);

/* Reads `inventory->sources`. */
MUST_USE bool sources_read(Inventory *inventory, Error *err);
