#include "base/encoding.h"
#include "base/file.h"
#include "module/module.h"

#include <errno.h>

typedef struct {
    const char *src;
} Slurp;

static bool fail_unreadable(const char *path, Error *err) {
    switch (errno) {
    case ENOENT:
        return fail(err, "File not found: %s", path);
    case EACCES:
        return fail(err, "File is not readable: %s", path);
    case EISDIR:
        return fail(err, "Source is a directory and must be a file: %s", path);
    default:
        return fail_context(err, "Unable to slurp file");
    }
}

static bool slurp_apply(Task *task, const void *args, Error *err) {
    const Slurp *slurp = args;
    Str content;
    if (!file_read(task->arena, slurp->src, &content, err))
        return fail_unreadable(slurp->src, err);
    task_set(task, "content", value_borrow(task->arena, base64_encode(task->arena, content)));
    task_set_string(task, "source", slurp->src);
    task_set_string(task, "encoding", "base64");
    return true;
}

MODULE(module_slurp) = {
    .name = "slurp",
    .summary = "Returns a file's content in Base64.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_AHEAD,
    .args = ARGS(ARG_PATH(Slurp, src, .required = true, .aliases = WORDS("path"),
                          .help = "The file on the target.")),
    .args_size = sizeof(Slurp),
    .apply = slurp_apply,
};
