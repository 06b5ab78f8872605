/* What the commands that read an inventory share: its options, and what they open. */
#pragma once

#include "cli/command.h"
#include "inventory/inventory.h"

/* --vault-id, --vault-password-file and --ask-vault-pass, for a VaultSources field. */
extern const Option vault_options[];

typedef struct {
    StrList inventory;  /* -i */
    const char *limit;  /* -l */
    StrList extra_vars; /* -e */
    VaultSources vault;
    bool flush_cache;
    bool needs_no_hosts; /* set by the command, not by an option */
} WorkspaceOptions;

extern const Option workspace_options[];

typedef struct {
    Loader *loader;
    TemplateEnv *templates;
    Inventory *inventory;    /* loaded, limited and settled */
    const Value *extra_vars; /* a lasting map */
} Workspace;

/* The absolute playbook folder: `given` if not NULL, else the configured or the current one. */
const char *workspace_folder(Arena *arena, const char *given);
/* One with no hosts, passwords or extra variables yet. `playbook_folder` may be NULL. */
Workspace workspace_new(Arena *arena, const char *playbook_folder);
MUST_USE bool workspace_load_extra_vars(Arena *arena, StrList given, Workspace *workspace,
                                        Error *err);
/* A new one, with all that the options and the settings name. */
MUST_USE bool workspace_open(Arena *arena, const WorkspaceOptions *options,
                             const char *playbook_folder, Workspace *out, Error *err);
