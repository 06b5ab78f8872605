/* Runs one task on a set of hosts, then applies what it did to the run's state. */
#include "base/rehearsal.h"
#include "config/config.h"
#include "play/facts.h"
#include "play/run/execution.h"
#include "play/shard.h"
#include "value/convert.h"

SETTING(setting_any_errors_fatal) = {
    .name = "ANY_ERRORS_FATAL",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_ANY_ERRORS_FATAL"),
    .ini = WORDS("defaults.any_errors_fatal"),
    .fallback = "false",
    .summary = "Whether one host's failure fails every host of the play.",
};

static bool read_task_keywords(TaskRun *task, Templar *templar, Error *err) {
    const Step *step = task->step;
    int64_t throttle = 0;
    task->any_errors_fatal = config_bool(&setting_any_errors_fatal);
    if (!step_flag(templar, step, KEY_RUN_ONCE, &task->run_once, err) ||
        !step_flag(templar, step, KEY_ANY_ERRORS_FATAL, &task->any_errors_fatal, err) ||
        !step_integer(templar, step, KEY_THROTTLE, &throttle, err))
        return false;
    task->throttle = (size_t)MAX(throttle, 0);
    if (!task->flow.play_run->turns) {
        task->run_once |= task->resolution.action && task->resolution.action->flags & ACTION_ONCE;
        return true;
    }
    if (task->resolution.action && task->resolution.action->flags & ACTION_ONCE)
        return fail_at(err, step->pos,
                       "The '%s' module bypasses the host loop, which is currently not supported "
                       "in the free strategy and would instead execute for every host in the "
                       "inventory list.",
                       step->action->text.ptr);
    if (task->run_once)
        warning("Using run_once with the free strategy is not currently supported. This task will "
                "still be executed for every host in the inventory list.");
    if (task->any_errors_fatal)
        warning("Using any_errors_fatal with the free strategy is not supported, as tasks are "
                "executed independently on each host");
    task->run_once = task->any_errors_fatal = false;
    return true;
}

/* The `when` of an import_playbook does not reach a play's own handlers. */
static ValueList gather_conditions(Arena *arena, const Play *play, const Step *step) {
    ValueList all = step_gather(arena, step, KEY_WHEN);
    size_t outer =
        step->is_handler && !step->role ? step_gather(arena, play->root, KEY_WHEN).count : 0;
    return outer ? (ValueList){.items = all.items + outer, .count = all.count - outer} : all;
}

void task_prepare(TaskRun *task) {
    const Step *step = task->step;
    Arena *arena = task->arena;
    task->run = task->flow.play_run->run;
    task->layers = step_layers(arena, step);
    task->conditions = gather_conditions(arena, task->flow.play_run->play, step);
    Error ignored = {.arena = arena};
    /* A name that means nothing fails only the hosts that do not skip the task. */
    if (step->kind != STEP_TASK || step->action->flags & VALUE_UNRESOLVED ||
        (rehearsal_is_on() && !task_name_is_native(step->action->text)) ||
        !task_resolve(step, step->action, &task->resolution, &ignored))
        task->resolution = (Resolution){0};
}

bool task_begin(TaskRun *task, HostState *first, HostSet hosts, Error *err) {
    const Step *step = task->step;
    Arena *arena = task->arena;
    Run *run = task->flow.play_run->run;
    Error ignored = {.arena = arena};
    if (run->shard && !shard_guard_step(run->shard, step, err))
        return false;
    task_prepare(task);

    Attempt attempt;
    if (!attempt_open(&attempt, &(Execution){.task = task, .host = first}, arena, map_new(arena),
                      err) ||
        !read_task_keywords(task, &attempt.templar, err))
        return false;
    task->info = (TaskInfo){.id = ++run->tasks_started,
                            .name = step_title(arena, &attempt.templar, step),
                            .action = step->action->text,
                            .pos = step->pos,
                            .is_handler = task->flow.flushing && step->is_handler,
                            .out_of_step = task->flow.play_run->turns != NULL,
                            .check_mode = run->options.check_mode};
    /* This only marks the banner; a keyword that needs the loop's item is read again for each. */
    if (!step_flag(&attempt.templar, step, KEY_CHECK_MODE, &task->info.check_mode, &ignored))
        task->info.check_mode = run->options.check_mode;
    hosts.count = task->run_once ? 1 : hosts.count;
    turn_enter_task(task->flow.play_run->turns, step, task->throttle);
    report_emit(run->report, &(Event){.kind = EVENT_TASK_START,
                                      .play = &task->flow.play_run->info,
                                      .task = &task->info,
                                      .hosts = host_set_names(arena, hosts)});
    return true;
}

/* What `ansible_failed_task` shows. */
static const Value *describe_task(const TaskRun *task, Arena *arena) {
    const Step *step = task->step;
    Value *fields = map_new(arena);
    for (Keyword keyword = 0; keyword < KEY_COUNT; keyword++) {
        Keyword same;
        const Value *value = step_raw(step, keyword);
        if (keyword_find(str_from(keyword_name(keyword)), ON_TASK, &same))
            map_set(arena, fields, keyword_name(keyword), value ? value : &value_null);
    }
    Str name = task->info.name;
    if (step->role)
        str_take_prefix(&name, str_format(arena, "%s : ", step->role->name->text.ptr));
    map_set(arena, fields, "name", value_string(arena, step_own(step, KEY_NAME) ? name : S("")));
    map_set(arena, fields, "action", step->action);
    map_set(arena, fields, "args", step->args);
    map_set(arena, fields, "tags", list_wrap(arena, step_own(step, KEY_TAGS)));
    map_set(arena, fields, "when", list_wrap(arena, step_own(step, KEY_WHEN)));
    return value_as_data(arena, fields);
}

void task_fail_host(TaskRun *task, HostState *host, const Value *result) {
    flow_fail_host(task->flow, host);
    if (!task->flow.rescuable) {
        host->tally.failed++;
        return;
    }
    host->tally.rescued++;
    SCRATCH(scratch);
    Value *vars = map_new(scratch);
    map_set(scratch, vars, "ansible_failed_task", describe_task(task, scratch));
    map_set(scratch, vars, "ansible_failed_result", result);
    host_store(host, STORED_SET, vars);
}

static void count_result(Execution *execution) {
    HostState *host = execution->host;
    Status status = execution->status;
    bool ignored = status == STATUS_FAILED        ? execution->ignore_errors
                   : status == STATUS_UNREACHABLE ? execution->ignore_unreachable
                                                  : false;
    if (status == STATUS_SKIPPED) {
        host->tally.skipped++;
    } else if (status == STATUS_UNREACHABLE && !ignored) {
        host->tally.unreachable++;
        host->unreachable = true;
    } else if (status == STATUS_FAILED && !ignored) {
        task_fail_host(execution->task, host, execution->result);
    } else {
        /* An include counts once for each thing that it brings in. */
        host->tally.ok += ignored || !step_is_include(execution->task->step);
        host->tally.changed += execution->changed;
        host->tally.ignored += ignored;
    }
}

/* What a task that runs once sets, it sets on every host of the batch, unless on a delegate. */
static bool store_vars(const Execution *execution, HostState *delegate, StoredKind kind,
                       const Value *vars, Error *err) {
    HostState *owner = delegate ? delegate : execution->host;
    const TaskRun *task = execution->task;
    if (task->run->shard && !shard_guard_store(task->run->shard, task->step, vars, err))
        return false;
    HostSet hosts = task->run_once && !delegate ? task->flow.play_run->batch
                                                : (HostSet){.items = &owner, .count = 1};
    for (size_t i = 0; i < hosts.count; i++) {
        host_store(hosts.items[i], kind, vars);
        if (kind == STORED_FACTS && !fact_cache_write(hosts.items[i], err))
            return false;
    }
    return true;
}

static bool apply_execution(Execution *execution, Error *err) {
    TaskRun *task = execution->task;
    HostState *host = execution->host;
    bool succeeded = execution->status == STATUS_OK || execution->status == STATUS_CHANGED;
    for (size_t i = 0; succeeded && i < execution->pending.count; i++) {
        const Pending *pending = &execution->pending.items[i];
        if (!store_vars(execution, pending->delegated ? pending->host : NULL, pending->kind,
                        pending->vars.map, err))
            return false;
    }
    const Value *name = step_own(task->step, KEY_REGISTER);
    if (name) {
        Value *vars = map_new(execution->arena);
        map_put(execution->arena, vars, name, execution->result);
        if (!store_vars(execution, NULL, STORED_SET, vars, err))
            return false;
    }
    count_result(execution);
    if (task->step->role && (succeeded || execution->status == STATUS_FAILED))
        host_set_role_progress(task->flow.play_run->play->arena, host, task->step->role,
                               ROLE_STARTED);
    return !succeeded || !execution->changed ||
           handlers_notify(task->flow, host, execution->notify, task->step->pos, err);
}

static bool is_over_fail_limit(const PlayRun *play_run) {
    size_t failed = 0;
    for (size_t i = 0; i < play_run->batch.count; i++)
        failed += play_run->batch.items[i]->failed;
    return play_run->max_fail_percentage >= 0 &&
           (double)failed * 100 > play_run->max_fail_percentage * (double)play_run->batch.count;
}

void task_spread_failures(TaskRun *task) {
    PlayRun *play_run = task->flow.play_run;
    bool any_stopped = false;
    for (size_t i = 0; i < task->executions.count; i++) {
        const HostState *host = task->executions.items[i].host;
        any_stopped |= host->in_play.failing || host->unreachable;
    }
    if (!any_stopped)
        return;
    bool over_limit = !play_run->turns && is_over_fail_limit(play_run);
    for (size_t i = 0; i < play_run->batch.count; i++) {
        HostState *host = play_run->batch.items[i];
        if ((over_limit || task->any_errors_fatal || task->run_once) && host_is_active(host)) {
            flow_fail_host(task->flow, host);
            host->in_play.skips_guard = task->run_once && task->flow.guarded;
        }
    }
    if (over_limit || (task->any_errors_fatal && !task->flow.guarded)) {
        play_run->aborted = true;
        report_emit(task->run->report, &(Event){.kind = EVENT_NO_HOSTS_LEFT});
    }
    play_list_remaining(play_run);
}

static void run_execution(void *context, size_t index) {
    execution_run(&((TaskRun *)context)->executions.items[index]);
}

static void run_executions(TaskRun *task) {
    Turns *turns = task->flow.play_run->turns;
    size_t width = (size_t)task->run->options.forks;
    if (task->throttle)
        width = MIN(width, task->throttle);
    if (width == 1 || task->executions.count == 1 ||
        (task->resolution.action && task->resolution.action->flags & ACTION_SERIAL)) {
        for (size_t i = 0; i < task->executions.count; i++)
            run_execution(task, i);
    } else {
        pool_run(task->run->pool, task->executions.count, width, run_execution, task);
    }
    turn_leave_task(turns, task->step);
}

static void task_release(TaskRun *task) {
    for (size_t i = 0; i < task->executions.count; i++)
        execution_release(&task->executions.items[i]);
}

bool flow_task(Flow flow, const Step *step, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    SCOPED(task_release) TaskRun task = {.flow = flow, .step = step, .arena = scratch};
    if (!task_begin(&task, hosts.items[0], hosts, err))
        return false;
    for (size_t i = 0; i < (task.run_once ? 1 : hosts.count); i++)
        vec_push(scratch, &task.executions, (Execution){.task = &task, .host = hosts.items[i]});
    run_executions(&task);
    for (size_t i = 0; i < task.executions.count; i++)
        if (task.executions.items[i].arena && !apply_execution(&task.executions.items[i], err))
            return false;
    if (task.run->inventory_changed && !run_sync_hosts(task.run, err))
        return false;
    if (step_is_include(step))
        return task_run_inclusions(&task, err);
    task_spread_failures(&task);
    for (size_t i = 0; !flow.play_run->turns && i < hosts.count; i++)
        host_compact(hosts.items[i]);
    return true;
}
