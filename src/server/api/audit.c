/* The audit log. */
#include "server/api/feed.h"

#define FILTER_PARAMETERS                                                                          \
    {"plan", "Only the entries of this plan."}, {"action", "Only those of this phase/action."},    \
        {"actor", "Only those of this actor."}, {"event", "Only those with this event."}, {        \
        "search", "A part of any of an entry's texts, with A to Z in either case."                 \
    }

static AuditQuery read_filters(const Request *request) {
    return (AuditQuery){.plan = request_query(request, "plan"),
                        .action = request_query(request, "action"),
                        .actor = request_query(request, "actor"),
                        .event = request_query(request, "event"),
                        .words = request_query(request, "search")};
}

static bool list_entries(Request *request, Error *err) {
    Arena *arena = request->arena;
    AuditQuery query = read_filters(request);
    AuditEntries entries;
    Page page;
    int ascends;
    if (!page_open(request, &page, err) ||
        !request_choice(request, "order", WORDS("desc", "asc"), &ascends, err) ||
        !cursor_parse(request_query(request, "cursor"), ascends ? &query.after : &query.before, 1,
                      err))
        return false;
    query.newest_first = !ascends;
    query.limit = page.limit + 1;
    if (!audit_search(arena, request->store, query, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        if (page_is_full(&page))
            page.next = cursor_of(arena, entries.items[i - 1].id);
        else
            list_push(arena, page.items, describe_audit_entry(arena, &entries.items[i]));
    return reply_json(request, page_describe(arena, &page));
}

ROUTE(route_list_audit) = {
    .method = "GET",
    .path = API "/audit",
    .summary = "Read the audit log; an entry's id serves as a cursor in either order",
    .permission = {"audit", "get", "*"},
    .query = QUERY(FILTER_PARAMETERS,
                   {"order", "`desc`, the default, for the newest first, or `asc`."},
                   PAGE_PARAMETERS),
    .schema = "AuditList",
    .handle = list_entries,
};

static bool verify_entries(Request *request, Error *err) {
    Arena *arena = request->arena;
    AuditEntry last = {0};
    bool is_whole =
        audit_verify(arena, request->store, request_query(request, "anchor"), &last, err);
    if (!is_whole && err->kind != ERROR_GENERAL)
        return false;
    Value *verdict = map_new(arena);
    map_set(arena, verdict, "ok", value_bool(is_whole));
    map_set(arena, verdict, "entries", value_int(arena, last.id));
    map_set_text(arena, verdict, "hash", last.hash);
    map_set(arena, verdict, "error", value_c_string(arena, is_whole ? NULL : err->message.ptr));
    return reply_json(request, verdict);
}

ROUTE(route_verify_audit) = {
    .method = "GET",
    .path = API "/audit/verify",
    .summary = "Check that no entry of the audit log was changed, added or removed",
    .permission = {"audit", "get", "*"},
    .query = QUERY({"anchor", "A hash from an earlier check, which must still be in the chain."}),
    .schema = "AuditVerdict",
    .handle = verify_entries,
};

static bool pump_entries(Stream *stream, Request *request, Arena *arena, Error *err) {
    AuditEntries entries;
    if (!feed_read((Feed *)stream, request->store, arena, &entries, err))
        return false;
    for (size_t i = 0; i < entries.count; i++)
        stream_send(request, "entry", cursor_of(arena, entries.items[i].id),
                    describe_audit_entry(arena, &entries.items[i]));
    return true;
}

static bool follow_entries(Request *request, Error *err) {
    Feed *following = arena_one(request->arena, Feed);
    *following = (Feed){{pump_entries}, read_filters(request)};
    return feed_start(request, following, err);
}

ROUTE(route_follow_audit) = {
    .method = "GET",
    .path = API "/audit/events",
    .summary = "Follow the audit log: each `entry` has a new AuditEntry",
    .permission = {"audit", "get", "*"},
    .query = QUERY(FILTER_PARAMETERS, RESUME_PARAMETER),
    .media_type = EVENT_STREAM,
    .handle = follow_entries,
};
