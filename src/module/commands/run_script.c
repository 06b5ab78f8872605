/* The target's half of the `script` action. The script is the request's only offer. */
#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"
#include "module/module.h"

#include <fcntl.h>
#include <sys/statvfs.h>
#include <unistd.h>

typedef struct {
    const char *name, *arguments, *executable, *chdir, *creates, *removes;
    StrList folders;
} RunScript;

static bool make_workplace(Arena *arena, StrList folders, const char **path, Error *err) {
    for (size_t i = 0; i < folders.count; i++) {
        const char *parent = path_expand(arena, folders.items[i].ptr);
        struct statvfs mount;
        if (statvfs(parent, &mount) == 0 && !(mount.f_flag & ST_NOEXEC) &&
            folder_make_temporary_in(arena, path_absolute(arena, parent), path, err))
            return true;
    }
    return fail(err, "none of these folders can hold and run the script: %s",
                str_join(arena, folders, S(", ")).ptr);
}

static bool receive_script(Task *task, const char *path, Error *err) {
    SCOPED(fd_close) int fd = open(path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0700);
    if (fd < 0)
        return fail_errno(err, "cannot create %s", path);
    return task->courier->receive(task->courier, 0, fd, err);
}

static bool skip_if_done(Task *task, const RunScript *script) {
    bool created = script->creates && *script->creates && file_exists(script->creates);
    if (!created && (!script->removes || !*script->removes || file_exists(script->removes)))
        return false;
    task_set_bool(task, "skipped", true);
    task_set(task, "msg",
             created
                 ? value_format(task->arena, "%s exists, matching creates option", script->creates)
                 : value_format(task->arena, "%s does not exist, matching removes option",
                                script->removes));
    return true;
}

static bool run_script_apply(Task *task, const void *args, Error *err) {
    const RunScript *script = args;
    if (skip_if_done(task, script))
        return true;
    task_changed(task);
    if (task_in_check_mode(task))
        return true;

    SCRATCH(scratch);
    const char *folder;
    if (!make_workplace(scratch, script->folders, &folder, err))
        return false;
    const char *path = path_join(scratch, folder, script->name);
    Str line = str_format(scratch, "%s %s %s", script->executable,
                          shell_quote(scratch, str_from(path)).ptr, script->arguments);
    Program program = {.argv = WORDS("/bin/sh", "-c", line.ptr), .folder = script->chdir};
    Outcome outcome;
    if (!receive_script(task, path, err) || !process_run(scratch, &program, &outcome, err))
        return false;
    task_set_int(task, "rc", outcome.status);
    task_set_text(task, "stdout", outcome.out);
    task_set_text(task, "stderr", outcome.err);
    return outcome.status == 0 || fail(err, "non-zero return code");
}

MODULE(module_run_script) = {
    .name = "run_script",
    .summary = "Receives a script and runs it.",
    .flags = MODULE_CHECK | MODULE_INTERNAL,
    .args =
        ARGS(ARG_STR(RunScript, name, .required = true, .help = "The script's file name."),
             ARG_STR(RunScript, arguments, .fallback = "", .help = "The rest of its command line."),
             ARG_STR(RunScript, executable, .fallback = "", .help = "What comes before it there."),
             ARG_STR(RunScript, chdir, .help = "The folder in which it runs."),
             ARG_PATH(RunScript, creates, .help = "It does not run if this exists."),
             ARG_PATH(RunScript, removes, .help = "It runs only if this exists."),
             ARG_STRINGS(RunScript, folders, .required = true, .help = "Where it may be put.")),
    .args_size = sizeof(RunScript),
    .apply = run_script_apply,
};
