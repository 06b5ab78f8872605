#include "module/accounts/tools.h"

#include "base/file.h"

#include <inttypes.h>

AccountTools account_tools(Arena *arena, bool local) {
    if (file_exists("/etc/alpine-release"))
        return TOOLS_BUSYBOX;
    if (local)
        return TOOLS_LIBUSER;
    return !process_find(arena, "useradd") && process_find(arena, "busybox") ? TOOLS_BUSYBOX
                                                                             : TOOLS_SHADOW;
}

Argv account_command(Arena *arena, AccountTools tools, const char *shadow, const char *busybox) {
    if (tools == TOOLS_LIBUSER)
        return argv_new(arena, str_format(arena, "l%s", shadow).ptr);
    return argv_new(arena, tools == TOOLS_BUSYBOX ? busybox : shadow);
}

bool account_run(Task *task, Program program, Error *err) {
    Outcome outcome = {0};
    if (!task_in_check_mode(task) && !task_try(task, program, &outcome, err))
        return false;
    if (outcome.status != 0) {
        task_set_int(task, "rc", outcome.status);
        return fail(err, "%s", outcome.err.len ? outcome.err.ptr : outcome.out.ptr);
    }
    if (outcome.out.len)
        task_append_text(task, "stdout", outcome.out);
    if (outcome.err.len)
        task_append_text(task, "stderr", outcome.err);
    task_changed(task);
    return true;
}

bool account_change(Task *task, Argv *argv, const char *name, Error *err) {
    argv_add(argv, "--", name);
    return account_run(task, (Program){.argv = argv->items}, err);
}

const char *number_word(Arena *arena, MaybeInt number) {
    return number.set ? str_format(arena, "%" PRId64, number.value).ptr : NULL;
}

void argv_add_login_setting(Argv *argv, const char *key, const char *value) {
    if (value)
        argv_add(argv, "-K", str_format(argv->arena, "%s=%s", key, value).ptr);
}

const char *text_to_change(Task *task, const char *field, const char *current, const char *wanted) {
    if (!wanted || strcmp(current, wanted) == 0)
        return NULL;
    task_diff_field(task, field, value_c_string(task->arena, current),
                    value_c_string(task->arena, wanted));
    return wanted;
}

const char *number_to_change(Task *task, const char *field, int64_t current, MaybeInt wanted) {
    if (!wanted.set || wanted.value == current)
        return NULL;
    task_diff_field(task, field, value_int(task->arena, current),
                    value_int(task->arena, wanted.value));
    return number_word(task->arena, wanted);
}

void diff_existence(Task *task, bool existed) {
    text_to_change(task, "state", existed ? "present" : "absent", existed ? "absent" : "present");
}
