#include "cli/running.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "base/process.h"
#include "base/terminal.h"
#include "base/utf8.h"
#include "config/config.h"
#include "config/project.h"
#include "plugin/finder.h"

#include <unistd.h>

SETTING(setting_verbosity) = {
    .name = "DEFAULT_VERBOSITY",
    .type = SETTING_INT,
    .env = WORDS("ANSIBLE_VERBOSITY"),
    .ini = WORDS("defaults.verbosity"),
    .fallback = "0",
    .summary = "As many -v as this, before those on the command line.",
};

SETTING(setting_ask_password) = {
    .name = "DEFAULT_ASK_PASS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_ASK_PASS"),
    .ini = WORDS("defaults.ask_pass"),
    .fallback = "false",
    .summary = "Whether every run is as with --ask-pass.",
};

SETTING(setting_ask_become_password) = {
    .name = "DEFAULT_BECOME_ASK_PASS",
    .type = SETTING_BOOL,
    .env = WORDS("ANSIBLE_BECOME_ASK_PASS"),
    .ini = WORDS("privilege_escalation.become_ask_pass"),
    .fallback = "false",
    .summary = "Whether every run is as with --ask-become-pass.",
};

SETTING(setting_password_file) = {
    .name = "CONNECTION_PASSWORD_FILE",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_CONNECTION_PASSWORD_FILE"),
    .ini = WORDS("defaults.connection_password_file"),
    .summary = "The default of --connection-password-file.",
};

SETTING(setting_become_password_file) = {
    .name = "BECOME_PASSWORD_FILE",
    .type = SETTING_PATH,
    .env = WORDS("ANSIBLE_BECOME_PASSWORD_FILE"),
    .ini = WORDS("defaults.become_password_file"),
    .summary = "The default of --become-password-file.",
};

static const Option own_options[] = {
    OPTION_GROUP(OwnRunningOptions, project, project_options),
    OPTION_TEXT(OwnRunningOptions, grid, "--grid", "FILE",
                "Also write the grid of hosts and tasks as it grows, each time as a line of JSON"),
    OPTION_TEXT(OwnRunningOptions, serial, "--serial", "N",
                "Take hosts in batches of N or N%, where a play does not say"),
    OPTION_TEXT(OwnRunningOptions, max_fails, "--max-fails", "N",
                "Start no batch once N hosts have failed"),
    OPTION_SWITCH(OwnRunningOptions, gather_facts, "--gather-facts",
                  "Gather facts, where a play does not say"),
    OPTION_NUMBER(OwnRunningOptions, port, "--port", "PORT", "Log in on this port"),
    OPTION_REFUSED("--dry-run", "use --check"),
    {0},
};

const Option running_options[] = {
    OPTION_GROUP(RunningOptions, workspace, workspace_options),
    OPTION_FLAG(RunningOptions, check, "-C --check", "Change nothing, and say what would change"),
    OPTION_FLAG(RunningOptions, diff, "-D --diff", "Show how files change"),
    OPTION_COUNT(RunningOptions, verbosity, "-v --verbose", "Say more; may be repeated"),
    OPTION_NUMBER(RunningOptions, forks, "-f --forks", "N", "Hosts that may run a task at once"),
    OPTION_FLAG(RunningOptions, list_hosts, "--list-hosts", "List the hosts, and run nothing"),
    OPTION_FLAG(RunningOptions, workspace.flush_cache, "--flush-cache",
                "Forget the cached facts and inventories first"),
    OPTION_TEXT(RunningOptions, output, "--output", "FORMAT",
                "default, yaml, json, jsonl or junit"),
    OPTION_TEXT(RunningOptions, junit, "--junit", "FILE", "Also write a JUnit report"),
    OPTION_FLAG(RunningOptions, profile, "--profile", "List the slowest tasks at the end"),
    OPTION_OWN_GROUP(RunningOptions, own, own_options),
    OPTION_TEXT_OR_CONFIG(RunningOptions, connection, "-c --connection", "TYPE",
                          "ssh or local; a FILE.yml stands for --config"),
    OPTION_TEXT(RunningOptions, user, "-u --user", "USER", "Log in as this user"),
    OPTION_TEXT(RunningOptions, private_key, "--private-key --key-file --key", "FILE",
                "Log in with this key"),
    OPTION_NUMBER(RunningOptions, timeout, "-T --timeout", "SECONDS", "Time allowed to connect"),
    OPTION_TEXT(RunningOptions, ssh_common_args, "--ssh-common-args", "ARGS",
                "More options for ssh"),
    OPTION_TEXT(RunningOptions, ssh_extra_args, "--ssh-extra-args", "ARGS", "Options after those"),
    OPTION_FLAG(RunningOptions, ask_password, "-k --ask-pass", "Ask for the login password"),
    OPTION_TEXT(RunningOptions, password_file, "--connection-password-file --conn-pass-file",
                "FILE", "Read it from a file or a program"),
    OPTION_SWITCH(RunningOptions, become, "-b --become", "Run tasks as another user"),
    OPTION_TEXT(RunningOptions, become_user, "--become-user", "USER", "That user; root by default"),
    OPTION_TEXT(RunningOptions, become_method, "--become-method", "METHOD", "sudo, su or doas"),
    OPTION_FLAG(RunningOptions, ask_become_password, "-K --ask-become-pass",
                "Ask for the password of become"),
    OPTION_TEXT(RunningOptions, become_password_file, "--become-password-file --become-pass-file",
                "FILE", "Read it from a file or a program"),
    OPTION_REFUSED("--scp-extra-args --sftp-extra-args",
                   "files travel over the ssh connection; use --ssh-common-args"),
    OPTION_LIST(RunningOptions, module_paths, "-M --module-path", "FOLDERS",
                "Also look for modules here; colons separate folders"),
    {0},
};

static bool read_password_file(Arena *arena, const char *path, Str *password, Error *err) {
    Outcome outcome;
    if (strcmp(path, "-") == 0) {
        if (!fd_read_all(arena, STDIN_FILENO, "standard input", password, err))
            return false;
    } else if (access(path = path_absolute(arena, path_expand(arena, path)), X_OK) < 0) {
        if (!file_read(arena, path, password, err))
            return false;
        *password = str_trim(utf8_skip_bom(*password));
    } else {
        if (!process_run(arena, &(Program){.argv = WORDS(path), .share_stderr = true}, &outcome,
                         err))
            return false;
        if (outcome.status)
            return fail(err, "The password script %s returned an error (rc=%d)", path,
                        outcome.status);
        *password = outcome.out;
    }
    while (str_take_suffix(password, S("\n")) || str_take_suffix(password, S("\r"))) {
    }
    return password->len || fail(err, "Empty password was provided from file (%s)", path);
}

static bool obtain_password(Arena *arena, bool ask, const char *prompt, const char *file,
                            const Setting *file_setting, const Value **out, Error *err) {
    Str password = {0};
    file = file ? file : config_string(file_setting);
    if (ask ? !terminal_ask(arena, prompt, true, &password, err)
            : file && !read_password_file(arena, file, &password, err))
        return false;
    if (password.len)
        *out = value_string(arena, password);
    return true;
}

static bool obtain_passwords(Arena *arena, const RunningOptions *options, RouteKeywords *route,
                             Error *err) {
    bool ask = options->ask_password || config_bool(&setting_ask_password);
    bool ask_become = options->ask_become_password || config_bool(&setting_ask_become_password);
    if (!obtain_password(arena, ask, "SSH password: ", options->password_file,
                         &setting_password_file, &route->password, err))
        return false;
    if (ask && ask_become)
        route->become_password = route->password;
    return obtain_password(
        arena, ask_become,
        ask ? "BECOME password[defaults to SSH password]: " : "BECOME password: ",
        options->become_password_file, &setting_become_password_file, &route->become_password, err);
}

static const Value *given(Arena *arena, const char *text) {
    return text ? value_c_string(arena, text) : NULL;
}

static bool apply_settings(const RunningOptions *options, Error *err) {
    return project_options_apply(&options->own.project, err) &&
           config_override("serial", "--serial", options->own.serial, err) &&
           config_override("max_fails", "--max-fails", options->own.max_fails, err) &&
           config_override("gather_facts", "--gather-facts", options->own.gather_facts, err);
}

static void fill_options(Arena *arena, const RunningOptions *options, Running *running) {
    RunOptions *run = &running->run;
    run->forks = options->forks;
    run->verbosity = options->verbosity + (int)config_int(&setting_verbosity);
    run->check_mode = options->check;
    run->diff_mode = options->diff;
    run->flush_cache = options->workspace.flush_cache;
    run->limit = options->workspace.limit;
    run->route = (RouteKeywords){
        .connection = given(arena, options->connection),
        .port = options->own.port ? value_int(arena, options->own.port) : NULL,
        .remote_user = given(arena, options->user),
        .private_key = given(arena, options->private_key),
        .timeout = options->timeout ? value_int(arena, options->timeout) : NULL,
        .ssh_common_args = given(arena, options->ssh_common_args),
        .ssh_extra_args = given(arena, options->ssh_extra_args),
        .become = given(arena, options->become),
        .become_user = given(arena, options->become_user),
        .become_method = given(arena, options->become_method),
    };
    ReportOptions *report = &running->report;
    report->format = options->output ? options->output : report->format;
    report->junit = options->junit;
    report->grid = options->own.grid;
    report->verbosity = run->verbosity;
    report->check_mode = options->check;
    report->profile = options->profile;
}

static void add_module_paths(Arena *arena, StrList paths) {
    for (size_t i = 0; i < paths.count; i++) {
        StrList folders = str_split(arena, paths.items[i], S(":"));
        for (size_t j = 0; j < folders.count; j++)
            plugin_add_folder(PLUGIN_MODULE, path_expand(arena, str_to_c(arena, folders.items[j])));
    }
}

static bool open_and_work(Invocation *invocation, const RunningOptions *options, Running *running,
                          Report *report, Error *err) {
    /* Connections and threads end here, before the report does. */
    SCRATCH(arena);
    Workspace workspace;
    Run *run;
    RunOutcome outcome = RUN_OK;
    if (!workspace_open(arena, &options->workspace, running->playbook_folder, &workspace, err) ||
        !inventory_check_targets(workspace.inventory, running->pattern, err))
        return false;
    add_module_paths(arena, options->module_paths);
    RunParts parts = {workspace.templates, workspace.inventory, workspace.extra_vars, report};
    interrupt_watch();
    if (!run_open(arena, parts, &running->run, &run, err) ||
        !running->work(run, invocation, running->context, &outcome, err))
        return false;
    invocation->status = outcome == RUN_HOSTS_UNREACHABLE ? EXIT_UNREACHABLE
                         : outcome == RUN_HOSTS_FAILED    ? EXIT_HOST_FAILED
                                                          : EXIT_OK;
    return true;
}

bool running_perform(Invocation *invocation, const RunningOptions *options, Running running,
                     Error *err) {
    Arena *arena = invocation->arena;
    if ((running.playbook_folder && !config_load_project_of(running.playbook_folder, err)) ||
        !apply_settings(options, err))
        return false;
    fill_options(arena, options, &running);
    if (running.is_dry)
        return open_and_work(invocation, options, &running, NULL, err);
    Report *report;
    if (!obtain_passwords(arena, options, &running.run.route, err) ||
        !report_open(arena, &running.report, &report, err))
        return false;
    if (open_and_work(invocation, options, &running, report, err))
        return report_close(report, err);
    report_emit(report, &(Event){.kind = EVENT_ERROR, .text = err->message, .pos = err->pos});
    Error closing = {.arena = arena};
    if (!report_close(report, &closing))
        warning("%s", closing.message.ptr);
    return false;
}
