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
    Str last_name, last_shown;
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

/* Reads the summaries of as many visible plans from `first` on as the page has room for. `*end` is
 * the first row that this leaves out. */
static bool read_summaries(const Listing *listing, const Value *rows, size_t first, size_t *end,
                           const Value **summaries, Error *err) {
    Request *request = listing->request;
    size_t room = (size_t)listing->page.limit - listing->page.items->count;
    StrList names = {0};
    for (*end = first; *end < rows->count && names.count < room; ++*end)
        if (request_may_see(request, row_text(rows->items[*end], 0)))
            vec_push(request->arena, &names, row_text(rows->items[*end], 0));
    return summaries_read(request->arena, request->store, names, summaries, err);
}

/* The cursor is always the last plan that was shown, so it tells nothing of hidden ones. */
static void add_plan(Listing *listing, const Value *row, const Value *summary) {
    Arena *arena = listing->request->arena;
    if (!summary ||
        !listing->wanted[str_index_in(value_text(map_get(summary, "status")), plan_status_names)])
        return;
    list_push(arena, listing->page.items, summary);
    listing->last_shown = listing->by_name ? row_text(row, 0)
                                           : str_format(arena, "%" PRId64 "-%" PRId64,
                                                        row_int(row, 1), row_int(row, 2));
}

static bool add_batch(Listing *listing, const Value *rows, Error *err) {
    size_t at = 0;
    while (at < rows->count && !page_is_full(&listing->page)) {
        const Value *summaries;
        size_t end;
        if (!read_summaries(listing, rows, at, &end, &summaries, err))
            return false;
        for (; at < end; at++)
            add_plan(listing, rows->items[at],
                     map_get_str(summaries, row_text(rows->items[at], 0)));
    }
    for (; at < rows->count && !listing->page.next.ptr; at++)
        if (request_may_see(listing->request, row_text(rows->items[at], 0)))
            listing->page.next = listing->last_shown;
    return true;
}

static bool fill_page(Listing *listing, Error *err) {
    for (int64_t size = listing->page.limit + 1;; size = PAGE_LIMIT) {
        const Value *rows;
        if (!read_batch(listing, listing->request->arena, size, &rows, err) ||
            !add_batch(listing, rows, err))
            return false;
        if (listing->page.next.ptr || rows->count < size)
            return true;
        const Value *last = rows->items[rows->count - 1];
        listing->last_name = row_text(last, 0);
        listing->place[0] = row_int(last, 1);
        listing->place[1] = row_int(last, 2);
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
