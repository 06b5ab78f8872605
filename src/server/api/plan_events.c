/* The changes of one plan. */
#include "server/api/logs.h"

#include <inttypes.h>

typedef enum { LOGS_NONE, LOGS_REQUIRED, LOGS_IF_PERMITTED } LogWish;

/* How far the audit log and the plan's log have been told, or how far they go. */
typedef struct {
    int64_t entry, log;
} Position;

typedef struct {
    Stream stream;
    int64_t plan_id;
    Str name;
    int log_wish;
    Position told;
    Arena *snapshot; /* holds the hashes, from one snapshot to the next */
    Token content;
    uint64_t *hashes; /* of each action as it was last told; NULL at first */
    size_t action_count;
} PlanStream;

typedef struct {
    AuditEntries entries;
    LogEntries logs;
} History;

static Str event_id(Arena *arena, Position position) {
    return str_format(arena, "%" PRId64 "-%" PRId64, position.entry, position.log);
}

/* Where one of the two is only a first page, the other must not run ahead of it. */
static void keep_in_step(History *history, Position end) {
    AuditEntries *entries = &history->entries;
    LogEntries *logs = &history->logs;
    int64_t until = entries->count == PAGE_LIMIT ? entries->items[PAGE_LIMIT - 1].at : INT64_MAX;
    if (logs->count && logs->items[logs->count - 1].id < end.log)
        until = MIN(until, logs->items[logs->count - 1].at);
    while (entries->count && entries->items[entries->count - 1].at > until)
        entries->count--;
    while (logs->count && logs->items[logs->count - 1].at > until)
        logs->count--;
}

static bool read_history(PlanStream *following, Store *store, Arena *arena, Position end,
                         History *history, Error *err) {
    Position *told = &following->told;
    AuditQuery query = {.plan = following->name,
                        .after = told->entry,
                        .before = end.entry + 1,
                        .limit = PAGE_LIMIT};
    *history = (History){0};
    if (!audit_search(arena, store, query, &history->entries, err) ||
        (end.log > told->log && !records_log_page(arena, store, following->plan_id, (Str){0},
                                                  told->log, &history->logs, err)))
        return false;
    if (!history->entries.count)
        told->entry = end.entry;
    keep_in_step(history, end);
    if (history->entries.count)
        told->entry = history->entries.items[history->entries.count - 1].id;
    if (history->logs.count)
        told->log = history->logs.items[history->logs.count - 1].id;
    following->stream.has_more = (history->entries.count || history->logs.count) &&
                                 (told->entry < end.entry || told->log < end.log);
    return true;
}

/* The rest of the audit log takes its own permission. */
static bool is_transition(const AuditEntry *entry) {
    return str_is_one_of(entry->event, plan_status_names) ||
           str_is_one_of(entry->event, WORDS("Applied", "Retried", "Resumed", "Observed"));
}

static void add_history(Arena *arena, Value *change, const History *history) {
    Value *transitions = list_new(arena), *logs = list_new(arena);
    for (size_t i = 0; i < history->entries.count; i++) {
        const AuditEntry *entry = &history->entries.items[i];
        if (!is_transition(entry))
            continue;
        Value *transition = map_new(arena);
        map_set(arena, transition, "time", describe_time(arena, entry->at));
        map_set_text(arena, transition, "action", entry->action);
        map_set_text(arena, transition, "event", entry->event);
        map_set_text(arena, transition, "detail", entry->detail);
        list_push(arena, transitions, transition);
    }
    for (size_t i = 0; i < history->logs.count; i++)
        list_push(arena, logs, describe_log_entry(arena, &history->logs.items[i]));
    map_set(arena, change, "transitions", transitions);
    map_set(arena, change, "logs", logs);
}

static uint64_t hash_action(Arena *arena, const PlanState *state, size_t open_phase, size_t index) {
    const ActionRecord *record = &state->actions[index];
    const uint64_t parts[] = {record->status,
                              (uint64_t)record->attempts,
                              (uint64_t)record->started_at,
                              (uint64_t)record->finished_at,
                              (uint64_t)record->retry_at,
                              str_hash(record->outputs),
                              str_hash(str_from(record->tried.text)),
                              str_hash(plan_explain_action(arena, state, open_phase, index))};
    return str_hash((Str){(const char *)parts, sizeof parts});
}

/* `changed` may be NULL, to note them only. */
static void note_actions(PlanStream *following, Arena *arena, const PlanState *state,
                         Value *changed) {
    size_t open_phase = plan_open_phase(state);
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        uint64_t hash = hash_action(arena, state, open_phase, i);
        if (changed && hash != following->hashes[i])
            list_push(arena, changed, describe_action(arena, state, open_phase, i, DESCRIBE_FULLY));
        following->hashes[i] = hash;
    }
}

static void send_snapshot(PlanStream *following, Request *request, Arena *arena,
                          const PlanState *state) {
    arena_reset(following->snapshot);
    following->content = state->plan->digest;
    following->action_count = state->plan->actions.count;
    following->hashes = arena_array(following->snapshot, uint64_t, following->action_count);
    note_actions(following, arena, state, NULL);
    stream_send(request, "snapshot", event_id(arena, following->told),
                describe_plan_for(request, arena, state));
}

static bool send_news(PlanStream *following, Request *request, Arena *arena, const PlanState *state,
                      Position end, Error *err) {
    History history;
    Position before = following->told;
    if (!following->hashes || !token_equal(following->content, state->plan->digest) ||
        following->action_count != state->plan->actions.count)
        send_snapshot(following, request, arena, state);
    if (!read_history(following, request->store, arena, end, &history, err))
        return false;
    if (before.entry == following->told.entry && before.log == following->told.log)
        return true;
    Value *change = summary_of(arena, state), *actions = list_new(arena);
    note_actions(following, arena, state, actions);
    map_set(arena, change, "actions", actions);
    add_history(arena, change, &history);
    stream_send(request, "change", event_id(arena, following->told), change);
    return true;
}

/* The ends are read before the plan, so no transition is told before its effect is. */
static bool pump_plan(Stream *stream, Request *request, Arena *arena, Error *err) {
    PlanStream *following = (PlanStream *)stream;
    Position end = following->told;
    PlanState state;
    stream->has_more = false;
    if (!audit_last_id(request->store, following->name, &end.entry, err) ||
        (following->log_wish != LOGS_NONE && request_may(request, "logs", "get", following->name) &&
         !log_last_id(request->store, following->plan_id, &end.log, err)))
        return false;
    if (following->hashes && end.entry <= following->told.entry && end.log <= following->told.log)
        return true;
    bool is_there = request_state(request, arena, &state, err);
    if (!is_there && err->kind != ERROR_NOT_FOUND)
        return false;
    stream->is_done = !is_there || state.record.id != following->plan_id;
    if (stream->is_done)
        stream_send(request, "deleted", (Str){0}, describe_name(arena, following->name));
    return stream->is_done || send_news(following, request, arena, &state, end, err);
}

static bool find_start(Request *request, PlanStream *following, Error *err) {
    int64_t start[2];
    if (!audit_last_id(request->store, following->name, &start[0], err) ||
        !log_last_id(request->store, following->plan_id, &start[1], err) ||
        !cursor_parse(request_resume_id(request), start, 2, err))
        return false;
    following->told = (Position){start[0], start[1]};
    return true;
}

static bool follow_plan(Request *request, Error *err) {
    PlanStream *following = arena_one(request->arena, PlanStream);
    PlanRecord record;
    if (!request_record(request, request->arena, &record, err))
        return false;
    *following = (PlanStream){{pump_plan}, record.id, record.name, .snapshot = arena_new()};
    arena_adopt(request->arena, following->snapshot);
    return request_choice(request, "logs", WORDS("false", "true", "permitted"),
                          &following->log_wish, err) &&
           (following->log_wish != LOGS_REQUIRED ||
            request_require(request, "logs", "get", record.name, err)) &&
           find_start(request, following, err) && reply_stream(request, &following->stream);
}

ROUTE(route_follow_plan) = {
    .method = "GET",
    .path = API "/plans/{plan}/events",
    .summary = "Follow a plan: `snapshot` has a Plan, at first and for new content; `change` has a "
               "PlanChange; `deleted` comes last",
    .permission = {"plans", "get", "{plan}"},
    .query = QUERY({"logs", "Adds the log: `true`, or `permitted` for only if the caller may."},
                   RESUME_PARAMETER),
    .media_type = EVENT_STREAM,
    .handle = follow_plan,
};
