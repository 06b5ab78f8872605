/* What the routes of the API share. */
#pragma once

#include "plan/show/describe.h"
#include "server/route.h"

#define API "/api/v1"
#define EVENT_STREAM "text/event-stream"

#define PAGE_PARAMETERS                                                                            \
    {"limit", "How many items a page has: 100, or up to 1,000."}, {                                \
        "cursor", "The `next` of the page before."                                                 \
    }
#define RESUME_PARAMETER                                                                           \
    { "after", "The id of the last event that was seen, unless Last-Event-ID gives it." }

enum { PAGE_LIMIT = 1000, STATUS_TOO_MANY = 429 };

typedef struct {
    int64_t limit;
    Value *items;
    Str next; /* absent on the last page */
} Page;

/* An empty one, with the limit that the request asks for. */
MUST_USE bool page_open(const Request *request, Page *out, Error *err);

static inline bool page_is_full(const Page *page) {
    return page->items->count >= page->limit;
}

const Value *page_describe(Arena *arena, const Page *page);
Str cursor_of(Arena *arena, int64_t number);
/* Reads `count` numbers with dashes between them, and leaves them alone if it is absent. */
MUST_USE bool cursor_parse(Str cursor, int64_t *numbers, size_t count, Error *err);
/* Where a stream is to go on; absent for a new one. */
Str request_resume_id(const Request *request);

/* The index of the query's word among `choices`, of which the first is the default. */
MUST_USE bool request_choice(const Request *request, const char *name, const char *const *choices,
                             int *out, Error *err);
/* One flag for each status that the query's `status` lists, or for all if it has none. */
MUST_USE bool request_statuses(const Request *request, bool wanted[static PLAN_STATUS_COUNT],
                               Error *err);

/* The plan that the path names. Its error tells nothing of other plans or of the store. */
MUST_USE bool request_record(const Request *request, Arena *arena, PlanRecord *out, Error *err);
MUST_USE bool request_state(const Request *request, Arena *arena, PlanState *out, Error *err);
/* An unknown name is ERROR_NOT_FOUND. */
MUST_USE bool state_find_action(const PlanState *state, Str name, size_t *index, Error *err);

static inline bool request_may_see(const Request *request, Str plan) {
    return request_may(request, "plans", "get", plan);
}

/* A map with only "name". */
Value *describe_name(Arena *arena, Str name);
/* Maps those that exist of these different names to their PlanSummary. */
MUST_USE bool summaries_read(Arena *arena, Store *store, StrList names, const Value **out,
                             Error *err);
/* A PlanSummary. */
Value *summary_of(Arena *arena, const PlanState *state);
/* A Plan. */
const Value *describe_plan_for(const Request *request, Arena *arena, const PlanState *state);
