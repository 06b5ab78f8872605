#include "play/run/scout.h"

#include "base/clock.h"
#include "base/rehearsal.h"
#include "play/load/load.h"
#include "play/run/loop.h"

enum { REQUEST_BYTES_LIMIT = 1 << 20, ATTEMPTS_PER_REQUEST = 4, INCLUDE_DEPTH_LIMIT = 16 };

struct Scout {
    Arena *arena;
    const Attempt *origin;
    ScoutLimits limits;
    Arena *requests_arena;
    Value *requests;
    size_t bytes, attempts, depth;
    Execution execution; /* one for all tasks, so that each sees what the earlier ones set */
    bool has_stopped;
};

static bool goes_on(const Scout *scout) {
    return !scout->has_stopped && !rehearsal_is_spoiled() &&
           scout->requests->count < scout->limits.requests && scout->bytes < REQUEST_BYTES_LIMIT &&
           scout->attempts < ATTEMPTS_PER_REQUEST * scout->limits.requests;
}

bool request_only_reads(const Attempt *attempt, const Request *request) {
    const Module *module = module_find(str_from(request->module));
    return module && module->flags & MODULE_SURVEY && request->timeout <= 0 &&
           !request->async_limit && !attempt->resolution.action;
}

bool request_may_go_ahead(const Attempt *attempt, const Request *request) {
    const Action *action = attempt->resolution.action;
    const Module *module = module_find(str_from(request->module));
    if (!module || !(module->flags & MODULE_AHEAD) || request->timeout > 0 ||
        request->async_limit || (action && !(action->flags & ACTION_REHEARSED)))
        return false;
    return !(module->flags & MODULE_FREE_FORM) || request->check_mode ||
           map_get(request->args, "creates") || map_get(request->args, "removes");
}

static Value *assumed_result(Arena *arena) {
    Value *result = map_new(arena);
    map_set(arena, result, "changed", &value_false);
    map_set(arena, result, "failed", &value_false);
    return result;
}

/* A host must not learn the secrets of a task that it may never reach, nor what is meant for the
 * first host only. */
static bool is_withheld(const Scout *scout, const Attempt *attempt) {
    const Step *step = attempt->scope.step;
    return step != scout->origin->scope.step &&
           (attempt->no_log || (value_truthy(step_raw(step, KEY_RUN_ONCE)) &&
                                attempt->scope.host != attempt->scope.play_run->batch.items[0]));
}

bool scout_note_call(Scout *scout, Attempt *attempt, const Request *request, Value **result,
                     Error *err) {
    if (!request_may_go_ahead(attempt, request))
        return rehearsal_forbid(err);
    *result = assumed_result(attempt->call.arena);
    /* Another login or `become` is not started early. */
    if (!route_equal(attempt->route, scout->origin->route) || rehearsal_is_spoiled() ||
        is_withheld(scout, attempt))
        return true;
    Value *encoded = value_string(scout->requests_arena,
                                  request_encode(attempt->call.arena, attempt->route, request));
    scout->bytes += encoded->text.len;
    list_push(scout->requests_arena, scout->requests, encoded);
    return true;
}

bool scout_knows_delegate(const Scout *scout, Str name) {
    return str_equal(scout->origin->delegate, name);
}

/* By its place in its file, since an included step is loaded anew each time. */
static uint64_t step_mark(const Step *step) {
    return (uintptr_t)step->pos.file + step->pos.line;
}

static _Atomic uint64_t *costly_mark(const TaskRun *task) {
    return &task->run->costly_steps[step_mark(task->step) % COUNT_OF(task->run->costly_steps)];
}

static void scout_step(Scout *scout, const Step *step);

static void scout_steps(Scout *scout, StepList steps) {
    for (size_t i = 0; i < steps.count && goes_on(scout); i++)
        scout_step(scout, steps.items[i]);
}

static void scout_inclusion(Scout *scout, TaskRun *task, const Attempt *attempt,
                            const Value *args) {
    Loading loading = {task->run, task->flow.play_run->play, attempt->call.arena};
    const Step *block;
    const char *name;
    scout->has_stopped = ++scout->depth > INCLUDE_DEPTH_LIMIT ||
                         !load_inclusion(&loading, task->step, args, attempt->locals, &block, &name,
                                         &(Error){.arena = loading.arena});
    if (!scout->has_stopped)
        scout_step(scout, block);
    scout->depth--;
}

/* Says whether it is skipped. */
static bool scout_attempt(Scout *scout, TaskRun *task, const Loop *loop, size_t index) {
    SCRATCH(scratch);
    Value *locals = loop ? loop_variables(scratch, loop, index) : map_new(scratch);
    Attempt attempt;
    double started = processor_seconds();
    scout->attempts++;
    scout->execution.task = task;
    if (!attempt_open(&attempt, &scout->execution, scratch, locals, &(Error){.arena = scratch}))
        return false;
    const Value *result = attempt_run(&attempt);
    if (processor_seconds() - started > scout->limits.seconds_each)
        *costly_mark(task) = step_mark(task->step);
    if (step_is_include(task->step) && result_status(result) == STATUS_OK)
        scout_inclusion(scout, task, &attempt, map_get(result, "include_args"));
    return result_status(result) == STATUS_SKIPPED;
}

static bool is_costly(const TaskRun *task) {
    return *costly_mark(task) == step_mark(task->step);
}

static void scout_items(Scout *scout, TaskRun *task, const Loop *loop) {
    scout->has_stopped |= loop->pause > 0;
    for (size_t i = loop->next; i < loop->items->count && goes_on(scout) && !is_costly(task); i++)
        scout_attempt(scout, task, loop, i);
}

static void scout_loop(Scout *scout, TaskRun *task) {
    Error err = {.arena = task->arena};
    Attempt attempt;
    Loop loop;
    scout->attempts++;
    scout->execution.task = task;
    if (attempt_open(&attempt, &scout->execution, task->arena, map_new(task->arena), &err) &&
        loop_read(&attempt, &loop, &err))
        scout_items(scout, task, &loop);
}

/* What else a result holds is undefined, so the tasks that read that are passed over. */
static void assume_registered(Scout *scout, const Step *step, bool is_skipped) {
    SCRATCH(scratch);
    const Value *name = step_own(step, KEY_REGISTER);
    if (!name)
        return;
    Value *vars = map_new(scratch), *result = assumed_result(scratch);
    if (is_skipped)
        map_set(scratch, result, "skipped", &value_true);
    map_put(scratch, vars, name, result);
    execution_set_vars(&scout->execution, scout->execution.host, STORED_SET, vars);
}

static void scout_task(Scout *scout, const Step *step) {
    SCRATCH(scratch);
    TaskRun task = {.flow = scout->origin->execution->task->flow, .step = step, .arena = scratch};
    bool is_skipped = false;
    if (!flow_selects(task.flow, step))
        return;
    task_prepare(&task);
    const Action *action = task.resolution.action;
    if (is_costly(&task) || (action && action->flags & ACTION_HARMLESS))
        scout->attempts++;
    else if (step_own(step, KEY_LOOP))
        scout_loop(scout, &task);
    else
        is_skipped = scout_attempt(scout, &task, NULL, 0);
    assume_registered(scout, step, is_skipped);
}

static void scout_step(Scout *scout, const Step *step) {
    if (step->kind == STEP_META) {
        scout->has_stopped = true;
    } else if (step->kind == STEP_BLOCK) {
        scout_steps(scout, step->steps);
        scout_steps(scout, step->always);
    } else if (step->kind != STEP_ROLE) {
        scout_task(scout, step);
    } else if (step->role->allow_duplicates ||
               host_role_progress(scout->execution.host, step->role) != ROLE_COMPLETE) {
        scout_steps(scout, step->steps);
    }
}

Value *scout_requests(Arena *arena, const Attempt *origin, ScoutLimits limits, size_t *attempts) {
    SCRATCH(scratch);
    const Execution *real = origin->execution;
    Scout scout = {scratch, origin, limits, arena, list_new(arena)};
    scout.execution = (Execution){
        .host = real->host, .arena = scratch, .notify = map_new(scratch), .scout = &scout};
    rehearsal_begin();
    if (real->loop)
        scout_items(&scout, real->task, real->loop);
    assume_registered(&scout, real->task->step, false);
    /* Under a free strategy, what other hosts do next has no fixed place among these. */
    for (const Ahead *ahead = real->task->flow.play_run->turns ? NULL : real->task->flow.ahead;
         ahead; ahead = ahead->outer)
        scout_steps(&scout, ahead->steps);
    rehearsal_end();
    for (size_t i = 0; i < scout.execution.pending.count; i++)
        store_clear(&scout.execution.pending.items[i].vars);
    *attempts = scout.attempts;
    return scout.requests;
}
