#include "module/services/services.h"

#include <stdlib.h>
#include <unistd.h>

enum { SCOPE_SYSTEM, SCOPE_USER, SCOPE_GLOBAL };

typedef struct {
    Task *task;
    const SystemdService *wanted;
    const Value *properties; /* empty if no manager answered */
    bool offline;            /* systemctl ignores requests for a manager, as in a chroot */
    bool found;
    Str complaint;      /* of `show` */
    Outcome file_state; /* of `is-enabled`; its `out` is absent until that is asked */
} Unit;

Value *systemd_parse_properties(Arena *arena, Str text) {
    Value *properties = map_new(arena);
    for (Str line, name, value; str_next_line(&text, &line);) {
        if (!str_cut(line, S("="), &name, &value))
            continue;
        /* A command may hold line breaks. */
        bool is_command = str_starts_with(name, S("Exec")) && str_starts_with(value, S("{"));
        while (is_command && !str_ends_with(str_trim(value), S("}")) && str_next_line(&text, &line))
            value.len = (size_t)(line.ptr + line.len - value.ptr);
        map_set_str(arena, properties, name, value_string(arena, str_trim(value)));
    }
    return properties;
}

/* `name` is NULL for a command to the manager itself. */
static bool systemctl(const Unit *unit, const char *command, const char *name, Outcome *outcome,
                      Error *err) {
    Arena *arena = unit->task->arena;
    const SystemdService *wanted = unit->wanted;
    Argv argv = argv_new(arena, "systemctl", "--full");
    argv_add_if(&argv, wanted->scope != SCOPE_SYSTEM,
                wanted->scope == SCOPE_USER ? "--user" : "--global");
    argv_add_if(&argv, wanted->no_block, "--no-block");
    argv_add_if(&argv, wanted->force, "--force");
    argv_add(&argv, command, "--", name);
    const char *runtime = getenv("XDG_RUNTIME_DIR")
                              ? NULL
                              : str_format(arena, "XDG_RUNTIME_DIR=/run/user/%u", geteuid()).ptr;
    return task_try(unit->task, (Program){.argv = argv.items, .env = WORDS(runtime)}, outcome, err);
}

static bool was_ignored(const Outcome *outcome) {
    return str_contains(outcome->err, S("ignoring request")) ||
           str_contains(outcome->err, S("ignoring command")) ||
           (!str_has_byte(outcome->out, '=') && str_contains(outcome->out, S("ignoring ")));
}

static bool tell_manager(const Unit *unit, const char *command, Error *err) {
    Outcome outcome = {0};
    if (!task_in_check_mode(unit->task) && !systemctl(unit, command, NULL, &outcome, err))
        return false;
    return outcome.status == 0 ||
           fail(err, "failure %d during %s: %s", outcome.status, command, outcome.err.ptr);
}

static Str property(const Unit *unit, const char *name) {
    return value_text(map_get(unit->properties, name));
}

/* The manager's own UnitFileState is a cache, which misses links that were changed by hand. */
static bool is_plainly_enabled(const Unit *unit) {
    Str id = property(unit, "Id"), name = str_from(unit->wanted->name), kind = id;
    bool is_own_name = str_take_prefix(&kind, name) && str_is_one_of(kind, WORDS("", ".service"));
    return unit->wanted->scope == SCOPE_SYSTEM && is_own_name &&
           str_is(property(unit, "UnitFileState"), "enabled") &&
           str_is(property(unit, "NeedDaemonReload"), "no") &&
           unit_file_is_wanted(unit->task->arena, id.ptr);
}

static bool ask_file_state(Unit *unit, Str *state, Error *err) {
    Outcome *asked = &unit->file_state;
    if (!asked->out.ptr && is_plainly_enabled(unit))
        asked->out = S("enabled");
    if (!asked->out.ptr && !systemctl(unit, "is-enabled", unit->wanted->name, asked, err))
        return false;
    if (!asked->out.len && str_contains_any(asked->err, WORDS("Failed to connect to",
                                                              "Failed to get D-Bus connection")))
        return fail(err, "%.*s", STR_ARG(str_trim(asked->err)));
    Str lines = unit->file_state.out;
    *state = S("");
    str_next_word(&lines, state);
    return true;
}

/* On a kernel with capabilities that it does not know, systemctl before 246 stops half-way. */
static bool complete_properties(Unit *unit, Value *properties, Error *err) {
    Outcome active;
    if (!properties->count || map_get(properties, "ActiveState"))
        return true;
    if (!systemctl(unit, "is-active", unit->wanted->name, &active, err))
        return false;
    map_set(unit->task->arena, properties, "ActiveState",
            value_string(unit->task->arena, str_trim(active.out)));
    return true;
}

static bool observe(Unit *unit, Error *err) {
    const char *name = unit->wanted->name;
    Outcome shown;
    if (!systemctl(unit, "show", name, &shown, err))
        return false;
    unit->offline = was_ignored(&shown);
    unit->complaint = str_trim(shown.err);
    Value *properties = systemd_parse_properties(unit->task->arena, shown.out);
    unit->properties = properties;
    if (!complete_properties(unit, properties, err))
        return false;
    Str state = property(unit, "LoadState"), problem = property(unit, "LoadError");
    if (problem.len && !str_is_one_of(state, WORDS("not-found", "masked")))
        return fail(err, "Error loading unit file '%s': %.*s", name, STR_ARG(problem));
    if (!state.len && !ask_file_state(unit, &state, err))
        return false;
    unit->found = state.len && !str_is(state, "not-found");
    if (!unit->found && init_script_path(unit->task->arena, name)) {
        task_warn(
            unit->task,
            "The service (%s) is actually an init script but the system is managed by systemd",
            name);
        unit->found = true;
    }
    return true;
}

/* Has systemctl make a change, except in check mode. */
static bool change(Unit *unit, const char *verb, Error *err) {
    const char *name = unit->wanted->name;
    Outcome outcome = {0};
    if (!task_in_check_mode(unit->task) && !systemctl(unit, verb, name, &outcome, err))
        return false;
    if (outcome.status == 0)
        return true;
    if (!unit->found)
        return fail_missing_service(name, err);
    if (str_ends_with(str_from(verb), S("mask")))
        return fail(err, "Failed to %s the service (%s): %s", verb, name,
                    str_to_c(err->arena, str_trim(outcome.err)));
    return fail(err, "Unable to %s service %s: %s%s", verb, name, outcome.out.ptr, outcome.err.ptr);
}

static bool ensure_masked(Unit *unit, bool wanted, Error *err) {
    Str state;
    if (!ask_file_state(unit, &state, err))
        return false;
    if (str_is(state, "masked") == wanted)
        return true;
    if (!change(unit, wanted ? "mask" : "unmask", err))
        return false;
    unit->file_state = (Outcome){0};
    service_report_switch(unit->task, "masked", wanted);
    return true;
}

static bool is_enabled(const Unit *unit, Str state) {
    if (unit->file_state.status != 0)
        return unit->wanted->scope == SCOPE_SYSTEM && !str_is(state, "disabled") &&
               init_script_is_enabled(unit->task->arena, unit->wanted->name, "?");
    /* These two are enabled through other units, whose links then follow the state. */
    return !str_is(state, "enabled-runtime") &&
           !str_is_one_of(str_trim(unit->file_state.out), WORDS("indirect", "alias"));
}

static bool ensure_enabled(Unit *unit, bool wanted, Error *err) {
    Str state;
    if (!ask_file_state(unit, &state, err))
        return false;
    bool enabled = is_enabled(unit, state);
    if (enabled != wanted) {
        if (!change(unit, wanted ? "enable" : "disable", err))
            return false;
        service_report_switch(unit->task, "enabled", wanted);
    }
    task_set_bool(unit->task, "enabled", wanted);
    return true;
}

static bool ensure_state(Unit *unit, int wanted, Error *err) {
    Str state = property(unit, "ActiveState");
    service_report_state(unit->task, wanted);
    if (!state.len && !unit->offline)
        return fail(err, "Service is in unknown state%s%.*s", unit->complaint.len ? ": " : "",
                    STR_ARG(unit->complaint));
    if (!state.len) {
        task_warn(unit->task,
                  "Target is a chroot or systemd is offline, so no service is started or stopped");
        return true;
    }
    bool running = str_is_one_of(state, WORDS("active", "activating", "reloading", "refreshing")) ||
                   (wanted == SERVICE_STOPPED && str_is(state, "deactivating"));
    const char *verb = service_verb(wanted, running);
    if (verb && !change(unit, verb, err))
        return false;
    if (verb)
        service_report_verb(unit->task, verb, running);
    return true;
}

bool systemd_ensure(Task *task, const SystemdService *service, Error *err) {
    Unit unit = {task, service, &value_empty_map};
    const char *wildcard = service->name ? strpbrk(service->name, "*?[") : NULL;
    if (wildcard)
        return fail(err,
                    "This module does not currently support using glob patterns, found '%c' in "
                    "service name: %s",
                    *wildcard, service->name);
    if ((service->daemon_reload && !tell_manager(&unit, "daemon-reload", err)) ||
        (service->daemon_reexec && !tell_manager(&unit, "daemon-reexec", err)) ||
        (service->name && !observe(&unit, err)))
        return false;
    bool has_state = service->state != CHOICE_UNSET;
    if (service->masked && !ensure_masked(&unit, service->masked == MAYBE_YES, err))
        return false;
    if ((service->enabled || has_state) && !unit.found)
        return fail_missing_service(service->name, err);
    if ((service->enabled && !ensure_enabled(&unit, service->enabled == MAYBE_YES, err)) ||
        (has_state && !ensure_state(&unit, service->state, err)))
        return false;
    task_set_string(task, "name", service->name);
    task_set(task, "status", unit.properties);
    return true;
}

static bool systemd_apply(Task *task, const void *args, Error *err) {
    return systemd_ensure(task, args, err);
}

MODULE(module_systemd) = {
    .name = "systemd_service",
    .aliases = WORDS("systemd"),
    .summary = "Starts, stops, enables or masks a systemd unit.",
    .notes = "With only a name, it returns the unit's properties as `status`.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(SystemdService, name, .aliases = WORDS("service", "unit"),
                .help = "One unit; `.service` is implied."),
        ARG_CHOICE(
            SystemdService, state, .choices = service_states, .needs = WORDS("name"),
            .help = "Whether it should run; a restart or reload starts it if it is stopped."),
        ARG_MAYBE(SystemdService, enabled, .needs = WORDS("name"),
                  .help = "Whether it starts at boot."),
        ARG_MAYBE(SystemdService, masked, .needs = WORDS("name"),
                  .help = "Whether it is kept from starting at all."),
        ARG_BOOL(SystemdService, daemon_reload, .fallback = "no", .aliases = WORDS("daemon-reload"),
                 .help = "First has systemd read its unit files again."),
        ARG_BOOL(SystemdService, daemon_reexec, .fallback = "no", .aliases = WORDS("daemon-reexec"),
                 .help = "First has systemd start itself again."),
        ARG_CHOICE(SystemdService, scope, .choices = WORDS("system", "user", "global"),
                   .fallback = "system",
                   .help = "Whose units: the system's, this user's or those of all users."),
        ARG_BOOL(SystemdService, force, .fallback = "no",
                 .help = "Replaces links that are in the way."),
        ARG_BOOL(SystemdService, no_block, .fallback = "no",
                 .help = "Does not wait for a start or stop to finish.")),
    .args_size = sizeof(SystemdService),
    .apply = systemd_apply,
};
