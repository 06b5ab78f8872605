/* Asks rpm what is installed, and starts dnf only for what rpm cannot settle. */
#include "module/packages/rpm/dnf.h"

#include <ctype.h>

typedef struct {
    StrList install, upgrade, groups;
} Targets;

static bool is_group(const RpmRequest *request) {
    return str_starts_with(request->text, S("@"));
}

static bool is_installed(DnfSession *session, const RpmRequest *request, bool *found, Error *err) {
    *found = rpm_find(session->task->arena, &session->installed, request);
    return *found || request->relation.ptr || is_group(request) || has_wildcard(request->name) ||
           rpm_is_provided(session->task, session->dnf->installroot, request->name, found, err);
}

/* A package of that very name comes before one that only provides it. */
static bool is_met(DnfSession *session, const RpmRequest *request, bool *met, Error *err) {
    Str name = request->name;
    Transaction plan = {0};
    if (!is_installed(session, request, met, err))
        return false;
    if (*met && !strpbrk(name.ptr, "/(") &&
        !rpm_find(session->task->arena, &session->installed, request) &&
        !dnf_plan(session, "install", (StrList){&name, 1, 1}, &plan, err))
        return false;
    for (size_t i = 0; i < plan.count; i++)
        *met &= !str_equal(plan.items[i].name, name);
    return true;
}

/* Only dnf can tell whether "name-1" is a version of "name" or another package. */
static bool may_be_other_version(const PackageSet *installed, const RpmRequest *request) {
    for (size_t i = 0; i < installed->packages.count; i++) {
        Str rest = request->name;
        if (str_take_prefix(&rest, installed->packages.items[i].name) &&
            (rest.len ? str_take_prefix(&rest, S("-")) && isdigit((unsigned char)*rest.ptr)
                      : request->relation.ptr != NULL))
            return true;
    }
    return false;
}

static bool would_downgrade(DnfSession *session, const RpmRequest *request, bool *downgrades,
                            Error *err) {
    Str text = request->text;
    Transaction plan = {0};
    if (may_be_other_version(&session->installed, request) &&
        !dnf_plan(session, "install", (StrList){&text, 1, 1}, &plan, err))
        return false;
    *downgrades = false;
    for (size_t i = 0; i < plan.count; i++)
        *downgrades |= plan.items[i].kind == STEP_DOWNGRADE &&
                       str_starts_with(request->name, plan.items[i].name);
    return true;
}

static bool plan_request(DnfSession *session, const RpmRequest *request, Targets *targets,
                         Error *err) {
    Arena *arena = session->task->arena;
    const Dnf *dnf = session->dnf;
    bool latest = package_goal(dnf->state) == GOAL_LATEST, installed, downgrades = false;
    if (!is_met(session, request, &installed, err))
        return false;
    if (!installed && !dnf->allow_downgrade && !would_downgrade(session, request, &downgrades, err))
        return false;
    if (downgrades || (installed && request->is_file))
        return true;
    bool many = has_wildcard(request->name), everything = latest && str_is(request->text, "*");
    bool has_older = !installed && may_be_other_version(&session->installed, request);
    if (latest && (installed || is_group(request)))
        vec_push(arena, installed ? &targets->upgrade : &targets->groups, request->text);
    if (latest && dnf->update_only && !installed && !has_older)
        list_push(arena, session->results,
                  value_format(arena,
                               "Packages providing %s not installed due to update_only specified",
                               request->text.ptr));
    else if (!installed || (many && !everything && !dnf->update_only))
        vec_push(arena, &targets->install, request->text);
    return true;
}

static bool install(DnfSession *session, RpmRequests requests, Error *err) {
    Targets targets = {0};
    for (size_t i = 0; i < requests.count; i++) {
        /* Not every version of dnf honours "--". */
        if (str_starts_with(requests.items[i].text, S("-")))
            return fail(err, "No package %s available.", requests.items[i].text.ptr);
        if (!plan_request(session, &requests.items[i], &targets, err))
            return false;
    }
    Task *task = session->task;
    if (targets.install.count && !dnf_transact(session, "install", targets.install, err))
        return false;
    /* dnf refuses to upgrade a group that check mode has only pretended to install. */
    for (size_t i = 0;
         i < targets.groups.count && !(task_in_check_mode(task) && task_has_changed(task)); i++)
        vec_push(task->arena, &targets.upgrade, targets.groups.items[i]);
    bool everything = strlist_has(targets.upgrade, S("*"));
    return !targets.upgrade.count ||
           dnf_transact(session, "upgrade", everything ? (StrList){0} : targets.upgrade, err);
}

static bool uninstall(DnfSession *session, RpmRequests requests, Error *err) {
    Arena *arena = session->task->arena;
    StrList targets = {0};
    for (size_t i = 0; i < requests.count; i++) {
        const RpmRequest *request = &requests.items[i];
        size_t earlier = targets.count;
        for (size_t j = 0; j < session->installed.packages.count; j++)
            if (rpm_matches(arena, &session->installed.packages.items[j], request))
                vec_push(arena, &targets,
                         rpm_full_name(arena, &session->installed.packages.items[j]));
        bool provided = false;
        if (targets.count == earlier && !is_installed(session, request, &provided, err))
            return false;
        if (provided || is_group(request))
            vec_push(arena, &targets, request->text);
    }
    return (!targets.count || dnf_transact(session, "remove", targets, err)) &&
           (!session->dnf->autoremove || dnf_transact(session, "autoremove", (StrList){0}, err));
}

static bool update_cache(DnfSession *session, Error *err) {
    bool is_yum = session->dialect == DIALECT_YUM;
    Argv argv = dnf_command(session, is_yum ? "clean" : "makecache");
    argv_add(&argv, is_yum ? "expire-cache" : "--refresh", "-y");
    Str output;
    return dnf_ask(session, &argv, &output, err);
}

static bool change_packages(DnfSession *session, Error *err) {
    const Dnf *dnf = session->dnf;
    RpmRequests requests = {0};
    DownloadOptions options = {.skip_verification = !dnf->validate_certs};
    if (!rpm_parse_requests(session->task, dnf->name, options, &requests, err) ||
        (dnf->update_cache && !update_cache(session, err)))
        return false;
    if (requests.count &&
        !rpm_read_installed(session->task, dnf->installroot, &session->installed, err))
        return false;
    bool removes =
        dnf->state == CHOICE_UNSET ? dnf->autoremove : package_goal(dnf->state) == GOAL_ABSENT;
    if (removes)
        return uninstall(session, requests, err);
    return install(session, requests, err) &&
           (!dnf->autoremove || dnf_transact(session, "autoremove", (StrList){0}, err));
}

static bool dnf_apply(Task *task, const void *args, Error *err) {
    const Dnf *dnf = args;
    DnfSession session = {.task = task, .dnf = dnf, .results = list_new(task->arena)};
    task_set_int(task, "rc", 1);
    bool done = dnf_find_program(&session, err) &&
                (dnf->list ? dnf_list(&session, err) : change_packages(&session, err));
    task_set(task, "results", session.results);
    if (!done)
        return false;
    const char *message = "Nothing to do";
    if (task_has_changed(task) && task_in_check_mode(task))
        message = "Check mode: No changes made, but would have if not in check mode";
    else if (task_has_changed(task) || dnf->list)
        message = "";
    else if (dnf->update_cache && !dnf->name.count)
        message = "Cache updated";
    task_set_string(task, "msg", message);
    task_set_int(task, "rc", 0);
    if (task_has_changed(task))
        task_diff_lines(task, session.results);
    return true;
}

static const ArgSpec dnf_args[] = {
    ARG_STRINGS(Dnf, name, .aliases = WORDS("pkg"), .excludes = WORDS("list"),
                .help = "Packages, as NAME, NAME-VERSION or NAME >= VERSION, or @GROUP, a file or "
                        "a URL; wildcards work."),
    ARG_CHOICE(Dnf, state, .choices = package_states,
               .help = "What should hold for them; present, or absent with autoremove."),
    ARG_STR(Dnf, list, .help = "Lists installed, updates, available, repos or a name instead."),
    ARG_BOOL(Dnf, update_cache, .fallback = "no", .aliases = WORDS("expire-cache"),
             .help = "Refreshes the repositories' indexes first."),
    ARG_BOOL(Dnf, cacheonly, .fallback = "no", .help = "Uses only what is in the cache."),
    ARG_BOOL(Dnf, update_only, .fallback = "no", .help = "With latest, installs nothing new."),
    ARG_BOOL(Dnf, security, .fallback = "no", .help = "With latest, takes security updates."),
    ARG_BOOL(Dnf, bugfix, .fallback = "no", .help = "With latest, takes bug fixes."),
    ARG_BOOL(Dnf, allow_downgrade, .fallback = "no",
             .help = "Lets an older version replace the installed one."),
    ARG_BOOL(Dnf, allowerasing, .fallback = "no", .help = "Removes packages that are in the way."),
    ARG_BOOL(Dnf, autoremove, .fallback = "no", .help = "Removes dependencies that nothing needs."),
    ARG_BOOL(Dnf, skip_broken, .fallback = "no", .help = "Leaves out what cannot be installed."),
    ARG_MAYBE(Dnf, best, .excludes = WORDS("nobest"), .help = "Takes the newest version or fails."),
    ARG_MAYBE(Dnf, nobest, .help = "The opposite of best."),
    ARG_BOOL(Dnf, install_weak_deps, .fallback = "yes", .help = "Takes recommended packages too."),
    ARG_BOOL(Dnf, download_only, .fallback = "no", .help = "Downloads without installing."),
    ARG_PATH(Dnf, download_dir, .help = "Where those downloads go."),
    ARG_STRINGS(Dnf, enablerepo, .help = "Repositories to use for this task."),
    ARG_STRINGS(Dnf, disablerepo, .help = "Repositories to leave out."),
    ARG_STRINGS(Dnf, enable_plugin, .help = "Plugins to use for this task."),
    ARG_STRINGS(Dnf, disable_plugin, .help = "Plugins to leave out."),
    ARG_STRINGS(Dnf, exclude, .help = "Packages to leave out."),
    ARG_STR(Dnf, disable_excludes,
            .help = "Whose excludes to ignore: all, main or a repository's."),
    ARG_BOOL(Dnf, disable_gpg_check, .fallback = "no", .help = "Accepts unsigned packages."),
    ARG_BOOL(Dnf, sslverify, .fallback = "yes", .help = "Checks the repositories' certificates."),
    ARG_BOOL(Dnf, validate_certs, .fallback = "yes", .help = "Checks that of a URL in `name`."),
    ARG_PATH(Dnf, conf_file, .help = "Another configuration file."),
    ARG_PATH(Dnf, installroot, .fallback = "/", .help = "The root of the system to change."),
    ARG_STR(Dnf, releasever, .help = "The release to take packages from."),
    ARG_INT(Dnf, lock_timeout, .fallback = "30", .help = "Seconds to wait for another dnf."),
    ARG_CHOICE(Dnf, use_backend, .choices = WORDS("auto", "yum", "dnf5", "dnf", "dnf4", "yum4"),
               .fallback = "auto", .help = "The program to run; auto and yum take any."),
    ARG_BOOL(Dnf, auto_install_module_deps, .fallback = "yes",
             .help = "The module needs nothing that could be missing."),
    {0},
};

MODULE(module_dnf) = {
    .name = "dnf",
    .aliases = WORDS("dnf5", "yum", "rpm_package"),
    .summary = "Installs, upgrades or removes packages with dnf, dnf5 or yum.",
    .notes = "It is tested with dnf 4. For dnf5 and yum 3 it follows their documentation. dnf5 "
             "is not held to `lock_timeout` where it waits for a lock by itself.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = dnf_args,
    .args_size = sizeof(Dnf),
    .apply = dnf_apply,
};
