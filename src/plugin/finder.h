/* Finds Ansible's plugins and modules on the controller, without starting Python. As in Ansible,
 * the folders of a playbook or role count for the whole process from the moment that it is loaded.
 * Any thread may call these functions, and what they return lasts until the process ends. */
#pragma once

#include "value/value.h"

typedef enum {
    PLUGIN_MODULE,
    PLUGIN_MODULE_UTILS,
    PLUGIN_ACTION,
    PLUGIN_FILTER,
    PLUGIN_TEST,
    PLUGIN_LOOKUP,
    PLUGIN_VARS,
    PLUGIN_INVENTORY,
    PLUGIN_KIND_COUNT,
} PluginKind;

/* As in a collection's `plugins` folder: "modules", "filter". */
const char *plugin_kind_name(PluginKind kind);

/* Notes the `library`, `filter_plugins` and like folders in a role's or an inventory's folder. */
void plugin_add_project(const char *folder);
/* Whether it has any such folder. */
bool plugin_project_has_any(const char *folder);
/* The same for a playbook's folder, with its `collections`. */
void plugin_add_playbook(const char *folder);
/* Notes one folder that holds plugins itself, as -M names. */
void plugin_add_folder(PluginKind kind, const char *folder);

/* The noted and the configured folders that exist, in the order of search. The list is the same
 * pointer until a folder is added. */
const Value *plugin_folders(PluginKind kind);

typedef enum {
    PLUGIN_MISSING,
    PLUGIN_IN_PROJECT, /* in one of `plugin_folders` */
    PLUGIN_IN_COLLECTION,
    PLUGIN_IN_CORE,
} PluginOrigin;

typedef struct {
    PluginOrigin origin;
    /* Where redirects lead, also for a missing plugin, as that name may be a native one's:
     * "community.general.ufw", "ansible.builtin.ping", or the short name in a project. */
    const char *name;
    const char *path;
    const char *collection;  /* "community.general", "ansible.builtin", or NULL in a project */
    const char *action;      /* the action plugin that runtime.yml gives a module, or NULL */
    const char *deprecation; /* what to tell the user, or NULL */
    const char *problem;     /* why it is missing, and what to install */
    bool is_removed;         /* it is missing because runtime.yml says so */
} Plugin;

/* By a short or full name; never NULL. `collections` is that keyword's list, or NULL. A file of
 * filters or tests is taken to define those whose names it quotes; only Python can know better. */
const Plugin *plugin_find(PluginKind kind, Str name, const Value *collections);
/* What a short or `ansible.legacy` name means before any built-in plugin: one in `collections` or
 * in the project. NULL if there is none, which costs nothing without such folders. */
const Plugin *plugin_find_override(PluginKind kind, Str name, const Value *collections);

/* The folders that hold an `ansible_collections`, in the order of search: beside playbooks,
 * configured, and installed with Ansible. */
const Value *collection_roots(void);
/* The folder of "NAMESPACE.NAME", or NULL. That of "ansible.builtin" is ansible-core's package. */
const char *collection_folder(Str collection);
/* For one that has none: what to install. */
const char *collection_describe_absence(Arena *arena, Str collection);
/* Its meta/runtime.yml, or NULL. */
const Value *collection_runtime(Str collection);
/* Splits "NAMESPACE.NAME.REST". False for any other name. */
bool collection_split(Str name, Str *collection, Str *rest);
/* Whether the module of that full name is in an action group, such as "community.aws.aws". */
bool collection_group_has(Str group, Str module);

typedef struct {
    const char *python;  /* the interpreter that can import it */
    const char *package; /* its folder, ".../site-packages/ansible" */
    const char *version; /* "2.20.3" */
} AnsibleCore;

/* The installed ansible-core. The error says how to install one. */
MUST_USE bool ansible_core_find(const AnsibleCore **core, Error *err);
