#include "base/file.h"
#include "module/packages/packages.h"
#include "module/packages/tool.h"

typedef struct {
    StrList name, repository;
    int state;
    const char *world;
    bool available, no_cache, update_cache, upgrade;
} Apk;

static const PackageTool apk_tool = {
    "apk", WORDS("Unable to lock database: temporary error",
                 "Unable to lock database: Resource temporarily unavailable")};

/* Each step is a line such as "(1/2) Installing musl (1.2.4-r2)". */
static void report_steps(Task *task, Str output) {
    Value *names = list_new(task->arena), *steps = list_new(task->arena);
    for (Str line, count, verb, name; str_next_line(&output, &line);) {
        if (!str_starts_with(line, S("(")) || !str_cut(line, S(") "), &count, &line))
            continue;
        list_push(task->arena, steps, value_string(task->arena, line));
        if (str_next_word(&line, &verb) && str_next_word(&line, &name))
            list_push(task->arena, names, value_string(task->arena, name));
    }
    task_set(task, "packages", names);
    if (steps->count) {
        task_changed(task);
        task_diff_lines(task, steps);
    }
}

static bool run(Task *task, const Apk *apk, const char *const *command, StrList targets,
                Error *err) {
    Argv argv = argv_new(task->arena, "apk");
    argv_add_if(&argv, apk->no_cache, "--no-cache");
    for (size_t i = 0; i < apk->repository.count; i++)
        argv_add(&argv, "--repository", apk->repository.items[i].ptr);
    if (apk->repository.count)
        argv_add(&argv, "--repositories-file", "/dev/null");
    argv_add_words(&argv, command);
    argv_add_if(&argv, task_in_check_mode(task), "--simulate");
    argv_add_if(&argv, targets.count, "--");
    argv_add_list(&argv, targets);
    Outcome outcome;
    if (!tool_run(task, &apk_tool, (Program){.argv = argv.items}, &outcome, err))
        return false;
    tool_report(task, &outcome);
    report_steps(task, outcome.out);
    return true;
}

/* Without its "@TAG" and its condition on the version. */
static Str bare_name(Str target) {
    return str_slice(target, 0, strcspn(target.ptr, "@<=>~"));
}

/* The world file lists what was asked for, as opposed to what came as a dependency. */
static bool is_in_world(Arena *arena, Str world, Str target) {
    for (Str entry; str_next_word(&world, &entry);)
        if (str_equal(entry, target) || str_equal(bare_name(str_copy(arena, entry)), target))
            return true;
    return false;
}

static bool change_packages(Task *task, const Apk *apk, Error *err) {
    Arena *arena = task->arena;
    PackageGoal goal = package_goal(apk->state);
    PackageSet installed;
    Str world = {0};
    if (!packages_installed(task, package_format_find(S("apk")), &installed, err) ||
        (goal != GOAL_ABSENT && !file_read(arena, apk->world, &world, err)))
        return false;
    StrList names = package_names(arena, apk->name), targets = {0};
    bool extends_world = false;
    for (size_t i = 0; i < names.count; i++) {
        bool found = packages_provider(&installed, bare_name(names.items[i]));
        bool asked_for = is_in_world(arena, world, names.items[i]);
        extends_world |= goal != GOAL_ABSENT && found && !asked_for;
        if (goal == GOAL_ABSENT ? found : goal == GOAL_LATEST || !found || !asked_for)
            vec_push(arena, &targets, names.items[i]);
    }
    const char *const *command = goal == GOAL_ABSENT
                                     ? WORDS("del", "--purge")
                                     : WORDS("add", goal == GOAL_LATEST ? "--upgrade" : NULL);
    if (targets.count && !run(task, apk, command, targets, err))
        return false;
    if (extends_world)
        task_changed(task);
    const char *verb = goal == GOAL_ABSENT ? "removed" : "installed";
    task_set(task, "msg",
             task_has_changed(task) ? value_format(arena, "%s %s package(s)", verb,
                                                   str_join(arena, targets, S(" ")).ptr)
                                    : value_format(arena, "package(s) already %s", verb));
    return true;
}

static bool apk_apply(Task *task, const void *args, Error *err) {
    const Apk *apk = args;
    StrList none = {0};
    if (!apk->name.items && !apk->upgrade && !apk->update_cache)
        return fail(err, "one of the following is required: name, update_cache, upgrade");
    if (apk->update_cache && !task_in_check_mode(task) &&
        !run(task, apk, WORDS("update"), none, err))
        return false;
    if (apk->name.items)
        return change_packages(task, apk, err);
    if (!apk->upgrade) {
        task_changed(task);
        task_set_string(task, "msg", "updated repository indexes");
        return true;
    }
    if (!run(task, apk, WORDS("upgrade", apk->available ? "--available" : NULL), none, err))
        return false;
    task_set_string(task, "msg",
                    task_has_changed(task) ? "upgraded packages" : "packages already upgraded");
    return true;
}

MODULE(module_apk) = {
    .name = "community.general.apk",
    .summary = "Installs, upgrades or removes packages on Alpine Linux.",
    .notes = "It follows apk's documentation, and is not tested with apk itself.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args =
        ARGS(ARG_STRINGS(Apk, name, .excludes = WORDS("upgrade"),
                         .help = "Packages, as NAME, NAME=VERSION or NAME@TAG."),
             ARG_CHOICE(Apk, state, .choices = package_states, .fallback = "present",
                        .help = "What should hold for them."),
             ARG_BOOL(Apk, upgrade, .fallback = "no", .help = "Upgrades everything."),
             ARG_BOOL(Apk, available, .fallback = "no",
                      .help = "Has that prefer the repositories' versions to the installed ones."),
             ARG_BOOL(Apk, update_cache, .fallback = "no", .help = "Updates the indexes first."),
             ARG_BOOL(Apk, no_cache, .fallback = "no", .help = "Leaves the local cache out."),
             ARG_STRINGS(Apk, repository, .help = "Repositories to use instead of the host's."),
             ARG_PATH(Apk, world, .fallback = "/etc/apk/world",
                      .help = "The file that lists the packages that were asked for.")),
    .args_size = sizeof(Apk),
    .apply = apk_apply,
};
