/* Answers coming requests ahead, where that takes only looking. A module that never asks whether it
 * is in check mode does the same in either, so what it answers in a probe is its real result. */
#include "agent/agent.h"

#include "base/accounts.h"
#include "base/interrupt.h"
#include "base/path.h"

#include <sys/stat.h>

enum { ANSWERS_LIMIT = 1 << 20, LARGEST_FILE = 16 << 20 };
/* The task that is waited for must not be held up for longer. */
static const double PROBING_SECONDS = 0.25;

/* Reading a pipe or a device is no mere look, and the kernel's files change by themselves. */
static bool is_safe_to_read(Arena *arena, const Value *given) {
    struct stat info, root, system, processes;
    if (!value_text(given).len || stat(path_expand(arena, given->text.ptr), &info) < 0)
        return true;
    bool is_plain =
        S_ISDIR(info.st_mode) || (S_ISREG(info.st_mode) && info.st_size <= LARGEST_FILE);
    bool is_the_kernels = stat("/", &root) == 0 && info.st_dev != root.st_dev &&
                          ((stat("/proc", &processes) == 0 && info.st_dev == processes.st_dev) ||
                           (stat("/sys", &system) == 0 && info.st_dev == system.st_dev));
    return is_plain && !is_the_kernels;
}

static bool may_probe(Arena *arena, const Value *request) {
    const Module *module = module_find(value_text(map_get(request, "module")));
    for (const char *const *key = WORDS("path", "dest", "src", "name", "destfile"); *key; key++)
        if (!is_safe_to_read(arena, map_get(map_get(request, "args"), *key)))
            return false;
    return module && module->flags & MODULE_AHEAD;
}

/* NULL if it takes more than looking. */
static const Value *answer_ahead(Arena *arena, const Value *encoded) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    Observation observation = {.is_probe = true};
    const Value *request;
    if (!wire_decode(scratch, value_text(encoded), &request, &err) ||
        !request_enter_surroundings(scratch, request, &err) || !may_probe(scratch, request))
        return NULL;
    const Value *result = request_run(scratch, request, NULL, &observation);
    Buf answer = {.arena = arena};
    if (observation.has_ended)
        return NULL;
    wire_encode(&answer, result);
    return value_borrow(arena, buf_str(&answer));
}

Value *probe_requests(Arena *arena, const Value *requests) {
    SCRATCH(unchanging);
    accounts_keep_files(unchanging);
    Value *answers = list_new(arena);
    double deadline = deadline_after(PROBING_SECONDS);
    size_t size = 0;
    for (size_t i = 0; i < list_count(requests) && monotonic_seconds() < deadline; i++) {
        const Value *answer = interrupted() ? NULL : answer_ahead(arena, requests->items[i]);
        if (!answer || (size += answer->text.len) > ANSWERS_LIMIT) {
            list_push(arena, answers, &value_null);
            break;
        }
        list_push(arena, answers, answer);
    }
    return answers;
}
