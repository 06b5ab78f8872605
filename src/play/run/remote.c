/* What an action may ask of the runner: reaching the task's host, and waiting. */
#include "base/interrupt.h"
#include "base/rehearsal.h"
#include "play/foreign/foreign.h"
#include "play/run/execution.h"
#include "play/run/forecast.h"
#include "play/run/scout.h"
#include "report/display.h"
#include "template/text.h"

enum { ROUTE_VERBOSITY = 3, LOOK_AHEAD_VERBOSITY = 4 };

static Turns *turns_of(const ActionCall *call) {
    return call->attempt->scope.play_run->turns;
}

static bool read_route_keywords(Attempt *attempt, RouteKeywords *route, Error *err) {
    const struct {
        Keyword keyword;
        const Value **value;
    } fields[] = {
        {KEY_CONNECTION, &route->connection},
        {KEY_REMOTE_USER, &route->remote_user},
        {KEY_PORT, &route->port},
        {KEY_BECOME, &route->become},
        {KEY_BECOME_USER, &route->become_user},
        {KEY_BECOME_METHOD, &route->become_method},
        {KEY_BECOME_FLAGS, &route->become_flags},
        {KEY_BECOME_EXE, &route->become_exe},
    };
    *route = attempt->scope.run->options.route;
    for (size_t i = 0; i < COUNT_OF(fields); i++)
        if (!step_value(&attempt->templar, attempt->scope.step, fields[i].keyword, fields[i].value,
                        err))
            return false;
    return true;
}

/* A delegate's variables apply, but `inventory_hostname` is still the task's host. */
static Scope target_scope(const Attempt *attempt) {
    Scope scope = attempt->scope;
    scope.for_route = true;
    if (attempt->target != scope.host) {
        Value *locals = map_clone(attempt->call.arena, scope.locals);
        map_set(attempt->call.arena, locals, "inventory_hostname", scope.host->host->name);
        scope.locals = locals;
        scope.host = attempt->target;
        memset(scope.pending, 0, sizeof scope.pending);
    }
    return scope;
}

bool action_host_variable(ActionCall *call, const char *name, const Value **out, Error *err) {
    Scope scope = target_scope(call->attempt);
    Templar templar = scope_templar(&scope, call->arena);
    return template_variable(&templar, name, out, err);
}

bool action_route(ActionCall *call, const Route **route, Error *err) {
    Attempt *attempt = call->attempt;
    if (!attempt->route) {
        RouteKeywords keywords;
        Scope scope = target_scope(attempt);
        Templar templar = scope_templar(&scope, call->arena);
        if (!read_route_keywords(attempt, &keywords, err) ||
            !route_resolve(&templar, host_name(attempt->target), &keywords, &attempt->route, err))
            return false;
        if (call->verbosity >= ROUTE_VERBOSITY && !call->no_log && !rehearsal_is_on())
            report_emit(scope.run->report,
                        &(Event){.kind = EVENT_NOTE,
                                 .text = route_describe(call->arena, attempt->route),
                                 .verbosity = ROUTE_VERBOSITY});
    }
    *route = attempt->route;
    return true;
}

/* Seconds until the task's `timeout`, or 0 if it has none. */
static double time_left(const Attempt *attempt) {
    return attempt->deadline > 0 ? MAX(attempt->deadline - monotonic_seconds(), 0.001) : 0;
}

static void add_lines(Arena *arena, Value *result, const char *stream, const char *name) {
    const Value *text = map_get(result, stream);
    if (value_is(text, VALUE_STRING) && !map_get(result, name))
        map_set(arena, result, name, list_of_strings(arena, text_lines(arena, text->text, false)));
}

static void complete_result(Arena *arena, Value *result) {
    add_lines(arena, result, "stdout", "stdout_lines");
    add_lines(arena, result, "stderr", "stderr_lines");
}

/* An action that only picks a module, as `package` does, gives it that module's defaults too. */
static bool pick_module(Attempt *attempt, Request *request, const Plugin **foreign, Error *err) {
    const Action *action = attempt->resolution.action;
    *foreign = NULL;
    if (!action || !(action->flags & ACTION_PICKS_MODULE))
        return true;
    /* By its short name, a project's own module comes before the native one. */
    const char *dot = module_find(str_from(request->module)) ? strrchr(request->module, '.') : NULL;
    Resolution found;
    Value *args;
    if (!module_resolve(str_from(dot ? dot + 1 : request->module), NULL, &found, err) ||
        !attempt_defaults(attempt, str_from(found.name), &args, err))
        return false;
    map_update(attempt->call.arena, args, request->args);
    request->args = args;
    request->module = found.name;
    *foreign = found.foreign;
    return true;
}

static void note_call(const ActionCall *call, const char *what, const Request *request,
                      int verbosity) {
    const Scope *scope = &call->attempt->scope;
    if (!display_wants(call->verbosity, verbosity))
        return;
    Str note =
        str_format(call->arena, "<%s> %s %s", host_name(scope->host).ptr, what, request->module);
    report_emit(scope->run->report,
                &(Event){.kind = EVENT_NOTE, .text = note, .verbosity = verbosity});
}

/* The agent stops a module that is a program of its own, and so can tell what it had printed. */
static bool leave_timeout_to_host(Arena *arena, Request *request) {
    enum { GRACE_SECONDS = 5 };
    if (request->timeout <= 0 || request->async_limit || !map_get(request->extra, "parcels"))
        return false;
    Value *extra = map_clone(arena, request->extra);
    map_set(arena, extra, "timeout", value_float(arena, request->timeout));
    request->extra = extra;
    request->timeout += GRACE_SECONDS;
    return true;
}

bool action_call(ActionCall *call, Request request, Value **result, Error *err) {
    Attempt *attempt = call->attempt;
    const Route *route;
    if (!action_route(call, &route, err) ||
        !attempt_environment(attempt, &request.environment, err))
        return false;
    attempt->environment = request.environment;
    request.check_mode = call->check_mode;
    request.diff_mode = call->diff_mode && !call->no_log;
    request.local_folder = attempt->scope.play->source.folder;
    request.timeout = time_left(attempt);
    request.async_limit = MAX(attempt->async_limit, 0);
    bool host_keeps_time = leave_timeout_to_host(call->arena, &request);
    if (attempt->execution->scout)
        return scout_note_call(attempt->execution->scout, attempt, &request, result, err);
    bool was_known;
    note_call(call, "EXEC", &request, ROUTE_VERBOSITY);
    if (!forecast_call(attempt, request, result, &was_known, err))
        return false;
    if (was_known)
        note_call(call, "ANSWERED AHEAD", &request, LOOK_AHEAD_VERBOSITY);
    complete_result(call->arena, *result);
    if (!host_keeps_time || !value_truthy(map_get(*result, "timedout")))
        return true;
    map_update(call->arena, call->result, *result);
    return fail_as(err, ERROR_TIMEOUT, (Pos){0}, "the task timed out");
}

bool action_forward(ActionCall *call, Request request, Error *err) {
    Value *result;
    const Plugin *foreign;
    if (!pick_module(call->attempt, &request, &foreign, err) ||
        !(foreign ? foreign_call(call, foreign, request.args, &result, err)
                  : action_call(call, request, &result, err)))
        return false;
    map_update(call->arena, call->result, result);
    return true;
}

bool action_run_module(ActionCall *call, Str name, const Value *args, Value **result, Error *err) {
    Resolution found;
    if (!module_resolve(name, step_raw(call->attempt->scope.step, KEY_COLLECTIONS), &found, err))
        return false;
    return found.foreign ? foreign_call(call, found.foreign, args, result, err)
                         : action_call(call, (Request){.module = found.module->name, .args = args},
                                       result, err);
}

bool action_host_route(ActionCall *call, const Route **route, bool *delegated, Error *err) {
    Attempt own = *call->attempt;
    *delegated = own.delegate.ptr != NULL;
    if (own.target != own.execution->host) {
        own.target = own.execution->host;
        own.route = NULL;
    }
    own.call.attempt = &own;
    return action_route(&own.call, route, err);
}

bool action_forward_by(ActionCall *call, const Route *route, Request request, Error *err) {
    const Route *usual = call->attempt->route;
    call->attempt->route = route;
    bool answered = action_forward(call, request, err);
    call->attempt->route = usual;
    return answered;
}

bool action_raw(ActionCall *call, Str command, Error *err) {
    const Route *route;
    Value *result;
    if (!action_route(call, &route, err))
        return false;
    turn_give_up(turns_of(call));
    bool answered =
        connections_raw(route, command, time_left(call->attempt), call->arena, &result, err);
    turn_take(turns_of(call));
    if (!answered)
        return false;
    complete_result(call->arena, result);
    map_update(call->arena, call->result, result);
    return true;
}

bool action_reset_connection(ActionCall *call, Error *err) {
    const Route *route;
    if (!action_route(call, &route, err))
        return false;
    connections_reset(call->attempt->scope.run->connections, route);
    return true;
}

bool action_sleep(ActionCall *call, double seconds, Error *err) {
    double left = time_left(call->attempt);
    bool cut_short = left > 0 && left < seconds;
    turn_give_up(turns_of(call));
    bool slept = interruptible_sleep(cut_short ? left : MAX(seconds, 0), err);
    world_note_change();
    turn_take(turns_of(call));
    return slept && (!cut_short || fail_as(err, ERROR_TIMEOUT, (Pos){0}, "the task timed out"));
}

const Value *action_fact(ActionCall *call, const char *name) {
    return map_get(call->attempt->target->facts, name);
}
