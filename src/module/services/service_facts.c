#include "base/file.h"
#include "base/path.h"
#include "base/pool.h"
#include "module/facts/distribution.h"
#include "module/services/services.h"

static Facts add_service(Facts *services, Str name, const char *source, const char *state) {
    Facts service = fact_group(services, str_to_c(services->arena, name));
    fact_set_text(&service, "name", name);
    fact_set_string(&service, "source", source);
    fact_set_string(&service, "state", state);
    return service;
}

static void add_debian_scripts(Facts *services) {
    Str listing = fact_ask(services, WORDS("service", "--status-all"));
    for (Str line; str_next_line(&listing, &line);) {
        line = str_trim(line);
        bool running = str_take_prefix(&line, S("[ + ]"));
        if (running || str_take_prefix(&line, S("[ - ]")))
            add_service(services, str_trim(line), "sysv", running ? "running" : "stopped");
    }
}

static bool add_red_hat_scripts(Facts *services, Error *err) {
    Str listing = fact_ask(services, WORDS("chkconfig", "--list"));
    for (Str line, name; str_next_line(&listing, &line);) {
        if (!str_next_word(&line, &name) || !str_contains(line, S("3:o")))
            continue;
        InitScript script = {.name = str_to_c(services->arena, name)};
        bool running = false;
        if (init_script_path(services->arena, script.name) &&
            !init_script_is_running(services->task, &script, &running, err))
            return false;
        Facts service = add_service(services, name, "sysv", running ? "running" : "stopped");
        fact_set_string(&service, "status", str_contains(line, S("3:on")) ? "enabled" : "disabled");
    }
    return true;
}

static void add_openrc_scripts(Facts *services) {
    Arena *arena = services->arena;
    StrList names = folder_list_optional(arena, "/etc/init.d");
    StrList runlevels = folder_list_optional(arena, "/etc/runlevels");
    for (size_t i = 0; i < names.count; i++) {
        const char *name = names.items[i].ptr;
        if (str_ends_with(names.items[i], S(".sh")))
            continue;
        bool started = file_exists(path_join(arena, "/run/openrc/started", name));
        Facts service =
            add_service(services, names.items[i], "openrc", started ? "started" : "stopped");
        fact_set(&service, "status", NULL);
        StrList enabled_in = {0};
        for (size_t j = 0; j < runlevels.count; j++)
            if (init_script_is_enabled(arena, name, runlevels.items[j].ptr))
                vec_push(arena, &enabled_in, runlevels.items[j]);
        if (enabled_in.count)
            fact_set(&service, "status", list_of_strings(arena, enabled_in));
    }
}

static void add_loaded_units(Facts *services, Str listing) {
    enum { NAME, LOAD_STATE, ACTIVE_STATE, SUB_STATE };
    for (Str line; str_next_line(&listing, &line);) {
        StrList fields = str_words(services->arena, line);
        if (fields.count <= SUB_STATE)
            continue;
        Facts service =
            add_service(services, fields.items[NAME], "systemd",
                        str_is(fields.items[SUB_STATE], "running") ? "running" : "stopped");
        bool unusable = str_is_one_of(fields.items[LOAD_STATE], WORDS("not-found", "masked"));
        fact_set_text(&service, "status", fields.items[unusable ? LOAD_STATE : ACTIVE_STATE]);
    }
}

/* A unit that is not loaded is inactive, unless it is another name for one that is. */
static void add_unit_files(Facts *services, UnitFiles files) {
    Arena *arena = services->arena;
    Argv show = argv_new(arena, "systemctl", "show", "--property=ActiveState", "--");
    VEC(Facts) aliases = {0};
    for (size_t i = 0; i < files.count; i++) {
        Str name = str_from(files.items[i].name), status = files.items[i].state;
        Facts service = *services;
        bool is_template = str_contains(name, S("@."));
        if (!(service.map = (Value *)map_get_str(services->map, name))) {
            service = add_service(services, name, "systemd", is_template ? "unknown" : "inactive");
            if (!is_template && !files.items[i].is_regular &&
                str_is_one_of(status, WORDS("alias", "enabled", "static"))) {
                vec_push(arena, &aliases, service);
                argv_add(&show, name.ptr);
            }
        }
        if (!str_is_one_of(value_text(map_get(service.map, "status")),
                           WORDS("not-found", "masked", "failed")))
            fact_set_text(&service, "status", status);
    }
    Str states = aliases.count ? fact_ask(services, show.items) : S(""), state;
    for (size_t i = 0; i < aliases.count && str_next_word(&states, &state); i++)
        if (str_take_prefix(&state, S("ActiveState=")))
            fact_set_text(&aliases.items[i], "state", state);
}

static bool add_scripts(Facts *services, Error *err) {
    if (openrc_is_installed())
        add_openrc_scripts(services);
    else if (process_find(services->arena, "chkconfig"))
        return add_red_hat_scripts(services, err);
    else
        add_debian_scripts(services);
    return true;
}

/* Scripts and systemd are both slow to tell, so systemd is asked meanwhile. */
typedef struct {
    Facts *services;
    Task systemd; /* with an arena of its own */
    Outcome loaded;
    UnitFiles files;
    Error *scripts_error, systemd_error;
    bool has_scripts, has_units;
} Inquiry;

static void inquire(void *context, size_t index) {
    Inquiry *inquiry = context;
    Program list_units = {.argv = WORDS("systemctl", "list-units", "--type=service", "--all",
                                        "--plain", "--no-legend", "--full")};
    if (index == 0)
        inquiry->has_scripts = add_scripts(inquiry->services, inquiry->scripts_error);
    else
        inquiry->has_units =
            task_run(&inquiry->systemd, &list_units, &inquiry->loaded, &inquiry->systemd_error) &&
            unit_files_list(&inquiry->systemd, &inquiry->files, &inquiry->systemd_error);
}

static bool add_scripts_and_units(Facts *services, Error *err) {
    SCRATCH(threads);
    Task *task = services->task;
    Arena *own = arena_new();
    Inquiry inquiry = {services,
                       {.arena = own, .result = map_new(own)},
                       .scripts_error = err,
                       .systemd_error = {.arena = own}};
    arena_adopt(task->arena, own);
    pool_run(pool_new(threads), 2, 2, inquire, &inquiry);
    if (!inquiry.has_scripts)
        return false;
    if (!inquiry.has_units) {
        map_update(task->arena, task->result, inquiry.systemd.result);
        return fail(err, "%s", inquiry.systemd_error.message.ptr);
    }
    add_loaded_units(services, inquiry.loaded.out);
    add_unit_files(services, inquiry.files);
    return true;
}

static bool service_facts_apply(Task *task, UNUSED const void *args, Error *err) {
    Facts services = {task, task->arena, map_new(task->arena)};
    if (!(systemd_is_running() ? add_scripts_and_units : add_scripts)(&services, err))
        return false;
    if (services.map->count) {
        task_set_fact(task, "services", services.map);
    } else {
        task_set_bool(task, "skipped", true);
        task_set_string(task, "msg",
                        "Failed to find any services. This can be due to privileges or some other "
                        "configuration issue.");
    }
    return true;
}

MODULE(module_service_facts) = {
    .name = "service_facts",
    .summary = "Lists the services and their states in the fact `services`.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY,
    .apply = service_facts_apply,
};
