#include "base/file.h"
#include "module/packages/tool.h"
#include "module/presence.h"

#include <stdio.h>

typedef struct {
    const char *path, *divert, *holder;
    int state;
    bool rename, force;
} DpkgDivert;

/* Both are NULL where there is none. */
typedef struct {
    const char *divert, *holder;
} Diversion;

typedef struct {
    Task *task;
    const char *path;
    Value *commands, *messages;
} Diverter;

/* The file has three lines for each: the path, its new place, and the holder or ":". */
static Diversion read_diversion(Arena *arena, const char *wanted_path) {
    Str rest = file_read_optional(arena, "/var/lib/dpkg/diversions"), path, divert, holder;
    while (str_next_line(&rest, &path) && str_next_line(&rest, &divert) &&
           str_next_line(&rest, &holder))
        if (str_is(path, wanted_path))
            return (Diversion){str_to_c(arena, divert),
                               str_is(holder, ":") ? "LOCAL" : str_to_c(arena, holder)};
    return (Diversion){0};
}

static Value *describe(Arena *arena, const char *path, Diversion diversion) {
    Value *entry = map_new(arena);
    map_set(arena, entry, "divert", value_c_string(arena, diversion.divert));
    map_set(arena, entry, "holder", value_c_string(arena, diversion.holder));
    map_set(arena, entry, "path", value_c_string(arena, path));
    map_set(arena, entry, "state", value_c_string(arena, diversion.divert ? "present" : "absent"));
    return entry;
}

/* Adds the diversion, or removes the path's if that is empty. */
static bool record(Diverter *diverter, Diversion diversion, Error *err) {
    Task *task = diverter->task;
    Argv argv = argv_new(task->arena, "dpkg-divert", "--no-rename");
    if (!diversion.divert)
        argv_add(&argv, "--remove");
    else if (strcmp(diversion.holder, "LOCAL") == 0)
        argv_add(&argv, "--local", "--divert", diversion.divert, "--add");
    else
        argv_add(&argv, "--package", diversion.holder, "--divert", diversion.divert, "--add");
    argv_add(&argv, diverter->path);
    list_push(task->arena, diverter->commands, value_borrow(task->arena, argv_show(&argv)));
    Outcome outcome;
    if (task_in_check_mode(task))
        return true;
    if (!tool_run(task, &debian_tool, (Program){.argv = argv.items}, &outcome, err))
        return false;
    list_push(task->arena, diverter->messages, value_string(task->arena, str_trim(outcome.out)));
    return true;
}

static bool is_there(const char *path) {
    return file_exists(path) || file_is_link(path);
}

static bool change(Diverter *diverter, const DpkgDivert *wanted, Diversion old, Diversion new,
                   Error *err) {
    const char *from = old.divert ? old.divert : wanted->path;
    const char *to = new.divert ? new.divert : wanted->path;
    /* A file that is already diverted follows its diversion, whatever `rename` says. */
    bool updates = old.divert && new.divert;
    bool moves = (updates ? !is_there(to) : wanted->rename) && is_there(from);
    if (moves && is_there(to) && !wanted->force)
        return fail(err, "Set 'force' param to True to force renaming of files.");
    if (updates && !record(diverter, (Diversion){0}, err))
        return false;
    if (!record(diverter, new, err)) {
        Error also = {.arena = diverter->task->arena};
        if (updates && !record(diverter, old, &also))
            task_warn(diverter->task, "the old diversion is lost: %s", also.message.ptr);
        return false;
    }
    task_changed(diverter->task);
    return !moves || task_in_check_mode(diverter->task) || rename(from, to) == 0 ||
           fail_errno(err, "cannot rename %s to %s", from, to);
}

static bool dpkg_divert_apply(Task *task, const void *args, Error *err) {
    const DpkgDivert *wanted = args;
    Arena *arena = task->arena;
    if (wanted->path[0] != '/' || (wanted->divert && wanted->divert[0] != '/'))
        return fail(err, "path and divert must be absolute");
    Diversion old = read_diversion(arena, wanted->path), new = {0};
    if (wanted->state == STATE_PRESENT)
        new = (Diversion){wanted->divert ? wanted->divert
                                         : str_format(arena, "%s.distrib", wanted->path).ptr,
                          wanted->holder && *wanted->holder ? wanted->holder : "LOCAL"};
    Value *before = describe(arena, wanted->path, old), *after = describe(arena, wanted->path, new);
    Diverter diverter = {task, wanted->path, list_new(arena), list_new(arena)};
    if (!value_equal(before, after)) {
        if (!change(&diverter, wanted, old, new, err))
            return false;
        task_diff_entry(task, diff_entry_new(arena, before, after));
    }
    task_set(task, "diversion", after);
    task_set(task, "commands", diverter.commands);
    task_set(task, "messages", diverter.messages);
    return true;
}

MODULE(module_dpkg_divert) = {
    .name = "community.general.dpkg_divert",
    .summary = "Has dpkg put a package's file somewhere else.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(DpkgDivert, path, .required = true, .help = "Where packages would put the file."),
        ARG_PRESENCE(DpkgDivert, "Whether it should be diverted."),
        ARG_PATH(DpkgDivert, divert, .help = "Where it goes instead; by default PATH.distrib."),
        ARG_STR(DpkgDivert, holder, .help = "The one package that may still write the path."),
        ARG_BOOL(DpkgDivert, rename, .fallback = "no",
                 .help = "Moves the file when the diversion is added or removed."),
        ARG_BOOL(DpkgDivert, force, .fallback = "no", .help = "Lets that move replace a file.")),
    .args_size = sizeof(DpkgDivert),
    .apply = dpkg_divert_apply,
};
