/* Plans in the store. */
#pragma once

#include "plan/state.h"
#include "store/audit.h"

typedef VEC(PlanRecord) PlanRecords;

/* These three show a plan that nobody drives as it really is: what was running is interrupted. */
MUST_USE bool records_list(Arena *arena, Store *store, PlanRecords *out, Error *err);
/* Those that exist of these different names, in their order, in a few round trips. */
MUST_USE bool records_show_each(Arena *arena, Store *store, StrList names, PlanRecords *out,
                                Error *err);
/* An unknown name is ERROR_NOT_FOUND. The plan's source may be an earlier one with its digest. */
MUST_USE bool records_show(Arena *arena, Store *store, Str name, PlanState *out, Error *err);

/* `out->id` is 0 if there is none. */
MUST_USE bool records_find(Arena *arena, Store *store, Str name, PlanRecord *out, Error *err);
/* The same, but that is ERROR_NOT_FOUND. */
MUST_USE bool records_get(Arena *arena, Store *store, Str name, PlanRecord *out, Error *err);
MUST_USE bool records_source(Arena *arena, Store *store, int64_t plan_id, PlanSource *out,
                             Error *err);
/* Makes the plan's row if `record` has none, keeps its source, and notes who has applied that. */
MUST_USE bool records_write_source(Arena *arena, Store *store, const Plan *plan, Str actor,
                                   PlanRecord *record, Error *err);
/* The folder of a plan that was submitted without one. */
const char *records_workspace(Arena *arena, const Store *store, int64_t plan_id);
/* Fills in `state->actions`. One that has no row is pending, with the id 0. */
MUST_USE bool records_read_actions(Arena *arena, Store *store, PlanState *state, Error *err);
MUST_USE bool records_write_action(Store *store, const ActionRecord *record, Error *err);
MUST_USE bool records_write_plan(Store *store, const PlanRecord *record, Error *err);

/* The name of the lock that whoever drives or changes the plan holds. */
Str records_lock_name(Arena *arena, Str plan_name);
/* `SCOPED(plan_lock_release) PlanLock lock = {0};` */
typedef struct {
    Lock *foreground; /* keeps supervisors away */
    Lock *plan;
} PlanLock;

/* Takes that lock, also from a supervisor that only heals the plan. If another has it, that is
 * ERROR_CONFLICT, which says who. */
MUST_USE bool records_lock(Store *store, Str plan_name, PlanLock *lock, Error *err);
void plan_lock_release(PlanLock *lock);
/* Whether someone holds a PlanLock, or is about to. */
bool records_is_in_foreground(Store *store, Str plan_name);
MUST_USE bool records_fail_driven(const PlanRecord *record, Error *err);

typedef struct {
    int64_t id, attempt, at;
    Str action; /* "phase/action" */
    Str text;   /* whole lines */
} LogEntry;

typedef VEC(LogEntry) LogEntries;

/* The next page of the log after the id `after`; empty at the end. `action` may be absent. */
MUST_USE bool records_log_page(Arena *arena, Store *store, int64_t plan_id, Str action,
                               int64_t after, LogEntries *page, Error *err);
/* A map of what `job_publish` has kept for the action. */
MUST_USE bool records_published(Arena *arena, Store *store, int64_t plan_id, Str action,
                                const Value **out, Error *err);
/* Waits on CHANNEL_PROGRESS. A driver that is killed sends no notice, so it also returns in time.
 */
MUST_USE bool records_await(int progress, Error *err);
