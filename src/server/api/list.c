/* The list of plans. */
#include "server/api/common.h"

#include <inttypes.h>

typedef struct {
    Request *request;
    Page page;
    int by_name;
    bool wanted[PLAN_STATUS_COUNT];
    SqlParameter statuses, search;
    int64_t place[2]; /* the start and the id of the last plan that was looked at */
    Str last_name;
} Listing;

/* A plan whose driver has gone is stored as running. */
static SqlParameter stored_statuses(Arena *arena, const bool *wanted) {
    Buf names = {.arena = arena};
    for (size_t i = 0; i < PLAN_STATUS_COUNT; i++)
        if (wanted[i] || (i == PLAN_RUNNING && wanted[PLAN_INTERRUPTED]))
            buf_format(&names, "%s ", plan_status_names[i]);
    return sql_text(buf_str(&names));
}

#define MATCHING_PLANS                                                                             \
    "SELECT name, started_at, id FROM plans WHERE $1 LIKE '%' || status || '%'"                    \
    " AND lower(name) LIKE $2 ESCAPE '!'"

static bool read_batch(const Listing *listing, Arena *arena, int64_t size, const Value **rows,
                       Error *err) {
    Sql by_name = SQL(MATCHING_PLANS " AND name > $3 ORDER BY name LIMIT $4", listing->statuses,
                      listing->search, sql_text(listing->last_name), sql_int(size));
    Sql newest = SQL(MATCHING_PLANS " AND (started_at, id) < ($3, $4)"
                                    " ORDER BY started_at DESC, id DESC LIMIT $5",
                     listing->statuses, listing->search, sql_int(listing->place[0]),
                     sql_int(listing->place[1]), sql_int(size));
    return store_query(arena, listing->request->store, listing->by_name ? by_name : newest, rows,
                       err);
}

static bool add_plan(Listing *listing, Str name, Error *err) {
    Request *request = listing->request;
    PlanRecord record;
    const Value *summary;
    if (!records_find(request->arena, request->store, name, &record, err))
        return false;
    if (!record.id)
        return true;
    if (!summary_read(request->arena, request->store, record, &summary, err))
        return false;
    if (listing->wanted[str_index_in(value_text(map_get(summary, "status")), plan_status_names)])
        list_push(request->arena, listing->page.items, summary);
    return true;
}

/* The cursor is always the last plan that was shown, so it tells nothing of hidden ones. */
static bool fill_page(Listing *listing, Error *err) {
    Arena *arena = listing->request->arena;
    Page *page = &listing->page;
    Str last_shown = {0};
    for (int64_t size = page->limit + 1;; size = PAGE_LIMIT) {
        const Value *rows;
        if (!read_batch(listing, arena, size, &rows, err))
            return false;
        for (size_t i = 0; i < rows->count; i++) {
            Str name = listing->last_name = row_text(rows->items[i], 0);
            listing->place[0] = row_int(rows->items[i], 1);
            listing->place[1] = row_int(rows->items[i], 2);
            if (!request_may_see(listing->request, name))
                continue;
            if (page_is_full(page)) {
                page->next = last_shown;
                return true;
            }
            if (!add_plan(listing, name, err))
                return false;
            last_shown = listing->by_name ? name
                                          : str_format(arena, "%" PRId64 "-%" PRId64,
                                                       listing->place[0], listing->place[1]);
        }
        if (rows->count < size)
            return true;
    }
}

static bool list_plans(Request *request, Error *err) {
    Str cursor = request_query(request, "cursor");
    Listing listing = {request, .place = {INT64_MAX, INT64_MAX}, .last_name = cursor};
    if (!page_open(request, &listing.page, err) ||
        !request_statuses(request, listing.wanted, err) ||
        !request_choice(request, "order", WORDS("newest", "name"), &listing.by_name, err) ||
        (!listing.by_name && !cursor_parse(cursor, listing.place, 2, err)))
        return false;
    listing.statuses = stored_statuses(request->arena, listing.wanted);
    listing.search = sql_containing(request->arena, str_trim(request_query(request, "search")));
    return fill_page(&listing, err) &&
           reply_json(request, page_describe(request->arena, &listing.page));
}

ROUTE(route_list_plans) = {
    .method = "GET",
    .path = API "/plans",
    .summary = "List the plans that the caller may see",
    .guard = GUARD_FILTER,
    .permission = {"plans", "get"},
    .query = QUERY({"search", "A part of the name, in any case."},
                   {"status", "Statuses, with commas between them."},
                   {"order", "`newest`, the default, or `name`."}, PAGE_PARAMETERS),
    .schema = "PlanList",
    .handle = list_plans,
};
