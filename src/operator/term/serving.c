/* The leader's server: callbacks, and if asked the web page and the API. */
#include "config/config.h"
#include "operator/pod.h"
#include "operator/settings.h"
#include "operator/term/term.h"
#include "plan/executors/outside/callbacks.h"
#include "plan/records.h"
#include "report/display.h"
#include "server/server.h"

static bool refuse(Request *request, const char *reason, Error *err) {
    enum { NOT_IMPLEMENTED = 501 };
    reply_status(request, NOT_IMPLEMENTED);
    return fail(err, "the operator does not offer %s %s: %s", request->route->method,
                request->route->path, reason);
}

static bool take_callback(Term *term, Request *request, Error *err) {
    Callback callback;
    bool is_known =
        callback_by_secret(request->arena, term->store, request_parameter(request, "secret"),
                           &callback, &(Error){.arena = request->arena});
    return request->route->handle(request, err) &&
           (!is_known || mirror_persist(term, callback.plan, err));
}

/* A retry writes the source again, which must not change meanwhile. */
static bool steer_plan(Term *term, Request *request, bool is_retry, Error *err) {
    Str key = request_parameter(request, "plan");
    SCOPED(tenant_release) Tenant *tenant = is_retry ? tenants_find(term->tenants, key) : NULL;
    if (tenant)
        tenant_lock(tenant);
    bool is_done = request->route->handle(request, err);
    if (tenant)
        tenant_unlock(&tenant);
    return is_done && mirror_persist(term, key, err);
}

static bool keep_log(Store *store, int64_t plan_id, MapEntry log, Error *err) {
    return store_run(store,
                     SQL("INSERT INTO logs (plan_id, action, attempt, at, text)"
                         " SELECT $1, name, attempts, finished_at, $3 FROM actions"
                         " WHERE plan_id = $1 AND name = $2 AND status <> 'Running' AND NOT EXISTS"
                         " (SELECT 1 FROM logs WHERE plan_id = $1 AND action = $2)",
                         sql_int(plan_id), sql_text(value_text(log.key)),
                         sql_text(value_text(log.value))),
                     err);
}

/* This leader has only the latest logs of what it has run itself. */
static bool recall_logs(Term *term, Request *request, Error *err) {
    SCRATCH(arena);
    SCOPED(tenant_release)
    Tenant *tenant = tenants_find(term->tenants, request_parameter(request, "plan"));
    if (!tenant)
        return true;
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    const Value *logs = NULL;
    PlanRecord record;
    if (locked->object.is_stored && (!jobs_read_logs(arena, locked->object.jobs, &logs, err) ||
                                     !records_get(arena, term->store, tenant->key, &record, err)))
        return false;
    for (size_t i = 0; i < map_count(logs); i++)
        if (!keep_log(term->store, record.id, logs->entries[i], err))
            return false;
    return true;
}

static bool show(Term *term, Request *request, Error *err) {
    Str path = str_from(request->route->path);
    if (str_ends_with(path, S("/audit/verify")))
        return refuse(request, "it keeps only the end of the audit log, and prints all of it", err);
    bool wants_logs = str_is(str_from(request->route->permission.resource), "logs") ||
                      request_query(request, "logs").ptr;
    Error fault = {.arena = request->arena};
    if (wants_logs && !recall_logs(term, request, &fault))
        warning("cannot read the kept logs: %s", fault.message.ptr);
    return request->route->handle(request, err);
}

/* Any other change would live only in this leader's memory, so it is refused. */
static bool intercept(void *context, Request *request, Error *err) {
    Term *term = context;
    const Route *route = request->route;
    Str action = str_from(route->permission.action);
    if (route->is_callback)
        return take_callback(term, request, err);
    if (str_is_one_of(str_from(route->method), WORDS("GET", "ANY")))
        return show(term, request, err);
    if (str_is_one_of(action, WORDS("approve", "retry", "cancel")))
        return steer_plan(term, request, str_is(action, "retry"), err);
    if (str_starts_with(action, S("action/")) || route->guard == GUARD_SIGNED_IN ||
        str_starts_with(str_from(route->path), S("/auth/")))
        return route->handle(request, err);
    return refuse(request, "plans are Kubernetes objects here, so use kubectl", err);
}

static bool attract_requests(Term *term, UNUSED void *argument, Error *err) {
    for (int failures = 0; !pod_set_leading(term->kube, true, err);)
        if (!duty_pause_to_retry(err, &failures))
            return fail_context(err, "cannot label the leader's Pod");
    return true;
}

/* On one machine, a frozen leader may still have the usual port. */
static bool listen_somewhere(Arena *arena, Term *term, Server **server, Error *err) {
    ServerOptions options = {.callbacks_only = !operator_settings().serves_page,
                             .counts = &term->counts,
                             .intercept = intercept,
                             .context = term};
    if (server_start(arena, term->store, &options, server, err))
        return true;
    return !config_is_set(config_find(S("SERVER_LISTEN"))) &&
           config_override("server.listen", "--listen", "127.0.0.1:0", err) &&
           server_start(arena, term->store, &options, server, err);
}

bool serving_start(Arena *arena, Term *term, Error *err) {
    Server *server;
    if (!listen_somewhere(arena, term, &server, err))
        return false;
    callbacks_set_address(server_url(server));
    display_line(DISPLAY_ERR, COLOR_NONE,
                 str_format(arena, "Listening on %s", server_address(server)));
    return duty_start(term, attract_requests, NULL, err);
}
