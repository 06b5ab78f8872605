/* One item of a task on one host: its conditions and keywords, and how it is reported. */
#include "base/rehearsal.h"
#include "config/config.h"
#include "play/load/load.h"
#include "play/run/execution.h"
#include "play/run/scout.h"
#include "report/display.h"
#include "template/dialect.h"
#include "value/convert.h"

SETTING(setting_no_log) = {
    .name = "DEFAULT_NO_LOG",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_NO_LOG"),
    .ini = WORDS("defaults.no_log"),
    .fallback = "false",
    .summary = "Whether tasks hide their results unless they say otherwise.",
};

SETTING(setting_task_timeout) = {
    .name = "TASK_TIMEOUT",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_TASK_TIMEOUT"),
    .ini = WORDS("defaults.task_timeout"),
    .fallback = "0",
    .summary = "Seconds after which a task fails; 0 is never.",
};

static void show_pending(Attempt *attempt) {
    const Execution *execution = attempt->execution;
    for (size_t i = 0; i < execution->pending.count; i++)
        if (execution->pending.items[i].host == execution->host)
            attempt->scope.pending[execution->pending.items[i].kind] =
                execution->pending.items[i].vars.map;
}

bool attempt_open(Attempt *attempt, Execution *execution, Arena *arena, Value *locals, Error *err) {
    const TaskRun *task = execution->task;
    const PlayRun *play_run = task->flow.play_run;
    *attempt = (Attempt){
        .execution = execution,
        .locals = locals,
        .target = execution->host,
        .resolution = task->resolution,
        .action_name = task->step->action,
        .scope = {.run = task->run,
                  .host = execution->host,
                  .play = play_run->play,
                  .play_run = play_run,
                  .step = task->step,
                  .layers = &task->layers,
                  .locals = locals},
        .call = {.arena = arena,
                 .templar = &attempt->templar,
                 .pos = task->step->pos,
                 .verbosity = task->run->options.verbosity,
                 .attempt = attempt},
    };
    attempt->templar = scope_templar(&attempt->scope, arena);
    show_pending(attempt);
    return scope_open(&attempt->scope, arena, err);
}

bool attempt_set_vars(Attempt *attempt, StoredKind kind, const Value *vars, Error *err) {
    bool delegated = false;
    if (attempt->delegate.ptr &&
        !step_flag(&attempt->templar, attempt->scope.step, KEY_DELEGATE_FACTS, &delegated, err))
        return false;
    /* A delegate that is in no inventory has nowhere to keep them. */
    HostState *host = delegated ? run_host(attempt->scope.run, host_name(attempt->target))
                                : attempt->execution->host;
    if (host)
        execution_set_vars(attempt->execution, host, kind, vars)->delegated = delegated;
    show_pending(attempt);
    return true;
}

ValueList conditions_of(const Value *list) {
    return list ? (ValueList){.items = list->items, .count = list->count} : (ValueList){0};
}

bool conditions_check(Templar *templar, ValueList conditions, const Value **unmet, Error *err) {
    *unmet = NULL;
    for (size_t i = 0; i < conditions.count && !*unmet; i++) {
        bool holds;
        Str text = value_text(conditions.items[i]);
        if (str_starts_with(text, S("{{")) && str_ends_with(text, S("}}")) &&
            !condition_is_go(templar->env, conditions.items[i]))
            display_deprecation(
                S("Conditionals should not be surrounded by templating delimiters such as {{ }}."));
        if (!template_condition(templar, conditions.items[i], &holds, err))
            return fail_located(err, value_pos(conditions.items[i])) ||
                   fail_context(err, "Error while evaluating conditional");
        if (!holds)
            *unmet = conditions.items[i];
    }
    return true;
}

/* A `no_log` that cannot be evaluated hides the result, and fails the task. */
static bool evaluate_no_log(Attempt *attempt, bool *no_log, Error *err) {
    *no_log = config_bool(&setting_no_log);
    bool known = step_flag(&attempt->templar, attempt->scope.step, KEY_NO_LOG, no_log, err);
    *no_log |= !known;
    return known;
}

static bool read_no_log(Attempt *attempt, Error *err) {
    bool known = evaluate_no_log(attempt, &attempt->no_log, err);
    attempt->call.no_log = attempt->no_log;
    return known;
}

bool attempt_may_be_secret(Attempt *attempt) {
    Error ignored = {.arena = attempt->call.arena};
    bool no_log;
    return !evaluate_no_log(attempt, &no_log, &ignored) || no_log;
}

const Value *result_censor(Arena *arena, const Value *result) {
    Value *shown = map_new(arena);
    map_set(arena, shown, "censored",
            value_borrow(arena, S("the output has been hidden due to the fact that 'no_log: true' "
                                  "was specified for this result")));
    for (const char *const *key = WORDS("attempts", "changed", "retries"); *key; key++) {
        const Value *value = map_get(result, *key);
        if (value_is(value, VALUE_BOOL) || value_is(value, VALUE_INT))
            map_set(arena, shown, *key, value);
    }
    return shown;
}

void attempt_emit(const Attempt *attempt, Event event) {
    const TaskRun *task = attempt->execution->task;
    Arena *arena = attempt->call.arena;
    event.play = &task->flow.play_run->info;
    event.task = &task->info;
    event.host = host_name(attempt->execution->host);
    event.delegate = attempt->delegate;
    if (attempt->delegate.ptr && attempt->route)
        event.delegate_address = route_address(attempt->route);
    event.status = result_status(event.result);
    event.pos = attempt->error_pos;
    event.show_diff = attempt->call.diff_mode;
    event.show_result = attempt->call.show_result;
    const Action *action = attempt->resolution.action;
    if (attempt->no_log) {
        event.result = result_censor(arena, event.result);
        event.label = event.label ? value_borrow(arena, S(CENSORED_LABEL)) : NULL;
        event.pos = (Pos){0};
        event.show_diff = event.show_result = false;
    } else if (!event.show_result || !action || !(action->flags & ACTION_SHOW_RESULT)) {
        /* What `debug` is told to show, it shows. */
        attempt_mask_credentials(attempt, &event);
    }
    report_emit(task->run->report, &event);
}

Value *attempt_skipped(Attempt *attempt, const Value *unmet) {
    Arena *arena = attempt->call.arena;
    Error ignored = {.arena = arena};
    attempt->no_log = !read_no_log(attempt, &ignored) || attempt->no_log;
    Value *result = map_new(arena);
    map_set(arena, result, "changed", &value_false);
    map_set(arena, result, "skipped", &value_true);
    map_set(arena, result, "skip_reason", value_borrow(arena, S("Conditional result was False")));
    map_set(arena, result, "false_condition", value_as_data(arena, unmet));
    return result;
}

void attempt_add_failure(Attempt *attempt, Value *result, const char *prefix, const Error *err) {
    Arena *arena = attempt->call.arena;
    bool unreachable = err->kind == ERROR_UNREACHABLE;
    map_set(arena, result, unreachable ? "unreachable" : "failed", &value_true);
    map_set(arena, result, "msg", value_format(arena, "%s%s", prefix, err->message.ptr));
    if (!map_get(result, "changed"))
        map_set(arena, result, "changed", &value_false);
    attempt->error_pos = err->pos;
    if (err->kind != ERROR_TIMEOUT || !attempt->timeout)
        return;
    Value *detail = map_new(arena);
    map_set(arena, detail, "period", value_int(arena, attempt->timeout));
    map_set(arena, result, "timedout", detail);
    map_set(arena, result, "msg",
            value_format(arena, "Task failed: Timed out after %lld second(s).",
                         (long long)attempt->timeout));
}

/* Reads the keywords that say what a failure means. One that is itself at fault ignores nothing. */
static bool read_tolerance(Attempt *attempt, Error *err) {
    const Step *step = attempt->scope.step;
    return step_flag(&attempt->templar, step, KEY_IGNORE_ERRORS, &attempt->ignore_errors, err) &&
           step_flag(&attempt->templar, step, KEY_IGNORE_UNREACHABLE, &attempt->ignore_unreachable,
                     err);
}

void attempt_read_failure_keywords(Attempt *attempt) {
    Error second = {.arena = attempt->call.arena};
    attempt->no_log = !read_no_log(attempt, &second) || attempt->no_log;
    attempt->ignore_errors = read_tolerance(attempt, &second) && attempt->ignore_errors;
}

Value *attempt_failed(Attempt *attempt, const Error *err) {
    attempt_read_failure_keywords(attempt);
    Value *result = map_new(attempt->call.arena);
    attempt_add_failure(attempt, result, "Task failed: ", err);
    return result;
}

static bool find_delegate(Attempt *attempt, Error *err) {
    const Run *run = attempt->scope.run;
    Arena *arena = attempt->call.arena;
    const Value *raw = step_raw(attempt->scope.step, KEY_DELEGATE_TO), *name = NULL;
    if (value_truthy(raw) && !template_resolve(&attempt->templar, raw, &name, err))
        return fail_context(err, "Error processing keyword 'delegate_to'");
    /* Unlike other keywords, `omit` does not fall back on a block's value. */
    if (!name)
        return true;
    if (!value_truthy(name))
        return fail_at(err, value_pos(raw), "Empty hostname produced from delegate_to");
    if (!keyword_convert(arena, KEY_DELEGATE_TO, &name, err))
        return fail_located(err, value_pos(raw));
    if (attempt->execution->scout && !scout_knows_delegate(attempt->execution->scout, name->text))
        return fail(err, "another delegate is not looked up early");
    attempt->delegate = name->text;
    attempt->target = run_host(run, name->text);
    if (!attempt->target) {
        attempt->target = arena_one(arena, HostState);
        attempt->target->host = inventory_stranger(run->inventory, arena, name->text);
    }
    attempt->scope.delegate = attempt->target == attempt->scope.host ? NULL : attempt->target;
    /* Without its variables, the task would go to the wrong address or as the wrong user. */
    const Value *layers;
    return host_layers(attempt->target->host, &layers, err);
}

static bool find_action(Attempt *attempt, Error *err) {
    const Value *written = attempt->action_name;
    const Step *step = attempt->scope.step;
    Resolution *found = &attempt->resolution;
    if (step_is_include(step))
        return true;
    bool is_template = written->flags & VALUE_UNRESOLVED;
    if (is_template && !template_resolve(&attempt->templar, written, &attempt->action_name, err))
        return false;
    if (!value_is(attempt->action_name, VALUE_STRING))
        return fail_at(err, value_pos(written), "the action must be a module's name");
    if (!found->name &&
        !(rehearsal_forbid(err) && task_resolve(step, attempt->action_name, found, err)))
        return false;
    if (is_template && found->action && found->action->flags & (ACTION_ONCE | ACTION_SERIAL))
        return fail_at(err, value_pos(written), "the action '%s' cannot come from a template",
                       found->action->name);
    if (found->deprecation)
        display_deprecation(str_from(found->deprecation));
    return true;
}

static bool prepare(Attempt *attempt, Error *err) {
    Templar *templar = &attempt->templar;
    const Step *step = attempt->scope.step;
    const RunOptions *options = &attempt->scope.run->options;
    ActionCall *call = &attempt->call;
    call->check_mode = options->check_mode;
    call->diff_mode = options->diff_mode;
    attempt->timeout = config_int(&setting_task_timeout);
    if (!read_no_log(attempt, err) || !read_tolerance(attempt, err) || !find_action(attempt, err) ||
        !(step_is_include(step) || find_delegate(attempt, err)) ||
        !step_flag(templar, step, KEY_CHECK_MODE, &call->check_mode, err) ||
        !step_flag(templar, step, KEY_DIFF, &call->diff_mode, err) ||
        !step_integer(templar, step, KEY_TIMEOUT, &attempt->timeout, err) ||
        !step_integer(templar, step, KEY_ASYNC, &attempt->async_limit, err) ||
        !attempt_arguments(attempt, &call->args, err))
        return false;
    if (attempt->resolution.action)
        call->search_path = step_search_path(call->arena, step, attempt->scope.play->source.folder);
    if (attempt->async_limit > 0 && call->check_mode)
        return fail(err, "check mode and async cannot be used on same task.");
    return true;
}

static bool note_notifications(Attempt *attempt, Error *err) {
    Execution *execution = attempt->execution;
    const Value *names = NULL;
    if (!step_value(&attempt->templar, attempt->scope.step, KEY_NOTIFY, &names, err))
        return false;
    names = list_wrap(attempt->call.arena, names);
    for (size_t i = 0; i < names->count; i++)
        if (!map_find(execution->notify, names->items[i]))
            map_put(execution->arena, execution->notify,
                    value_copy(execution->arena, names->items[i]), &value_true);
    return true;
}

Value *attempt_run(Attempt *attempt) {
    Arena *arena = attempt->call.arena;
    Error err = {.arena = arena};
    const Value *unmet;
    if (!conditions_check(&attempt->templar, attempt->execution->task->conditions, &unmet, &err))
        return attempt_failed(attempt, &err);
    if (unmet)
        return attempt_skipped(attempt, unmet);
    if (!prepare(attempt, &err))
        return attempt_failed(attempt, &err);
    Value *result = map_new(arena);
    if (step_is_include(attempt->scope.step)) {
        map_set(arena, result, "include_args", attempt->call.args);
        map_set(arena, result, "changed", &value_false);
        return result;
    }
    /* A name that cannot be evaluated must fail the task before it changes anything. */
    if (!note_notifications(attempt, &err) || !attempt_try(attempt, &result, &err))
        return attempt_failed(attempt, &err);
    return result;
}
