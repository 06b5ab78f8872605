/* include_tasks and include_role: hosts that ask for the same thing go through it together. */
#include "play/load/load.h"
#include "play/run/execution.h"
#include "value/convert.h"

enum { INCLUDE_DEPTH_LIMIT = 500 };

typedef struct {
    Inclusion asked;
    HostSet hosts;
    const char *file;
    const Step *block; /* NULL if it could not be loaded */
} Included;

typedef VEC(Included) IncludedList;

/* Each host's own inclusions stay in the order in which it asked for them. */
static IncludedList group_inclusions(const TaskRun *task) {
    Arena *arena = task->arena;
    IncludedList groups = {0};
    Value *places = map_new(arena); /* for each request, a list of its groups' indexes */
    for (size_t i = 0; i < task->executions.count; i++) {
        const Execution *execution = &task->executions.items[i];
        size_t earliest = 0;
        for (size_t j = 0; host_is_active(execution->host) && j < execution->inclusions.count;
             j++) {
            Inclusion asked = execution->inclusions.items[j];
            Value *key = list_new(arena);
            list_push(arena, key, asked.args);
            list_push(arena, key, asked.locals);
            Value *indexes = (Value *)map_lookup(places, key);
            if (!indexes)
                map_put(arena, places, key, indexes = list_new(arena));
            size_t at = indexes->count;
            while (at > 0 && (size_t)indexes->items[at - 1]->integer >= earliest)
                at--;
            if (at == indexes->count) {
                list_push(arena, indexes, value_int(arena, (int64_t)groups.count));
                vec_push(arena, &groups, (Included){asked});
            }
            size_t group = (size_t)indexes->items[at]->integer;
            vec_push(arena, &groups.items[group].hosts, execution->host);
            groups.items[group].asked.no_log |= asked.no_log;
            earliest = group + 1;
        }
    }
    return groups;
}

static bool fail_too_deep(const Step *include, Error *err) {
    StrList cycle = {0};
    for (const Step *step = include; step; step = step->parent) {
        if (!step->file)
            continue;
        bool closes = strlist_has(cycle, str_from(step->file));
        vec_push(err->arena, &cycle, str_from(step->file));
        if (closes)
            break;
    }
    return fail_at(err, include->pos, "includes are nested more than %d deep: %s",
                   INCLUDE_DEPTH_LIMIT, str_join(err->arena, cycle, S(" <- ")).ptr);
}

static bool load_included(const TaskRun *task, Loading *loading, Included *group, Error *err) {
    if (task->flow.includes >= INCLUDE_DEPTH_LIMIT)
        return fail_too_deep(task->step, err);
    return load_inclusion(loading, task->step, value_copy(loading->arena, group->asked.args),
                          value_copy(loading->arena, group->asked.locals), &group->block,
                          &group->file, err);
}

static void report_unloadable(TaskRun *task, const Included *group, const Error *err) {
    HostSet hosts = group->hosts;
    bool no_log = group->asked.no_log;
    Value *result = map_new(task->arena);
    map_set(task->arena, result, "changed", &value_false);
    map_set(task->arena, result, "failed", &value_true);

    map_set(task->arena, result, "reason", value_string(task->arena, err->message));
    for (size_t i = 0; i < hosts.count; i++) {
        if (!host_is_active(hosts.items[i]))
            continue;
        report_emit(task->run->report,
                    &(Event){.kind = EVENT_RESULT,
                             .play = &task->flow.play_run->info,
                             .task = &task->info,
                             .host = host_name(hosts.items[i]),
                             .result = no_log ? result_censor(task->arena, result) : result,
                             .status = STATUS_FAILED,
                             .pos = no_log ? (Pos){0} : err->pos});
        task_fail_host(task, hosts.items[i], result);
    }
}

/* A malformed file ends the run, as it would have if imported. A missing one fails its hosts. */
static bool load_all(TaskRun *task, Loading *loading, IncludedList groups, Error *err) {
    for (size_t i = 0; i < groups.count; i++) {
        Included *group = &groups.items[i];
        if (!load_included(task, loading, group, err)) {
            if (err->kind == ERROR_SYNTAX)
                return false;
            report_unloadable(task, group, err);
            continue;
        }
        for (size_t j = 0; j < group->hosts.count; j++)
            group->hosts.items[j]->tally.ok++;
        report_emit(task->run->report, &(Event){.kind = EVENT_INCLUDED,
                                                .play = &task->flow.play_run->info,
                                                .task = &task->info,
                                                .hosts = host_set_names(task->arena, group->hosts),
                                                .text = str_from(group->file),
                                                .label = group->asked.label});
    }
    return true;
}

static bool flow_groups(TaskRun *task, IncludedList groups, Error *err) {
    StepList blocks = {0};
    for (size_t i = 0; i < groups.count; i++)
        if (groups.items[i].block && groups.items[i].hosts.count == task->executions.count)
            vec_push(task->arena, &blocks, groups.items[i].block);
    for (size_t i = 0; i < groups.count; i++) {
        /* Where hosts go different ways, each looks only past the whole include. */
        Ahead later = blocks.count == groups.count ? ahead_after(blocks, i, task->flow.ahead)
                                                   : (Ahead){.outer = task->flow.ahead};
        Flow inner = task->flow;
        inner.includes++;
        inner.ahead = &later;
        if (groups.items[i].block &&
            !flow_step(inner, groups.items[i].block, groups.items[i].hosts, err))
            return false;
    }
    return true;
}

bool task_run_inclusions(TaskRun *task, Error *err) {
    Play *play = task->flow.play_run->play;
    IncludedList groups = group_inclusions(task);
    size_t roles_before = play->roles_loaded;
    Loading loading = {.run = task->run, .play = play, .arena = arena_new()};
    bool ok = load_all(task, &loading, groups, err);
    task_spread_failures(task);
    ok = ok && flow_groups(task, groups, err);
    /* A role's handlers stay in the play, and point to the steps above them. */
    if (play->roles_loaded == roles_before)
        arena_free(loading.arena);
    else
        arena_adopt(play->arena, loading.arena);
    return ok;
}
