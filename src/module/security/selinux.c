/* The modules selinux and seboolean. */
#include "module/files/selinux.h"

#include "base/path.h"
#include "module/facts/facts.h"
#include "module/files/content.h"

#include <fcntl.h>

#define KERNEL_FOLDER "/sys/fs/selinux"
#define USUAL_CONFIG "/etc/selinux/config"
#define UNTESTED_NOTE                                                                              \
    "It follows SELinux's documentation, and has not been run on a kernel with SELinux."

enum { STATE_ENFORCING, STATE_PERMISSIVE, STATE_DISABLED };

static const char *const states[] = {"enforcing", "permissive", "disabled", NULL};

typedef struct {
    int state;
    const char *policy, *configfile;
    bool update_kernel_param;
} Selinux;

typedef struct {
    const char *name;
    bool state, persistent, ignore_selinux_state;
} Boolean;

static bool reads_as_on(Arena *arena, const char *path) {
    return str_starts_with(file_read_optional(arena, path), S("1"));
}

static bool set_enforcing(Task *task, bool wanted, Error *err) {
    task_changed(task);
    task_diff_field(task, "enforcing", value_bool(!wanted), value_bool(wanted));
    if (task_in_check_mode(task))
        return true;
    SCOPED(fd_close) int fd = open(KERNEL_FOLDER "/enforce", O_WRONLY | O_CLOEXEC);
    return fd >= 0 ? fd_write_all(fd, wanted ? S("1") : S("0"), "SELinux's mode", err)
                   : fail_errno(err, "cannot set SELinux's mode");
}

/* Only a boot switches SELinux on or off. */
static bool ensure_running_state(Task *task, int wanted, StrList *news, Error *err) {
    bool enabled = selinux_enabled(),
         enforcing = enabled && reads_as_on(task->arena, KERNEL_FOLDER "/enforce");
    const char *now = states[enforcing ? STATE_ENFORCING
                             : enabled ? STATE_PERMISSIVE
                                       : STATE_DISABLED];
    bool needs_boot = enabled == (wanted == STATE_DISABLED);
    task_set_bool(task, "reboot_required", needs_boot);
    if (needs_boot)
        task_warn(task, "Reboot is required to set SELinux state to '%s' from '%s'.",
                  states[wanted], now);
    if (!enabled || enforcing == (wanted == STATE_ENFORCING))
        return true;
    vec_push(task->arena, news,
             str_format(task->arena, "SELinux state changed from '%s' to '%s'", now,
                        states[enforcing ? STATE_PERMISSIVE : STATE_ENFORCING]));
    return set_enforcing(task, !enforcing, err);
}

static bool ensure_config(Task *task, const Selinux *args, const char *policy, StrList *news,
                          Error *err) {
    Arena *arena = task->arena;
    const struct {
        const char *name, *noun, *wanted;
    } settings[] = {{"SELINUX", "state", states[args->state]}, {"SELINUXTYPE", "policy", policy}};
    FileState file;
    Str stored;
    if (!file_observe(arena, args->configfile, LINK_TARGET, &file, err) ||
        !file_read(arena, args->configfile, &stored, err))
        return false;
    Str text = stored;
    for (size_t i = 0; i < COUNT_OF(settings); i++) {
        Str now = assignment_value(arena, text, settings[i].name);
        if (!settings[i].wanted || str_is(now, settings[i].wanted))
            continue;
        text = assignment_replace(arena, text, settings[i].name, "", settings[i].wanted);
        vec_push(arena, news,
                 str_format(arena, "Config SELinux %s changed from '%.*s' to '%s'",
                            settings[i].noun, STR_ARG(now), settings[i].wanted));
    }
    return file_ensure_content(task, &file, &(Content){.text = text, .basis = stored}, NULL, err);
}

static bool ensure_kernel_parameter(Task *task, bool disabled, Error *err) {
    Outcome entries;
    if (!process_find(task->arena, "grubby")) {
        task_warn(task, "The kernel's parameters are left as they are, because grubby is missing.");
        return true;
    }
    if (!task_run(task, &(Program){.argv = WORDS("grubby", "--info=ALL")}, &entries, err))
        return false;
    for (Str line; str_next_line(&entries.out, &line);) {
        if (!str_take_prefix(&line, S("args=")))
            continue;
        StrList words =
            str_split(task->arena, str_replace(task->arena, line, S("\""), S("")), S(" "));
        if (strlist_has(words, S("selinux=0")) != disabled)
            return task_change_by(
                task,
                &(Program){.argv = WORDS("grubby", "--update-kernel=ALL",
                                         disabled ? "--args" : "--remove-args", "selinux=0")},
                err);
    }
    return true;
}

static bool selinux_apply(Task *task, const void *given, Error *err) {
    const Selinux *args = given;
    Arena *arena = task->arena;
    if (!file_is_regular(args->configfile))
        return fail(err, "Unable to find file %s", args->configfile);
    Str configured = assignment_read(arena, args->configfile, "SELINUXTYPE");
    const char *policy = arg_is_given(args->policy) ? args->policy : NULL;
    if (!policy && args->state != STATE_DISABLED)
        return fail(err, "Policy is required if state is not 'disabled'");
    if (policy && !str_is(configured, policy) &&
        !file_exists(str_format(arena, "/etc/selinux/%s/policy", policy).ptr))
        return fail(err, "Policy %s does not exist in /etc/selinux/", policy);
    task_set_string(task, "configfile", args->configfile);
    task_set_text(task, "policy", policy ? str_from(policy) : configured);
    task_set_string(task, "state", states[args->state]);
    StrList news = {0};
    if (!ensure_running_state(task, args->state, &news, err) ||
        !ensure_config(task, args, policy, &news, err) ||
        (args->update_kernel_param &&
         !ensure_kernel_parameter(task, args->state == STATE_DISABLED, err)))
        return false;
    task_set_text(task, "msg", str_join(arena, news, S(", ")));
    return true;
}

/* The policy's store is in the first place since SELinux 2.4, and was in the second before. */
static bool is_stored(Arena *arena, const Boolean *args) {
    Str policy = assignment_read(arena, USUAL_CONFIG, "SELINUXTYPE");
    const char *path =
        str_format(arena, "/var/lib/selinux/%.*s/active/booleans.local", STR_ARG(policy)).ptr;
    if (!file_exists(path))
        path = str_format(arena, "/etc/selinux/%.*s/active/booleans.local", STR_ARG(policy)).ptr;
    return str_is(assignment_read(arena, path, args->name), args->state ? "1" : "0");
}

static bool seboolean_apply(Task *task, const void *given, Error *err) {
    const Boolean *args = given;
    bool enabled = selinux_enabled();
    if (!enabled && !args->ignore_selinux_state)
        return fail(err, "SELinux is disabled on this host.");
    const char *path = path_join(task->arena, KERNEL_FOLDER "/booleans", args->name);
    if (*args->name == '-' || strpbrk(args->name, "/=") || (enabled && !file_is_regular(path)))
        return fail(err, "SELinux boolean %s does not exist.", args->name);
    task_set_string(task, "name", args->name);
    task_set_bool(task, "state", args->state);
    task_set_bool(task, "persistent", args->persistent);
    if ((!enabled || reads_as_on(task->arena, path) == args->state) &&
        (!args->persistent || is_stored(task->arena, args)))
        return true;
    task_diff_field(task, args->name, value_bool(!args->state), value_bool(args->state));
    const char *value = args->state ? "on" : "off";
    return task_change_by(task,
                          &(Program){.argv = args->persistent
                                                 ? WORDS("setsebool", "-P", args->name, value)
                                                 : WORDS("setsebool", args->name, value)},
                          err);
}

MODULE(module_selinux) = {
    .name = "ansible.posix.selinux",
    .summary = "Keeps SELinux's mode and policy.",
    .notes =
        "Switching it on or off takes a reboot, which `reboot_required` reports. " UNTESTED_NOTE,
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args =
        ARGS(ARG_CHOICE(Selinux, state, .choices = states, .required = true,
                        .help = "The mode, now and after a boot."),
             ARG_STR(Selinux, policy,
                     .help = "The policy's name, which only `disabled` can do without."),
             ARG_STR(Selinux, configfile, .aliases = WORDS("conf", "file"),
                     .fallback = USUAL_CONFIG, .help = "SELinux's configuration."),
             ARG_BOOL(Selinux, update_kernel_param, .fallback = "no",
                      .help = "Also adds or removes `selinux=0` in the boot entries, by grubby.")),
    .args_size = sizeof(Selinux),
    .apply = selinux_apply,
};

MODULE(module_seboolean) = {
    .name = "ansible.posix.seboolean",
    .summary = "Keeps one of the SELinux policy's switches on or off.",
    .notes = "With `persistent`, a value that is only the policy's default is stored, as a "
             "change. " UNTESTED_NOTE,
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(ARG_STR(Boolean, name, .required = true, .help = "The switch."),
                 ARG_BOOL(Boolean, state, .required = true, .help = "Whether it is on."),
                 ARG_BOOL(Boolean, persistent, .fallback = "no",
                          .help = "It stays so after a boot."),
                 ARG_BOOL(Boolean, ignore_selinux_state, .fallback = "no",
                          .help = "Goes on where SELinux is not running, as in an image.")),
    .args_size = sizeof(Boolean),
    .apply = seboolean_apply,
};
