#include "server/api/feed.h"

bool feed_read(Feed *feed, Store *store, Arena *arena, AuditEntries *entries, Error *err) {
    AuditQuery *query = &feed->query;
    int64_t end;
    if (!audit_last_id(store, (Str){0}, &end, err))
        return false;
    query->before = end + 1;
    if (!audit_search(arena, store, *query, entries, err))
        return false;
    feed->stream.has_more = entries->count == PAGE_LIMIT;
    query->after = feed->stream.has_more ? entries->items[PAGE_LIMIT - 1].id : end;
    return true;
}

bool feed_start(Request *request, Feed *feed, Error *err) {
    feed->query.limit = PAGE_LIMIT;
    return audit_last_id(request->store, (Str){0}, &feed->query.after, err) &&
           cursor_parse(request_resume_id(request), &feed->query.after, 1, err) &&
           reply_stream(request, &feed->stream);
}
