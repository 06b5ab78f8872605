#include "cli/command.h"
#include "report/display.h"
#include "store/copy.h"

static bool copy_run(Invocation *invocation, UNUSED const void *options, Error *err) {
    Arena *arena = invocation->arena;
    const char *file = invocation->operands.items[0].ptr, *url = invocation->operands.items[1].ptr;
    Store *source, *target;
    if (store_is_url(file) || !store_is_url(url))
        return fail_usage(err, "name a SQLite file first, and then a postgres:// URL");
    if (!store_open(arena, file, STORE_EXISTING, &source, err) ||
        !store_open(arena, url, STORE_CREATE, &target, err) || !store_copy(source, target, err))
        return false;
    store_notify(target, CHANNEL_REQUESTS);
    display_line(DISPLAY_OUT, COLOR_OK,
                 str_format(arena, "copied %s to %s", store_path(source), store_path(target)));
    return true;
}

COMMAND(command_state_copy) = {
    .name = "state copy",
    .operands = "FILE URL",
    .summary = "Copy a SQLite state into an empty PostgreSQL database",
    .example =
        "muster state copy ~/.local/state/muster/state.db postgres://muster@localhost/muster",
    .options = (const Option[]){{0}},
    .run = copy_run,
};
