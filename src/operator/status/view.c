#include "operator/status/view.h"

#include "operator/objects.h"
#include "operator/status/budget.h"

#include <inttypes.h>

typedef struct {
    Arena *arena;
    const PlanState *state;
    size_t open_phase, message_limit;
} Viewing;

/* Of a plan, a phase or an action. */
typedef struct {
    PlanStatus status;
    Str message;
    int64_t started_at, finished_at;
} Course;

static Value *view_of_course(Arena *arena, Str name, Course course) {
    Value *view = map_new(arena);
    field_set_text(arena, view, "name", name);
    field_set_text(arena, view, "state", str_from(plan_status_names[course.status]));
    field_set_text(arena, view, "message", course.message);
    field_set_time(arena, view, "startedAt", course.started_at);
    field_set_time(arena, view, "finishedAt", course.finished_at);
    return view;
}

static Course course_of_action(const Viewing *viewing, size_t index) {
    const ActionRecord *record = &viewing->state->actions[index];
    Str message = plan_explain_action(viewing->arena, viewing->state, viewing->open_phase, index);
    bool has_begun = record->status != PLAN_PENDING && record->status != PLAN_SKIPPED;
    return (Course){record->status, budget_cut(viewing->arena, message, viewing->message_limit),
                    has_begun ? record->started_at : 0, has_begun ? record->finished_at : 0};
}

static bool is_done(PlanStatus status) {
    return status == PLAN_SUCCEEDED || status == PLAN_SKIPPED || status == PLAN_SUPERSEDED;
}

/* A phase has the state of its action with the greatest weight. */
static int weight_of(PlanStatus status) {
    static const int weights[PLAN_STATUS_COUNT] = {
        [PLAN_SUCCEEDED] = 1, [PLAN_SUPERSEDED] = 2,  [PLAN_PENDING] = 3, [PLAN_CANCELLED] = 4,
        [PLAN_FAILED] = 5,    [PLAN_INTERRUPTED] = 6, [PLAN_WAITING] = 7, [PLAN_RUNNING] = 8};
    return weights[status];
}

static void add_to_phase(Arena *arena, Course *phase, const PlanAction *action, Course course) {
    if (action->is_remedy && course.status == PLAN_PENDING)
        return;
    if (course.started_at && (!phase->started_at || course.started_at < phase->started_at))
        phase->started_at = course.started_at;
    phase->finished_at = MAX(phase->finished_at, course.finished_at);
    if (weight_of(course.status) <= weight_of(phase->status))
        return;
    phase->status = course.status;
    phase->message =
        course.status != PLAN_SUCCEEDED && course.status != PLAN_PENDING && course.message.len
            ? str_format(arena, "%s: %.*s", action->own_name.ptr, STR_ARG(course.message))
            : S("");
}

static const Value *view_of_phase(const Viewing *viewing, const Phase *phase) {
    Arena *arena = viewing->arena;
    Course whole = {PLAN_SKIPPED};
    Value *actions = list_new(arena);
    for (size_t i = phase->first; i < phase->end; i++) {
        const PlanAction *action = &viewing->state->plan->actions.items[i];
        Course course = course_of_action(viewing, i);
        Value *view = view_of_course(arena, action->own_name, course);
        field_set_text(arena, view, "executor", action->executor_name);
        /* Even if 0: `kubectl describe` sorts fields, and so each action starts with this one. */
        map_set(arena, view, "attempts", value_int(arena, viewing->state->actions[i].attempts));
        list_push(arena, actions, view);
        add_to_phase(arena, &whole, action, course);
    }
    if (whole.status == PLAN_PENDING && whole.started_at)
        whole.status = PLAN_RUNNING;
    if (!plan_status_is_final(whole.status))
        whole.finished_at = 0;
    Value *view = view_of_course(arena, phase->name, whole);
    map_set(arena, view, "actions", actions);
    return view;
}

Token view_approval_request(const PlanState *state, size_t index, const char *uid) {
    SCRATCH(scratch);
    const PlanAction *action = &state->plan->actions.items[index];
    const ActionRecord *record = &state->actions[index];
    if (action->nature != NATURE_APPROVAL || record->status != PLAN_WAITING ||
        !token_equal(state->record.digest, state->plan->digest))
        return (Token){0};
    return token_of(str_format(scratch, "%s %s %" PRId64 " %s", uid, record->tried.text,
                               record->started_at, action->name.ptr));
}

static void set_requests(Arena *arena, Value *view, const PlanState *state, const char *uid) {
    Value *requests = list_new(arena);
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        Token request = view_approval_request(state, i, uid);
        if (!token_is_set(request))
            continue;
        Value *entry = map_new(arena);
        field_set_text(arena, entry, "action", state->plan->actions.items[i].name);
        field_set_text(arena, entry, "request", str_from(request.text));
        list_push(arena, requests, entry);
    }
    if (requests->count)
        map_set(arena, view, "waitingForApproval", requests);
}

static Str describe_progress(Arena *arena, const PlanState *state) {
    size_t done = 0, all = 0;
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        if (state->plan->actions.items[i].is_remedy)
            continue;
        all++;
        done += is_done(state->actions[i].status) &&
                !str_starts_with(state->actions[i].message, S("not run: "));
    }
    return str_format(arena, "%zu/%zu", done, all);
}

Value *view_of_plan(Arena *arena, const PlanState *state, const char *uid) {
    const Plan *plan = state->plan;
    const PlanRecord *record = &state->record;
    Viewing viewing = {arena, state, plan_open_phase(state), budget_for_message(plan)};
    Value *view = view_of_course(arena, S(""),
                                 (Course){record->status,
                                          budget_cut(arena, record->message, JOB_MESSAGE_LIMIT),
                                          record->started_at, record->finished_at});
    Value *phases = list_new(arena);
    for (size_t i = 0; i < plan->phases.count; i++)
        list_push(arena, phases, view_of_phase(&viewing, &plan->phases.items[i]));
    map_set(arena, view, "phases", phases);
    if (viewing.open_phase < plan->phases.count)
        field_set_text(arena, view, "currentPhase", plan->phases.items[viewing.open_phase].name);
    field_set_text(arena, view, "progress", describe_progress(arena, state));
    set_requests(arena, view, state, uid);
    return view;
}
