/* The routes that take a plan. */
#include "base/draft.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "plan/drive.h"
#include "server/api/submission.h"

#include <stdatomic.h>

static bool submit_plan(Request *request, Error *err) {
    PlanSource source;
    Submission submission = {0};
    const Plan *plan;
    return submitted_source(request, &source, &submission.parallel, err) &&
           submitted_plan(request, source, &plan, err) &&
           (!plan || submit_and_reply(request, plan, submission, err));
}

ROUTE(route_submit_plan) = {
    .method = "POST",
    .path = API "/plans",
    .summary = "Submit a plan, or new content for one, to be applied",
    .permission = {"plans", "submit"},
    .object_of = submitted_name,
    .query = SUBMISSION_QUERY,
    .body_schema = "Submission",
    .schema = "Accepted",
    .status = 201,
    .body_limit = SUBMISSION_SIZE_LIMIT,
    .handle = submit_plan,
};

static bool validate_plan(Request *request, Error *err) {
    PlanSource source;
    size_t parallel;
    const Plan *plan;
    return submitted_source(request, &source, &parallel, err) &&
           submitted_plan(request, source, &plan, err) &&
           (!plan || reply_json(request, describe_name(request->arena, plan->name)));
}

ROUTE(route_validate_plan) = {
    .method = "POST",
    .path = API "/plans/validate",
    .summary = "Report every problem of a plan, and store and run nothing",
    .permission = {"plans", "submit"},
    .object_of = submitted_name,
    .query = SUBMISSION_QUERY,
    .body_schema = "Submission",
    .schema = "PlanName",
    .body_limit = SUBMISSION_SIZE_LIMIT,
    .handle = validate_plan,
};

/* Each holds one of the threads that answer requests. */
enum { DRY_RUN_LIMIT = 2, DRY_RUN_SECONDS = 600 };
static atomic_int dry_runs;

typedef struct {
    Spectator spectator;
    Request *request;
    Value *changes;
    const Value *plan; /* once it has concluded */
    Stop *stop;
    double deadline;
} DryRun;

static void note_change(Spectator *spectator, const PlanState *state, Change change) {
    DryRun *run = (DryRun *)spectator;
    Arena *arena = run->request->arena;
    const ActionRecord *record = &state->actions[change.index];
    if (change.is_repeated)
        return;
    Value *described = map_new(arena);
    map_set_text(arena, described, "action", state->plan->actions.items[change.index].name);
    map_set_text(arena, described, "status", str_from(plan_status_names[record->status]));
    map_set_text(arena, described, "message", record->message);
    map_set(arena, described, "isUnchanged", value_bool(change.is_unchanged));
    map_set_text(arena, described, "diff", change.diff);
    list_push(arena, run->changes, described);
}

static void skip_log(UNUSED Spectator *spectator, UNUSED const PlanState *state,
                     UNUSED size_t index, UNUSED Str text) {
}

/* Handlers are sheltered from signals, but a server that drains does not wait for a dry run. */
static double end_in_time(Spectator *spectator, UNUSED const PlanState *state) {
    const DryRun *run = (DryRun *)spectator;
    struct pollfd signalled = {.fd = interrupt_fd(), .events = POLLIN};
    if (monotonic_seconds() > run->deadline || poll(&signalled, 1, 0) > 0)
        stop_raise(run->stop);
    return 1;
}

static void note_conclusion(Spectator *spectator, const PlanState *state) {
    DryRun *run = (DryRun *)spectator;
    run->plan = describe_plan_for(run->request, run->request->arena, state);
}

static bool drive_dryly(Request *request, const Plan *plan, size_t parallel, Error *err) {
    Arena *arena = request->arena;
    DryRun run = {{note_change, skip_log, end_in_time, note_conclusion},
                  request,
                  list_new(arena),
                  .deadline = deadline_after(DRY_RUN_SECONDS)};
    DriveOptions options = {.actor = request->identity.actor,
                            .parallel = parallel ? parallel : DEFAULT_PARALLEL,
                            .dry_run = true,
                            .spectator = &run.spectator};
    PlanStatus outcome;
    if (!stop_new(arena, &run.stop, err))
        return false;
    Stop *outer = stop_obey(run.stop);
    bool driven = plan_drive(request->store, plan, &options, &outcome, err);
    stop_obey(outer);
    if (!driven)
        return false;
    if (!run.plan)
        return fail_as(err, ERROR_TIMEOUT, (Pos){0},
                       "the dry run was ended: it took over %d s, or the server is stopping",
                       DRY_RUN_SECONDS);
    Value *body = map_new(arena);
    map_set(arena, body, "plan", run.plan);
    map_set(arena, body, "changes", run.changes);
    return reply_json(request, body);
}

/* The workspace that the plan has, or else an empty one. */
static bool lend_workspace(Request *request, const Plan **plan, Error *err) {
    Arena *arena = request->arena;
    PlanSource source = (*plan)->source;
    PlanRecord record;
    if (!records_find(arena, request->store, (*plan)->name, &record, err))
        return false;
    source.folder = records_workspace(arena, request->store, record.id);
    return (file_is_folder(source.folder) || folder_make_temporary(arena, &source.folder, err)) &&
           submitted_plan(request, source, plan, err);
}

/* It runs the plan's checks on the server, so there is a record of who asked. */
static bool audit_dry_run(Request *request, const Plan *plan, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    AuditEntry entry = {.actor = request->identity.actor,
                        .event = S("DryRun"),
                        .plan = plan->name,
                        .detail = str_format(request->arena, "%s, digest %s", plan->source.file,
                                             plan->digest.text)};
    return transaction_begin(&transaction, request->store, err) &&
           plan_commit_audited(&transaction, entry, err);
}

static bool try_plan(Request *request, Error *err) {
    PlanSource source;
    size_t parallel;
    const Plan *plan;
    if (!submitted_source(request, &source, &parallel, err) ||
        !submitted_plan(request, source, &plan, err) ||
        (plan && !*source.folder && !lend_workspace(request, &plan, err)))
        return false;
    return !plan ||
           (audit_dry_run(request, plan, err) && drive_dryly(request, plan, parallel, err));
}

static bool try_plan_if_free(Request *request, Error *err) {
    bool is_free = dry_runs++ < DRY_RUN_LIMIT;
    bool done = is_free && try_plan(request, err);
    dry_runs--;
    if (is_free)
        return done;
    reply_status(request, STATUS_TOO_MANY);
    return fail(err, "%d dry runs are under way, and no more may be: try again soon",
                DRY_RUN_LIMIT);
}

ROUTE(route_dry_run) = {
    .method = "POST",
    .path = API "/plans/dry-run",
    .summary = "Observe, and show what applying a plan would do",
    .permission = {"plans", "submit"},
    .object_of = submitted_name,
    .query = SUBMISSION_QUERY,
    .body_schema = "Submission",
    .schema = "DryRun",
    .body_limit = SUBMISSION_SIZE_LIMIT,
    .handle = try_plan_if_free,
};
