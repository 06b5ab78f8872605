#include "base/argv.h"
#include "base/path.h"
#include "module/facts/mount_table.h"
#include "module/system/settings_file.h"

#include <unistd.h>

enum { MOUNTED, PRESENT, EPHEMERAL, REMOUNTED, UNMOUNTED, ABSENT, ABSENT_FROM_FSTAB };

static const char *const states[] = {"mounted",   "present", "ephemeral",         "remounted",
                                     "unmounted", "absent",  "absent_from_fstab", NULL};

typedef struct {
    const char *path, *src, *fstype, *opts, *dump, *passno, *fstab;
    int state;
    bool boot, backup, opts_no_log;
} Mount;

static Str escape(Arena *arena, const char *field) {
    Buf out = {.arena = arena};
    for (; field && *field; field++)
        if (strchr(" \t\n\\&", *field))
            buf_format(&out, "\\%03o", (unsigned)*field);
        else
            buf_add_char(&out, *field);
    return buf_str(&out);
}

static StrList wanted_entry(Arena *arena, const Mount *mount) {
    const char *columns[] = {mount->src,  mount->path, mount->fstype,
                             mount->opts, mount->dump, mount->passno};
    StrList entry = {0};
    for (size_t i = 0; i < COUNT_OF(columns); i++)
        vec_push(arena, &entry, escape(arena, columns[i]));
    return entry;
}

/* Inside a device, such as "sshfs#host:/", a "#" starts no comment. */
static StrList columns_of(Arena *arena, Str line) {
    StrList columns = {0};
    Str device;
    if (!str_next_word(&line, &device) || str_starts_with(device, S("#")))
        return columns;
    vec_push(arena, &columns, device);
    StrList others = uncommented_words(arena, line);
    for (size_t i = 0; i < others.count; i++)
        vec_push(arena, &columns, others.items[i]);
    return columns;
}

/* Swap areas all have the mount point "none", so their device tells them apart. */
static bool is_entry_for(StrList entry, StrList wanted) {
    if (entry.count <= MOUNT_OPTIONS || entry.count > MOUNT_COLUMNS ||
        !str_equal(entry.items[MOUNT_POINT], wanted.items[MOUNT_POINT]))
        return false;
    bool swap = str_is(entry.items[MOUNT_POINT], "none") && str_is(entry.items[MOUNT_TYPE], "swap");
    Str device = wanted.items[MOUNT_DEVICE];
    return !swap || !device.len || str_equal(entry.items[MOUNT_DEVICE], device);
}

static bool entry_equal(StrList entry, StrList wanted) {
    for (size_t i = 0; i < MOUNT_COLUMNS; i++)
        if (!str_equal(i < entry.count ? entry.items[i] : S("0"), wanted.items[i]))
            return false;
    return true;
}

static bool ensure_entry(Edit *fstab, const Mount *mount, bool present, Error *err) {
    Arena *arena = fstab->task->arena;
    StrList wanted = wanted_entry(arena, mount), lines = lines_split(arena, fstab->text);
    Str new_line = present ? str_format(arena, "%s\n", str_join(arena, wanted, S(" ")).ptr) : S("");
    bool found = false, changed = false;
    for (size_t i = 0; i < lines.count; i++) {
        StrList entry = columns_of(arena, lines.items[i]);
        if (!is_entry_for(entry, wanted))
            continue;
        found = true;
        if (!present || !entry_equal(entry, wanted)) {
            lines.items[i] = new_line;
            changed = true;
        }
    }
    if (present && !found) {
        vec_push(arena, &lines, new_line);
        changed = true;
    }
    if (!changed)
        return true;
    /* Options that hold a password stay out of the diff. */
    fstab->task->diff_mode &= !mount->opts_no_log;
    return edit_write(fstab, lines_join(arena, lines), err);
}

/* Others may have edited the file since it held `before`, so only this entry's lines go back. */
static bool restore_entry(Task *task, const Mount *mount, Str before, Error *err) {
    Arena *arena = task->arena;
    Edit fstab;
    if (!settings_open(task, mount->fstab, false, &fstab, err))
        return false;
    StrList wanted = wanted_entry(arena, mount), lines = lines_split(arena, fstab.text);
    StrList old_lines = lines_split(arena, before);
    for (size_t i = 0, old = 0; i < lines.count; i++) {
        if (!is_entry_for(columns_of(arena, lines.items[i]), wanted))
            continue;
        while (old < old_lines.count &&
               !is_entry_for(columns_of(arena, old_lines.items[old]), wanted))
            old++;
        lines.items[i] = old < old_lines.count ? old_lines.items[old++] : S("");
    }
    return edit_write(&fstab, lines_join(arena, lines), err);
}

/* NULL if nothing is mounted there. */
static const ActiveMount *mounted_at(Arena *arena, const char *path) {
    const char *real = path_real(arena, path);
    ActiveMountList mounts = active_mounts(arena);
    for (size_t i = mounts.count; i--;)
        if (str_is(mounts.items[i].point, real))
            return &mounts.items[i];
    return NULL;
}

static bool run_tool(Task *task, const char *const *argv, const char *doing, const Mount *mount,
                     Error *err) {
    Outcome ran = {0};
    if (!task_in_check_mode(task) && !task_try(task, (Program){.argv = argv}, &ran, err))
        return false;
    if (ran.status == 0) {
        task_changed(task);
        return true;
    }
    Str said = str_format(task->arena, "%s%s", ran.out.ptr, ran.err.ptr);
    if (mount->opts_no_log)
        said = str_replace(task->arena, said, str_from(mount->opts), S("********"));
    return fail(err, "Error %s %s: %s", doing, mount->path, said.ptr);
}

static bool run_umount(Task *task, const Mount *mount, Error *err) {
    return run_tool(task, WORDS("umount", "--", mount->path), "unmounting", mount, err);
}

/* `options` may be NULL. */
static bool run_mount(Task *task, const Mount *mount, const char *options, Error *err) {
    Argv argv = argv_new(task->arena, "mount");
    argv_add_option(&argv, "-o", options);
    if (mount->state == EPHEMERAL)
        argv_add(&argv, "-t", mount->fstype, "--", mount->src, mount->path);
    else if (strcmp(mount->fstab, "/etc/fstab") != 0)
        argv_add(&argv, "-T", mount->fstab, "--", mount->path);
    else
        argv_add(&argv, "--", mount->path);
    return run_tool(task, argv.items, mount->state == REMOUNTED ? "remounting" : "mounting", mount,
                    err);
}

/* The options that do not come from fstab, or NULL. */
static const char *own_options(const Mount *mount) {
    bool own = mount->state == EPHEMERAL || mount->state == REMOUNTED;
    return own && strcmp(mount->opts, "defaults") != 0 ? mount->opts : NULL;
}

/* What cannot be changed in place is unmounted and mounted, unless that would lose options. */
static bool remount(Task *task, const Mount *mount, Error *err) {
    const char *own = own_options(mount);
    if (run_mount(task, mount, own ? str_format(task->arena, "remount,%s", own).ptr : "remount",
                  err))
        return true;
    if (own && mount->state == REMOUNTED)
        return fail_context(err, "Options were specified with remounted, but the remount command "
                                 "failed");
    return run_umount(task, mount, err) && run_mount(task, mount, own, err);
}

/* A mount point that was made for a mount that then fails is removed again. */
static bool first_mount(Task *task, const Mount *mount, Error *err) {
    Arena *arena = task->arena;
    StrList missing = {0};
    for (const char *path = path_absolute(arena, mount->path);
         !task_in_check_mode(task) && !file_exists(path); path = path_parent(arena, path))
        vec_push(arena, &missing, str_from(path));
    if ((!missing.count || folder_make(mount->path, 0777, err)) &&
        run_mount(task, mount, own_options(mount), err))
        return true;
    for (size_t i = 0; i < missing.count; i++)
        rmdir(missing.items[i].ptr);
    return false;
}

static bool has_source(Arena *arena, const ActiveMount *active, const char *source) {
    struct stat from, to;
    return str_is(active->device, source) || str_is(active->device, path_real(arena, source)) ||
           (stat(source, &from) == 0 && stat(active->point.ptr, &to) == 0 &&
            file_is_same(&from, &to));
}

static bool mount_ephemeral(Task *task, const Mount *mount, const ActiveMount *active, Error *err) {
    if (!active)
        return first_mount(task, mount, err);
    if (!has_source(task->arena, active, mount->src))
        return fail(err, "Ephemeral mount point is already mounted with a different source than "
                         "the specified one. Failing in order to prevent an unwanted unmount or "
                         "override operation.");
    return remount(task, mount, err);
}

/* An entry that cannot be mounted could stop the next boot, so it does not stay. */
static bool mount_lasting(Edit *fstab, const Mount *mount, bool active, Error *err) {
    Task *task = fstab->task;
    if (!ensure_entry(fstab, mount, true, err))
        return false;
    bool edited = task_has_changed(task);
    if (active ? !edited || remount(task, mount, err) : first_mount(task, mount, err))
        return true;
    Task quiet = task_quiet(task);
    Error undoing = {.arena = task->arena};
    if (edited && !restore_entry(&quiet, mount, fstab->text, &undoing))
        task_warn(task, "%s keeps the new entry: %s", mount->fstab, undoing.message.ptr);
    else
        task_set_bool(task, "changed", false);
    return false;
}

static bool remove_mount(Edit *fstab, const Mount *mount, bool active, Error *err) {
    Task *task = fstab->task;
    if (!ensure_entry(fstab, mount, false, err))
        return false;
    if (!task_has_changed(task) || task_in_check_mode(task))
        return true;
    if (active && !run_umount(task, mount, err))
        return false;
    return !file_exists(mount->path) || rmdir(mount->path) == 0 ||
           fail_errno(err, "Error rmdir %s", mount->path);
}

static void describe(Task *task, const Mount *mount) {
    task_set_string(task, "name", mount->path);
    task_set_string(task, "opts",
                    mount->opts_no_log ? "VALUE_SPECIFIED_IN_NO_LOG_PARAMETER" : mount->opts);
    task_set_string(task, "dump", mount->dump);
    task_set_string(task, "passno", mount->passno);
    task_set_string(task, "fstab", mount->fstab);
    task_set_string(task, "boot", mount->boot ? "yes" : "no");
    task_set_string(task, "backup_file", "");
    if (mount->src)
        task_set_string(task, "src", mount->src);
    if (mount->fstype)
        task_set_string(task, "fstype", mount->fstype);
}

static bool mount_apply(Task *task, const void *args, Error *err) {
    Mount mount = *(const Mount *)args;
    Arena *arena = task->arena;
    if (mount.state <= EPHEMERAL && (!mount.src || !mount.fstype))
        return fail(err, "state is %s but all of the following are missing: %s",
                    states[mount.state],
                    mount.src      ? "fstype"
                    : mount.fstype ? "src"
                                   : "src, fstype");
    if (!*mount.opts)
        mount.opts = "defaults";
    if (!*mount.path || (mount.state <= PRESENT &&
                         (!*mount.src || !*mount.fstype || !*mount.dump || !*mount.passno)))
        return fail(err, "a column of fstab cannot be empty");
    if (strlist_has(str_split(arena, str_from(mount.opts), S(",")), S("noauto")))
        mount.boot = false;
    else if (!mount.boot && mount.state != EPHEMERAL)
        mount.opts = str_format(arena, "%s,noauto", mount.opts).ptr;
    describe(task, &mount);

    const ActiveMount *active = mounted_at(arena, mount.path);
    if (mount.state == EPHEMERAL)
        return mount_ephemeral(task, &mount, active, err);
    if (mount.state == REMOUNTED)
        return remount(task, &mount, err);
    if (mount.state == UNMOUNTED)
        return !active || run_umount(task, &mount, err);
    Edit fstab;
    if (!settings_open(task, mount.fstab, mount.backup, &fstab, err))
        return false;
    if (mount.state == MOUNTED)
        return mount_lasting(&fstab, &mount, active, err);
    if (mount.state == ABSENT)
        return remove_mount(&fstab, &mount, active, err);
    return ensure_entry(&fstab, &mount, mount.state == PRESENT, err);
}

MODULE(module_mount) = {
    .name = "ansible.posix.mount",
    .summary = "Mounts file systems and keeps their entries in fstab.",
    .notes = "`mounted` and `absent` act on both fstab and the mount; `present` and "
             "`absent_from_fstab` on fstab alone; the other states on the mount alone. "
             "`remounted` and `ephemeral` always report a change.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(Mount, path, .required = true, .aliases = WORDS("name"),
                 .help = "The mount point."),
        ARG_CHOICE(Mount, state, .required = true, .choices = states, .help = "What to ensure."),
        ARG_PATH(Mount, src, .help = "The device, share or folder to mount."),
        ARG_STR(Mount, fstype, .help = "The type of file system."),
        ARG_STR(Mount, opts, .unlogged = true, .fallback = "defaults",
                .help = "Mount options, joined by commas."),
        ARG_BOOL(Mount, opts_no_log, .fallback = "no",
                 .help = "Keeps the options out of the result, and shows no diff."),
        ARG_STR(Mount, dump, .fallback = "0", .help = "The fifth column of fstab."),
        ARG_STR(Mount, passno, .fallback = "0", .help = "The order of checking at boot."),
        ARG_BOOL(Mount, boot, .fallback = "yes", .help = "No adds the option noauto."),
        ARG_STR(Mount, fstab, .fallback = "/etc/fstab", .help = "The table to edit."),
        ARG_BOOL(Mount, backup, .fallback = "no", .help = "Keeps a dated copy of the table.")),
    .args_size = sizeof(Mount),
    .apply = mount_apply,
};
