#include "server/api/logs.h"

#define TAIL_PARAMETER                                                                             \
    { "tail", "Start this many entries before the end." }
#define ACTION_PARAMETER                                                                           \
    { "action", "Only the entries of this action." }

/* A page ends early once it has this much text. */
enum { PAGE_BYTES = 4 << 20 };

typedef struct {
    int64_t plan_id, last_id;
    Str action; /* in full; absent for all */
} LogPlace;

/* That of the entry which has `skipped` entries after it; 0 if there is none. */
static bool find_from_end(Store *store, const LogPlace *place, int64_t skipped, int64_t *id,
                          Error *err) {
    SCRATCH(scratch);
    const Value *row;
    if (!store_query_one(scratch, store,
                         SQL("SELECT id FROM logs WHERE plan_id = $1 AND ($2 = '' OR action = $2)"
                             " ORDER BY id DESC LIMIT 1 OFFSET $3",
                             sql_int(place->plan_id), sql_text(place->action), sql_int(skipped)),
                         &row, err))
        return false;
    *id = row ? row_int(row, 0) : 0;
    return true;
}

bool log_last_id(Store *store, int64_t plan_id, int64_t *id, Error *err) {
    return find_from_end(store, &(LogPlace){plan_id}, 0, id, err);
}

static bool find_place(Request *request, Str cursor, LogPlace *place, Error *err) {
    SCRATCH(scratch);
    Str action = request_parameter(request, "action");
    PlanState state;
    size_t index;
    int64_t tail = 0;
    if (!action.ptr)
        action = request_query(request, "action");
    if (action.ptr ? !request_state(request, scratch, &state, err) ||
                         !state_find_action(&state, action, &index, err)
                   : !request_record(request, scratch, &state.record, err))
        return false;
    *place = (LogPlace){state.record.id};
    if (action.ptr)
        place->action = str_copy(request->arena, state.plan->actions.items[index].name);
    if (cursor.len || !request_query(request, "tail").ptr)
        return cursor_parse(cursor, &place->last_id, 1, err);
    return request_number(request, "tail", &tail, err) &&
           (tail >= 0 || fail_usage(err, "tail is not negative")) &&
           find_from_end(request->store, place, tail, &place->last_id, err);
}

static bool list_log(Request *request, Error *err) {
    Arena *arena = request->arena;
    LogPlace place;
    LogEntries entries;
    Page page;
    size_t size = 0;
    if (!page_open(request, &page, err) ||
        !find_place(request, request_query(request, "cursor"), &place, err))
        return false;
    do {
        SCRATCH(scratch);
        if (!records_log_page(scratch, request->store, place.plan_id, place.action, place.last_id,
                              &entries, err))
            return false;
        for (size_t i = 0; i < entries.count && !page.next.ptr; i++) {
            if (page_is_full(&page) || size >= PAGE_BYTES)
                page.next = cursor_of(arena, place.last_id);
            else
                list_push(arena, page.items, describe_log_entry(arena, &entries.items[i]));
            place.last_id = entries.items[i].id;
            size += entries.items[i].text.len;
        }
    } while (entries.count && !page.next.ptr);
    return reply_json(request, page_describe(arena, &page));
}

ROUTE(route_list_log) = {
    .method = "GET",
    .path = API "/plans/{plan}/logs",
    .summary = "Read what a plan's actions wrote",
    .permission = {"logs", "get", "{plan}"},
    .query = QUERY(ACTION_PARAMETER, TAIL_PARAMETER, PAGE_PARAMETERS),
    .schema = "LogList",
    .handle = list_log,
};

ROUTE(route_list_action_log) = {
    .method = "GET",
    .path = API "/plans/{plan}/actions/{action}/logs",
    .summary = "Read what one action wrote",
    .permission = {"logs", "get", "{plan}"},
    .query = QUERY(TAIL_PARAMETER, PAGE_PARAMETERS),
    .schema = "LogList",
    .handle = list_log,
};

typedef struct {
    Stream stream;
    LogPlace place;
    int ends_with_plan;
} LogStream;

/* The plan and the end of the log are read first, so that no entry before them is missed. */
static bool pump_log(Stream *stream, Request *request, Arena *arena, Error *err) {
    LogStream *following = (LogStream *)stream;
    LogPlace *place = &following->place;
    PlanRecord record;
    LogEntries entries;
    int64_t end;
    if (!records_find(arena, request->store, request_parameter(request, "plan"), &record, err) ||
        !log_last_id(request->store, place->plan_id, &end, err) ||
        !records_log_page(arena, request->store, place->plan_id, place->action, place->last_id,
                          &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        place->last_id = entries.items[i].id;
        stream_send(request, "log", cursor_of(arena, place->last_id),
                    describe_log_entry(arena, &entries.items[i]));
    }
    if (!entries.count)
        place->last_id = MAX(place->last_id, end);
    stream->has_more = entries.count;
    stream->is_done =
        !entries.count && (record.id != place->plan_id ||
                           (following->ends_with_plan && plan_status_is_final(record.status)));
    if (stream->is_done)
        stream_send(request, "end", (Str){0}, describe_name(arena, record.name));
    return true;
}

static bool follow_log(Request *request, Error *err) {
    LogStream *following = arena_one(request->arena, LogStream);
    following->stream.pump = pump_log;
    return request_choice(request, "until", WORDS("deleted", "finished"),
                          &following->ends_with_plan, err) &&
           find_place(request, request_resume_id(request), &following->place, err) &&
           reply_stream(request, &following->stream);
}

ROUTE(route_follow_log) = {
    .method = "GET",
    .path = API "/plans/{plan}/logs/events",
    .summary = "Follow a plan's log: each `log` has a LogEntry, and `end` comes last",
    .permission = {"logs", "get", "{plan}"},
    .query = QUERY(ACTION_PARAMETER, TAIL_PARAMETER,
                   {"until", "It ends once the plan is `deleted`, the default, or `finished`."},
                   RESUME_PARAMETER),
    .media_type = EVENT_STREAM,
    .handle = follow_log,
};
