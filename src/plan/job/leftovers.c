#include "plan/job/leftovers.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/process.h"

#include <errno.h>
#include <inttypes.h>
#include <sys/pidfd.h>

typedef struct {
    int64_t session, started_at;
} ProcessFacts;

Str effort_marker(Arena *arena, Token effort) {
    return str_format(arena, "MUSTER_EFFORT=%s", effort.text);
}

static Str boot_id(Arena *arena) {
    return str_trim(file_read_optional(arena, "/proc/sys/kernel/random/boot_id"));
}

/* False for one that has ended. The fields are numbered as in proc(5). */
static bool read_facts(Arena *arena, int64_t pid, ProcessFacts *facts) {
    enum { STATE = 3, SESSION = 6, START_TIME = 22 };
    Str stat = file_read_optional(arena, str_format(arena, "/proc/%" PRId64 "/stat", pid).ptr);
    size_t name_end = str_find_last(stat, S(") "));
    if (name_end == STR_NOT_FOUND)
        return false;
    StrList fields = str_split(arena, str_skip(stat, name_end + 2), S(" "));
    return fields.count > START_TIME - STATE && !str_is(fields.items[0], "Z") &&
           str_to_int(fields.items[SESSION - STATE], 10, &facts->session) &&
           str_to_int(fields.items[START_TIME - STATE], 10, &facts->started_at);
}

Str process_identity(Arena *arena, pid_t pid) {
    ProcessFacts facts;
    if (!read_facts(arena, pid, &facts))
        return S("");
    return str_format(arena, "%d %" PRId64 " %.*s", pid, facts.started_at, STR_ARG(boot_id(arena)));
}

/* The session of the noted process, while that still leads it; otherwise 0. */
static int64_t noted_session(Arena *arena, Str identity) {
    Str rest = identity, word;
    int64_t pid;
    return str_next_word(&rest, &word) && str_to_int(word, 10, &pid) &&
                   str_equal(identity, process_identity(arena, (pid_t)pid))
               ? pid
               : 0;
}

static bool is_leftover(int64_t pid, Str marker, int64_t session) {
    SCRATCH(scratch);
    ProcessFacts facts;
    const char *path = str_format(scratch, "/proc/%" PRId64 "/environ", pid).ptr;
    return (session && read_facts(scratch, pid, &facts) && facts.session == session) ||
           str_contains(file_read_optional(scratch, path), marker);
}

static Pids find_all(Arena *arena, Token effort, Str identity) {
    Str marker = effort_marker(arena, effort);
    int64_t session = noted_session(arena, identity);
    Pids all = processes_list(arena), found = {0};
    for (size_t i = 0; i < all.count; i++)
        if (is_leftover(all.items[i], marker, session))
            vec_push(arena, &found, all.items[i]);
    return found;
}

/* A process shows no environment for a moment while it starts another program. */
static Pids find_settled(Arena *arena, Token effort, Str identity) {
    enum { MOMENT_MILLISECONDS = 5 };
    Pids found = find_all(arena, effort, identity);
    if (found.count)
        return found;
    poll(NULL, 0, MOMENT_MILLISECONDS);
    return find_all(arena, effort, identity);
}

pid_t leftover_find(Token effort, Str identity) {
    SCRATCH(scratch);
    Pids found = find_settled(scratch, effort, identity);
    return found.count ? found.items[0] : 0;
}

bool leftovers_await(Token effort, Str identity, Error *err) {
    for (pid_t pid; (pid = leftover_find(effort, identity));) {
        SCOPED(fd_close) int process = pidfd_open(pid, 0);
        if (process < 0 && errno != ESRCH)
            return fail_errno(err, "cannot wait for the process %d", pid);
        if (process >= 0 &&
            !interruptible_poll(&(struct pollfd){.fd = process, .events = POLLIN}, 1, 0, err))
            return false;
    }
    return true;
}

bool leftovers_kill(Token effort, Str identity) {
    /* One may start another meanwhile, and some may be beyond our signals. */
    enum { PASSES = 10 };
    for (int pass = 0; pass < PASSES; pass++) {
        SCRATCH(scratch);
        Pids found = find_settled(scratch, effort, identity);
        if (found.count == 0)
            return pass > 0;
        processes_kill(found);
    }
    return true;
}
