/* `meta` tasks, which steer the run itself. */
#include "base/rehearsal.h"
#include "base/suggest.h"
#include "play/facts.h"
#include "play/run/execution.h"

typedef struct {
    const char *name;
    bool per_host; /* otherwise the first host's condition decides for all */
    /* `hosts` are those whose condition holds. */
    bool (*run)(TaskRun *task, HostSet hosts, Error *err);
} Meta;

static bool meta_noop(TaskRun *task, UNUSED HostSet hosts, UNUSED Error *err) {
    run_note(task->run, "META: noop");
    return true;
}

static bool meta_flush_handlers(TaskRun *task, HostSet hosts, Error *err) {
    return handlers_flush(task->flow, hosts, err);
}

static bool meta_end_host(TaskRun *task, HostSet hosts, UNUSED Error *err) {
    for (size_t i = 0; i < hosts.count; i++) {
        hosts.items[i]->in_play.ended = true;
        run_note(task->run, "META: ending play for %s", host_name(hosts.items[i]).ptr);
    }
    play_list_remaining(task->flow.play_run);
    return true;
}

static bool meta_end_batch(TaskRun *task, UNUSED HostSet hosts, UNUSED Error *err) {
    HostSet batch = task->flow.play_run->batch;
    for (size_t i = 0; i < batch.count; i++) {
        HostState *host = batch.items[i];
        host->in_play.ended = true;
        /* One that was on its way to a `rescue` has not failed. */
        host->in_play.failing &= host->in_play.removed;
    }
    run_note(task->run, "META: ending %s", task->flow.play_run->ended ? "play" : "batch");
    return true;
}

static bool meta_end_play(TaskRun *task, HostSet hosts, Error *err) {
    task->flow.play_run->ended = true;
    return meta_end_batch(task, hosts, err);
}

static bool meta_end_role(TaskRun *task, HostSet hosts, Error *err) {
    if (!task->step->role || task->step->is_handler)
        return fail_syntax(err, task->step->pos, "Cannot execute 'end_role' from %s",
                           task->step->is_handler ? "a handler" : "outside of a role");
    for (size_t i = 0; i < hosts.count; i++)
        hosts.items[i]->in_play.leaving = task->step->role;
    return true;
}

static bool meta_clear_facts(TaskRun *task, UNUSED HostSet hosts, Error *err) {
    HostSet batch = task->flow.play_run->batch;
    for (size_t i = 0; i < batch.count; i++)
        if (!fact_cache_forget(batch.items[i], err))
            return false;
    return true;
}

/* A host that has left the play takes part again from the next one. */
static bool meta_clear_host_errors(TaskRun *task, UNUSED HostSet hosts, UNUSED Error *err) {
    PlayRun *play_run = task->flow.play_run;
    for (size_t i = 0; i < play_run->batch.count; i++) {
        HostState *host = play_run->batch.items[i];
        host->in_play.ended |= host->failed;
        host->in_play.failing &= !host->failed;
        host->in_play.pardoned = true;
        host->failed = host->unreachable = host->in_play.removed = false;
    }
    play_list_remaining(play_run);
    return true;
}

static bool meta_refresh_inventory(TaskRun *task, UNUSED HostSet hosts, Error *err) {
    Run *run = task->run;
    if (!inventory_refresh(run->inventory, err) || !run_sync_hosts(run, err))
        return false;
    HostSet batch = task->flow.play_run->batch;
    for (size_t i = 0; i < batch.count; i++)
        batch.items[i]->in_play.ended |= !run_host(run, host_name(batch.items[i]));
    play_list_remaining(task->flow.play_run);
    return true;
}

static bool meta_reset_connection(TaskRun *task, HostSet hosts, Error *err) {
    for (size_t i = 0; i < hosts.count; i++) {
        Attempt attempt;
        Execution execution = {.task = task, .host = hosts.items[i]};
        if (!attempt_open(&attempt, &execution, task->arena, map_new(task->arena), err) ||
            !action_reset_connection(&attempt.call, err))
            return false;
    }
    return true;
}

static const Meta metas[] = {
    {"noop", true, meta_noop},
    {"flush_handlers", true, meta_flush_handlers},
    {"end_host", true, meta_end_host},
    {"end_role", true, meta_end_role},
    {"reset_connection", true, meta_reset_connection},
    {"end_batch", false, meta_end_batch},
    {"end_play", false, meta_end_play},
    {"clear_facts", false, meta_clear_facts},
    {"clear_host_errors", false, meta_clear_host_errors},
    {"refresh_inventory", false, meta_refresh_inventory},
};

static bool find_meta(const Step *step, const Meta **meta, Error *err) {
    Suggestion near = {.typed = value_text(map_get(step->args, "_raw_params"))};
    for (size_t i = 0; i < COUNT_OF(metas); i++) {
        *meta = &metas[i];
        if (str_is(near.typed, metas[i].name))
            return true;
        suggestion_offer(&near, str_from(metas[i].name));
    }
    return fail_at(err, step->pos, "invalid meta action requested: %.*s%s", STR_ARG(near.typed),
                   suggestion_text(err->arena, &near));
}

bool meta_check(const Step *task, Error *err) {
    const Meta *meta;
    return find_meta(task, &meta, err);
}

static bool add_if_due(TaskRun *task, const Meta *meta, HostState *host, HostSet *due, Error *err) {
    Attempt attempt;
    Execution execution = {.task = task, .host = host};
    const Value *unmet;
    if (!attempt_open(&attempt, &execution, task->arena, map_new(task->arena), err) ||
        !conditions_check(&attempt.templar, task->conditions, &unmet, err))
        return false;
    if (!unmet || meta->run == meta_noop) {
        vec_push(task->arena, due, host);
        return true;
    }
    const Value *reason =
        value_format(task->arena, "%s conditional evaluated to False, continuing execution for %s",
                     meta->name, host_name(host).ptr);
    Value *result = attempt_skipped(&attempt, unmet);
    map_set(task->arena, result, "skip_reason", reason);
    attempt_emit(&attempt, (Event){.kind = EVENT_RESULT, .result = result});
    run_note(task->run, "META: %s", reason->text.ptr);
    return true;
}

bool flow_meta(Flow flow, const Step *step, HostSet hosts, Error *err) {
    SCRATCH(scratch);
    TaskRun task = {.flow = flow, .step = step, .arena = scratch};
    const Meta *meta;
    if (!find_meta(step, &meta, err) || !task_begin(&task, hosts.items[0], hosts, err))
        return false;
    turn_leave_task(flow.play_run->turns, step);
    HostSet due = {0};
    for (size_t i = 0; i < (meta->per_host ? hosts.count : 1); i++)
        if (!add_if_due(&task, meta, hosts.items[i], &due, err))
            return false;
    world_note_change();
    return due.count == 0 || meta->run(&task, due, err);
}
