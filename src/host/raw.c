/* A command line that runs without an agent, in a login of its own. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/shell.h"
#include "host/ssh.h"
#include "wire/frame.h"

#include <errno.h>

static const double EXIT_SECONDS = 5, LINGER_SECONDS = 1, TICK_SECONDS = 0.1;

static bool start(Arena *arena, const Route *route, Str command, Peer *peer, Error *err) {
    if (route->become.method) {
        StrList words;
        Str announced = str_format(arena, "echo " GREETING_MARK " ready; %.*s", STR_ARG(command));
        if (!become_command(arena, route, announced, &words, err))
            return false;
        command = shell_join(arena, words);
    }
    /* ssh would take a command that starts with '-' for an option. */
    command =
        str_format(arena, "%s%.*s", str_starts_with(command, S("-")) ? " " : "", STR_ARG(command));
    if (!route->local)
        return ssh_start(arena, route, route->use_terminal ? "-tt" : "-T", command, peer, err);
    Program program = {.argv = WORDS(route->login[LOGIN_SHELL].ptr, "-c", command.ptr)};
    return peer_start(peer, &program, route->become.method ? TERMINAL_NEW : TERMINAL_NONE, err);
}

static bool await_become(Arena *arena, const Route *route, Peer *peer, double deadline,
                         Error *err) {
    Greeting greeting = {
        .method = route->become.method, .password = route->become.password, .deadline = deadline};
    if (greeting_await(arena, peer, &greeting, err))
        return true;
    if (!route->local && peer->status == SSH_FAILED)
        return fail_as(err, ERROR_UNREACHABLE, (Pos){0}, SSH_FAILURE ": %s",
                       peer_last_words(arena, peer).ptr);
    return false;
}

static bool collect(Peer *peer, double deadline, Error *err) {
    struct pollfd watched[] = {{.fd = peer->out, .events = POLLIN},
                               {.fd = peer->err, .events = POLLIN}};
    Queue *const queues[] = {&peer->heard, &peer->complaints};
    double last_call = 0;
    while (watched[0].fd >= 0 || watched[1].fd >= 0) {
        /* A daemon, or ssh's ControlMaster, may hold the pipes for long after the command. */
        if (last_call == 0 && process_has_ended(peer->pid))
            last_call = deadline_after(LINGER_SECONDS);
        if (last_call > 0 && monotonic_seconds() > last_call)
            break;
        if (!interruptible_poll(watched, COUNT_OF(watched), deadline_after(TICK_SECONDS), err)) {
            if (!deadline_check(deadline, err) || err->kind != ERROR_TIMEOUT)
                return false;
            if (last_call > 0)
                break;
            continue;
        }
        for (size_t i = 0; i < COUNT_OF(watched); i++) {
            ssize_t count = watched[i].revents ? queue_read(queues[i], watched[i].fd) : 1;
            if (count == 0 || (count < 0 && errno != EAGAIN))
                watched[i].fd = -1;
            if (queue_peek(queues[i]).len > FRAME_LIMIT)
                return fail(err, "the command wrote more than %d MiB", FRAME_LIMIT >> 20);
        }
        if (!deadline_check(deadline, err))
            return false;
    }
    return true;
}

bool connections_raw(const Route *route, Str command, double timeout, Arena *arena, Value **result,
                     Error *err) {
    SCRATCH(scratch);
    SCOPED(peer_close) Peer peer = PEER_NONE;
    double deadline = deadline_after(timeout);
    if (!start(scratch, route, command, &peer, err))
        return false;
    bool running = !route->become.method || await_become(scratch, route, &peer, deadline, err);
    fd_close(&peer.in);
    if (!running || !collect(&peer, deadline, err)) {
        peer_finish(&peer, 0);
        return false;
    }
    *result = map_new(arena);
    const Value *out = value_string(arena, queue_peek(&peer.heard));
    const Value *complaints = value_string(arena, queue_peek(&peer.complaints));
    peer_finish(&peer, EXIT_SECONDS);
    if (!route->local && peer.status == SSH_FAILED)
        return deadline_check(0, err) &&
               fail_as(err, ERROR_UNREACHABLE, (Pos){0}, SSH_FAILURE ": %s",
                       peer_last_words(arena, &peer).ptr);
    map_set(arena, *result, "rc", value_int(arena, peer.status));
    map_set(arena, *result, "stdout", out);
    map_set(arena, *result, "stderr", complaints);
    return true;
}
