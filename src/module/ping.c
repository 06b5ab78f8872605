#include "module/module.h"

typedef struct {
    const char *data;
} Ping;

static bool ping_apply(Task *task, const void *args, Error *err) {
    const Ping *ping = args;
    if (strcmp(ping->data, "crash") == 0)
        return fail(err, "Task failed: Module failed: boom");
    task_set_string(task, "ping", ping->data);
    return true;
}

MODULE(module_ping) = {
    .name = "ping",
    .summary = "Checks that a host can be reached and can run modules.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Ping, data, .fallback = "pong",
                         .help = "What to return as `ping`; `crash` makes the task fail.")),
    .args_size = sizeof(Ping),
    .apply = ping_apply,
};
