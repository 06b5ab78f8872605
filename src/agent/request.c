#include "agent/agent.h"

#include "library/library.h"
#include "wire/greeting.h"

#include <sys/utsname.h>

Value *request_failure(Arena *arena, Str message) {
    Value *result = map_new(arena);
    map_set(arena, result, "failed", &value_true);
    map_set(arena, result, "msg", value_string(arena, message));
    return result;
}

Value *request_for_full_agent(Arena *arena) {
    struct utsname system;
    uname(&system);
    Value *result = request_failure(
        arena, S("this task needs libcurl or libarchive, and muster was built without them"));
    map_set(arena, result, FULL_AGENT_WANTED, value_c_string(arena, system.machine));
    return result;
}

bool request_needs_full_agent(const Value *request) {
    if (libraries_available || !map_get(request, "async_limit"))
        return false;
    const Module *module = module_find(value_text(map_get(request, "module")));
    return module && !(module->flags & (MODULE_FREE_FORM | MODULE_RUNS_ANOTHER));
}

typedef struct {
    Courier courier;
    Observation *observation;
} Refuser;

static bool refuse_expect(Courier *courier, UNUSED const size_t *indexes, size_t count,
                          Error *err) {
    Observation *observation = ((Refuser *)courier)->observation;
    if (count == 0)
        return true;
    if (observation)
        observation->has_ended = true;
    return fail(err, "no file can travel while a task runs under async");
}

static bool refuse_receive(Courier *courier, size_t index, UNUSED int fd, Error *err) {
    return refuse_expect(courier, &index, 1, err);
}

static bool refuse_send(Courier *courier, int fd, Error *err) {
    return refuse_receive(courier, 0, fd, err);
}

Value *request_run(Arena *arena, const Value *request, Courier *courier, Observation *observation) {
    Str name = value_text(map_get(request, "module"));
    const Module *module = module_find(name);
    if (!module)
        return request_failure(arena, str_format(arena, "there is no module %.*s", STR_ARG(name)));
    const Value *extra = map_get(request, "extra"), *args = map_get(request, "args");
    Refuser none = {{.receive = refuse_receive, .expect = refuse_expect, .send = refuse_send},
                    observation};
    Task task = {.arena = arena,
                 .observation = observation,
                 .is_for_check = value_truthy(map_get(request, "check")),
                 .diff_mode = value_truthy(map_get(request, "diff")),
                 .courier = courier ? courier : &none.courier,
                 .extra = extra ? extra : &value_empty_map,
                 .result = map_new(arena)};
    module_run(&task, module, args ? args : &value_empty_map);
    return task.needs_full_agent ? request_for_full_agent(arena) : task.result;
}
