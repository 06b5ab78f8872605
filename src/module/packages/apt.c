#include "module/packages/apt.h"

#include "module/network/download.h"

static const char *flag_if(bool wanted, const char *flag) {
    return wanted ? flag : NULL;
}

/* The command, with the flags that decide what else it may remove. */
static const char *const *with_removal_flags(Arena *arena, const Apt *apt, const char *command,
                                             const char *flag) {
    Argv argv = argv_new(arena, command, flag);
    argv_add_if(&argv, apt->autoremove, "--auto-remove");
    argv_add_if(&argv, apt->purge && (apt->autoremove || apt->state == APT_ABSENT), "--purge");
    argv_add_if(&argv, apt->fail_on_autoremove && apt->state != APT_ABSENT, "--no-remove");
    return argv.items;
}

static void report_lists(Task *task, bool updated) {
    task_set_bool(task, "cache_updated", updated);
    task_set_int(task, "cache_update_time", (int64_t)apt_lists_time());
}

static bool upgrade_all(Task *task, const Apt *apt, Error *err) {
    bool may_remove = apt->upgrade == UPGRADE_FULL || apt->upgrade == UPGRADE_DIST;
    const char *const *command =
        with_removal_flags(task->arena, apt, may_remove ? "dist-upgrade" : "upgrade",
                           flag_if(!may_remove, "--with-new-pkgs"));
    if (!apt_get(task, apt, command, (StrList){0}, err))
        return false;
    task_set(task, "msg", map_get(task->result, "stdout"));
    return true;
}

static bool install_files(Task *task, const Apt *apt, const PackageSet *installed, Error *err) {
    if (apt->state != APT_PRESENT)
        return fail(err, "deb only supports state=present");
    InstallPlan plan = {0};
    for (size_t i = 0; i < apt->deb.count; i++)
        if (!apt_plan_file(task, apt, installed, apt->deb.items[i].ptr, &plan, err))
            return false;
    const char *recommends =
        flag_if(apt->install_recommends == MAYBE_UNSET, "--no-install-recommends");
    return plan.targets.count == 0 ||
           apt_get(task, apt, with_removal_flags(task->arena, apt, "install", recommends),
                   plan.targets, err);
}

/* Images come without package lists. Roles rely on Ansible getting them, as it does when it
 * installs its own Python library. */
static bool get_first_lists(Task *task, const Apt *apt, Error *err) {
    bool updated;
    return apt->update_cache != MAYBE_UNSET || !apt->auto_install_module_deps ||
           deb_has_indexes(task->arena) || apt_update_lists(task, apt, &updated, err);
}

static bool install(Task *task, const Apt *apt, const PackageSet *installed,
                    PackageRequests requests, Error *err) {
    InstallPlan plan = {0};
    bool lacking = packages_missing(task->arena, installed, requests).count;
    if ((lacking && !get_first_lists(task, apt, err)) ||
        !apt_plan_install(task, apt, installed, requests, &plan, err))
        return false;
    const char *flag =
        apt->state == APT_FIXED ? "--fix-broken" : flag_if(apt->only_upgrade, "--only-upgrade");
    if ((plan.targets.count || apt->state == APT_FIXED) &&
        !apt_get(task, apt, with_removal_flags(task->arena, apt, "install", flag), plan.targets,
                 err))
        return false;
    return apt_mark_manual(task, apt, installed, plan.named, err);
}

static bool uninstall(Task *task, const Apt *apt, const PackageSet *installed,
                      PackageRequests requests, Error *err) {
    Arena *arena = task->arena;
    PackageSet unwanted = packages_matching(arena, installed, requests,
                                            apt->purge ? PACKAGE_LEFTOVERS : PACKAGE_BROKEN);
    StrList names = {0};
    for (size_t i = 0; i < unwanted.packages.count; i++)
        vec_push(arena, &names, apt_full_name(arena, installed, &unwanted.packages.items[i]));
    return names.count == 0 ||
           apt_get(task, apt, with_removal_flags(arena, apt, "remove", NULL), names, err);
}

static bool change_packages(Task *task, const Apt *apt, Error *err) {
    PackageSet installed;
    if (!packages_installed(task, package_format_find(S("apt")), &installed, err))
        return false;
    if (apt->deb.count)
        return install_files(task, apt, &installed, err);
    PackageRequests requests = {0};
    for (size_t i = 0; i < apt->name.count; i++) {
        PackageRequest request;
        if (!deb_parse_request(task->arena, apt->name.items[i], &request, err))
            return false;
        if (request.text.len)
            vec_push(task->arena, &requests, request);
    }
    return (apt->state == APT_ABSENT ? uninstall : install)(task, apt, &installed, requests, err);
}

static bool wants_update(const Apt *apt) {
    return apt->update_cache == MAYBE_YES || apt->cache_valid_time;
}

/* As in Ansible, a task that cleans or updates and names no package does nothing more. */
static bool tidy(Task *task, const Apt *apt, Error *err) {
    if (apt->clean || wants_update(apt)) {
        if (apt->autoremove || apt->autoclean)
            task_warn(
                task,
                "autoremove and autoclean need a task of their own beside clean or update_cache");
        return true;
    }
    StrList none = {0};
    return (!apt->autoclean || apt_get(task, apt, WORDS("autoclean"), none, err)) &&
           (!apt->autoremove ||
            apt_get(task, apt, WORDS("autoremove", flag_if(apt->purge, "--purge")), none, err));
}

static bool apt_apply(Task *task, const void *args, Error *err) {
    const Apt *apt = args;
    bool everything = apt->state == APT_LATEST && strlist_has(apt->name, S("*"));
    if (everything && apt->name.count > 1)
        return fail(err,
                    "unable to install additional packages when upgrading all installed packages");
    for (size_t i = 0; i < apt->deb.count; i++)
        if (is_url(apt->deb.items[i].ptr) && !task_need_libraries(task, err))
            return false;
    bool has_work =
        apt->name.count || apt->deb.count || apt->upgrade != UPGRADE_NO || apt->state == APT_FIXED;
    if (apt->clean && !apt_get(task, apt, WORDS("clean"), (StrList){0}, err))
        return false;
    task_set_bool(task, "changed", apt->clean && !has_work);

    bool updated = false;
    if (wants_update(apt) && !apt_update_lists(task, apt, &updated, err))
        return false;
    report_lists(task, updated);
    if (!has_work) {
        if (updated)
            task_changed(task);
        return tidy(task, apt, err);
    }
    if (everything || apt->upgrade != UPGRADE_NO)
        return upgrade_all(task, apt, err);
    if (apt->state == APT_BUILD_DEP)
        return apt_get(task, apt,
                       WORDS("build-dep", flag_if(apt->fail_on_autoremove, "--no-remove")),
                       apt->name, err);
    return change_packages(task, apt, err);
}

static const ArgSpec apt_args[] = {
    ARG_STRINGS(Apt, name, .aliases = WORDS("package", "pkg"), .excludes = WORDS("deb", "upgrade"),
                .help = "Packages, as NAME, NAME:ARCHITECTURE, NAME=VERSION or NAME>=VERSION; "
                        "wildcards work."),
    ARG_CHOICE(Apt, state, .choices = WORDS("present", "latest", "absent", "build-dep", "fixed"),
               .fallback = "present", .help = "What should hold for those packages."),
    ARG_STRINGS(Apt, deb, .excludes = WORDS("upgrade"),
                .help = "A .deb file on the host, or its URL."),
    ARG_CHOICE(Apt, upgrade, .choices = WORDS("no", "safe", "yes", "full", "dist"),
               .fallback = "no",
               .help = "Upgrades everything; only full and dist may remove packages."),
    ARG_MAYBE(Apt, update_cache, .aliases = WORDS("update-cache"),
              .help = "Updates the package lists first."),
    ARG_INT(Apt, cache_valid_time, .fallback = "0",
            .help = "Updates the lists only if they are older than this many seconds."),
    ARG_INT(Apt, update_cache_retries, .fallback = "5", .help = "How often to try updating."),
    ARG_INT(Apt, update_cache_retry_max_delay, .fallback = "12",
            .help = "The most seconds between two tries."),
    ARG_INT(Apt, lock_timeout, .fallback = "60",
            .help = "Seconds to wait while another program holds apt's lock."),
    ARG_STR(Apt, default_release, .aliases = WORDS("default-release"),
            .help = "The release to take packages from."),
    ARG_MAYBE(Apt, install_recommends, .aliases = WORDS("install-recommends"),
              .help = "Whether recommended packages come too; the host decides by default."),
    ARG_BOOL(Apt, only_upgrade, .fallback = "no",
             .help = "Leaves out packages that are not installed."),
    ARG_BOOL(Apt, purge, .fallback = "no", .help = "Removes configuration files too."),
    ARG_BOOL(Apt, autoremove, .fallback = "no", .help = "Removes dependencies that nothing needs."),
    ARG_BOOL(Apt, fail_on_autoremove, .fallback = "no",
             .help = "Fails rather than remove a package."),
    ARG_BOOL(Apt, autoclean, .fallback = "no", .help = "Deletes downloads that are out of date."),
    ARG_BOOL(Apt, clean, .fallback = "no", .help = "Deletes all downloads first."),
    ARG_BOOL(Apt, allow_unauthenticated, .fallback = "no",
             .aliases = WORDS("allow-unauthenticated"),
             .help = "Accepts packages whose signature cannot be checked."),
    ARG_BOOL(Apt, allow_downgrade, .fallback = "no",
             .aliases = WORDS("allow-downgrade", "allow_downgrades", "allow-downgrades"),
             .help = "Accepts a lower version than the installed one."),
    ARG_BOOL(Apt, allow_change_held_packages, .fallback = "no",
             .help = "Changes packages that are on hold."),
    ARG_BOOL(Apt, force, .fallback = "no",
             .help = "Allows those three, and removing essential packages."),
    ARG_STRINGS(Apt, dpkg_options, .fallback = "force-confdef,force-confold",
                .help = "Options for dpkg, without their dashes."),
    ARG_MAYBE_INT(Apt, policy_rc_d,
                  .help = "What policy-rc.d answers meanwhile; 101 keeps services from starting."),
    ARG_BOOL(Apt, force_apt_get, .fallback = "no", .help = "Always holds: aptitude is never used."),
    ARG_BOOL(Apt, auto_install_module_deps, .fallback = "yes",
             .help = "Gets the package lists if the host has none and lacks a package."),
    {0},
};

MODULE(module_apt) = {
    .name = "apt",
    .summary = "Installs, upgrades or removes Debian packages.",
    .notes = "A package that is named is also marked as installed by hand.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = apt_args,
    .args_size = sizeof(Apt),
    .apply = apt_apply,
};
