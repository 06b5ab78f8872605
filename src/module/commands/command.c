/* The modules command and shell. */
#include "base/argv.h"
#include "base/path.h"
#include "base/shell.h"
#include "module/commands/timing.h"
#include "value/convert.h"

#include <errno.h>
#include <glob.h>
#include <unistd.h>

typedef struct {
    const char *_raw_params, *cmd, *chdir, *creates, *removes, *executable;
    const Value *argv;
    Str stdin_;
    Maybe expand_argument_vars;
    bool stdin_add_newline, strip_empty_ends;
} Command;

/* A relative pattern counts from `folder`, which may be NULL. */
static bool anything_matches(Arena *arena, const char *folder, const char *pattern) {
    Buf full = {.arena = arena};
    if (folder && pattern[0] != '/') {
        for (; *folder; folder++)
            buf_format(&full, strchr("*?[", *folder) ? "[%c]" : "%c", *folder);
        buf_add_char(&full, '/');
    }
    buf_add_c(&full, pattern);
    glob_t found;
    bool matched = glob(buf_str(&full).ptr, GLOB_NOSORT | GLOB_NOESCAPE, NULL, &found) == 0;
    globfree(&found);
    return matched;
}

static bool skip_if_done(Task *task, const Command *args) {
    Arena *arena = task->arena;
    bool created =
        arg_is_given(args->creates) && anything_matches(arena, args->chdir, args->creates);
    if (!created &&
        (!arg_is_given(args->removes) || anything_matches(arena, args->chdir, args->removes)))
        return false;
    const char *path = created ? args->creates : args->removes;
    const char *state = created ? "exists" : "does not exist";
    task_set(task, "msg",
             value_format(arena, "%s not run command since '%s' %s",
                          task->is_for_check ? "Would" : "Did", path, state));
    task_set(task, "stdout", value_format(arena, "skipped, since %s %s", path, state));
    task_set_int(task, "rc", 0);
    return true;
}

static void predict(Task *task, const Command *args) {
    task_set_int(task, "rc", 0);
    task_set_string(task, "msg", "Command would have run if not in check mode");
    if (args->creates || args->removes)
        task_changed(task);
    else
        task_set_bool(task, "skipped", true);
}

static void set_output(Task *task, const Command *args, const char *key, Str text) {
    while (args->strip_empty_ends &&
           (str_take_suffix(&text, S("\n")) || str_take_suffix(&text, S("\r"))))
        continue;
    task_set_text(task, key, text);
}

static bool execute(Task *task, const Command *args, StrList words, Error *err) {
    Arena *arena = task->arena;
    Argv argv = argv_new(arena, NULL);
    argv_add_list(&argv, words);
    Buf input = {.arena = arena};
    buf_add(&input, args->stdin_);
    if (input.len && args->stdin_add_newline)
        buf_add_char(&input, '\n');
    Program program = {.argv = argv.items, .folder = args->chdir, .input = buf_str(&input)};

    int64_t start = now_in_microseconds();
    Outcome outcome;
    if (!process_run(arena, &program, &outcome, err)) {
        task_set_int(task, "rc", errno);
        task_set_text(task, "cmd", shell_join(arena, words));
        return fail_context(err, "Error executing command");
    }
    task_set_times(task, start);
    task_changed(task);
    task_set_int(task, "rc", outcome.status);
    set_output(task, args, "stdout", outcome.out);
    set_output(task, args, "stderr", outcome.err);
    return outcome.status == 0 || fail(err, "non-zero return code");
}

/* `shown` is the command as the result reports it. */
static bool run(Task *task, const Command *given, const Value *shown, StrList words, Error *err) {
    Command args = *given;
    args.chdir = arg_is_given(args.chdir) ? args.chdir : NULL;
    task_set(task, "cmd", shown);
    for (const char *const *key = WORDS("stdout", "stderr", "msg"); *key; key++)
        task_set_string(task, *key, "");
    for (const char *const *key = WORDS("rc", "start", "end", "delta"); *key; key++)
        task_set(task, *key, &value_null);
    if (args.chdir && access(path_join(task->arena, args.chdir, "."), X_OK) < 0)
        return fail_errno(err, "Unable to change directory before execution: %s", args.chdir);
    if (skip_if_done(task, &args))
        return true;
    if (!task_in_check_mode(task))
        return execute(task, &args, words, err);
    predict(task, &args);
    return true;
}

/* Gives either a command line or, leaving that absent, the words of `argv`. */
static bool read_command(Task *task, const Command *args, Str *line, StrList *words, Error *err) {
    *line = str_from(args->cmd ? args->cmd : args->_raw_params);
    for (size_t i = 0; i < list_count(args->argv); i++) {
        Str word = value_to_str(task->arena, args->argv->items[i]);
        if (str_has_byte(word, '\0'))
            return fail(err, "argv cannot hold a NUL byte");
        vec_push(task->arena, words, word);
    }
    if (words->count || str_trim(*line).len)
        return true;
    task_set_int(task, "rc", 256);
    return fail(err, "no command given");
}

static bool command_apply(Task *task, const void *args, Error *err) {
    const Command *command = args;
    Str line;
    StrList words = {0};
    if (!read_command(task, command, &line, &words, err) ||
        (line.ptr && !shell_split(task->arena, line, false, &words, err)))
        return false;
    if (words.count == 0)
        return fail(err, "no command given");
    if (command->executable)
        task_warn(task,
                  "As of Ansible 2.4, the parameter 'executable' is no longer supported with the "
                  "'command' module. Not using '%s'.",
                  command->executable);
    const Value *shown = list_of_strings(task->arena, words);
    for (size_t i = 0; command->expand_argument_vars != MAYBE_NO && i < words.count; i++)
        words.items[i] = str_from(path_expand(task->arena, words.items[i].ptr));
    return run(task, command, shown, words, err);
}

static bool shell_apply(Task *task, const void *args, Error *err) {
    const Command *shell = args;
    if (shell->expand_argument_vars != MAYBE_UNSET)
        return fail(err, "Unsupported parameters for (shell) module: expand_argument_vars");
    Str line;
    StrList words = {0};
    if (!read_command(task, shell, &line, &words, err))
        return false;
    const Value *shown =
        line.ptr ? value_string(task->arena, line) : list_of_strings(task->arena, words);
    const char *usual = value_text(map_get(task->extra, "shell")).ptr;
    Str program = str_from(arg_is_given(shell->executable) ? shell->executable
                           : usual                         ? usual
                                                           : "/bin/sh");
    Str call[] = {program, S("-c"), line.ptr ? line : shell_join(task->arena, words)};
    return run(task, shell, shown, (StrList){call, COUNT_OF(call)}, err);
}

static const ArgSpec command_args[] = {
    ARG_STR(Command, _raw_params, .or_else = WORDS("cmd", "argv"), .excludes = WORDS("cmd", "argv"),
            .help = "The command, written in free form."),
    ARG_STR(Command, cmd, .excludes = WORDS("argv"), .help = "The command."),
    ARG_LIST(Command, argv, .help = "The command as a list of words, which need no quotes."),
    ARG_PATH(Command, chdir, .help = "The folder in which it runs."),
    ARG_PATH(Command, creates, .help = "It does not run if anything matches this pattern."),
    ARG_PATH(Command, removes, .help = "It runs only if something matches this pattern."),
    ARG_PATH(Command, executable, .help = "The shell to use; only `shell` has one."),
    ARG_TEXT(Command, stdin_, .help = "Text for its standard input."),
    ARG_BOOL(Command, stdin_add_newline, .fallback = "yes",
             .help = "Ends that text with a newline."),
    ARG_BOOL(Command, strip_empty_ends, .fallback = "yes",
             .help = "Takes the newlines off the end of its output."),
    ARG_MAYBE(Command, expand_argument_vars,
              .help = "Only for `command`: `no` keeps `~` and `$NAME` in its words as they are."),
    {0},
};

#define CHECK_MODE_NOTE "Under --check it is skipped, unless `creates` or `removes` decides."

MODULE(module_command) = {
    .name = "command",
    .summary = "Runs a program, without a shell.",
    .notes = CHECK_MODE_NOTE,
    .flags = MODULE_CHECK | MODULE_FREE_FORM | MODULE_AHEAD,
    .args = command_args,
    .args_size = sizeof(Command),
    .apply = command_apply,
};

MODULE(module_shell) = {
    .name = "shell",
    .summary = "Runs a command line in a shell.",
    .notes = CHECK_MODE_NOTE,
    .flags = MODULE_CHECK | MODULE_FREE_FORM | MODULE_AHEAD,
    .args = command_args,
    .args_size = sizeof(Command),
    .apply = shell_apply,
};
