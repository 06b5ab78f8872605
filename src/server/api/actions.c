/* A plan's actions, and all that is known of one. */
#include "plan/job/secrets.h"
#include "plan/reconcile/inputs.h"
#include "plan/template.h"
#include "server/api/attempts.h"
#include "value/yaml.h"

static bool list_actions(Request *request, Error *err) {
    Arena *arena = request->arena;
    bool wanted[PLAN_STATUS_COUNT];
    int64_t first = 0;
    Page page;
    PlanState state;
    if (!page_open(request, &page, err) || !request_statuses(request, wanted, err) ||
        !cursor_parse(request_query(request, "cursor"), &first, 1, err) ||
        !request_state(request, arena, &state, err))
        return false;
    size_t open_phase = plan_open_phase(&state);
    for (size_t i = (size_t)first; i < state.plan->actions.count && !page.next.ptr; i++) {
        if (!wanted[state.actions[i].status])
            continue;
        if (page_is_full(&page))
            page.next = cursor_of(arena, (int64_t)i);
        else
            list_push(arena, page.items,
                      describe_action(arena, &state, open_phase, i, DESCRIBE_FULLY));
    }
    return reply_json(request, page_describe(arena, &page));
}

ROUTE(route_list_actions) = {
    .method = "GET",
    .path = API "/plans/{plan}/actions",
    .summary = "List a plan's actions, in the order of its file",
    .permission = {"plans", "get", "{plan}"},
    .query = QUERY({"status", "Statuses, with commas between them."}, PAGE_PARAMETERS),
    .schema = "ActionList",
    .handle = list_actions,
};

static const Value *as_yaml(Arena *arena, const Value *value) {
    YamlStyle style = {
        .flow = YAML_FLOW_NEVER, .width = 1000, .keep_key_order = true, .readable = true};
    Buf text = {.arena = arena};
    return yaml_write(&text, value, &style, &(Error){.arena = arena})
               ? value_borrow(arena, buf_str(&text))
               : &value_null;
}

/* No secret is read for this: the mask stands in for each. */
static void add_desired(Arena *arena, Value *detail, const PlanState *state, size_t index) {
    const PlanAction *action = &state->plan->actions.items[index];
    Value *root = inputs_gather(arena, state, index, NO_ACTION), *secrets = map_new(arena);
    Error err = {.arena = arena};
    const Value *rendered;
    for (size_t i = 0; i < action->secrets.count; i++)
        map_set_str(arena, secrets, action->secrets.items[i], value_borrow(arena, S(SECRET_MASK)));
    map_set(arena, root, "secrets", secrets);
    bool is_known = plan_render_value(arena, action->parameters, root, &rendered, &err);
    if (!is_known && (action->readings.count || action->reads_failure))
        error_add_context(&err, "it reads results that may not be there yet");
    map_set(arena, detail, "declared", as_yaml(arena, action->parameters));
    map_set(arena, detail, "desired", is_known ? as_yaml(arena, rendered) : &value_null);
    map_set(arena, detail, "desiredError",
            value_c_string(arena, is_known ? NULL : err.message.ptr));
}

static const Value *describe_observed(Arena *arena, const ActionRecord *record) {
    const Value *outputs = record_outputs(arena, record);
    if (!record->attempts && record->status != PLAN_SUCCEEDED)
        return &value_null;
    Value *observed = map_new(arena);
    map_set_text(arena, observed, "status", str_from(plan_status_names[record->status]));
    if (record->message.len)
        map_set_text(arena, observed, "message", record->message);
    if (outputs->count)
        map_set(arena, observed, "outputs", outputs);
    return as_yaml(arena, observed);
}

/* A diff and a grid's failures quote what the log does, so they take its permission. */
static bool read_detail(const Request *request, Arena *arena, const Value **out, Error *err) {
    PlanState state;
    size_t index;
    const Value *published = NULL, *history;
    int64_t last_entry;
    if (!audit_last_id(request->store, (Str){0}, &last_entry, err) ||
        !request_state(request, arena, &state, err) ||
        !state_find_action(&state, request_parameter(request, "action"), &index, err))
        return false;
    Str plan = state.record.name, action = state.plan->actions.items[index].name;
    if ((request_may(request, "logs", "get", plan) &&
         !records_published(arena, request->store, state.record.id, action, &published, err)) ||
        !attempts_read(arena, request->store, &state, index, last_entry, &history, err))
        return false;
    Value *detail = describe_action(arena, &state, plan_open_phase(&state), index, DESCRIBE_FULLY);
    add_desired(arena, detail, &state, index);
    map_set(arena, detail, "observed", describe_observed(arena, &state.actions[index]));
    map_set(arena, detail, "history", history);
    for (const char *const *key = WORDS("diff", "grid"); *key; key++)
        map_set(arena, detail, *key,
                map_get(published, *key) ? map_get(published, *key) : &value_null);
    *out = detail;
    return true;
}

static bool get_action(Request *request, Error *err) {
    const Value *detail;
    return read_detail(request, request->arena, &detail, err) && reply_json(request, detail);
}

ROUTE(route_get_action) = {
    .method = "GET",
    .path = API "/plans/{plan}/actions/{action}",
    .summary = "Show an action's desired and observed state, diff, attempts and grid",
    .permission = {"plans", "get", "{plan}"},
    .schema = "ActionDetail",
    .handle = get_action,
};

typedef struct {
    Stream stream;
    int64_t plan_id;
    Str plan, action;
    uint64_t seen, sent; /* hashes of what it is made from, and of what was last sent */
} ActionStream;

static bool read_signs(const ActionStream *following, Store *store, Arena *arena, uint64_t *hash,
                       Error *err) {
    const Value *published;
    int64_t last_entry;
    if (!audit_last_id(store, following->plan, &last_entry, err) ||
        !store_query(arena, store,
                     SQL("SELECT value FROM published WHERE plan_id = $1 AND action = $2"
                         " ORDER BY name",
                         sql_int(following->plan_id), sql_text(following->action)),
                     &published, err))
        return false;
    *hash = value_hash(published) + (uint64_t)last_entry;
    return true;
}

static bool pump_action(Stream *stream, Request *request, Arena *arena, Error *err) {
    ActionStream *following = (ActionStream *)stream;
    const Value *detail;
    uint64_t signs;
    if (!read_signs(following, request->store, arena, &signs, err))
        return false;
    if (signs == following->seen)
        return true;
    following->seen = signs;
    if (!read_detail(request, arena, &detail, err))
        return stream->is_done = err->kind == ERROR_NOT_FOUND;
    if (value_hash(detail) != following->sent)
        stream_send(request, "action", (Str){0}, detail);
    following->sent = value_hash(detail);
    return true;
}

static bool follow_action(Request *request, Error *err) {
    ActionStream *following = arena_one(request->arena, ActionStream);
    SCRATCH(scratch);
    PlanState state;
    size_t index;
    if (!request_state(request, scratch, &state, err) ||
        !state_find_action(&state, request_parameter(request, "action"), &index, err))
        return false;
    *following = (ActionStream){{pump_action},
                                state.record.id,
                                request_parameter(request, "plan"),
                                str_copy(request->arena, state.plan->actions.items[index].name)};
    return reply_stream(request, &following->stream);
}

ROUTE(route_follow_action) = {
    .method = "GET",
    .path = API "/plans/{plan}/actions/{action}/events",
    .summary = "Follow an action: `action` has an ActionDetail, at first and after each change",
    .permission = {"plans", "get", "{plan}"},
    .media_type = EVENT_STREAM,
    .handle = follow_action,
};
