/* What waits for a person. */
#include "plan/second_person.h"
#include "server/api/common.h"

/* `plan_id` is 0 for all. Those on which someone has decided already are left out. */
static bool read_waiting(Request *request, int64_t plan_id, int64_t after, const Value **rows,
                         Error *err) {
    return store_query(
        request->arena, request->store,
        SQL("SELECT actions.id, plans.name, actions.name, tried, actions.message,"
            " actions.started_at, submitters FROM plans CROSS JOIN actions"
            " WHERE plans.status IN ('Pending', 'Running', 'Waiting', 'Interrupted')"
            " AND ($1 = 0 OR plans.id = $1) AND actions.plan_id = plans.id AND actions.id > $2"
            " AND actions.status = 'Waiting' AND retry_at = 0 AND NOT EXISTS (SELECT 1"
            " FROM decisions WHERE decisions.plan_id = plans.id AND action = actions.name"
            " AND subject = tried) ORDER BY actions.id",
            sql_int(plan_id), sql_int(after)),
        rows, err);
}

static const Value *describe_approval(const Request *request, const Value *row) {
    Arena *arena = request->arena;
    Value *approval = map_new(arena);
    map_set_text(arena, approval, "plan", row_text(row, 1));
    map_set_text(arena, approval, "action", row_text(row, 2));
    map_set_text(arena, approval, "subject", row_text(row, 3));
    map_set_text(arena, approval, "message", row_text(row, 4));
    map_set(arena, approval, "since", describe_time(arena, row_int(row, 5)));
    map_set(arena, approval, "submitters", describe_submitters(arena, row_text(row, 6)));
    map_set(arena, approval, "permitted",
            value_bool(request_may(request, "plans", "approve", row_text(row, 1))));
    map_set(arena, approval, "needsAnother",
            value_bool(approval_excludes(&(PlanRecord){.submitters = row_text(row, 6)},
                                         row_text(row, 4), request->identity.actor)));
    return approval;
}

static bool list_approvals(Request *request, Error *err) {
    PlanRecord record = {0};
    Page page;
    int64_t after = 0;
    const Value *rows;
    if (!page_open(request, &page, err) ||
        !cursor_parse(request_query(request, "cursor"), &after, 1, err) ||
        (request_parameter(request, "plan").ptr &&
         !request_record(request, request->arena, &record, err)) ||
        !read_waiting(request, record.id, after, &rows, err))
        return false;
    for (size_t i = 0; i < rows->count && !page.next.ptr; i++) {
        if (!request_may_see(request, row_text(rows->items[i], 1)))
            continue;
        if (page_is_full(&page))
            page.next = cursor_of(request->arena, after);
        else
            list_push(request->arena, page.items, describe_approval(request, rows->items[i]));
        after = row_int(rows->items[i], 0);
    }
    return reply_json(request, page_describe(request->arena, &page));
}

ROUTE(route_list_approvals) = {
    .method = "GET",
    .path = API "/approvals",
    .summary = "List what waits for an approval, in the plans that the caller may see",
    .guard = GUARD_FILTER,
    .permission = {"plans", "get"},
    .query = QUERY(PAGE_PARAMETERS),
    .schema = "ApprovalList",
    .handle = list_approvals,
};

ROUTE(route_list_plan_approvals) = {
    .method = "GET",
    .path = API "/plans/{plan}/approvals",
    .summary = "List what waits for an approval in one plan",
    .permission = {"plans", "get", "{plan}"},
    .query = QUERY(PAGE_PARAMETERS),
    .schema = "ApprovalList",
    .handle = list_approvals,
};
