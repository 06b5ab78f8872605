/* The two commands that drive a plan. */
#include "base/duration.h"
#include "base/interrupt.h"
#include "cli/plan/session.h"
#include "cli/plan/view.h"
#include "report/display.h"

typedef struct {
    ServiceOptions service;
    int parallel;
    bool watch, verbose, no_wait;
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
    OPTION_FLAG(DrivingOptions, no_wait, "--no-wait",
                "With --server, end once the server has taken the plan"),
    OPTION_GROUP(DrivingOptions, service, service_options),
    {0},
};

/* NULL if the options go together. */
static const char *find_clash(const DrivingOptions *given, bool dry_run) {
    bool is_remote = session_is_remote(&given->service);
    if (given->watch && dry_run)
        return "--watch changes things, so it excludes --dry-run";
    if (given->no_wait && !is_remote)
        return "--no-wait needs --server";
    if (given->no_wait && (dry_run || given->watch || given->verbose))
        return "--no-wait shows nothing, so it excludes --dry-run, --watch and --verbose";
    if (is_remote && given->interval)
        return "--server excludes --interval: a server has its own";
    if (is_remote && dry_run && given->verbose)
        return "--server excludes --verbose in a dry run, as it keeps no log of one";
    return NULL;
}

static bool fill_delivery(const DrivingOptions *given, Delivery *delivery, Error *err) {
    DriveOptions *drive = &delivery->drive;
    int64_t interval = (int64_t)DEFAULT_INTERVAL_SECONDS * NANOS_PER_SECOND;
    const char *clash = find_clash(given, drive->dry_run);
    if (given->parallel > PARALLEL_LIMIT)
        return fail_usage(err, "--parallel is at most %d", PARALLEL_LIMIT);
    if (clash)
        return fail_usage(err, "%s", clash);
    if (given->interval &&
        (!given->watch || !duration_parse(str_from(given->interval), &interval, err) ||
         interval <= 0))
        return fail_usage(err, "--interval takes a duration such as 30s, and --watch");
    drive->parallel = (size_t)given->parallel;
    drive->watch = given->watch;
    drive->interval = (double)interval / NANOS_PER_SECOND;
    delivery->leaves_running = given->no_wait;
    delivery->wants_logs = given->verbose;
    return true;
}

/* `plan` is NULL for a retry. */
static bool deliver(Invocation *invocation, Service *service, Str name, const Plan *plan,
                    Delivery delivery, Error *err) {
    DriveOptions *drive = &delivery.drive;
    ViewOptions view = {drive->dry_run, drive->watch, delivery.wants_logs, service->options};
    PlanStatus outcome;
    drive->spectator = view_new(invocation->arena, &view);
    interrupt_watch();
    bool driven = plan ? service->apply(service, plan, delivery, &outcome, err)
                       : service->retry(service, name, delivery, &outcome, err);
    view_close(drive->spectator);
    if (!driven)
        return session_report_problems(invocation, service);
    if (delivery.leaves_running)
        display_line(DISPLAY_OUT, COLOR_NONE,
                     str_format(invocation->arena, "%s: submitted", name.ptr));
    else if (!plan_status_is_final(outcome))
        return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "interrupted; %s", service->on_end);
    else if (outcome != PLAN_SUCCEEDED && outcome != PLAN_SUPERSEDED)
        invocation->status = EXIT_ERROR;
    return true;
}

typedef struct {
    StrList variables;
    bool dry_run;
    DrivingOptions driving;
} ApplyOptions;

static bool apply_run(Invocation *invocation, const void *given, Error *err) {
    const ApplyOptions *options = given;
    Delivery delivery = {{.dry_run = options->dry_run}};
    Service *service;
    const Plan *plan;
    return fill_delivery(&options->driving, &delivery, err) &&
           session_open(invocation->arena, &options->driving.service, &service, err) &&
           session_load_file(invocation, service, invocation->operands.items[0].ptr,
                             options->variables, &plan, err) &&
           (!plan || deliver(invocation, service, plan->name, plan, delivery, err));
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
                       OPTION_REFUSED("--check --diff", "use --dry-run"),
                       OPTION_GROUP(ApplyOptions, driving.service, folder_options),
                       OPTION_GROUP(ApplyOptions, driving, driving_options)),
    .options_size = sizeof(ApplyOptions),
    .run = apply_run,
};

static bool retry_run(Invocation *invocation, const void *given, Error *err) {
    const DrivingOptions *options = given;
    StrList operands = invocation->operands;
    Delivery delivery = {
        {.retry = true, .retried = operands.count > 1 ? operands.items[1] : (Str){0}}};
    Service *service;
    return fill_delivery(options, &delivery, err) &&
           session_open(invocation->arena, &options->service, &service, err) &&
           deliver(invocation, service, operands.items[0], NULL, delivery, err);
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
