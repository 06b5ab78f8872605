/* Runs apt-get and reads what it says. */
#include "base/draft.h"
#include "base/interrupt.h"
#include "module/packages/apt.h"
#include "module/packages/tool.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/stat.h>
#include <time.h>
#include <unistd.h>

static const char policy_path[] = "/usr/sbin/policy-rc.d";
static const char policy_backup_path[] = "/usr/sbin/policy-rc.d.muster-backup";
static const char policy_start[] = "#!/bin/sh\n# Only while muster runs apt-get.\n";

static bool run_when_unlocked(Task *task, const Apt *apt, const char *const *argv, Outcome *outcome,
                              Error *err) {
    return tool_try(task, &debian_tool, apt->lock_timeout, (Program){.argv = argv}, outcome, err);
}

static void restore_policy(const bool *replaced) {
    if (*replaced && rename(policy_backup_path, policy_path) < 0 && errno == ENOENT)
        unlink(policy_path);
}

/* A run that was killed has left its own policy, and the real one, if any, as the backup. */
static bool replace_policy(Arena *arena, int64_t status, bool *replaced, Error *err) {
    bool is_ours = str_starts_with(file_read_optional(arena, policy_path), str_from(policy_start));
    if (!is_ours && link(policy_path, policy_backup_path) < 0 && errno != ENOENT && errno != EEXIST)
        return fail_errno(err, "cannot back up %s", policy_path);
    *replaced = true;
    return file_publish(policy_path,
                        str_format(arena, "%sexit %" PRId64 "\n", policy_start, status), 0755, err);
}

static Argv command_line(const Task *task, const Apt *apt, const char *const *command) {
    Argv argv = argv_new(task->arena, "apt-get", "-y");
    for (size_t i = 0; i < apt->dpkg_options.count; i++) {
        Str option = str_trim(apt->dpkg_options.items[i]);
        if (option.len)
            argv_add(&argv, "-o",
                     str_format(task->arena, "Dpkg::Options::=--%.*s", STR_ARG(option)).ptr);
    }
    if (apt->install_recommends != MAYBE_UNSET)
        argv_add(&argv, "-o",
                 apt->install_recommends == MAYBE_YES ? "APT::Install-Recommends=yes"
                                                      : "APT::Install-Recommends=no");
    argv_add_option(&argv, "-t", apt->default_release);
    argv_add_if(&argv, task_in_check_mode(task), "--simulate");
    argv_add_if(&argv, apt->force, "--force-yes");
    argv_add_if(&argv, apt->allow_unauthenticated, "--allow-unauthenticated");
    argv_add_if(&argv, apt->allow_downgrade, "--allow-downgrades");
    argv_add_if(&argv, apt->allow_change_held_packages, "--allow-change-held-packages");
    argv_add_words(&argv, command);
    return argv;
}

/* Whether a line such as "1 upgraded, 0 newly installed, 0 to remove and 3 not upgraded." counts
 * anything but the packages that stay behind. */
static bool counts_a_change(Str line) {
    Str counts, behind;
    str_cut(line, S(" and "), &counts, &behind);
    int64_t count;
    for (Str word; str_next_word(&counts, &word);)
        if (str_to_int(word, 10, &count) && count > 0)
            return true;
    return false;
}

static void report_changes(Task *task, Str output) {
    Buf diff = {.arena = task->arena};
    bool in_plan = false;
    for (Str line; str_next_line(&output, &line);) {
        bool summary = str_contains(line, S(" newly installed, "));
        if ((summary && counts_a_change(line)) || str_starts_with(line, S("Del ")) ||
            str_ends_with(line, S(" not fully installed or removed.")))
            task_changed(task);
        if (in_plan)
            buf_format(&diff, "%s%.*s", diff.len ? "\n" : "", STR_ARG(line));
        in_plan = (in_plan && !summary) || str_starts_with(line, S("Reading state information"));
    }
    if (diff.len && task_has_changed(task))
        task_diff_prepared(task, buf_str(&diff));
}

bool apt_get(Task *task, const Apt *apt, const char *const *command, StrList targets, Error *err) {
    Argv argv = command_line(task, apt, command);
    argv_add(&argv, "--");
    argv_add_list(&argv, targets);
    SCOPED(restore_policy) bool policy_replaced = false;
    if (apt->policy_rc_d.set && !task_in_check_mode(task) &&
        !replace_policy(task->arena, apt->policy_rc_d.value, &policy_replaced, err))
        return false;
    Outcome outcome;
    if (!run_when_unlocked(task, apt, argv.items, &outcome, err))
        return false;
    task_set_text(task, "stdout", outcome.out);
    task_set_text(task, "stderr", outcome.err);
    if (outcome.status != 0) {
        task_set_int(task, "rc", outcome.status);
        return fail(err, "'apt-get %s%s%s' failed: %s", command[0], targets.count ? " " : "",
                    str_join(task->arena, targets, S(" ")).ptr, outcome.err.ptr);
    }
    report_changes(task, outcome.out);
    return true;
}

double apt_lists_time(void) {
    struct stat info;
    if (stat("/var/lib/apt/periodic/update-success-stamp", &info) < 0 &&
        stat("/var/lib/apt/lists", &info) < 0)
        return 0;
    return (double)info.st_mtim.tv_sec + (double)info.st_mtim.tv_nsec / 1e9;
}

static bool update_with_retries(Task *task, const Apt *apt, Error *err) {
    const char *const *update = WORDS("apt-get", "-o", "APT::Update::Error-Mode=any", "update");
    double delay = 1;
    for (int64_t attempt = 1;; attempt++, delay *= 2) {
        Outcome outcome;
        if (!run_when_unlocked(task, apt, update, &outcome, err))
            return false;
        /* An apt that is too old for Error-Mode only warns. */
        if (outcome.status == 0 && !str_contains(outcome.err, S("W: Failed to fetch")))
            return true;
        if (str_contains(outcome.err, S("Could not open lock file")))
            return fail(err, "Failed to lock apt for exclusive operation: %s", outcome.err.ptr);
        if (attempt >= apt->update_cache_retries)
            return fail(err, "Failed to update apt cache after %" PRId64 " retries: %s", attempt,
                        outcome.err.ptr);
        if (!interruptible_sleep(MIN(delay, (double)apt->update_cache_retry_max_delay), err))
            return false;
    }
}

bool apt_update_lists(Task *task, const Apt *apt, bool *updated, Error *err) {
    double before = apt_lists_time();
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    *updated =
        apt->cache_valid_time <= 0 || before + (double)apt->cache_valid_time < (double)now.tv_sec;
    if (!*updated || task_in_check_mode(task))
        return true;
    if (!update_with_retries(task, apt, err))
        return false;
    *updated = apt_lists_time() != before;
    return true;
}

bool apt_mark_manual(Task *task, const Apt *apt, const PackageSet *installed, StrList names,
                     Error *err) {
    Arena *arena = task->arena;
    Argv argv = argv_new(arena, "apt-mark", "manual", "--");
    size_t without_names = argv.count;
    Str rest = file_read_optional(arena, "/var/lib/apt/extended_states");
    for (Package marked; names.count && deb_next_package(&rest, &marked);) {
        Str name = apt_full_name(arena, installed, &marked);
        argv_add_if(&argv,
                    strlist_has(names, name) &&
                        str_is(deb_field(marked.record, S("Auto-Installed")), "1"),
                    name.ptr);
    }
    Outcome outcome = {0};
    if (argv.count > without_names && !task_in_check_mode(task) &&
        !run_when_unlocked(task, apt, argv.items, &outcome, err))
        return false;
    return outcome.status == 0 || fail(err, "'apt-mark manual' failed: %s", outcome.err.ptr);
}
