/* What people ask of a stored plan, or of one of its actions. */
#include "server/api/submission.h"

/* That of the path, or else of the body; absent if neither names one. */
static bool named_action(Request *request, const Value *body, Str *out, Error *err) {
    Str in_path = request_parameter(request, "action"),
        in_body = value_text(map_get(body, "action"));
    *out = in_path.ptr ? in_path : in_body;
    return !in_path.ptr || !in_body.ptr || str_equal(in_path, in_body) ||
           fail_usage(err, "the path and the body name different actions");
}

static bool decide(Request *request, bool approved, Error *err) {
    Arena *arena = request->arena;
    const Value *body;
    PlanRecord record;
    Str action, decided;
    if (!request_json(request, &body, err) || !named_action(request, body, &action, err) ||
        !request_record(request, arena, &record, err))
        return false;
    Str subject = value_text(map_get(body, "subject"));
    Decision decision = {token_from(subject), approved, request->identity.actor,
                         value_text(map_get(body, "comment"))};
    if (subject.ptr && (!subject.len || !str_is(subject, decision.subject.text)))
        return fail_usage(err, "the subject is not one that an action has shown");
    if (!plan_decide(arena, request->store, record.name, action, decision, &decided, err))
        return false;
    Value *answer = describe_name(arena, record.name);
    map_set_text(arena, answer, "action", decided);
    map_set(arena, answer, "approved", value_bool(approved));
    return reply_json(request, answer);
}

static bool approve(Request *request, Error *err) {
    return decide(request, true, err);
}

static bool reject(Request *request, Error *err) {
    return decide(request, false, err);
}

#define DECIDING(route_path, route_summary, handler)                                               \
    {                                                                                              \
        .method = "POST", .path = API route_path, .summary = (route_summary),                      \
        .permission = {"plans", "approve", "{plan}"}, .body_schema = "Decision",                   \
        .schema = "Decided", .handle = (handler)                                                   \
    }

ROUTE(route_approve_plan) = DECIDING("/plans/{plan}/approve", "Approve what a plan waits for",
                                     approve);
ROUTE(route_reject_plan) = DECIDING("/plans/{plan}/reject", "Reject what a plan waits for", reject);
ROUTE(route_approve_action) = DECIDING("/plans/{plan}/actions/{action}/approve",
                                       "Approve an action that waits", approve);
ROUTE(route_reject_action) = DECIDING("/plans/{plan}/actions/{action}/reject",
                                      "Reject an action that waits", reject);

static bool retry(Request *request, Error *err) {
    PlanState state;
    Submission submission = {.retry = true, .basis = &state.record};
    const Value *body;
    PlanSource source;
    const Plan *plan;
    size_t index;
    if (!request_json(request, &body, err) ||
        !named_action(request, body, &submission.retried, err) ||
        !request_state(request, request->arena, &state, err) ||
        (submission.retried.ptr && !state_find_action(&state, submission.retried, &index, err)) ||
        !records_source(request->arena, request->store, state.record.id, &source, err) ||
        !submitted_plan(request, source, &plan, err))
        return false;
    if (value_is(map_get(body, "parallel"), VALUE_INT))
        submission.parallel = (size_t)map_get(body, "parallel")->integer;
    if (submission.retried.ptr)
        submission.retried = state.plan->actions.items[index].name;
    return !plan || submit_and_reply(request, plan, submission, err);
}

#define RETRYING(route_path, route_summary)                                                        \
    {                                                                                              \
        .method = "POST", .path = API route_path, .summary = (route_summary),                      \
        .permission = {"plans", "retry", "{plan}"}, .body_schema = "Retry", .schema = "Accepted",  \
        .status = 202, .handle = retry                                                             \
    }

ROUTE(route_retry_plan) =
    RETRYING("/plans/{plan}/retry",
             "Run a plan's failed, cancelled and interrupted actions again, and go on");
ROUTE(route_retry_action) = RETRYING("/plans/{plan}/actions/{action}/retry",
                                     "Run one such action again, and go on");

static bool cancel_plan(Request *request, Error *err) {
    Arena *arena = request->arena;
    PlanRecord record;
    const Value *summaries;
    if (!request_record(request, arena, &record, err) ||
        !plan_cancel(request->store, record.name, request->identity.actor, err) ||
        !summaries_read(arena, request->store, (StrList){&record.name, 1}, &summaries, err))
        return false;
    return summaries->count
               ? reply_json(request, summaries->entries[0].value)
               : fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the plan has just been deleted");
}

ROUTE(route_cancel_plan) = {
    .method = "POST",
    .path = API "/plans/{plan}/cancel",
    .summary = "End a plan's running actions, and start no more",
    .permission = {"plans", "cancel", "{plan}"},
    .schema = "PlanSummary",
    .handle = cancel_plan,
};

static bool cancel_action(Request *request, Error *err) {
    PlanState state;
    size_t index;
    return request_state(request, request->arena, &state, err) &&
           state_find_action(&state, request_parameter(request, "action"), &index, err) &&
           plan_cancel_action(request->store, &state, index, request->identity.actor, err) &&
           reply_json(request, summary_of(request->arena, &state));
}

ROUTE(route_cancel_action) = {
    .method = "POST",
    .path = API "/plans/{plan}/actions/{action}/cancel",
    .summary = "End one running action, which then fails with no further attempt",
    .permission = {"plans", "cancel", "{plan}"},
    .schema = "PlanSummary",
    .status = 202,
    .handle = cancel_action,
};

static bool delete_plan(Request *request, Error *err) {
    PlanRecord record;
    return request_record(request, request->arena, &record, err) &&
           plan_delete(request->store, record.name, request->identity.actor, err) &&
           reply_json(request, describe_name(request->arena, record.name));
}

ROUTE(route_delete_plan) = {
    .method = "DELETE",
    .path = API "/plans/{plan}",
    .summary = "Forget a plan and its logs; what it deployed stays",
    .permission = {"plans", "delete", "{plan}"},
    .schema = "PlanName",
    .handle = delete_plan,
};
