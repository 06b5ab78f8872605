/* Runs rsync. The action has put the far host into `src` or `dest`, and says how to log in. */
#include "base/argv.h"
#include "base/path.h"
#include "module/module.h"

#define CHANGE_MARK "<<CHANGED>>"

typedef struct {
    const char *src, *dest, *private_key, *rsync_path;
    int mode;
    int64_t dest_port, rsync_timeout;
    StrList rsync_opts, link_dest;
    Maybe recursive, links, perms, times, owner, group;
    bool archive, checksum, compress, copy_links, delay_updates, delete, dirs, existing_only,
        partial;
    bool set_remote_user, use_ssh_args, verify_host, ssh_connection_multiplexing;
} Synchronize;

static void add_extra(Argv *argv, const Value *words) {
    for (size_t i = 0; i < list_count(words); i++)
        argv_add(argv, value_text(words->items[i]).ptr);
}

static void add_switches(Argv *argv, const Synchronize *args) {
    const struct {
        Maybe wanted;
        const char *name;
    } parts[] = {{args->recursive, "recursive"}, {args->links, "links"}, {args->perms, "perms"},
                 {args->times, "times"},         {args->owner, "owner"}, {args->group, "group"}};
    argv_add_if(argv, args->delay_updates, "--delay-updates");
    argv_add(argv, "-F");
    argv_add_if(argv, args->compress, "--compress");
    argv_add_if(argv, args->delete, "--delete-after");
    argv_add_if(argv, args->existing_only, "--existing");
    argv_add_if(argv, args->checksum, "--checksum");
    argv_add_if(argv, args->copy_links, "--copy-links");
    argv_add_if(argv, args->dirs, "--dirs");
    argv_add_if(argv, args->partial, "--partial");
    argv_add_if(argv, args->archive, "--archive");
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (parts[i].wanted == (args->archive ? MAYBE_NO : MAYBE_YES))
            argv_add(
                argv,
                str_format(argv->arena, "--%s%s", args->archive ? "no-" : "", parts[i].name).ptr);
    if (args->rsync_timeout)
        argv_add(argv,
                 str_format(argv->arena, "--timeout=%lld", (long long)args->rsync_timeout).ptr);
}

static bool add_link_folders(Argv *argv, const Synchronize *args, Error *err) {
    Arena *arena = argv->arena;
    argv_add_if(argv, args->link_dest.count, "-H");
    for (size_t i = 0; i < args->link_dest.count; i++) {
        const char *folder =
            path_absolute(arena, path_expand_home(arena, args->link_dest.items[i].ptr));
        if (str_starts_with(str_from(path_absolute(arena, args->dest)),
                            str_format(arena, "%s/", folder)))
            return fail(
                err,
                "Hardlinking into a subdirectory of the source would cause recursion. %s and %s",
                folder, args->dest);
        argv_add(argv, str_format(arena, "--link-dest=%s", folder).ptr);
    }
    return true;
}

static void report(Task *task, Str output) {
    Str text = str_replace(task->arena, output, S(CHANGE_MARK), S(""));
    Value *lines = list_new(task->arena);
    for (Str rest = text, line; str_next_line(&rest, &line);)
        if (line.len)
            list_push(task->arena, lines, value_string(task->arena, line));
    task_set_int(task, "rc", 0);
    task_set_text(task, "msg", text);
    task_set(task, "stdout_lines", lines);
    if (str_contains(output, S(CHANGE_MARK))) {
        task_changed(task);
        task_diff_prepared(task, text);
    }
}

static bool synchronize_apply(Task *task, const void *given, Error *err) {
    const Synchronize *args = given;
    const char *program = value_text(map_get(task->extra, "program")).ptr;
    Argv argv = argv_new(task->arena, program ? program : "rsync"),
         env = argv_new(task->arena, NULL);
    add_switches(&argv, args);
    argv_add_if(&argv, task_in_check_mode(task), "--dry-run");
    add_extra(&argv, map_get(task->extra, "options"));
    add_extra(&env, map_get(task->extra, "environment"));
    if (strlist_has(args->rsync_opts, S("")))
        return fail(
            err, "rsync_opts holds an empty text, which rsync would take for the current folder");
    argv_add_list(&argv, args->rsync_opts);
    if (!add_link_folders(&argv, args, err))
        return false;
    const char *format = "--out-format=" CHANGE_MARK "%i %n%L";
    argv_add(&argv, format, "--", args->src, args->dest);
    task_set_text(task, "cmd", argv_join(&argv));
    Outcome outcome;
    if (!task_run(task, &(Program){.argv = argv.items, .env = env.items}, &outcome, err))
        return false;
    report(task, outcome.out);
    return true;
}

static const ArgSpec synchronize_args[] = {
    ARG_PATH(Synchronize, src, .required = true,
             .help = "What to copy; with a final slash, only its contents."),
    ARG_PATH(Synchronize, dest, .required = true, .help = "Where it goes."),
    ARG_CHOICE(Synchronize, mode, .choices = WORDS("push", "pull"), .fallback = "push",
               .help = "Whether `dest` or `src` is on the task's host."),
    ARG_BOOL(Synchronize, archive, .fallback = "yes",
             .help = "Keeps special files, and is the default of the next six."),
    ARG_MAYBE(Synchronize, recursive, .help = "Goes into folders."),
    ARG_MAYBE(Synchronize, links, .help = "Keeps symbolic links."),
    ARG_MAYBE(Synchronize, perms, .help = "Keeps modes."),
    ARG_MAYBE(Synchronize, times, .help = "Keeps modification times."),
    ARG_MAYBE(Synchronize, owner, .help = "Keeps owners."),
    ARG_MAYBE(Synchronize, group, .help = "Keeps groups."),
    ARG_BOOL(Synchronize, checksum, .fallback = "no",
             .help = "Compares contents, not sizes and times."),
    ARG_BOOL(Synchronize, compress, .fallback = "yes", .help = "Compresses what travels."),
    ARG_BOOL(Synchronize, copy_links, .fallback = "no", .help = "Copies what a link points to."),
    ARG_BOOL(Synchronize, delay_updates, .fallback = "yes",
             .help = "Puts all files in place together at the end."),
    ARG_BOOL(Synchronize, delete, .fallback = "no",
             .help = "Removes from `dest` what `src` lacks."),
    ARG_BOOL(Synchronize, dirs, .fallback = "no",
             .help = "Copies folders without going into them."),
    ARG_BOOL(Synchronize, existing_only, .fallback = "no", .help = "Creates no new files."),
    ARG_BOOL(Synchronize, partial, .fallback = "no",
             .help = "Keeps what arrived of a broken transfer."),
    ARG_STRINGS(Synchronize, link_dest,
                .help = "Folders whose equal files are hard-linked and not copied."),
    ARG_STRINGS(Synchronize, rsync_opts, .help = "More arguments for rsync."),
    ARG_INT(Synchronize, rsync_timeout, .help = "Seconds of silence after which rsync gives up."),
    ARG_STR(Synchronize, rsync_path, .help = "The command that starts rsync on the task's host."),
    ARG_INT(Synchronize, dest_port, .help = "Another SSH port than the host's."),
    ARG_STR(Synchronize, private_key, .help = "Another SSH key than the host's."),
    ARG_BOOL(Synchronize, set_remote_user, .fallback = "yes",
             .help = "With `no`, ssh's configuration picks the user."),
    ARG_BOOL(Synchronize, use_ssh_args, .fallback = "no",
             .help = "A delegate uses the host's SSH arguments too."),
    ARG_BOOL(Synchronize, verify_host, .fallback = "no",
             .help = "Checks the host's key, also from a delegate."),
    ARG_BOOL(Synchronize, ssh_connection_multiplexing, .fallback = "no",
             .help = "Lets ssh use a ControlMaster."),
    {0},
};

MODULE(module_synchronize) = {
    .name = "ansible.posix.synchronize",
    .summary = "Copies a tree with rsync, between the host and the controller or a delegate.",
    .notes =
        "Both ends need rsync. From the controller it logs in as the host's other tasks do, with "
        "the same SSH arguments and host key check. A delegate logs in with a key. `become` "
        "applies on the task's host, and needs a sudo or doas that asks for no password.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = synchronize_args,
    .args_size = sizeof(Synchronize),
    .apply = synchronize_apply,
};
