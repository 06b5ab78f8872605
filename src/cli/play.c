#include "base/file.h"
#include "base/path.h"
#include "cli/running.h"
#include "config/config.h"
#include "config/project.h"
#include "play/lint/lint.h"

#include <unistd.h>

typedef struct {
    RunningOptions running;
    StrList tags, skip_tags;
    const char *start_at_task, *guardrails, *shard;
    bool step, force_handlers, syntax_check, list_tasks, list_tags;
} PlayOptions;

static bool only_looks(const PlayOptions *options) {
    return options->syntax_check || options->list_tasks || options->list_tags ||
           options->running.list_hosts;
}

static bool play_work(Run *run, const Invocation *invocation, const void *context,
                      RunOutcome *outcome, Error *err) {
    const PlayOptions *options = context;
    StrList names = invocation->operands;
    if (!config_override("guardrails", "--guardrails", options->guardrails, err))
        return false;
    if (!only_looks(options) && config_guardrails() != GUARDRAILS_ENFORCE)
        run_connect_early(run);
    /* Every playbook is read before the first one changes anything. */
    Playbook **playbooks = arena_array(invocation->arena, Playbook *, names.count);
    for (size_t i = 0; i < names.count; i++)
        if (!playbook_load(run, names.items[i].ptr, &playbooks[i], err))
            return false;
    Listing listing = {options->running.list_hosts, options->list_tasks, options->list_tags};
    if (!(listing.hosts || listing.tasks || listing.tags || guardrails_apply(run, names, err)))
        return false;
    if (options->shard && !shard_adopt(run, str_from(options->shard), names, err))
        return false;
    Buf text = {.arena = invocation->arena};
    for (size_t i = 0; i < names.count && *outcome == RUN_OK; i++)
        if (only_looks(options) ? !playbook_list(run, playbooks[i], listing, &text, err)
                                : !playbook_run(run, playbooks[i], outcome, err))
            return false;
    return fd_write_all(STDOUT_FILENO, buf_str(&text), "standard output", err);
}

static bool play_run(Invocation *invocation, const void *given, Error *err) {
    const PlayOptions *options = given;
    Arena *arena = invocation->arena;
    Running running = {
        .run = {.tags = options->tags,
                .skip_tags = options->skip_tags,
                .start_at_task = options->start_at_task,
                .step = options->step,
                .force_handlers = options->force_handlers},
        .playbook_folder =
            path_parent(arena, path_absolute(arena, invocation->operands.items[0].ptr)),
        .pattern = S("all"),
        .is_dry = only_looks(options),
        .work = play_work,
        .context = options,
    };
    return running_perform(invocation, &options->running, running, err);
}

COMMAND(command_play) = {
    .name = "play",
    .compat_name = "ansible-playbook",
    .operands = "PLAYBOOK...",
    .summary = "Run playbooks",
    .example = "muster play -i inventory.ini site.yml --check --diff",
    .options = OPTIONS(
        OPTION_GROUP(PlayOptions, running, running_options),
        OPTION_LIST(PlayOptions, tags, "-t --tags", "TAGS", "Run only tasks with these tags"),
        OPTION_LIST(PlayOptions, skip_tags, "--skip-tags", "TAGS", "Skip tasks with these tags"),
        OPTION_TEXT(PlayOptions, start_at_task, "--start-at-task", "NAME", "Begin at this task"),
        OPTION_FLAG(PlayOptions, step, "--step", "Ask before each task"),
        OPTION_FLAG(PlayOptions, force_handlers, "--force-handlers",
                    "Run notified handlers even on hosts that fail"),
        OPTION_TEXT(PlayOptions, guardrails, "--guardrails", "MODE",
                    "enforce, warn or off: apply the rules of `muster lint` first"),
        OPTION_TEXT(PlayOptions, shard, "--shard", "NUMBER/COUNT",
                    "Run on one share of the hosts, and refuse what needs them all"),
        OPTION_FLAG(PlayOptions, syntax_check, "--syntax-check",
                    "Read the playbooks, and run nothing"),
        OPTION_FLAG(PlayOptions, list_tasks, "--list-tasks", "List the tasks, and run nothing"),
        OPTION_FLAG(PlayOptions, list_tags, "--list-tags", "List the tags, and run nothing")),
    .options_size = sizeof(PlayOptions),
    .run = play_run,
};
