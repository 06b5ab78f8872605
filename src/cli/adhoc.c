#include "base/file.h"
#include "cli/running.h"
#include "config/config.h"
#include "play/load/load.h"
#include "value/json.h"

#include <unistd.h>

SETTING(setting_module_name) = {
    .name = "DEFAULT_MODULE_NAME",
    .ini = WORDS("defaults.module_name"),
    .fallback = "command",
    .summary = "The module that `adhoc` runs without -m.",
};

SETTING(setting_module_args) = {
    .name = "DEFAULT_MODULE_ARGS",
    .env = WORDS("ANSIBLE_MODULE_ARGS"),
    .ini = WORDS("defaults.module_args"),
    .summary = "Its arguments without -a.",
};

typedef struct {
    RunningOptions running;
    const char *module, *args, *playbook_folder, *tree, *poll;
    int background, task_timeout;
    bool one_line;
} AdhocOptions;

/* A JSON object, or else text as a task would write it. */
static const Value *read_args(Arena *arena, const char *text) {
    const Value *parsed;
    Error ignored = {.arena = arena};
    if (json_parse(arena, str_from(text), (JsonSource){.trusted = true}, &parsed, &ignored) &&
        parsed->kind == VALUE_MAP)
        return parsed;
    return value_trust(value_string(arena, str_from(text)));
}

static const Value *single_play(Arena *arena, Str pattern, const AdhocOptions *options) {
    Value *task = map_new(arena), *play = map_new(arena);
    map_set(arena, task, options->module, read_args(arena, options->args));
    if (options->background)
        map_set(arena, task, "async", value_int(arena, options->background));
    if (options->poll)
        map_set(arena, task, "poll", value_c_string(arena, options->poll));
    if (options->task_timeout)
        map_set(arena, task, "timeout", value_int(arena, options->task_timeout));
    map_set(arena, play, "name", value_borrow(arena, S("Ansible Ad-Hoc")));
    map_set(arena, play, "hosts", value_string(arena, pattern));
    map_set(arena, play, "gather_facts", &value_false);
    map_set(arena, play, "tasks", list_wrap(arena, task));
    return list_wrap(arena, play);
}

static bool adhoc_work(Run *run, const Invocation *invocation, const void *context,
                       RunOutcome *outcome, Error *err) {
    const AdhocOptions *options = context;
    Arena *arena = invocation->arena;
    Playbook *playbook;
    if (!playbook_from_value(run, single_play(arena, invocation->operands.items[0], options),
                             options->playbook_folder, &playbook, err))
        return false;
    if (!options->running.list_hosts)
        return playbook_run(run, playbook, outcome, err);
    Buf text = {.arena = arena};
    return playbook_list(run, playbook, (Listing){.hosts = true}, &text, err) &&
           fd_write_all(STDOUT_FILENO, buf_str(&text), "standard output", err);
}

static bool adhoc_run(Invocation *invocation, const void *given, Error *err) {
    AdhocOptions options = *(const AdhocOptions *)given;
    options.module = options.module ? options.module : config_string(&setting_module_name);
    options.args = options.args ? options.args : config_string(&setting_module_args);
    const char *given_folder = options.playbook_folder;
    options.playbook_folder = workspace_folder(invocation->arena, options.playbook_folder);
    if (!options.args && !options.running.list_hosts &&
        action_takes_command_line(value_c_string(invocation->arena, options.module)))
        return fail_usage(err, "No argument passed to %s module%s", options.module,
                          str_ends_with(invocation->operands.items[0], S(".yml"))
                              ? " (did you mean to run `muster play`?)"
                              : "");
    Running running = {
        .report = {.adhoc = true,
                   .format = options.one_line ? "oneline" : NULL,
                   .tree = options.tree},
        .playbook_folder = given_folder,
        .pattern = invocation->operands.items[0],
        .is_dry = options.running.list_hosts,
        .work = adhoc_work,
        .context = &options,
    };
    return running_perform(invocation, &options.running, running, err);
}

COMMAND(command_adhoc) = {
    .name = "adhoc",
    .compat_name = "ansible",
    .operands = "PATTERN",
    .summary = "Run one module on the hosts of a pattern",
    .example = "muster adhoc web -i inventory.ini -b -m service -a 'name=nginx state=restarted'",
    .options = OPTIONS(
        OPTION_TEXT(AdhocOptions, module, "-m --module-name", "NAME",
                    "The module; command by default"),
        OPTION_TEXT(AdhocOptions, args, "-a --args", "ARGS", "Its arguments, as key=value or JSON"),
        OPTION_NUMBER(AdhocOptions, background, "-B --background", "SECONDS",
                      "Run it as a job with this time limit"),
        OPTION_TEXT(AdhocOptions, poll, "-P --poll", "SECONDS",
                    "How often to report on the job; 0 does not wait"),
        OPTION_NUMBER(AdhocOptions, task_timeout, "--task-timeout", "SECONDS",
                      "Fail after this long"),
        OPTION_FLAG(AdhocOptions, one_line, "-o --one-line", "Print one line for each host"),
        OPTION_TEXT(AdhocOptions, tree, "-t --tree", "FOLDER",
                    "Also write each host's result there"),
        OPTION_TEXT(AdhocOptions, playbook_folder, "--playbook-dir", "FOLDER",
                    "Where roles, files and group_vars are looked for"),
        OPTION_GROUP(AdhocOptions, running, running_options)),
    .options_size = sizeof(AdhocOptions),
    .run = adhoc_run,
};
