#include "base/file.h"
#include "base/path.h"
#include "module/commands/job_file.h"
#include "module/module.h"
#include "value/json.h"

#include <unistd.h>

enum { MODE_CLEANUP, MODE_STATUS };

typedef struct {
    const char *jid;
    int mode;
} AsyncStatus;

const char *job_folder(Arena *arena, const Value *extra) {
    const char *folder = value_text(map_get(extra, "async_dir")).ptr;
    return path_absolute(arena, path_expand(arena, folder ? folder : "~/.ansible_async"));
}

static void set_progress(Task *task, bool started, bool finished) {
    task_set_bool(task, "started", started);
    task_set_bool(task, "finished", finished);
}

static bool report_job(Task *task, const char *path, Error *err) {
    Str text;
    const Value *state;
    if (!file_read(task->arena, path, &text, err) ||
        !json_parse(task->arena, text, (JsonSource){0}, &state, err) || state->kind != VALUE_MAP)
        return fail(err, "Could not parse job output in %s", path);
    map_update(task->arena, task->result, state);
    set_progress(task, true,
                 !map_get(state, "started") || value_truthy(map_get(state, "finished")) ||
                     !map_get(state, "ansible_job_id"));
    return true;
}

static bool async_status_apply(Task *task, const void *args, Error *err) {
    const AsyncStatus *status = args;
    const char *path = path_join(task->arena, job_folder(task->arena, task->extra), status->jid);
    task_set_string(task, "ansible_job_id", status->jid);
    task_set_string(task, "stdout", "");
    task_set_string(task, "stderr", "");
    bool found = !strchr(status->jid, '/') && file_is_regular(path);
    if (found && status->mode == MODE_CLEANUP) {
        set_progress(task, false, false);
        task_set_string(task, "erased", path);
        return task_in_check_mode(task) || unlink(path) == 0 ||
               fail_errno(err, "cannot remove %s", path);
    }
    task_set_string(task, "results_file", path);
    set_progress(task, true, true);
    return found ? report_job(task, path, err) : fail(err, "could not find job");
}

MODULE(module_async_status) = {
    .name = "async_status",
    .summary = "Reports on a job that `async` started, or removes its record.",
    .flags = MODULE_CHECK,
    .args = ARGS(ARG_STR(AsyncStatus, jid, .required = true, .help = "The job's `ansible_job_id`."),
                 ARG_CHOICE(AsyncStatus, mode, .choices = WORDS("cleanup", "status"),
                            .fallback = "status", .help = "Whether to report or to remove.")),
    .args_size = sizeof(AsyncStatus),
    .apply = async_status_apply,
};
