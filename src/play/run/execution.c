/* One task on one host: its loop, and the result that sums it up. */
#include "play/run/execution.h"
#include "base/interrupt.h"
#include "play/run/loop.h"

Status result_status(const Value *result) {
    if (value_truthy(map_get(result, "unreachable")))
        return STATUS_UNREACHABLE;
    /* `failed_when` has the last word, also over retries that ran out. */
    const Value *verdict = map_get(result, "failed_when_result");
    if (value_truthy(verdict ? verdict : map_get(result, "failed")))
        return STATUS_FAILED;
    if (value_truthy(map_get(result, "skipped")))
        return STATUS_SKIPPED;
    return value_truthy(map_get(result, "changed")) ? STATUS_CHANGED : STATUS_OK;
}

void execution_release(Execution *execution) {
    for (size_t i = 0; i < execution->pending.count; i++)
        store_clear(&execution->pending.items[i].vars);
    if (execution->lasting)
        arena_adopt(execution->task->run->arena, execution->lasting);
    arena_free(execution->arena);
}

Pending *execution_set_vars(Execution *execution, HostState *host, StoredKind kind,
                            const Value *vars) {
    Pending *pending = NULL;
    for (size_t i = 0; i < execution->pending.count; i++)
        if (execution->pending.items[i].host == host && execution->pending.items[i].kind == kind)
            pending = &execution->pending.items[i];
    if (!pending) {
        vec_push(execution->arena, &execution->pending, (Pending){host, kind});
        pending = &execution->pending.items[execution->pending.count - 1];
    }
    store_update(&pending->vars, vars);
    return pending;
}

/* Takes over from an attempt what the whole task needs. */
static void absorb(Attempt *attempt, Value *result) {
    Execution *execution = attempt->execution;
    const Step *step = execution->task->step;
    Status status = result_status(result);
    execution->no_log |= attempt->no_log;
    if (status == STATUS_FAILED) {
        map_set(attempt->call.arena, result, "exception",
                value_borrow(attempt->call.arena, S("(traceback unavailable)")));
        bool first = execution->status != STATUS_FAILED;
        execution->ignore_errors = attempt->ignore_errors && (first || execution->ignore_errors);
        execution->status = STATUS_FAILED;
    }
    if (status == STATUS_UNREACHABLE)
        execution->ignore_unreachable = attempt->ignore_unreachable;
    if (step_is_include(step) && status == STATUS_OK) {
        Value *locals = map_clone(attempt->call.arena, attempt->locals);
        vec_push(execution->arena, &execution->inclusions,
                 (Inclusion){value_copy(execution->arena, map_get(result, "include_args")),
                             value_copy(execution->arena, locals), .no_log = attempt->no_log});
    }
}

static void finish(Attempt *attempt, const Value *result, bool looped) {
    Execution *execution = attempt->execution;
    const Step *step = execution->task->step;
    Status status = execution->status = result_status(result);
    execution->changed = value_truthy(map_get(result, "changed"));
    if (step_own(step, KEY_REGISTER) || status == STATUS_FAILED)
        execution->result = looped ? result : value_copy(execution->arena, result);
    attempt->no_log |= execution->no_log;
    if (!step_is_include(step) || status != STATUS_OK)
        attempt_emit(
            attempt,
            (Event){.kind = EVENT_RESULT,
                    .result = result,
                    .looped = looped,
                    .ignored = (status == STATUS_FAILED && execution->ignore_errors) ||
                               (status == STATUS_UNREACHABLE && execution->ignore_unreachable)});
}

static void finish_single(Attempt *attempt, Value *result) {
    absorb(attempt, result);
    finish(attempt, result, false);
}

/* What a loop's items have come to. */
typedef struct {
    bool keeps_results;
    Value *results;
    size_t counts[STATUS_UNREACHABLE + 1];
    bool changed;
} ItemTally;

static void fail_item(Attempt *attempt, Value *result, const char *field, Str reason) {
    Arena *arena = attempt->call.arena;
    attempt_read_failure_keywords(attempt);
    map_remove_c(result, "failed_when_result");
    map_set(arena, result, "failed", &value_true);
    map_set(arena, result, field, value_string(arena, reason));
}

static bool should_break(Attempt *attempt, const Loop *loop, Value *result) {
    Arena *arena = attempt->call.arena;
    ValueList conditions = conditions_of(list_wrap(arena, map_get(loop->control, "break_when")));
    const Value *unmet;
    Error err = {.arena = arena};
    if (conditions.count == 0)
        return false;
    if (conditions_check(&attempt->templar, conditions, &unmet, &err))
        return !unmet;
    fail_item(attempt, result, "break_when_result", err.message);
    return true;
}

static const Value *item_label(Attempt *attempt, const Loop *loop, size_t index, Value *result) {
    Arena *arena = attempt->call.arena;
    const Value *raw = map_get(loop->control, "label"), *label = NULL;
    Error err = {.arena = arena};
    if (!value_is_none(raw) && !template_resolve(&attempt->templar, raw, &label, &err)) {
        attempt->error_pos = err.pos;
        fail_item(attempt, result, "msg",
                  str_format(arena, "Failed to template loop_control.label: %s", err.message.ptr));
        label = NULL;
    }
    return label ? label : loop->items->items[index];
}

/* `*previous` is the last item's result, which this one sees under the registered name. */
static bool run_item(Execution *execution, const Loop *loop, ItemTally *tally, size_t index,
                     Arena *arena, const Value **previous) {
    const Step *step = execution->task->step;
    const Value *registered = step_own(step, KEY_REGISTER);
    const Value *variables = loop_variables(arena, loop, index);
    Value *locals = map_clone(arena, variables);
    if (*previous && !step_is_include(step))
        map_put(arena, locals, registered, *previous);
    Attempt attempt;
    Error err = {.arena = arena};
    bool opened =
        attempt_open(&attempt, execution, arena, locals, &err) &&
        (index == 0 || !(loop->pause > 0) || action_sleep(&attempt.call, loop->pause, &err));
    Value *result = opened ? attempt_run(&attempt) : attempt_failed(&attempt, &err);
    if (registered && !step_is_include(step))
        map_put(arena, locals, registered, result);
    bool stop = should_break(&attempt, loop, result);
    map_update(arena, result, variables);

    const Value *label = item_label(&attempt, loop, index, result);
    Status status = result_status(result);
    absorb(&attempt, result);
    Event event = {.kind = EVENT_ITEM_RESULT, .result = result, .label = label};
    if (step_is_include(step) && status == STATUS_OK) {
        attempt_mask_credentials(&attempt, &event);
        execution->inclusions.items[execution->inclusions.count - 1].label =
            attempt.no_log ? value_borrow(execution->arena, S(CENSORED_LABEL))
                           : value_copy(execution->arena, event.label);
    } else {
        attempt_emit(&attempt, event);
    }

    tally->counts[status]++;
    tally->changed |= value_truthy(map_get(result, "changed"));
    if (tally->keeps_results || status == STATUS_FAILED || status == STATUS_UNREACHABLE)
        list_push(execution->arena, tally->results, value_copy(execution->arena, result));
    if (registered)
        *previous = tally->results->items[tally->results->count - 1];
    return !stop;
}

static Value *sum_up(Arena *arena, const Loop *loop, const ItemTally *tally) {
    Value *result = map_new(arena);
    size_t ran = 0;
    for (Status status = 0; status < COUNT_OF(tally->counts); status++)
        ran += status == STATUS_SKIPPED ? 0 : tally->counts[status];
    map_set(arena, result, "results", tally->results);
    map_set(arena, result, "skipped", value_bool(ran == 0));
    map_set(arena, result, "changed", value_bool(tally->changed));
    if (tally->counts[STATUS_FAILED])
        map_set(arena, result, "failed", &value_true);
    if (tally->counts[STATUS_UNREACHABLE])
        map_set(arena, result, "unreachable", &value_true);
    if (loop->items->count == 0)
        map_set(arena, result, "skipped_reason", value_borrow(arena, S("No items in the list")));
    else
        map_set(arena, result, "msg",
                value_c_string(arena, tally->counts[STATUS_FAILED] ? "One or more items failed"
                                      : ran                        ? "All items completed"
                                                                   : "All items skipped"));
    return result;
}

/* A loop over something undefined is no error if the task's condition is false without it. */
static Value *loop_failed(Attempt *attempt, const Error *err) {
    const Value *unmet;
    Error ignored = {.arena = err->arena};
    if (err->kind == ERROR_UNDEFINED &&
        conditions_check(&attempt->templar, attempt->execution->task->conditions, &unmet,
                         &ignored) &&
        unmet)
        return attempt_skipped(attempt, unmet);
    return attempt_failed(attempt, err);
}

static void run_loop(Attempt *attempt) {
    Execution *execution = attempt->execution;
    const TaskRun *task = execution->task;
    Error err = {.arena = attempt->call.arena};
    Loop loop;
    ItemTally tally = {.results = list_new(execution->arena),
                       .keeps_results = step_own(task->step, KEY_REGISTER) ||
                                        task->flow.rescuable ||
                                        report_keeps_items(task->run->report)};
    if (!loop_read(attempt, &loop, &err)) {
        finish_single(attempt, loop_failed(attempt, &err));
        return;
    }
    /* Each kept result would otherwise have its own copy of all the items. */
    if (loop.extended && loop.all_items && (tally.keeps_results || step_is_include(task->step))) {
        execution->lasting = arena_new();
        loop.items = value_keep(execution->lasting, loop.items);
    }
    SCRATCH(item_arena);
    const Value *previous = NULL;
    bool more = true;
    execution->loop = &loop;
    for (size_t i = 0; more && i < loop.items->count && !interrupted(); i++) {
        loop.next = i + 1;
        more = run_item(execution, &loop, &tally, i, item_arena, &previous);
        arena_reset(item_arena);
        for (size_t j = 0; j < execution->pending.count; j++)
            store_compact(&execution->pending.items[j].vars);
    }
    execution->loop = NULL;
    finish(attempt, sum_up(execution->arena, &loop, &tally), true);
}

void execution_run(Execution *execution) {
    if (interrupted())
        return;
    SCRATCH(scratch);
    execution->arena = arena_new();
    execution->notify = map_new(execution->arena);
    Attempt attempt;
    Error err = {.arena = scratch};
    bool opened = attempt_open(&attempt, execution, scratch, map_new(scratch), &err);
    warning_hide_text(attempt_may_be_secret(&attempt));
    if (!opened)
        finish_single(&attempt, attempt_failed(&attempt, &err));
    else if (step_own(execution->task->step, KEY_LOOP))
        run_loop(&attempt);
    else
        finish_single(&attempt, attempt_run(&attempt));
    warning_hide_text(false);
}
