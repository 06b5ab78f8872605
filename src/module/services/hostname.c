#include "base/file.h"
#include "module/facts/distribution.h"
#include "module/facts/platform.h"
#include "module/files/content.h"

#include <limits.h>
#include <sys/utsname.h>
#include <unistd.h>

enum { USE_SYSTEMD, USE_DEBIAN, USE_GENERIC, USE_ALPINE, USE_SLES, USE_REDHAT, USE_OPENRC };
enum { NAME_LOOKUP_SECONDS = 10 };

typedef struct {
    const char *name;
    int use;
} Hostname;

/* Where a strategy keeps the name: as all of a file, or as one of its variables. */
static const struct {
    const char *path, *variable, *quote;
    bool sets_running_name;
} stores[] = {
    [USE_SYSTEMD] = {"/etc/hostname", .sets_running_name = true},
    [USE_GENERIC] = {"/etc/hostname"},
    [USE_ALPINE] = {"/etc/hostname", .sets_running_name = true},
    [USE_SLES] = {"/etc/HOSTNAME"},
    [USE_REDHAT] = {"/etc/sysconfig/network", "HOSTNAME", ""},
    [USE_OPENRC] = {"/etc/conf.d/hostname", "hostname", "\""},
};

static int choose_strategy(int asked) {
    if (asked != CHOICE_UNSET && asked != USE_DEBIAN)
        return asked;
    if (systemd_is_running())
        return USE_SYSTEMD;
    if (file_exists("/etc/alpine-release"))
        return USE_ALPINE;
    return file_exists(stores[USE_OPENRC].path) ? USE_OPENRC : USE_GENERIC;
}

static Str stored_name(Arena *arena, int strategy, Str text) {
    if (stores[strategy].variable)
        return assignment_value(arena, text, stores[strategy].variable);
    for (Str line; str_next_line(&text, &line);)
        if (str_trim(line).len && str_trim(line).ptr[0] != '#')
            return str_trim(line);
    return (Str){0};
}

static Str text_with_name(Arena *arena, int strategy, Str old, const char *name) {
    const char *variable = stores[strategy].variable, *quote = stores[strategy].quote;
    if (!variable)
        return str_format(arena, "%s\n", name);
    return assignment_replace(arena, old, variable, quote, name);
}

static bool set_name(Task *task, int strategy, Str old_text, const char *name, Error *err) {
    if (strategy == USE_SYSTEMD)
        return task_run(task,
                        &(Program){.argv = WORDS("hostnamectl", "--pretty", "--static",
                                                 "set-hostname", "--", name)},
                        NULL, err) &&
               task_run(task,
                        &(Program){.argv = WORDS("hostnamectl", "--transient", "set-hostname", "--",
                                                 name)},
                        NULL, err);
    Task quiet = task_quiet(task);
    if (!file_ensure_text(&quiet, stores[strategy].path,
                          text_with_name(task->arena, strategy, old_text, name), NULL, err))
        return false;
    return !stores[strategy].sets_running_name || sethostname(name, strlen(name)) == 0 ||
           fail_errno(err, "cannot set the host's name");
}

static void report_names(Task *task, const char *name) {
    Facts facts = {task, task->arena, map_new(task->arena), .timeout = NAME_LOOKUP_SECONDS};
    collect_host_names(&facts, name);
    for (size_t i = 0; i < facts.map->count; i++)
        task_set_fact(
            task, str_format(task->arena, "ansible_%s", facts.map->entries[i].key->text.ptr).ptr,
            facts.map->entries[i].value);
    task_set_string(task, "name", name);
}

static bool hostname_apply(Task *task, const void *args, Error *err) {
    const Hostname *wanted = args;
    Arena *arena = task->arena;
    const char *name = wanted->name;
    int strategy = choose_strategy(wanted->use);
    if (!*name || strpbrk(name, " \t\r\n\"'`$\\;&|<>()"))
        return fail(err, "'%s' is not a valid host name", name);
    if (stores[strategy].sets_running_name && strlen(name) > HOST_NAME_MAX)
        return fail(err, "name cannot be longer than %d characters, try a shorter name",
                    HOST_NAME_MAX);
    struct utsname system;
    uname(&system);
    Str text = file_read_optional(arena, stores[strategy].path),
        before = stored_name(arena, strategy, text);
    if (stores[strategy].sets_running_name && strcmp(system.nodename, name) != 0)
        before = str_from(system.nodename);
    if (!str_is(before, name)) {
        if (!task_in_check_mode(task) && !set_name(task, strategy, text, name, err))
            return false;
        task_diff_text(task, NULL, str_format(arena, "hostname = %.*s\n", STR_ARG(before)),
                       str_format(arena, "hostname = %s\n", name));
        task_changed(task);
    }
    report_names(task, name);
    return true;
}

MODULE(module_hostname) = {
    .name = "hostname",
    .summary = "Sets the host's name.",
    .notes = "It does not change /etc/hosts. Except under systemd and on Alpine, the name takes "
             "effect at the next boot.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Hostname, name, .required = true, .help = "The new name."),
                 ARG_CHOICE(Hostname, use,
                            .choices = WORDS("systemd", "debian", "generic", "alpine", "sles",
                                             "redhat", "openrc"),
                            .help = "How the host keeps its name; found out by default.")),
    .args_size = sizeof(Hostname),
    .apply = hostname_apply,
};
