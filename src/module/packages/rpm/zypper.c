#include "module/packages/rpm/rpm.h"

enum { STATE_DIST_UPGRADE = 5 };
enum { TYPE_PACKAGE, TYPE_PATCH };
enum { EXIT_REBOOT = 102, EXIT_RESTART = 103 };
enum { EXIT_REPOSITORY_SKIPPED = 106, EXIT_SCRIPT_FAILED = 107 };

static const char *const states[] = {PACKAGE_STATES, "dist-upgrade", NULL};
static const char *const types[] = {"package",    "patch",       "pattern", "product",
                                    "srcpackage", "application", NULL};

typedef struct {
    StrList name;
    int state, type;
    const char *extra_args, *extra_args_precommand;
    bool allow_vendor_change, auto_import_keys, clean_deps, disable_gpg_check, disable_recommends;
    bool force, force_resolution, oldpackage, quiet, replacefiles, simple_errors, skip_post_errors;
    bool update_cache;
} Zypper;

static bool start_command(Task *task, const Zypper *zypper, const char *command, Argv *argv,
                          Error *err) {
    bool removes = strcmp(command, "remove") == 0;
    *argv = argv_new(task->arena, "zypper", "--non-interactive", "--xmlout");
    argv_add_if(argv, zypper->quiet, "--quiet");
    argv_add_if(argv, zypper->disable_gpg_check && !removes, "--no-gpg-checks");
    argv_add_if(argv, zypper->auto_import_keys && !removes, "--gpg-auto-import-keys");
    if (!argv_add_split(argv, zypper->extra_args_precommand, err))
        return false;
    argv_add(argv, command);
    return true;
}

static bool add_options(Task *task, const Zypper *zypper, Str command, Argv *argv, Error *err) {
    bool installs = str_is(command, "install"), removes = str_is(command, "remove");
    if (installs || removes || str_is(command, "update"))
        argv_add(argv, "--type", types[zypper->type]);
    argv_add_if(argv, task_in_check_mode(task), "--dry-run");
    argv_add_if(argv, !removes, "--auto-agree-with-licenses");
    argv_add_if(argv, !removes && zypper->disable_recommends, "--no-recommends");
    argv_add_if(argv, !removes && zypper->replacefiles, "--replacefiles");
    argv_add_if(argv, installs && zypper->force, "--force");
    argv_add_if(argv, removes && zypper->clean_deps, "--clean-deps");
    argv_add_if(argv, zypper->force_resolution, "--force-resolution");
    argv_add_if(argv, str_is(command, "dist-upgrade") && zypper->allow_vendor_change,
                "--allow-vendor-change");
    return argv_add_split(argv, zypper->extra_args, err);
}

static Str between(Str text, Str start, Str end) {
    Str before, inside;
    str_cut(text, start, &before, &text);
    str_cut(text, end, &inside, &text);
    return inside;
}

static Str unescape(Arena *arena, Str text) {
    const char *const *pair =
        WORDS("&apos;", "'", "&quot;", "\"", "&lt;", "<", "&gt;", ">", "&amp;", "&");
    for (; *pair; pair += 2)
        text = str_replace(arena, text, str_from(pair[0]), str_from(pair[1]));
    return text;
}

static bool fail_with_messages(Task *task, const Zypper *zypper, Outcome outcome, Error *err) {
    Buf messages = {.arena = task->arena};
    for (Str rest = outcome.out, before; str_cut(rest, S("<message "), &before, &rest);)
        buf_format(&messages, "%s\n",
                   unescape(task->arena, between(rest, S(">"), S("</message>"))).ptr);
    if (zypper->simple_errors)
        outcome.out = buf_str(&messages);
    tool_report(task, &outcome);
    task_set_int(task, "rc", outcome.status);
    return fail(err, "Zypper run command failed with return code %d: %.*s", outcome.status,
                STR_ARG(str_trim(messages.len ? buf_str(&messages) : outcome.err)));
}

/* The summary has a group for each kind of change: <to-install><solvable name="..."/>... */
static void collect_changes(Arena *arena, Str output, Value *changes) {
    Str rest = between(output, S("<install-summary"), S("</install-summary>")), tag, group = {0};
    while (str_cut(rest, S("<"), &tag, &rest)) {
        Str name;
        str_cut(rest, S(">"), &tag, &name);
        if (str_take_prefix(&tag, S("to-")))
            group = tag;
        else if (str_starts_with(tag, S("solvable ")))
            list_push(arena, changes,
                      value_format(arena, "%.*s: %.*s-%.*s", STR_ARG(group),
                                   STR_ARG(between(tag, S(" name=\""), S("\""))),
                                   STR_ARG(between(tag, S(" edition=\""), S("\"")))));
    }
}

static bool run(Task *task, const Zypper *zypper, const Argv *argv, Error *err) {
    Value *changes = list_new(task->arena);
    Outcome outcome;
    /* After zypper has updated itself, it asks to be started once more. */
    for (int round = 0; round == 0 || (round == 1 && outcome.status == EXIT_RESTART); round++) {
        if (!tool_try(task, &rpm_tool, PACKAGE_LOCK_SECONDS, (Program){.argv = argv->items},
                      &outcome, err))
            return false;
        collect_changes(task->arena, outcome.out, changes);
    }
    int status = outcome.status;
    if (status != 0 && status != EXIT_REBOOT && status != EXIT_RESTART &&
        status != EXIT_REPOSITORY_SKIPPED &&
        !(status == EXIT_SCRIPT_FAILED && zypper->skip_post_errors))
        return fail_with_messages(task, zypper, outcome, err);
    task_set_int(task, "rc", status);
    if (changes->count) {
        task_changed(task);
        task_diff_lines(task, changes);
    }
    return true;
}

static bool transact(Task *task, const Zypper *zypper, const char *command, RpmRequests requests,
                     Error *err) {
    Argv argv;
    if (!start_command(task, zypper, command, &argv, err) ||
        !add_options(task, zypper, str_from(command), &argv, err))
        return false;
    bool older = zypper->oldpackage;
    for (size_t i = 0; i < requests.count; i++)
        older |= requests.items[i].relation.ptr && !requests.items[i].is_file;
    argv_add_if(&argv, older && strcmp(command, "install") == 0, "--oldpackage");
    argv_add_if(&argv, requests.count, "--");
    for (size_t i = 0; i < requests.count; i++) {
        const RpmRequest *request = &requests.items[i];
        bool by_name = request->is_file && strcmp(command, "remove") == 0;
        argv_add(&argv, by_name ? request->name.ptr : request->text.ptr);
    }
    task_set_text(task, "cmd", argv_show(&argv));
    return run(task, zypper, &argv, err);
}

/* NULL unless the task has zypper work on another system than the running one. */
static bool find_root(Arena *arena, const Zypper *zypper, const char **root, Error *err) {
    Argv options = argv_new(arena, NULL);
    if (!argv_add_split(&options, zypper->extra_args_precommand, err))
        return false;
    *root = NULL;
    for (size_t i = 0; i < options.count; i++) {
        Str name, value;
        bool joined = str_cut(str_from(options.items[i]), S("="), &name, &value);
        if (str_is_one_of(name, WORDS("--root", "-R", "--installroot")))
            *root = joined ? value.ptr : options.items[i + 1];
    }
    return true;
}

/* Leaves out the requests that rpm's database shows to be met. */
static bool drop_met(Task *task, const Zypper *zypper, PackageGoal goal, RpmRequests *requests,
                     Error *err) {
    if (zypper->type != TYPE_PACKAGE || goal == GOAL_LATEST)
        return true;
    PackageSet installed = {0};
    const char *root;
    if (!find_root(task->arena, zypper, &root, err) ||
        !rpm_read_installed(task, root, &installed, err))
        return false;
    size_t kept = 0;
    for (size_t i = 0; i < requests->count; i++) {
        const RpmRequest *request = &requests->items[i];
        bool found = rpm_find(task->arena, &installed, request);
        if (goal == GOAL_ABSENT ? found : !found || has_wildcard(request->name))
            requests->items[kept++] = *request;
    }
    requests->count = kept;
    return true;
}

static bool zypper_apply(Task *task, const void *args, Error *err) {
    const Zypper *zypper = args;
    RpmRequests requests = {0};
    if (!rpm_parse_requests(task, zypper->name, (DownloadOptions){0}, &requests, err))
        return false;
    /* Even after "--", zypper reads these marks as orders to remove or to install. */
    for (size_t i = 0; i < requests.count; i++)
        if (strchr("-!+~", *requests.items[i].text.ptr))
            return fail(err, "No provider of '%s' found.", requests.items[i].text.ptr);
    task_set(task, "name", list_of_strings(task->arena, zypper->name));
    task_set_string(task, "state", states[zypper->state]);
    task_set_bool(task, "update_cache", zypper->update_cache);
    task_set_int(task, "rc", 0);
    Argv refresh;
    if (zypper->update_cache && !task_in_check_mode(task) &&
        !(start_command(task, zypper, "refresh", &refresh, err) &&
          run(task, zypper, &refresh, err)))
        return false;

    bool everything = requests.count == 1 && str_is(requests.items[0].text, "*");
    RpmRequests none = {0};
    if (zypper->state == STATE_DIST_UPGRADE)
        return everything ? transact(task, zypper, "dist-upgrade", none, err)
                          : fail(err, "Can not dist-upgrade specific packages.");
    PackageGoal goal = package_goal(zypper->state);
    if (everything && goal == GOAL_LATEST)
        return transact(task, zypper, zypper->type == TYPE_PATCH ? "patch" : "update", none, err);
    if (goal == GOAL_ABSENT && (everything || zypper->type == TYPE_PATCH))
        return fail(err, "Can not remove %s.", everything ? "'*'" : "patches");
    return drop_met(task, zypper, goal, &requests, err) &&
           (!requests.count ||
            transact(task, zypper, goal == GOAL_ABSENT ? "remove" : "install", requests, err));
}

static const ArgSpec zypper_args[] = {
    ARG_STRINGS(Zypper, name, .required = true, .aliases = WORDS("pkg"),
                .help = "Packages, as NAME or NAME>=VERSION, files or URLs; * for all."),
    ARG_CHOICE(Zypper, state, .choices = states, .fallback = "present",
               .help = "What should hold for them."),
    ARG_CHOICE(Zypper, type, .choices = types, .fallback = "package", .help = "What they name."),
    ARG_BOOL(Zypper, update_cache, .fallback = "no", .aliases = WORDS("refresh"),
             .help = "Refreshes the repositories first."),
    ARG_BOOL(Zypper, disable_recommends, .fallback = "yes", .help = "Takes only what is needed."),
    ARG_BOOL(Zypper, disable_gpg_check, .fallback = "no", .help = "Accepts what is not signed."),
    ARG_BOOL(Zypper, auto_import_keys, .fallback = "no", .help = "Trusts repositories' new keys."),
    ARG_BOOL(Zypper, force, .fallback = "no",
             .help = "Accepts a lower version, or another vendor or architecture."),
    ARG_BOOL(Zypper, force_resolution, .fallback = "no", .help = "Lets zypper settle conflicts."),
    ARG_BOOL(Zypper, oldpackage, .fallback = "no",
             .help = "Accepts a lower version, as naming a version does."),
    ARG_BOOL(Zypper, replacefiles, .fallback = "no", .help = "Overwrites other packages' files."),
    ARG_BOOL(Zypper, allow_vendor_change, .fallback = "no",
             .help = "Lets dist-upgrade switch vendors."),
    ARG_BOOL(Zypper, clean_deps, .fallback = "no", .help = "Removes unneeded dependencies too."),
    ARG_BOOL(Zypper, skip_post_errors, .fallback = "no",
             .help = "Goes on when a package's script fails."),
    ARG_BOOL(Zypper, quiet, .fallback = "yes", .help = "Has zypper say less."),
    ARG_BOOL(Zypper, simple_errors, .fallback = "no", .help = "Returns messages instead of XML."),
    ARG_STR(Zypper, extra_args, .help = "More options for zypper's command."),
    ARG_STR(Zypper, extra_args_precommand, .help = "More options for zypper itself."),
    {0},
};

MODULE(module_zypper) = {
    .name = "community.general.zypper",
    .summary = "Installs, upgrades or removes packages on SUSE.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = zypper_args,
    .args_size = sizeof(Zypper),
    .apply = zypper_apply,
};
