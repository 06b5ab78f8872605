/* The two commands that drive a plan. */
#include "base/duration.h"
#include "base/interrupt.h"
#include "cli/plan/session.h"
#include "cli/plan/view.h"



typedef struct {
    StateOptions state;
    int parallel;
    bool watch, verbose;
    const char *interval;
} DrivingOptions;

static const Option driving_options[] = {
    OPTION_NUMBER(DrivingOptions, parallel, "--parallel", "N",
                  "Actions that may run at once; 16 by default"),
    OPTION_FLAG(DrivingOptions, watch, "--watch", "Then stay, and restore whatever drifts"),
    OPTION_TEXT(DrivingOptions, interval, "--interval", "DURATION",
                "With --watch, how often to look at what cannot be watched; 5s by default"),
    OPTION_FLAG(DrivingOptions, verbose, "-v --verbose",
                "Show the actions' logs as they are written"),
    OPTION_GROUP(DrivingOptions, state, state_options),
    {0},
};

static bool fill_options(Arena *arena, const DrivingOptions *given, DriveOptions *drive,
                         Error *err) {
    int64_t interval = (int64_t)DEFAULT_INTERVAL_SECONDS * NANOS_PER_SECOND;
    if (given->parallel > PARALLEL_LIMIT)
        return fail_as(err, ERROR_USAGE, (Pos){0}, "--parallel is at most %d", PARALLEL_LIMIT);
    if (given->watch && drive->dry_run)
        return fail_as(err, ERROR_USAGE, (Pos){0},
                       "--watch changes things, so it excludes --dry-run");
    if (given->interval &&
        (!given->watch || !duration_parse(str_from(given->interval), &interval, err) ||
         interval <= 0))
        return fail_as(err, ERROR_USAGE, (Pos){0},
                       "--interval takes a duration such as 30s, and --watch");
    drive->actor = audit_local_actor(arena);
    drive->parallel = given->parallel ? (size_t)given->parallel : DEFAULT_PARALLEL;
    drive->watch = given->watch;
    drive->interval = (double)interval / NANOS_PER_SECOND;
    return true;
}

static bool drive_and_show(Invocation *invocation, Store *store, const Plan *plan,
                           const DrivingOptions *given, DriveOptions drive, Error *err) {
    ViewOptions view = {drive.dry_run, drive.watch, given->verbose, given->state.state};
    PlanStatus outcome;
    drive.spectator = view_new(invocation->arena, plan, &view);
    interrupt_watch();
    bool driven = plan_drive(store, plan, &drive, &outcome, err);
    view_close(drive.spectator);
    if (!driven)
        return false;
    if (!plan_status_is_final(outcome))
        return fail_as(err, ERROR_INTERRUPTED, (Pos){0},
                       "interrupted; applying the plan again resumes it");
    invocation->status =
        outcome == PLAN_SUCCEEDED || outcome == PLAN_SUPERSEDED ? EXIT_OK : EXIT_ERROR;
    return true;
}

typedef struct {
    StrList variables;
    bool dry_run;
    DrivingOptions driving;
} ApplyOptions;

static bool apply_run(Invocation *invocation, const void *given, Error *err) {
    const ApplyOptions *options = given;
    DriveOptions drive = {.dry_run = options->dry_run};
    Store *store;
    if (!fill_options(invocation->arena, &options->driving, &drive, err) ||
        !session_configure(&options->driving.state, err))
        return false;
    const Plan *plan =
        session_load_file(invocation, invocation->operands.items[0].ptr, options->variables);
    return !plan || (store_open(invocation->arena, options->driving.state.state,
                                options->dry_run ? STORE_PEEK : STORE_CREATE, &store, err) &&
                     drive_and_show(invocation, store, plan, &options->driving, drive, err));
}

COMMAND(command_plan_apply) = {
    .name = "plan apply",
    .operands = "FILE",
    .summary = "Bring about what a plan declares, redoing only what has changed or drifted",
    .example = "muster plan apply delivery.yaml --var version=1.5.0",
    .options = OPTIONS(OPTION_LIST(ApplyOptions, variables, "--var", "NAME=VALUE",
                                   "Set one of the plan's variables"),
                       OPTION_FLAG(ApplyOptions, dry_run, "--dry-run",
                                   "Change nothing, and show what would happen"),
                       OPTION_GROUP(ApplyOptions, driving, driving_options)),
    .options_size = sizeof(ApplyOptions),
    .run = apply_run,
};

static bool retry_run(Invocation *invocation, const void *given, Error *err) {
    const DrivingOptions *options = given;
    Arena *arena = invocation->arena;
    StrList operands = invocation->operands;
    DriveOptions drive = {.retry = true,
                          .retried = operands.count > 1 ? operands.items[1] : (Str){0}};
    Store *store;
    PlanRecord record;
    PlanSource source;
    if (!fill_options(arena, options, &drive, err) ||
        !session_open(arena, &options->state, STORE_PEEK, &store, err) ||
        !records_get(arena, store, operands.items[0], &record, err) ||
        !records_source(arena, store, record.id, &source, err))
        return false;
    const Plan *plan = session_load(invocation, source);
    return !plan || drive_and_show(invocation, store, plan, options, drive, err);
}

COMMAND(command_plan_retry) = {
    .name = "plan retry",
    .operands = "NAME [ACTION]",
    .summary = "Run a stored plan's failed, cancelled and interrupted actions again, and go on",
    .example = "muster plan retry user-service deploy/migrate",
    .options = driving_options,
    .options_size = sizeof(DrivingOptions),
    .run = retry_run,
};
