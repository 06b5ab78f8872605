#include "base/accounts.h"
#include "module/accounts/tools.h"
#include "module/presence.h"

typedef struct {
    const char *name;
    int state;
    MaybeInt gid, gid_min, gid_max;
    bool force, system, local, non_unique;
} Group;

static bool check_arguments(const Group *group, Error *err) {
    if (group->non_unique && !group->gid.set)
        return fail(err, "non_unique is True but all of the following are missing: gid");
    if (group->local && group->force)
        return fail(err, "force is not a valid option for local, force=True and local=True are "
                         "mutually exclusive");
    if (group->local && (group->gid_min.set || group->gid_max.set))
        return fail(err, "'%s' can not be used with 'local'",
                    group->gid_min.set ? "gid_min" : "gid_max");
    return true;
}

/* libuser would give two groups the same id without being asked to. */
static bool check_gid_is_free(Task *task, const Group *group, Error *err) {
    if (!group->local || !group->gid.set || group->non_unique)
        return true;
    const GroupAccount *holder = group_by_id(task->arena, (gid_t)group->gid.value);
    if (!holder || strcmp(holder->name, group->name) == 0)
        return true;
    return fail(err, "GID '%u' already exists with group '%s'", holder->gid, holder->name);
}

static bool create_group(Task *task, const Group *group, Error *err) {
    Arena *arena = task->arena;
    AccountTools tools = account_tools(arena, group->local);
    if (tools == TOOLS_BUSYBOX && (group->non_unique || group->gid_min.set || group->gid_max.set))
        return fail(err, "BusyBox's addgroup has no non_unique, gid_min or gid_max");
    Argv argv = account_command(arena, tools, "groupadd", "addgroup");
    argv_add_option(&argv, "-g", number_word(arena, group->gid));
    argv_add_if(&argv, group->non_unique && tools == TOOLS_SHADOW, "-o");
    argv_add_if(&argv, group->system, tools == TOOLS_BUSYBOX ? "-S" : "-r");
    argv_add_login_setting(&argv, "GID_MIN", number_word(arena, group->gid_min));
    argv_add_login_setting(&argv, "GID_MAX", number_word(arena, group->gid_max));
    diff_existence(task, false);
    return check_gid_is_free(task, group, err) && account_change(task, &argv, group->name, err);
}

static bool update_group(Task *task, const Group *group, const GroupAccount *current, Error *err) {
    const char *gid = number_to_change(task, "gid", current->gid, group->gid);
    if (!gid)
        return true;
    AccountTools tools = account_tools(task->arena, group->local);
    Argv argv = account_command(task->arena, tools, "groupmod", "groupmod");
    argv_add(&argv, "-g", gid);
    argv_add_if(&argv, group->non_unique && tools != TOOLS_LIBUSER, "-o");
    return check_gid_is_free(task, group, err) && account_change(task, &argv, group->name, err);
}

static bool remove_group(Task *task, const Group *group, Error *err) {
    AccountTools tools = account_tools(task->arena, group->local);
    if (tools == TOOLS_BUSYBOX && group->force)
        return fail(err, "BusyBox's delgroup has no force");
    Argv argv = account_command(task->arena, tools, "groupdel", "delgroup");
    argv_add_if(&argv, group->force, "-f");
    diff_existence(task, true);
    return account_change(task, &argv, group->name, err);
}

static bool group_apply(Task *task, const void *args, Error *err) {
    const Group *group = args;
    if (!check_arguments(group, err))
        return false;
    task_set_string(task, "name", group->name);
    task_set_string(task, "state", presence_name(group->state));
    const GroupAccount *current = NULL;
    if (!group->local || account_is_local(task->arena, "group", group->name))
        current = group_by_name(task->arena, group->name);
    if (group->state == STATE_ABSENT)
        return !current || remove_group(task, group, err);

    if (!(current ? update_group(task, group, current, err) : create_group(task, group, err)))
        return false;
    if (task_has_changed(task))
        current = group_by_name(task->arena, group->name);
    if (current) {
        task_set_bool(task, "system", group->system);
        task_set_int(task, "gid", current->gid);
    }
    return true;
}

MODULE(module_group) = {
    .name = "group",
    .summary = "Creates, changes or removes a group.",
    .notes = "On Alpine, changing the id of a group needs groupmod from the shadow package.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args =
        ARGS(ARG_STR(Group, name, .required = true, .help = "The name of the group."),
             ARG_PRESENCE(Group, "Whether the group should exist."),
             ARG_MAYBE_INT(Group, gid, .help = "Its numeric id."),
             ARG_MAYBE_INT(Group, gid_min, .help = "The lowest id to pick for a new group."),
             ARG_MAYBE_INT(Group, gid_max, .help = "The highest id to pick for a new group."),
             ARG_BOOL(Group, non_unique, .fallback = "no", .help = "Allows an id that is in use."),
             ARG_BOOL(Group, system, .fallback = "no", .help = "Makes a new group a system group."),
             ARG_BOOL(Group, force, .fallback = "no",
                      .help = "Removes it even if it is a user's primary group."),
             ARG_BOOL(Group, local, .fallback = "no",
                      .help = "Looks only at /etc/group, and uses libuser's tools.")),
    .args_size = sizeof(Group),
    .apply = group_apply,
};
