/* Logs in to the first play's hosts while the later plays are still being read. A wrong guess would
 * be a failed login, so this is done only where gathering facts is sure to come first. */
#include "base/rehearsal.h"
#include "config/config.h"
#include "play/run/batches.h"
#include "play/run/execution.h"
#include "play/run/rollout.h"

static bool gathers_first(const Run *run, const Play *play, Arena *arena) {
    const RunOptions *options = &run->options;
    const Value *wanted = step_raw(play->root, KEY_GATHER_FACTS);
    return flow_always_gathers() && (!wanted || value_equal(wanted, &value_true)) &&
           !step_gather(arena, play->root, KEY_WHEN).count && !step_own(play->root, KEY_SERIAL) &&
           value_is_none(rollout_serial()) && !step_own(play->root, KEY_VARS_PROMPT) &&
           !step_own(play->root, KEY_ORDER) && !options->start_at_task && !options->step;
}

static void connect_host(TaskRun *task, HostState *host) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    Attempt attempt;
    const Route *route;
    const Value *layers;
    if (!host_layers(host->host, &layers, &err))
        return;
    rehearsal_begin();
    bool is_known = attempt_open(&attempt, &(Execution){.task = task, .host = host}, scratch,
                                 map_new(scratch), &err) &&
                    action_route(&attempt.call, &route, &err) && !rehearsal_is_spoiled();
    rehearsal_end();
    if (is_known)
        connections_begin(task->run->connections, route);
}

static void connect_hosts(Run *run, Play *play, Arena *arena) {
    Error err = {.arena = arena};
    PlayTargets targets;
    PlayRun play_run = {.run = run, .arena = arena, .play = play};
    TaskRun task = {.flow = {&play_run}, .step = play->gather, .arena = arena};
    if (!run_enter_folder(run, play->source.folder, &err))
        return;
    rehearsal_begin();
    bool is_known = play_targets(run, play, arena, &targets, &err) &&
                    read_fixed_vars_files(&play_run, &err) &&
                    flow_selects(task.flow, play->gather) && !rehearsal_is_spoiled();
    rehearsal_end();
    if (!is_known)
        return;
    play_run.all_hosts = targets.matched;
    play_run.batch = targets.hosts;
    play_run.all_names = play_run.remaining_names = play_run.batch_names =
        host_set_names(arena, targets.hosts);
    task_prepare(&task);
    for (size_t i = 0; i < MIN(targets.hosts.count, (size_t)run->options.forks); i++)
        connect_host(&task, targets.hosts.items[i]);
}

void play_connect_early(Run *run, Play *play) {
    SCRATCH(scratch);
    const char *folder = run->playbook_folder;
    if (!gathers_first(run, play, scratch))
        return;
    connect_hosts(run, play, scratch);
    run->playbook_folder = folder;
    run->entered_folder = NULL;
}

void run_connect_early(Run *run) {
    run->connects_early = true;
}
