/* The `apt` module's arguments, and the parts of its work that have files of their own. */
#pragma once

#include "base/argv.h"
#include "module/packages/deb.h"

enum { APT_PRESENT, APT_LATEST, APT_ABSENT, APT_BUILD_DEP, APT_FIXED };
enum { UPGRADE_NO, UPGRADE_SAFE, UPGRADE_YES, UPGRADE_FULL, UPGRADE_DIST };

typedef struct {
    StrList name, deb, dpkg_options;
    int state, upgrade;
    const char *default_release;
    Maybe update_cache, install_recommends;
    int64_t cache_valid_time, update_cache_retries, update_cache_retry_max_delay, lock_timeout;
    MaybeInt policy_rc_d;
    bool purge, force, only_upgrade, autoremove, autoclean, clean, fail_on_autoremove;
    bool allow_unauthenticated, allow_downgrade, allow_change_held_packages;
    bool auto_install_module_deps;
    bool force_apt_get; /* always holds */
} Apt;

typedef struct {
    StrList targets; /* apt-get's arguments for what is missing or old */
    StrList named;   /* every real package that was asked for */
} InstallPlan;

MUST_USE bool apt_plan_install(Task *task, const Apt *apt, const PackageSet *installed,
                               PackageRequests requests, InstallPlan *plan, Error *err);
/* Adds the path of the .deb file `source` to `plan` unless its version is installed. */
MUST_USE bool apt_plan_file(Task *task, const Apt *apt, const PackageSet *installed,
                            const char *source, InstallPlan *plan, Error *err);
/* A package's name, with its architecture if that is foreign. */
Str apt_full_name(Arena *arena, const PackageSet *set, const Package *package);

/* Runs `apt-get COMMAND... -- TARGETS` with the task's options, or simulates it in check mode,
 * and reports what it printed and whether that is a change. */
MUST_USE bool apt_get(Task *task, const Apt *apt, const char *const *command, StrList targets,
                      Error *err);
/* Runs `apt-get update` unless the lists are recent enough, and says whether they changed. */
MUST_USE bool apt_update_lists(Task *task, const Apt *apt, bool *updated, Error *err);
/* When the lists were last updated, in seconds since 1970. */
double apt_lists_time(void);
/* Keeps `autoremove` away from packages that first came as dependencies. */
MUST_USE bool apt_mark_manual(Task *task, const Apt *apt, const PackageSet *installed,
                              StrList names, Error *err);
