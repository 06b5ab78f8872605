/* Services of System V init and OpenRC. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/services/services.h"

bool openrc_is_installed(void) {
    return file_exists("/sbin/openrc");
}

const char *init_script_path(Arena *arena, const char *name) {
    const char *path = path_join(arena, "/etc/init.d", name);
    return file_is_regular(path) ? path : NULL;
}

/* Whether a runlevel has a link such as S20name; `kind` is 'S' to start or 'K' to stop. */
static bool has_link(Arena *arena, char kind, const char *name, const char *runlevel) {
    for (const char *level = strcmp(runlevel, "?") ? runlevel : "0123456S"; *level; level++) {
        StrList links = folder_list_optional(arena, str_format(arena, "/etc/rc%c.d", *level).ptr);
        for (size_t i = 0; i < links.count; i++)
            if (links.items[i].ptr[0] == kind &&
                str_is(str_skip(links.items[i], strlen("S20")), path_name(name)))
                return true;
    }
    return false;
}

bool init_script_is_enabled(Arena *arena, const char *name, const char *runlevel) {
    if (openrc_is_installed())
        return file_exists(str_format(arena, "/etc/runlevels/%s/%s", runlevel, name).ptr);
    return has_link(arena, 'S', name, runlevel);
}

static bool process_exists(const char *pattern) {
    SCRATCH(scratch);
    Pids pids = processes_list(scratch);
    for (size_t i = 0; i < pids.count; i++) {
        Str words =
            file_read_optional(scratch, str_format(scratch, "/proc/%d/cmdline", pids.items[i]).ptr);
        if (str_contains(str_replace(scratch, words, S("\0"), S(" ")), str_from(pattern)))
            return true;
    }
    return false;
}

static bool run_script(Task *task, const InitScript *script, const char *verb, Outcome *outcome,
                       Error *err) {
    Argv argv = argv_new(task->arena, init_script_path(task->arena, script->name), verb);
    if (!argv_add_split(&argv, script->arguments, err))
        return fail_context(err, "arguments");
    task_end_observation(task);
    return task_try(task, (Program){.argv = argv.items, .folder = "/"}, outcome, err);
}

/* Some scripts exit with 0 whatever the state is, and tell it in one line. */
static bool says_stopped(Arena *arena, Str output, const char *name) {
    if (str_has_byte(str_trim(output), '\n'))
        return false;
    Str text = str_ascii_lower(arena, str_replace(arena, output, str_from(name), S("")));
    return str_contains_any(text, WORDS("stop", "not running", "dead", "inactive"));
}

bool init_script_is_running(Task *task, const InitScript *script, bool *running, Error *err) {
    Outcome status;
    if (script->pattern)
        *running = process_exists(script->pattern);
    else if (run_script(task, script, "status", &status, err))
        *running = status.status == 0 && !says_stopped(task->arena, status.out, script->name);
    else
        return false;
    return true;
}

/* Adds to the result's `status` what was done about one parameter. */
static void report_step(Task *task, const char *step, const Outcome *outcome) {
    Arena *arena = task->arena;
    Value *entry = map_new(arena);
    map_set(arena, entry, "changed", value_bool(outcome != NULL));
    bool ran = outcome && outcome->out.ptr;
    map_set(arena, entry, "rc", ran ? value_int(arena, outcome->status) : &value_null);
    map_set(arena, entry, "stdout", ran ? value_string(arena, outcome->out) : &value_null);
    map_set(arena, entry, "stderr", ran ? value_string(arena, outcome->err) : &value_null);
    const Value *earlier = map_get(task->result, "status");
    Value *status = map_clone(arena, earlier ? earlier : &value_empty_map);
    map_set(arena, status, step, entry);
    task_set(task, "status", status);
}

static bool switch_runlevels(Task *task, const InitScript *script, bool wanted, Outcome *outcome,
                             Error *err) {
    Arena *arena = task->arena;
    const char *name = script->name;
    Argv argv;
    if (openrc_is_installed()) {
        argv = argv_new(arena, "rc-update", wanted ? "add" : "delete", name);
        argv_add_list(&argv, script->runlevels);
    } else if (process_find(arena, "update-rc.d")) {
        bool registered = has_link(arena, 'S', name, "?") || has_link(arena, 'K', name, "?");
        if (!registered &&
            !task_run(task, &(Program){.argv = WORDS("update-rc.d", name, "defaults")}, NULL, err))
            return false;
        argv = argv_new(arena, "update-rc.d", name, wanted ? "enable" : "disable");
        argv_add_list(&argv, script->runlevels);
    } else {
        argv = argv_new(arena, "chkconfig");
        argv_add_option(&argv, "--level",
                        script->runlevels.count ? str_join(arena, script->runlevels, S("")).ptr
                                                : NULL);
        argv_add(&argv, name, wanted ? "on" : "off");
    }
    return task_run(task, &(Program){.argv = argv.items}, outcome, err);
}

static bool ensure_enabled(Task *task, InitScript script, Error *err) {
    bool wanted = script.enabled == MAYBE_YES;
    if (openrc_is_installed() && script.runlevels.count == 0)
        vec_push(task->arena, &script.runlevels, S("default"));
    bool holds =
        script.runlevels.count || init_script_is_enabled(task->arena, script.name, "?") == wanted;
    for (size_t i = 0; i < script.runlevels.count; i++)
        holds &= init_script_is_enabled(task->arena, script.name, script.runlevels.items[i].ptr) ==
                 wanted;
    Outcome outcome = {0};
    if (!holds && !task_in_check_mode(task) &&
        !switch_runlevels(task, &script, wanted, &outcome, err))
        return false;
    if (!holds)
        service_report_switch(task, "enabled", wanted);
    report_step(task, "enabled", holds ? NULL : &outcome);
    task_set_bool(task, "enabled", wanted);
    return true;
}

static bool run_verb(Task *task, const InitScript *script, const char *verb, Outcome *outcome,
                     Error *err) {
    /* Not every script can restart, but OpenRC's own restart also restarts what depends on it. */
    if (strcmp(verb, "restart") == 0 && !openrc_is_installed())
        return run_verb(task, script, "stop", outcome, err) &&
               interruptible_sleep((double)script->sleep.value, err) &&
               run_verb(task, script, "start", outcome, err);
    if (!run_script(task, script, verb, outcome, err))
        return false;
    if (outcome->status == 0)
        return true;
    task_set_int(task, "rc", outcome->status);
    task_set_text(task, "stdout", outcome->out);
    task_set_text(task, "stderr", outcome->err);
    return fail(err, "Failed to %s service: %s", verb, script->name);
}

static bool ensure_state(Task *task, const InitScript *script, Error *err) {
    bool running;
    if (!init_script_is_running(task, script, &running, err))
        return false;
    /* A script with no working `status` may be running all the same. */
    const char *verb = service_verb(script->state, running || script->state == SERVICE_RESTARTED);
    Outcome outcome = {0};
    if (verb && !task_in_check_mode(task) && !run_verb(task, script, verb, &outcome, err))
        return false;
    if (verb)
        service_report_verb(task, verb, running);
    report_step(task, service_states[script->state], verb ? &outcome : NULL);
    service_report_state(task, script->state);
    return true;
}

bool init_script_ensure(Task *task, const InitScript *script, Error *err) {
    if (script->state == CHOICE_UNSET && !script->enabled)
        return fail(err, "one of the following is required: state, enabled");
    if (script->name[0] == '-' || !init_script_path(task->arena, script->name))
        return fail_missing_service(script->name, err);
    task_set_string(task, "name", script->name);
    return (!script->enabled || ensure_enabled(task, *script, err)) &&
           (script->state == CHOICE_UNSET || ensure_state(task, script, err));
}
