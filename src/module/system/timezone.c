#include "base/path.h"
#include "module/facts/distribution.h"
#include "module/facts/facts.h"
#include "module/files/tree.h"
#include "module/system/settings_file.h"

#include <fcntl.h>

#define LOCAL_TIME "/etc/localtime"
#define DEBIAN_FILE "/etc/timezone"
#define CLOCK_FILE "/etc/sysconfig/clock"

enum { CLOCK_UTC, CLOCK_LOCAL };

static const char *const clock_names[] = {"UTC", "local", NULL};

typedef struct {
    const char *name;
    int hwclock;
} Timezone;

/* The zone that programs use now; "n/a" if /etc/localtime is a copy of some other one. */
static Str active_zone(Arena *arena, const char *name, Str rules) {
    const char *target;
    Str folder, zone;
    if (link_read(arena, AT_FDCWD, LOCAL_TIME, &target) &&
        str_cut(str_from(target), S("zoneinfo/"), &folder, &zone))
        return zone;
    if (!file_exists(LOCAL_TIME))
        return S("UTC");
    return str_equal(file_read_optional(arena, LOCAL_TIME), rules) ? str_from(name) : S("n/a");
}

static const char *clock_variable(Arena *arena, Str text) {
    return assignment_value(arena, text, "TIMEZONE").ptr ? "TIMEZONE" : "ZONE";
}

/* The name that a system without systemd keeps beside /etc/localtime; absent if it keeps none. */
static Str recorded_zone(Arena *arena) {
    Str clock = file_read_optional(arena, CLOCK_FILE);
    return clock.ptr ? assignment_value(arena, clock, clock_variable(arena, clock))
                     : str_trim(file_read_optional(arena, DEBIAN_FILE));
}

static bool record_zone(Task *task, const char *name, Error *err) {
    Arena *arena = task->arena;
    Str clock = file_read_optional(arena, CLOCK_FILE);
    if (!clock.ptr)
        return !file_exists(DEBIAN_FILE) ||
               file_ensure_text(task, DEBIAN_FILE, str_format(arena, "%s\n", name), NULL, err);
    return file_ensure_text(
        task, CLOCK_FILE,
        assignment_replace(arena, clock, clock_variable(arena, clock), "\"", name), NULL, err);
}

static bool set_zone(Task *task, const char *name, const char *rules_path, Error *err) {
    if (systemd_is_running())
        return task_run(task, &(Program){.argv = WORDS("timedatectl", "set-timezone", "--", name)},
                        NULL, err);
    Task quiet = task_quiet(task);
    FileState link;
    if (!file_observe(task->arena, LOCAL_TIME, LINK_ITSELF, &link, err) ||
        !file_ensure_link(&quiet, &link, rules_path, err) || !record_zone(&quiet, name, err))
        return false;
    /* Debian's package would otherwise offer the old zone at its next upgrade. */
    const char *const *tell = WORDS("dpkg-reconfigure", "--frontend", "noninteractive", "tzdata");
    return !process_find(task->arena, tell[0]) ||
           task_run(task, &(Program){.argv = tell}, NULL, err);
}

static bool ensure_zone(Task *task, const char *name, Error *err) {
    Arena *arena = task->arena;
    const char *rules_path = str_format(arena, "/usr/share/zoneinfo/%s", name).ptr;
    Str rules = strstr(name, "..") ? (Str){0} : file_read_optional(arena, rules_path);
    if (!str_starts_with(rules, S("TZif")))
        return fail(err, "given timezone \"%s\" is not available", name);
    Str before = active_zone(arena, name, rules);
    if (str_is(before, name) && !systemd_is_running())
        before = text_or(recorded_zone(arena), before);
    task_diff_field(task, "name", value_string(arena, before), value_c_string(arena, name));
    if (str_is(before, name))
        return true;
    if (!task_in_check_mode(task) && !set_zone(task, name, rules_path, err))
        return false;
    task_changed(task);
    return true;
}

static bool ensure_clock(Task *task, int wanted, Error *err) {
    Arena *arena = task->arena;
    bool is_local = str_contains(file_read_optional(arena, "/etc/adjtime"), S("LOCAL"));
    bool local = wanted == CLOCK_LOCAL;
    task_diff_field(task, "hwclock",
                    value_c_string(arena, clock_names[is_local ? CLOCK_LOCAL : CLOCK_UTC]),
                    value_c_string(arena, clock_names[wanted]));
    Program set = {.argv = systemd_is_running()
                               ? WORDS("timedatectl", "set-local-rtc", local ? "yes" : "no")
                               : WORDS("hwclock", "--systohc", local ? "--localtime" : "--utc")};
    return local == is_local || task_change_by(task, &set, err);
}

static bool timezone_apply(Task *task, const void *args, Error *err) {
    const Timezone *wanted = args;
    return (!wanted->name || ensure_zone(task, wanted->name, err)) &&
           (wanted->hwclock == CHOICE_UNSET || ensure_clock(task, wanted->hwclock, err));
}

MODULE(module_timezone) = {
    .name = "community.general.timezone",
    .summary = "Sets the system's time zone.",
    .notes = "Running services, cron among them, keep the old zone until they restart. `hwclock` "
             "follows the manuals of timedatectl and hwclock; it is not tested on a real clock.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Timezone, name, .help = "The zone, such as Europe/Paris."),
                 ARG_CHOICE(Timezone, hwclock, .or_else = WORDS("name"), .aliases = WORDS("rtc"),
                            .choices = clock_names,
                            .help = "Which time the hardware clock keeps.")),
    .args_size = sizeof(Timezone),
    .apply = timezone_apply,
};
