/* The service of a state that this process opens itself. */
#include "base/credentials.h"
#include "base/file.h"
#include "base/shell.h"
#include "cli/plan/service.h"
#include "plan/control.h"
#include "plan/show/schema.h"
#include "server/hooks/listener.h"

typedef struct {
    Service service;
    Arena *arena;
    const char *path;
    Store *store;
} Local;

static bool open_store(Local *local, StoreMode mode, Error *err) {
    return local->store || store_open(local->arena, local->path, mode, &local->store, err);
}

static bool local_schema(Service *service, const Value **out, Error *err) {
    return plan_schema(((Local *)service)->arena, out, err);
}

static bool local_load(Service *service, PlanSource source, const Plan **out, Error *err) {
    Plan *plan;
    if (!plan_load(((Local *)service)->arena, source, PLAN_TO_RUN, &plan, &service->problems))
        return fail(err, "the plan is invalid");
    *out = plan;
    return true;
}

static bool local_apply(Service *service, const Plan *plan, Delivery delivery, PlanStatus *outcome,
                        Error *err) {
    Local *local = (Local *)service;
    delivery.drive.actor = audit_local_actor(local->arena);
    if (!delivery.drive.parallel)
        delivery.drive.parallel = DEFAULT_PARALLEL;
    return open_store(local, delivery.drive.dry_run ? STORE_PEEK : STORE_CREATE, err) &&
           (delivery.drive.dry_run || listener_start(local->arena, local->store, plan, err)) &&
           plan_drive(local->store, plan, &delivery.drive, outcome, err);
}

static bool local_retry(Service *service, Str name, Delivery delivery, PlanStatus *outcome,
                        Error *err) {
    Local *local = (Local *)service;
    PlanRecord record;
    PlanSource source;
    const Plan *plan;
    return open_store(local, STORE_PEEK, err) &&
           records_get(local->arena, local->store, name, &record, err) &&
           records_source(local->arena, local->store, record.id, &source, err) &&
           local_load(service, source, &plan, err) &&
           local_apply(service, plan, delivery, outcome, err);
}

static bool local_list(Service *service, PlanRecords *out, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_PEEK, err) && records_list(local->arena, local->store, out, err);
}

static bool local_show(Service *service, Str name, PlanState *out, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_PEEK, err) &&
           records_show(local->arena, local->store, name, out, err);
}

typedef struct {
    int64_t plan_id, last_id;
    Str action; /* in full; absent for all */
} LogPlace;

static bool find_log(Local *local, const LogQuery *query, LogPlace *place, Error *err) {
    PlanState state;
    size_t index;
    if (query->action.ptr
            ? !records_show(local->arena, local->store, query->plan, &state, err) ||
                  !plan_find_action(state.plan, query->action, &index, err)
            : !records_get(local->arena, local->store, query->plan, &state.record, err))
        return false;
    *place = (LogPlace){state.record.id};
    if (query->action.ptr)
        place->action = state.plan->actions.items[index].name;
    return true;
}

static bool show_new_entries(Store *store, const LogQuery *query, LogPlace *place, Error *err) {
    for (;;) {
        SCRATCH(scratch);
        LogEntries page;
        if (!records_log_page(scratch, store, place->plan_id, place->action, place->last_id, &page,
                              err))
            return false;
        if (page.count == 0)
            return true;
        query->show(query->context, page);
        place->last_id = page.items[page.count - 1].id;
    }
}

static bool local_read_log(Service *service, const LogQuery *query, Error *err) {
    Local *local = (Local *)service;
    SCOPED(fd_close) int progress = -1;
    Str lock_name = records_lock_name(local->arena, query->plan);
    LogPlace place;
    if (!open_store(local, STORE_PEEK, err) ||
        (query->follow && !store_listen(local->store, CHANNEL_PROGRESS, &progress, err)) ||
        !find_log(local, query, &place, err))
        return false;
    for (;;) {
        bool more_may_come = query->follow && store_is_locked(local->store, lock_name);
        if (!show_new_entries(local->store, query, &place, err))
            return false;
        if (!more_may_come)
            return true;
        if (!records_await(progress, err))
            return false;
    }
}

static bool local_decide(Service *service, Str name, Str action, Decision decision, Decided *out,
                         Error *err) {
    Local *local = (Local *)service;
    if (!open_store(local, STORE_PEEK, err))
        return false;
    decision.actor = audit_local_actor(local->arena);
    out->is_driven = store_is_locked(local->store, records_lock_name(local->arena, name));
    return plan_decide(local->arena, local->store, name, action, decision, &out->action, err);
}

static bool local_cancel(Service *service, Str name, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_PEEK, err) &&
           plan_cancel(local->store, name, audit_local_actor(local->arena), err);
}

static bool local_forget(Service *service, Str name, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_PEEK, err) &&
           plan_delete(local->store, name, audit_local_actor(local->arena), err);
}

static bool local_read_audit(Service *service, Arena *arena, Str plan, int64_t after,
                             AuditEntries *page, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_EXISTING, err) &&
           audit_page(arena, local->store, plan, after, page, err);
}

static bool local_verify_audit(Service *service, Str anchor, AuditEntry *last, Error *err) {
    Local *local = (Local *)service;
    return open_store(local, STORE_EXISTING, err) &&
           audit_verify(local->arena, local->store, anchor, last, err);
}

Service *local_service(Arena *arena, const char *path) {
    Local *local = arena_one(arena, Local);
    Str shown = store_is_url(path) ? url_without_password(arena, str_from(path)) : str_from(path);
    *local = (Local){
        {.options = path ? str_format(arena, " --state %s", shell_quote(arena, shown).ptr) : S(""),
         .on_end = "applying the plan again resumes it",
         .schema = local_schema,
         .load = local_load,
         .apply = local_apply,
         .retry = local_retry,
         .list = local_list,
         .show = local_show,
         .read_log = local_read_log,
         .decide = local_decide,
         .cancel = local_cancel,
         .forget = local_forget,
         .read_audit = local_read_audit,
         .verify_audit = local_verify_audit},
        arena,
        path};
    return &local->service;
}
