/* The state of a run, of the play that it is in, and of each host.
 *
 * Under the linear strategy, threads only read it while they run one task on many hosts, and what
 * the task did is applied when all are done. Under the free strategies one host has the turn. */
#pragma once

#include "base/pool.h"
#include "play/run.h"
#include "play/store.h"
#include "play/variables.h"

#include <pthread.h>

typedef VEC(HostState *) HostSet;

typedef enum { ROLE_NOT_RUN, ROLE_STARTED, ROLE_COMPLETE } RoleProgress;

typedef enum {
    ROLLOUT_UNCONCERNED,
    ROLLOUT_UPDATED,
    ROLLOUT_FAILED,
    ROLLOUT_UNFINISHED, /* it has been through a part of its plays */
    ROLLOUT_UNTOUCHED,
} RolloutStage;

typedef struct Forecast Forecast;

struct HostState {
    Host *host;
    VarStore stored[STORED_KINDS];
    const Value *facts; /* `ansible_facts` */
    Scope own_scope;    /* what `hostvars` shows of it */
    const Value *view;
    Arena *forecast_arena;
    Forecast *forecast; /* NULL until it is called */
    Tally tally;
    RolloutStage rollout;
    bool has_facts;
    bool failed, unreachable; /* either keeps it out of later plays */

    /* Lives in the arena of the batch. */
    struct {
        bool failing;     /* it is on its way to the next `rescue` or `always` */
        bool removed;     /* it has failed beyond rescue, though it may still run `always` */
        bool pardoned;    /* by `clear_host_errors`, since it last failed */
        bool skips_guard; /* `run_once` failed elsewhere: it passes one `rescue` or `always` by */
        bool awaits_start;
        bool ended;
        const Role *leaving; /* `meta: end_role` */
        Value *notified;     /* a map whose keys are handlers' names and topics */
        VEC(bool) due;       /* for each of the play's handlers, whether it is still to run */
        size_t due_count;
        VEC(uint8_t) roles; /* a RoleProgress for each identity */
    } in_play;
};

/* Lets loading go on after a fault, without what was at fault. */
typedef struct {
    void (*note)(void *context, const Step *step, const Error *err);
    void (*note_order)(void *context, const Step *step, const Error *err); /* `before`, `after` */
    void *context;
    StrList role_folders; /* searched after all others */
} Leniency;

struct Run {
    Arena *arena;
    RunOptions options;
    Loader *loader;
    TemplateEnv *templates;
    Inventory *inventory;
    const Value *extra_vars;
    Report *report;
    Connections *connections;
    Pool *pool;
    const Leniency *leniency; /* NULL unless playbooks are only being checked */
    RunShard *shard;          /* NULL unless it has only a share of the hosts */

    HostSet hosts; /* by their index in the inventory */
    const char *playbook_folder, *entered_folder;
    Value *magic_index;
    const Value *hostvars;
    bool merges_hashes, injects_facts;
    bool inventory_changed;

    struct {
        pthread_mutex_t lock;
        Arena *arena;
        const Value *value;
    } model_facts;
    VarStore statistics; /* from set_stats */
    bool awaits_start;   /* no host has reached the task of --start-at-task */
    bool stepping;
    bool connects_early;
    Play *first_play; /* with that, until the next entry of the playbook is loaded */
    uint64_t tasks_started;
    _Atomic uint64_t costly_steps[251]; /* not worth rehearsing; a cache */
};

typedef struct Turns Turns;

struct PlayRun {
    Run *run;
    Arena *arena;
    PlayInfo info;
    HostSet all_hosts; /* in the inventory's order, whatever the play's is */
    const Value *all_names, *remaining_names;
    double max_fail_percentage; /* below 0 for none */
    bool force_handlers;
    bool ended;   /* no further batch starts */
    bool aborted; /* nor any further play */

    /* The current batch. */
    Play *play;
    HostSet batch;
    const Value *batch_names;
    const Value **fixed_vars_files;
    Turns *turns; /* NULL under the linear strategy */
};

/* Says what the runner is doing, for -vv. */
PRINTF_LIKE(2) void run_note(const Run *run, const char *format, ...);
/* Brings the hosts' states up to date with the inventory. */
MUST_USE bool run_sync_hosts(Run *run, Error *err);
void run_free_hosts(Run *run);
/* Makes `folder` the one whose group_vars and host_vars apply. */
MUST_USE bool run_enter_folder(Run *run, const char *folder, Error *err);
/* NULL if the inventory has no such host. */
HostState *run_host(const Run *run, Str name);
HostSet run_states(const Run *run, Arena *arena, HostList hosts);
/* Starts the logins that the run's first play is sure to begin with. */
void play_connect_early(Run *run, Play *play);
/* Lists again the hosts that have not failed, after one has failed or been cleared. */
void play_list_remaining(PlayRun *play_run);

static inline Str host_name(const HostState *host) {
    return host->host->name->text;
}

/* Whether the host runs the step that comes next. */
static inline bool host_is_active(const HostState *host) {
    return !host->in_play.failing && !host->in_play.ended && !host->in_play.leaving &&
           !host->unreachable;
}

Value *host_set_names(Arena *arena, HostSet hosts);
HostSet host_set_active(Arena *arena, HostSet hosts);
/* The names of those that have not failed, been unreachable or ended. */
const Value *host_set_remaining_names(Arena *arena, HostSet hosts);

void host_store(HostState *host, StoredKind kind, const Value *vars);
void host_clear_facts(HostState *host);
/* Frees what was overwritten. No task may be under way. */
void host_compact(HostState *host);
RoleProgress host_role_progress(const HostState *host, const Role *role);
void host_set_role_progress(Arena *arena, HostState *host, const Role *role, RoleProgress progress);
