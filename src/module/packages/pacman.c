/* Reads pacman's database, has pacman print its plan, and runs it only if that is not empty. */
#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "module/network/download.h"
#include "module/packages/packages.h"
#include "module/packages/tool.h"

enum { REASON_DEPENDENCY, REASON_EXPLICIT };
enum { REASON_FOR_ALL, REASON_FOR_NEW };

typedef struct {
    StrList name;
    int state, reason, reason_for;
    const char *executable, *extra_args, *upgrade_extra_args, *update_cache_extra_args;
    bool force, remove_nosave, update_cache, upgrade;
} Pacman;

typedef struct {
    Task *task;
    const Pacman *pacman;
    PackageSet installed; /* before the task */
    Value *packages;      /* the names of those that change */
    Buf before, after;
} Session;

static const PackageTool pacman_tool = {"pacman", WORDS("unable to lock database")};
static const char sync_path[] = "/var/lib/pacman/sync";

static bool run(Session *session, const Argv *options, const char *const *more, StrList targets,
                Outcome *outcome, Error *err) {
    Argv argv = argv_new(session->task->arena, session->pacman->executable, "--noconfirm");
    argv_add_words(&argv, options->items);
    argv_add_words(&argv, more);
    argv_add(&argv, "--");
    argv_add_list(&argv, targets);
    return tool_run(session->task, &pacman_tool, (Program){.argv = argv.items}, outcome, err);
}

static void record_change(Session *session, Str name, Str new_version) {
    Arena *arena = session->task->arena;
    const Package *old = packages_provider(&session->installed, name);
    if (old && str_equal(old->name, name))
        buf_format(&session->before, "%.*s-%.*s\n", STR_ARG(name), STR_ARG(old->version));
    if (new_version.len)
        buf_format(&session->after, "%.*s-%.*s\n", STR_ARG(name), STR_ARG(new_version));
    list_push(arena, session->packages, value_string(arena, name));
    task_changed(session->task);
}

static bool transact(Session *session, const char *const *operation, const char *extra,
                     StrList targets, Error *err) {
    Argv options = argv_of_words(session->task->arena, operation);
    bool removes = strcmp(operation[0], "--remove") == 0;
    Outcome plan, outcome;
    if (!argv_add_split(&options, extra, err) ||
        !run(session, &options, WORDS("--print-format", "planned %n %v"), targets, &plan, err))
        return false;
    if (!str_contains(plan.out, S("planned ")))
        return true;
    /* pacman refuses --nosave when it only prints. */
    const char *nosave = removes && session->pacman->remove_nosave ? "--nosave" : NULL;
    if (!task_in_check_mode(session->task)) {
        if (!run(session, &options, WORDS("--noprogressbar", nosave), targets, &outcome, err))
            return false;
        tool_report(session->task, &outcome);
    }
    for (Str line, name; str_next_line(&plan.out, &line);)
        if (str_take_prefix(&line, S("planned ")) && str_cut(line, S(" "), &name, &line))
            record_change(session, name, removes ? (Str){0} : line);
    return true;
}

static bool is_file(Str target) {
    return is_url(target.ptr) || str_contains(str_from(path_name(target.ptr)), S(".pkg.tar"));
}

/* A name may follow its repository's, and a file is NAME-VERSION-RELEASE-ARCHITECTURE.pkg.tar. */
static Str package_name(Str target) {
    Str name = str_from(path_name(target.ptr));
    for (int dash = 0; dash < 3 && is_file(target); dash++)
        name = str_slice(name, 0, str_find_last(name, S("-")));
    return name;
}

static bool set_reasons(Session *session, StrList targets, Error *err) {
    const Pacman *pacman = session->pacman;
    Task *task = session->task;
    bool as_dependency = pacman->reason == REASON_DEPENDENCY;
    StrList names = {0};
    for (size_t i = 0; i < targets.count && pacman->reason != CHOICE_UNSET; i++) {
        Str name = package_name(targets.items[i]);
        const Package *old = packages_provider(&session->installed, name);
        if (old ? pacman->reason_for == REASON_FOR_ALL &&
                      str_contains(old->record, S("%REASON%\n1")) != as_dependency
                : as_dependency && list_has_string(session->packages, name))
            vec_push(task->arena, &names, str_copy(task->arena, old ? old->name : name));
    }
    if (names.count == 0)
        return true;
    Argv options = argv_new(task->arena, "--database");
    if (!task_in_check_mode(task) &&
        !run(session, &options, WORDS(as_dependency ? "--asdeps" : "--asexplicit"), names, NULL,
             err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (!list_has_string(session->packages, names.items[i]))
            list_push(task->arena, session->packages, value_string(task->arena, names.items[i]));
    task_changed(task);
    return true;
}

static bool install(Session *session, StrList targets, Error *err) {
    Arena *arena = session->task->arena;
    const Pacman *pacman = session->pacman;
    StrList named = {0}, files = {0};
    for (size_t i = 0; i < targets.count; i++) {
        Str target = targets.items[i];
        if (package_goal(pacman->state) == GOAL_LATEST ||
            !packages_provider(&session->installed, package_name(target)))
            vec_push(arena, is_file(target) ? &files : &named, target);
    }
    return (!named.count ||
            transact(session, WORDS("--sync", "--needed"), pacman->extra_args, named, err)) &&
           (!files.count ||
            transact(session, WORDS("--upgrade", "--needed"), pacman->extra_args, files, err)) &&
           set_reasons(session, targets, err);
}

static bool is_in_group(Arena *arena, const Package *package, Str group) {
    Str before, groups;
    str_cut(package->record, S("%GROUPS%\n"), &before, &groups);
    str_cut(groups, S("\n\n"), &groups, &before);
    return strlist_has(str_split(arena, groups, S("\n")), group);
}

static bool uninstall(Session *session, StrList targets, Error *err) {
    Arena *arena = session->task->arena;
    StrList names = {0};
    for (size_t i = 0; i < session->installed.packages.count; i++) {
        const Package *package = &session->installed.packages.items[i];
        bool named = false;
        for (size_t j = 0; j < targets.count && !named; j++)
            named = str_equal(package->name, package_name(targets.items[j])) ||
                    is_in_group(arena, package, targets.items[j]);
        if (named)
            vec_push(arena, &names, str_copy(arena, package->name));
    }
    return !names.count ||
           transact(session, WORDS("--remove", session->pacman->force ? "-dd" : NULL),
                    session->pacman->extra_args, names, err);
}

static Str digest_of_lists(Arena *arena) {
    Hasher *hasher = hasher_new(arena, HASH_SHA1);
    StrList names = folder_list_optional(arena, sync_path);
    for (size_t i = 0; i < names.count; i++)
        if (str_ends_with(names.items[i], S(".db")))
            hasher_add(hasher,
                       file_read_optional(arena, path_join(arena, sync_path, names.items[i].ptr)));
    return hasher_finish(hasher);
}

static bool update_lists(Session *session, Error *err) {
    Task *task = session->task;
    const Pacman *pacman = session->pacman;
    bool updated = true;
    if (!task_in_check_mode(task)) {
        Str before = digest_of_lists(task->arena);
        Argv options = argv_new(task->arena, "--sync", "--refresh");
        if (!argv_add_split(&options, pacman->update_cache_extra_args, err) ||
            !run(session, &options, WORDS(pacman->force ? "--refresh" : NULL), (StrList){0}, NULL,
                 err))
            return false;
        updated = pacman->force || !str_equal(before, digest_of_lists(task->arena));
    }
    task_set_bool(task, "cache_updated", updated);
    task_set_bool(task, "changed", updated);
    return true;
}

static bool change_packages(Session *session, Error *err) {
    const Pacman *pacman = session->pacman;
    StrList targets = package_names(session->task->arena, pacman->name);
    if (!packages_installed(session->task, package_format_find(S("pacman")), &session->installed,
                            err))
        return false;
    if (pacman->upgrade)
        return transact(session, WORDS("--sync", "--sysupgrade"), pacman->upgrade_extra_args,
                        targets, err);
    return (package_goal(pacman->state) == GOAL_ABSENT ? uninstall : install)(session, targets,
                                                                              err);
}

static bool pacman_apply(Task *task, const void *args, Error *err) {
    const Pacman *pacman = args;
    Arena *arena = task->arena;
    Session session = {task, pacman, {0}, list_new(arena), {.arena = arena}, {.arena = arena}};
    bool has_work = pacman->name.items || pacman->upgrade;
    if (!has_work && !pacman->update_cache)
        return fail(err, "one of the following is required: name, update_cache, upgrade");
    if ((pacman->update_cache && !update_lists(&session, err)) ||
        (has_work && !change_packages(&session, err)))
        return false;
    task_set(task, "packages", session.packages);
    size_t count = list_count(session.packages);
    bool removes = package_goal(pacman->state) == GOAL_ABSENT;
    if (!has_work)
        task_set_string(task, "msg", "Updated package db");
    else if (pacman->upgrade)
        task_set_string(task, "msg", count ? "System upgraded" : "Nothing to upgrade");
    else if (count)
        task_set(
            task, "msg",
            value_format(arena, "%s %zu package(s)", removes ? "Removed" : "Installed", count));
    else
        task_set_string(task, "msg",
                        removes ? "package(s) already absent" : "package(s) already installed");
    if (session.before.len || session.after.len)
        task_diff_text(task, NULL, buf_str(&session.before), buf_str(&session.after));
    return true;
}

MODULE(module_pacman) = {
    .name = "community.general.pacman",
    .summary = "Installs, upgrades or removes packages on Arch Linux.",
    .notes = "pacman itself fetches a URL, so that it checks the signature beside it.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args =
        ARGS(ARG_STRINGS(Pacman, name, .aliases = WORDS("package", "pkg"),
                         .excludes = WORDS("upgrade"), .help = "Packages, groups, files or URLs."),
             ARG_CHOICE(Pacman, state, .choices = package_states, .fallback = "present",
                        .help = "What should hold for them."),
             ARG_BOOL(Pacman, upgrade, .help = "Upgrades everything."),
             ARG_BOOL(Pacman, update_cache, .help = "Refreshes the package lists first."),
             ARG_BOOL(Pacman, force, .fallback = "no",
                      .help = "Removes what others need, and refreshes lists that look current."),
             ARG_BOOL(Pacman, remove_nosave, .fallback = "no",
                      .help = "Keeps no copy of a removed package's configuration."),
             ARG_CHOICE(Pacman, reason, .choices = WORDS("dependency", "explicit"),
                        .help = "Why pacman should think that they are installed."),
             ARG_CHOICE(Pacman, reason_for, .choices = WORDS("all", "new"), .fallback = "new",
                        .help = "Which of them get that reason."),
             ARG_STR(Pacman, executable, .fallback = "pacman", .help = "The program to run."),
             ARG_STR(Pacman, extra_args, .help = "More options for installing and removing."),
             ARG_STR(Pacman, upgrade_extra_args, .help = "More options for upgrading."),
             ARG_STR(Pacman, update_cache_extra_args, .help = "More options for refreshing.")),
    .args_size = sizeof(Pacman),
    .apply = pacman_apply,
};
