/* Reading the objects of plans. */
#include "base/interrupt.h"
#include "server/api/resources/holdings.h"

#include <inttypes.h>

/* A slow cluster or script makes a page shorter, not later. */
static const double PAGE_SECONDS = 5;

typedef struct {
    Request *request;
    Page page;
    int64_t
        place[2]; /* the id of a plan, and the index of its first object that is still to come */
    double deadline;
} Listing;

static bool add_objects(Listing *listing, Str name, Error *err) {
    SCRATCH(scratch);
    Request *request = listing->request;
    Page *page = &listing->page;
    PlanState state;
    Holdings holdings;
    if (!records_show(scratch, request->store, name, &state, err))
        return err->kind == ERROR_NOT_FOUND;
    if (!holdings_read(scratch, request->store, &state, &holdings, err))
        return false;
    size_t first = state.record.id == listing->place[0] ? (size_t)listing->place[1] : 0;
    for (size_t i = first; i < holdings.objects.count && !page->next.ptr; i++) {
        if (page_is_full(page) || (page->items->count && monotonic_seconds() > listing->deadline))
            page->next = str_format(request->arena, "%" PRId64 "-%zu", state.record.id, i);
        else
            list_push(request->arena, page->items,
                      held_describe(request->arena, request, &holdings.objects.items[i], false));
    }
    return true;
}

static bool add_all_plans(Listing *listing, Error *err) {
    Request *request = listing->request;
    const Value *rows;
    if (!store_query(request->arena, request->store,
                     SQL("SELECT name FROM plans WHERE id >= $1 AND id IN (SELECT plan_id"
                         " FROM published WHERE published.name = 'objects') ORDER BY id",
                         sql_int(listing->place[0])),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count && !listing->page.next.ptr; i++) {
        Str name = row_text(rows->items[i], 0);
        if (request_may_see(request, name) && !add_objects(listing, name, err))
            return false;
    }
    return true;
}

static bool add_one_plan(Listing *listing, Str name, Error *err) {
    Request *request = listing->request;
    PlanRecord record;
    return request_require(request, "plans", "get", name, err) &&
           request_record(request, request->arena, &record, err) && add_objects(listing, name, err);
}

static bool list_resources(Request *request, Error *err) {
    Listing listing = {request, .deadline = deadline_after(PAGE_SECONDS)};
    Str plan = request_parameter(request, "plan");
    if (!plan.ptr)
        plan = request_query(request, "plan");
    return page_open(request, &listing.page, err) &&
           cursor_parse(request_query(request, "cursor"), listing.place, 2, err) &&
           (plan.ptr ? add_one_plan(&listing, plan, err) : add_all_plans(&listing, err)) &&
           reply_json(request, page_describe(request->arena, &listing.page));
}

ROUTE(route_list_resources) = {
    .method = "GET",
    .path = API "/resources",
    .summary = "List the Kubernetes objects of the plans that the caller may see",
    .guard = GUARD_FILTER,
    .permission = {"plans", "get"},
    .query = QUERY({"plan", "Only those of this plan."}, PAGE_PARAMETERS),
    .schema = "ResourceList",
    .handle = list_resources,
};

ROUTE(route_list_plan_resources) = {
    .method = "GET",
    .path = API "/plans/{plan}/resources",
    .summary = "List a plan's Kubernetes objects, with their health and their actions",
    .permission = {"plans", "get", "{plan}"},
    .query = QUERY(PAGE_PARAMETERS),
    .schema = "ResourceList",
    .handle = list_resources,
};

static bool get_resource(Request *request, Error *err) {
    PlanState state;
    Held held;
    return holdings_find(request, request_query(request, "planAction"), &state, &held, err) &&
           reply_json(request, held_describe(request->arena, request, &held, true));
}

ROUTE(route_get_resource) = {
    .method = "GET",
    .path = RESOURCE_PATH,
    .summary = "Show one object as the cluster has it; a dash stands for no group or namespace",
    .permission = {"plans", "get", "{plan}"},
    .object_of = holdings_read_path,
    .query = QUERY({"planAction", "As in a ResourceActionRequest."}),
    .schema = "ResourceDetail",
    .handle = get_resource,
};
