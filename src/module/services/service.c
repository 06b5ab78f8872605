/* The modules `service` and `sysvinit`. */
#include "module/facts/distribution.h"
#include "module/services/services.h"

static const ArgSpec script_args[] = {
    ARG_STR(InitScript, name, .required = true, .aliases = WORDS("service"),
            .help = "The service's name."),
    ARG_CHOICE(InitScript, state, .choices = service_states,
               .help = "Whether it should run; a restart or reload starts it if it is stopped."),
    ARG_MAYBE(InitScript, enabled, .help = "Whether it starts at boot."),
    ARG_STR(InitScript, pattern,
            .help = "Text in the command line of its process, for a script without `status`."),
    ARG_STR(InitScript, arguments, .aliases = WORDS("args"), .help = "More words for its script."),
    ARG_MAYBE_INT(InitScript, sleep, .help = "Seconds between stopping and starting a script."),
    {0},
};

typedef struct {
    InitScript script;
    const char *runlevel, *use;
} Service;

static bool service_apply(Task *task, const void *args, Error *err) {
    const Service *service = args;
    InitScript script = service->script;
    if (systemd_is_running() ||
        (!init_script_path(task->arena, script.name) && process_find(task->arena, "systemctl"))) {
        SystemdService unit = {
            .name = script.name, .state = script.state, .enabled = script.enabled};
        return systemd_ensure(task, &unit, err);
    }
    if (openrc_is_installed())
        vec_push(task->arena, &script.runlevels, str_from(service->runlevel));
    return init_script_ensure(task, &script, err);
}

MODULE(module_service) = {
    .name = "service",
    .summary = "Starts, stops or enables a service, whatever runs the host's services.",
    .notes = "Under systemd, `pattern`, `arguments`, `sleep` and `runlevel` have no meaning, and "
             "systemd_service's own parameters can be given.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_GROUP(Service, script, script_args),
                 ARG_STR(Service, runlevel, .fallback = "default",
                         .help = "Its runlevel under OpenRC."),
                 ARG_STR(Service, use, .fallback = "auto",
                         .help = "The module to use; by default that of the fact `service_mgr`.")),
    .args_size = sizeof(Service),
    .apply = service_apply,
};

typedef struct {
    InitScript script;
    StrList runlevels;
    bool daemonize;
} Sysvinit;

static bool sysvinit_apply(Task *task, const void *args, Error *err) {
    const Sysvinit *service = args;
    InitScript script = service->script;
    script.runlevels = service->runlevels;
    if (!script.sleep.set)
        script.sleep.value = 1;
    return init_script_ensure(task, &script, err);
}

MODULE(module_sysvinit) = {
    .name = "sysvinit",
    .summary = "Starts, stops or enables a script of /etc/init.d.",
    .notes = "A restart waits one second unless `sleep` says otherwise.",
    .flags = MODULE_CHECK | MODULE_DIFF,
    .args = ARGS(ARG_GROUP(Sysvinit, script, script_args),
                 ARG_STRINGS(Sysvinit, runlevels, .help = "The runlevels that `enabled` is about."),
                 ARG_BOOL(Sysvinit, daemonize, .fallback = "no",
                          .help = "Always holds: a script runs in a session of its own.")),
    .args_size = sizeof(Sysvinit),
    .apply = sysvinit_apply,
};
