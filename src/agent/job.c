/* An `async` job: a module that runs on after its request has been answered. */
#include "agent/agent.h"

#include "base/draft.h"
#include "base/interrupt.h"
#include "module/commands/job_file.h"
#include "module/external/parcel.h"
#include "value/json.h"

#include <stdlib.h>
#include <sys/random.h>
#include <unistd.h>

static bool record(const char *path, const Value *state, Error *err) {
    SCRATCH(scratch);
    Buf text = {.arena = scratch};
    return json_write(&text, state, &(JsonStyle){0}, err) &&
           file_publish(path, buf_str(&text), 0600, err);
}

static bool launch(Arena *arena, const char *self, const Value *order, Error *err) {
    Buf input = {.arena = arena};
    wire_encode(&input, order);
    Outcome outcome;
    Program program = {.argv = WORDS(agent_path(self), "job"), .input = buf_str(&input)};
    return process_run(arena, &program, &outcome, err) &&
           (outcome.status == 0 || fail(err, "cannot start the job: %s", outcome.err.ptr));
}

bool job_start(Arena *arena, const char *self, const Value *request, Courier *courier,
               Value **result, Error *err) {
    StrList parcels;
    Task delivery = {.arena = arena, .courier = courier, .extra = map_get(request, "extra")};
    if (!parcels_fetch(&delivery, &parcels, err))
        return false;
    uint64_t number;
    if (getrandom(&number, sizeof number, 0) < 0)
        return fail_errno(err, "cannot name the job");
    const unsigned long long twelve_digits = 1000000000000;
    const char *id = str_format(arena, "j%llu.%d", number % twelve_digits, getpid()).ptr;
    const char *folder = job_folder(arena, map_get(request, "extra"));
    const char *path = str_format(arena, "%s/%s", folder, id).ptr;

    Value *state = map_new(arena);
    map_set(arena, state, "started", &value_true);
    map_set(arena, state, "finished", &value_false);
    map_set(arena, state, "ansible_job_id", value_c_string(arena, id));
    map_set(arena, state, "results_file", value_c_string(arena, path));
    Value *order = map_clone(arena, request);
    map_set(arena, order, "results_file", value_c_string(arena, path));
    if (!folder_make(folder, 0777, err) || !record(path, state, err))
        return false;
    if (!launch(arena, self, order, err)) {
        unlink(path);
        return false;
    }
    map_set(arena, state, "changed", &value_true);
    *result = state;
    return true;
}

static int perform(Arena *arena, const Value *order, const char *path) {
    Error err = {.arena = arena};
    if (!watchdog_start(-1, deadline_after((double)map_get(order, "async_limit")->integer), &err))
        return EXIT_FAILURE;
    const Value *result = request_run(arena, order, NULL, NULL);
    if (interrupted())
        return EXIT_STOPPED;
    return record(path, result, &err) ? EXIT_SUCCESS : EXIT_FAILURE;
}

/* The module has a process of its own, so that even a crash is recorded. */
static bool supervise(Arena *arena, const Value *order, Error *err) {
    const char *path = value_text(map_get(order, "results_file")).ptr;
    pid_t child = fork();
    if (child == 0)
        _exit(perform(arena, order, path));
    int status = child < 0 ? EXIT_FAILURE : process_wait(child);
    if (status == EXIT_SUCCESS)
        return true;
    Value *failure = request_failure(
        arena, status == EXIT_STOPPED ? S("Timeout exceeded")
                                      : str_format(arena, "the module's process %s",
                                                   process_describe_status(arena, status)));
    map_set(arena, failure, "child_pid", value_int(arena, child));
    return record(path, failure, err);
}

bool job_serve(Error *err) {
    SCRATCH(arena);
    Str input;
    const Value *order;
    if (!fd_read_all(arena, STDIN_FILENO, "the job", &input, err) ||
        !wire_decode(arena, input, &order, err))
        return false;
    if (daemon(true, false) < 0)
        return fail_errno(err, "cannot detach the job");
    return supervise(arena, order, err);
}
