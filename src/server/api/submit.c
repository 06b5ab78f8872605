/* The routes that take a plan. */
#include "base/draft.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "plan/drive.h"
#include "server/api/submission.h"
#include "server/hooks/withheld.h"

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

typedef struct {
    Spectator spectator;
    Request *request;
    Value *changes;
    const Value *plan; /* once it has concluded */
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

static double skip_refresh(UNUSED Spectator *spectator, UNUSED const PlanState *state) {
    return 0;
}

static void note_conclusion(Spectator *spectator, const PlanState *state) {
    DryRun *run = (DryRun *)spectator;
    run->plan = describe_plan_for(run->request, run->request->arena, state);
}

static bool drive_dryly(Request *request, const Plan *plan, size_t parallel, Error *err) {
    Arena *arena = request->arena;
    DryRun run = {{note_change, skip_log, skip_refresh, note_conclusion}, request, list_new(arena)};
    DriveOptions options = {.actor = request->identity.actor,
                            .parallel = parallel ? parallel : DEFAULT_PARALLEL,
                            .dry_run = true,
                            .spectator = &run.spectator};
    PlanStatus outcome;
    if (!withheld_list(arena, request->store, &options.withheld, err) ||
        !plan_drive(request->store, plan, &options, &outcome, err) || !deadline_check(0, err))
        return false;
    if (!run.plan)
        return fail(err, "the dry run came to no end");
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
    .handle = try_plan,
};
