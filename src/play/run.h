/* Runs playbooks. */
#pragma once

#include "host/connection.h"
#include "inventory/inventory.h"
#include "report/report.h"

typedef struct Run Run;
typedef struct Playbook Playbook;
typedef struct RunShard RunShard;

/* What the command line decides. Settings fill in what it leaves unset. */
typedef struct {
    int forks;
    int verbosity;
    bool check_mode, diff_mode;
    bool force_handlers, flush_cache, step;

    const char *start_at_task;
    const char *limit;
    StrList tags, skip_tags; /* each may hold several, split by commas */
    bool has_default_tags;   /* neither was given; set when the run opens */
    RouteKeywords route;
} RunOptions;

typedef struct {
    TemplateEnv *templates;
    Inventory *inventory;
    const Value *extra_vars;
    Report *report; /* may be NULL if no playbook is run */
} RunParts;

/* The run ends with `arena`. */
MUST_USE bool run_open(Arena *arena, RunParts parts, const RunOptions *options, Run **out,
                       Error *err);

/* Says that what is loaded next will be run, so that its first logins may start as it loads. */
void run_connect_early(Run *run);
/* Reads a playbook, by its path or its name in a collection, and all that it imports. */
MUST_USE bool playbook_load(Run *run, const char *name, Playbook **out, Error *err);
/* A playbook from a list of plays that is already a value. */
MUST_USE bool playbook_from_value(Run *run, const Value *plays, const char *folder, Playbook **out,
                                  Error *err);

typedef enum { RUN_OK, RUN_HOSTS_FAILED, RUN_HOSTS_UNREACHABLE } RunOutcome;

/* False is an error that ends the run, and not the failure of a host. */
MUST_USE bool playbook_run(Run *run, const Playbook *playbook, RunOutcome *outcome, Error *err);

typedef struct {
    bool hosts, tasks, tags;
} Listing;

/* What --list-hosts, --list-tasks and --list-tags print. */
MUST_USE bool playbook_list(Run *run, const Playbook *playbook, Listing listing, Buf *out,
                            Error *err);

/* The variables of a host outside any play, or with no `host_name` those that need none. */
MUST_USE bool run_variables(Run *run, const char *host_name, const char *playbook_folder,
                            const Vars **out, Error *err);
