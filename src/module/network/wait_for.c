#include "base/file.h"
#include "base/interrupt.h"
#include "base/regex.h"
#include "module/module.h"
#include "module/network/sockets.h"

#include <errno.h>
#include <unistd.h>

enum { STATE_ABSENT, STATE_DRAINED, STATE_PRESENT, STATE_STARTED, STATE_STOPPED };
static const char *const states[] = {"absent", "drained", "present", "started", "stopped", NULL};

enum { BANNER_LIMIT = 1 << 20, BANNER_CHUNK = 16 << 10 };

typedef struct {
    const char *host, *path, *msg;
    Str search_regex;
    int64_t port, timeout, connect_timeout, delay, sleep;
    int state;
    StrList exclude_hosts, active_connection_states;
} WaitFor;

typedef struct {
    Task *task;
    const WaitFor *args;
    const Regex *regex;
    double deadline;
} Wait;

static bool wants_gone(const WaitFor *args) {
    return args->state == STATE_ABSENT || args->state == STATE_STOPPED;
}

static void report_match(const Wait *wait, const Match *match) {
    Arena *arena = wait->task->arena;
    Value *groups = list_new(arena), *named = map_new(arena);
    for (size_t i = 1; i < match->group_count; i++)
        list_push(arena, groups, value_string_or_null(arena, match->groups[i]));
    for (Str rest = wait->args->search_regex, name;
         str_cut(rest, S("(?P<"), &name, &rest) && str_cut(rest, S(">"), &name, &rest);) {
        int number = regex_group_number(wait->regex, name);
        if (number > 0)
            map_set_str(arena, named, name, value_string_or_null(arena, match->groups[number]));
    }
    task_set(wait->task, "match_groups", groups);
    task_set(wait->task, "match_groupdict", named);
}

static bool search(const Wait *wait, Str text, bool *found, Error *err) {
    SCRATCH(scratch);
    Match match;
    if (!regex_find(scratch, wait->regex, text, REGEX_ANYWHERE, &match, err))
        return false;
    *found = match.found;
    if (match.found && wait->args->path)
        report_match(wait, &match);
    return true;
}

static bool look_at_file(const Wait *wait, bool *there, Error *err) {
    SCRATCH(scratch);
    const char *path = wait->args->path;
    *there = file_exists(path);
    if (!*there)
        return errno == ENOENT || wants_gone(wait->args) ||
               fail_errno(err, "Failed to stat %s", path);
    if (!wait->regex)
        return true;
    Str text;
    *there = false;
    /* A file that cannot be read may yet become readable, but one that is too large will not. */
    return file_read(scratch, path, &text, err) ? search(wait, text, there, err) : errno != EFBIG;
}

static bool look_at_port(const Wait *wait, bool *there, Error *err) {
    SCRATCH(scratch);
    Error ignored = {.arena = scratch};
    const WaitFor *args = wait->args;
    double patience = monotonic_seconds() + (double)args->connect_timeout;
    SCOPED(fd_close)
    int fd = tcp_connect(args->host, args->port, MIN(patience, wait->deadline), &ignored);
    *there = fd >= 0 && (!wait->regex || wants_gone(args));
    Buf heard = {.arena = scratch};
    while (fd >= 0 && !*there && heard.len < BANNER_LIMIT &&
           interruptible_poll(&(struct pollfd){.fd = fd, .events = POLLIN}, 1, wait->deadline,
                              &ignored)) {
        ssize_t count = read(fd, buf_reserve(&heard, BANNER_CHUNK), BANNER_CHUNK);
        if (count <= 0)
            break;
        heard.len += (size_t)count;
        if (!search(wait, buf_str(&heard), there, err))
            return false;
    }
    return deadline_check(0, err);
}

static bool look(const Wait *wait, bool *reached, Error *err) {
    const WaitFor *args = wait->args;
    bool there = false, drains = args->state == STATE_DRAINED;
    ConnectionQuery query = {args->host, args->port, args->active_connection_states,
                             args->exclude_hosts};
    bool seen = args->path ? look_at_file(wait, &there, err)
                : drains   ? tcp_has_connection(&query, &there, err)
                           : look_at_port(wait, &there, err);
    *reached = there != (drains || wants_gone(args));
    return seen;
}

static bool fail_timeout(Arena *arena, const WaitFor *args, Error *err) {
    if (args->msg && *args->msg)
        return fail(err, "%s", args->msg);
    const char *what = args->path
                           ? args->path
                           : str_format(arena, "%s:%lld", args->host, (long long)args->port).ptr;
    if (args->state == STATE_DRAINED)
        return fail(err, "Timeout when waiting for %s to drain", what);
    if (wants_gone(args))
        return fail(err, "Timeout when waiting for %s to %s.", what,
                    args->path ? "be absent" : "stop");
    if (args->search_regex.len)
        return fail(err, "Timeout when waiting for search string %s in %s", args->search_regex.ptr,
                    what);
    return fail(err, "Timeout when waiting for %s%s", args->path ? "file " : "", what);
}

static bool wait_until_reached(const Wait *wait, Error *err) {
    const double shortest_pause = 0.01;
    const WaitFor *args = wait->args;
    if (!interruptible_sleep((double)args->delay, err))
        return false;
    if (!args->path && !args->port)
        return interruptible_sleep((double)args->timeout, err);
    for (bool reached; look(wait, &reached, err);) {
        double left = wait->deadline - monotonic_seconds();
        if (reached)
            return true;
        if (left <= 0)
            return fail_timeout(wait->task->arena, args, err);
        if (!interruptible_sleep(MAX(MIN((double)args->sleep, left), shortest_pause), err))
            return false;
    }
    return false;
}

static bool check_arguments(const WaitFor *args, Error *err) {
    if (args->port && args->path)
        return fail(err, "port and path parameter can not both be passed to wait_for");
    if (args->port < 0 || args->port > UINT16_MAX)
        return fail(err, "port must be from 1 to %d", UINT16_MAX);
    if (args->state == STATE_DRAINED ? !args->port : args->path && args->state == STATE_STOPPED)
        return fail(err, "state=%s should only be used for checking a port in the wait_for module",
                    states[args->state]);
    return !args->exclude_hosts.items || args->state == STATE_DRAINED ||
           fail(err, "exclude_hosts should only be with state=drained");
}

static bool wait_for_apply(Task *task, const void *parsed, Error *err) {
    const WaitFor *args = parsed;
    double start = monotonic_seconds();
    Wait wait = {task, args, .deadline = start + (double)args->timeout};
    task_set_int(task, "elapsed", 0);
    if (!check_arguments(args, err))
        return false;
    if (args->search_regex.len && !regex_compile(task->arena, args->search_regex,
                                                 REGEX_MULTILINE | REGEX_BYTES, &wait.regex, err))
        return fail_context(err, "Invalid regular expression");
    bool reached = wait_until_reached(&wait, err);
    task_set_int(task, "elapsed", (int64_t)(monotonic_seconds() - start));
    if (!reached)
        return false;
    task_set_string(task, "state", states[args->state]);
    task_set(task, "port", args->port ? value_int(task->arena, args->port) : NULL);
    task_set_string(task, "path", args->path);
    task_set_string(task, "search_regex", args->search_regex.ptr);
    if (!map_get(task->result, "match_groups")) {
        task_set(task, "match_groups", &value_empty_list);
        task_set(task, "match_groupdict", &value_empty_map);
    }
    return true;
}

MODULE(module_wait_for) = {
    .name = "wait_for",
    .summary = "Waits for a port, a file or a text in either, or just for some time.",
    .flags = MODULE_READ_ONLY,
    .args = ARGS(
        ARG_STR(WaitFor, host, .fallback = "127.0.0.1", .help = "Whose port it is."),
        ARG_INT(WaitFor, port, .help = "The TCP port to wait for."),
        ARG_PATH(WaitFor, path, .help = "The file to wait for."),
        ARG_TEXT(WaitFor, search_regex, .help = "What the file must hold, or the port must say."),
        ARG_CHOICE(
            WaitFor, state, .choices = states, .fallback = "started",
            .help = "Whether it must be there or gone; `drained` is a port without connections."),
        ARG_INT(WaitFor, timeout, .fallback = "300", .help = "Seconds until the task fails."),
        ARG_INT(WaitFor, connect_timeout, .fallback = "5",
                .help = "Seconds for one attempt to connect."),
        ARG_INT(WaitFor, delay, .fallback = "0", .help = "Seconds before the first look."),
        ARG_INT(WaitFor, sleep, .fallback = "1", .help = "Seconds between looks."),
        ARG_STRINGS(WaitFor, exclude_hosts, .help = "Peers that do not count for `drained`."),
        ARG_STRINGS(WaitFor, active_connection_states,
                    .fallback = "ESTABLISHED,FIN_WAIT1,FIN_WAIT2,SYN_RECV,SYN_SENT,TIME_WAIT",
                    .help = "The TCP states that count for `drained`."),
        ARG_STR(WaitFor, msg, .help = "The message to fail with when time runs out.")),
    .args_size = sizeof(WaitFor),
    .apply = wait_for_apply,
};
