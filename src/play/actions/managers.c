/* `package` and `service` hand a task to the module that suits its host. */
#include "play/resolve.h"

typedef struct {
    const char *use;
} Choice;

/* The manager that `use`, then the variable, then the fact names; else the host is asked. */
static bool choose_manager(ActionCall *call, const char *variable, const char *fact, Str *name,
                           Error *err) {
    Choice choice = {0};
    if (!args_parse_some(call->arena, ARGS(ARG_STR(Choice, use, .fallback = "auto")), call->args,
                         &choice, err))
        return false;
    *name = str_from(choice.use);
    if (!str_equal_folded(*name, S("auto")))
        return true;
    const Value *named = NULL;
    if (variable && !template_variable(call->templar, variable, &named, err))
        return false;
    if (!value_text(named).len)
        named = action_fact(call, fact);
    if (!value_text(named).len) {
        Value *found;
        if (!action_call(call, (Request){.module = "muster_managers", .args = &value_empty_map},
                         &found, err))
            return false;
        named = map_get(found, fact);
    }
    *name = value_text(named);
    return true;
}

static Value *without_use(ActionCall *call) {
    Value *args = map_clone(call->arena, call->args);
    map_remove_c(args, "use");
    return args;
}

static bool package_run(ActionCall *call, UNUSED const void *args, Error *err) {
    Str name;
    if (!choose_manager(call, "ansible_package_use", "pkg_mgr", &name, err))
        return false;
    Resolution found;
    if (!module_resolve(name, NULL, &found, err))
        return fail(err, "Could not find a matching action for the \"%.*s\" package manager.",
                    STR_ARG(name));
    return action_forward(call, (Request){.module = found.name, .args = without_use(call)}, err);
}

ACTION(action_package) = {
    .name = "package",
    .summary = "Installs or removes packages with the host's own package manager.",
    .notes = "`use` names the module, such as apt; by default the variable `ansible_package_use`, "
             "the fact `pkg_mgr` or a look at the host does. `name`, `state` and all other "
             "parameters go to that module.",
    .flags = ACTION_CHECK | ACTION_ASYNC | ACTION_PICKS_MODULE | ACTION_REHEARSED,
    .modules = WORDS("apt", "dnf", "apk", "pacman", "zypper"),
    .run = package_run,
};

static void drop_script_parameters(Arena *arena, Value *args, Value *warnings) {
    const char *const *name = WORDS("pattern", "runlevel", "sleep", "arguments", "args");
    for (; *name; name++)
        if (map_remove_c(args, *name))
            list_push(
                arena, warnings,
                value_format(arena, "Ignoring \"%s\" as it is not used in \"systemd\"", *name));
}

static bool service_run(ActionCall *call, UNUSED const void *args, Error *err) {
    Arena *arena = call->arena;
    Str name;
    if (!choose_manager(call, NULL, "service_mgr", &name, err))
        return false;
    const Module *module = module_find(str_ascii_lower(arena, name));
    Value *forwarded = without_use(call), *warnings = list_new(arena);
    if (module && module == module_find(S("systemd")))
        drop_script_parameters(arena, forwarded, warnings);
    if (!action_forward(
            call, (Request){.module = module ? module->name : "service", .args = forwarded}, err))
        return false;
    list_extend(arena, warnings, list_wrap(arena, map_get(call->result, "warnings")));
    if (warnings->count)
        map_set(arena, call->result, "warnings", warnings);
    return true;
}

ACTION(action_service) = {
    .name = "service",
    .flags = ACTION_CHECK | ACTION_ASYNC | ACTION_PICKS_MODULE | ACTION_REHEARSED,
    .modules = WORDS("service", "systemd", "sysvinit"),
    .run = service_run,
};
