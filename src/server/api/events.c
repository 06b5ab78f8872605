/* The changes of all plans. */
#include "server/api/feed.h"

typedef struct {
    Feed feed;
    bool is_announced;
} PlansStream;

/* `firsts` maps each name to the id of an entry. */
static bool send_plans(Request *request, Arena *arena, const Value *firsts, const Value *deleted,
                       Error *err) {
    StrList names = {0};
    const Value *summaries;
    for (size_t i = 0; i < firsts->count; i++)
        if (request_may_see(request, firsts->entries[i].key->text))
            vec_push(arena, &names, firsts->entries[i].key->text);
    if (!summaries_read(arena, request->store, names, &summaries, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        Str name = names.items[i], id = cursor_of(arena, map_get_str(firsts, name)->integer);
        const Value *summary = map_get_str(summaries, name);
        if (summary)
            stream_send(request, "plan", id, summary);
        else if (map_get_str(deleted, name))
            stream_send(request, "deleted", id, describe_name(arena, name));
    }
    return true;
}

/* Each plan is sent once for a batch, as it is now. Its id is that of its first entry, so a client
 * that resumes from there misses none of those that were still to come. */
static bool pump_plans(Stream *stream, Request *request, Arena *arena, Error *err) {
    PlansStream *following = (PlansStream *)stream;
    Value *firsts = map_new(arena), *deleted = map_new(arena);
    AuditEntries entries;
    if (!following->is_announced)
        stream_send(request, "ready", cursor_of(arena, following->feed.query.after),
                    &value_empty_map);
    following->is_announced = true;
    if (!feed_read(&following->feed, request->store, arena, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++) {
        const AuditEntry *entry = &entries.items[i];
        if (entry->plan.len && !map_get_str(firsts, entry->plan))
            map_set_str(arena, firsts, entry->plan, value_int(arena, entry->id));
        if (str_is(entry->event, "Deleted"))
            map_set_str(arena, deleted, entry->plan, &value_true);
    }
    return send_plans(request, arena, firsts, deleted, err);
}

static bool follow_plans(Request *request, Error *err) {
    PlansStream *following = arena_one(request->arena, PlansStream);
    following->feed.stream.pump = pump_plans;
    return feed_start(request, &following->feed, err);
}

ROUTE(route_follow_plans) = {
    .method = "GET",
    .path = API "/events",
    .summary = "Follow the plans that the caller may see: `ready`, then `plan` with a PlanSummary, "
               "or `deleted`",
    .guard = GUARD_FILTER,
    .permission = {"plans", "get"},
    .query = QUERY(RESUME_PARAMETER),
    .media_type = EVENT_STREAM,
    .handle = follow_plans,
};
