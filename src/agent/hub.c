/* The hub owns the login's streams. Its main thread hands each frame to a channel without ever
 * waiting for a worker; each channel has a thread that starts its worker and relays the replies. */
#include "agent/agent.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "wire/greeting.h"

#include <errno.h>
#include <pthread.h>
#include <sys/eventfd.h>
#include <unistd.h>

static const double STOP_SECONDS = 4;

typedef struct {
    Arena *arena;
    unsigned number;
    const Value *become; /* see FRAME_OPEN */
    Peer worker;
    int wake_fd;
    /* The hub's lock guards these. */
    Queue unsent;
    bool started, closing;
    int64_t delivered;
} Channel;

static struct {
    const char *self;
    pthread_mutex_t lock, output_lock;
    pthread_cond_t thread_ended;
    size_t thread_count;
    Channel *channels[CHANNEL_LIMIT];
    Arena *arena;
    Str own_bytes;
} hub = {.lock = PTHREAD_MUTEX_INITIALIZER,
         .output_lock = PTHREAD_MUTEX_INITIALIZER,
         .thread_ended = PTHREAD_COND_INITIALIZER};

static bool send_up(Str frames, Error *err) {
    pthread_mutex_lock(&hub.output_lock);
    bool sent = fd_write_all(STDOUT_FILENO, frames, "to the controller", err);
    pthread_mutex_unlock(&hub.output_lock);
    return sent;
}

/* Another user's agent is a copy of this one, which saves sending it over the network again. */
static Str own_bytes(UNUSED Str machine) {
    pthread_mutex_lock(&hub.lock);
    if (!hub.own_bytes.ptr)
        hub.own_bytes = file_read_optional(hub.arena, agent_path(hub.self));
    Str bytes = hub.own_bytes;
    pthread_mutex_unlock(&hub.lock);
    return bytes;
}

static const char *const *words_of(Arena *arena, const Value *list) {
    const char **words = arena_array(arena, const char *, list_count(list) + 1);
    for (size_t i = 0; i < list_count(list); i++)
        words[i] = value_text(list->items[i]).ptr;
    return words;
}

static bool greet(Channel *channel, const char *const *argv, PeerTerminal terminal, Error *err) {
    const Value *timeout = map_get(channel->become, "timeout");
    int64_t seconds = value_is(timeout, VALUE_INT) ? timeout->integer : 0;
    Greeting greeting = {.find_agent = own_bytes,
                         .method = value_text(map_get(channel->become, "method")).ptr,
                         .password = value_text(map_get(channel->become, "password")),
                         .script = value_text(map_get(channel->become, "script")),
                         .deadline = deadline_after((double)seconds)};
    if (!peer_start(&channel->worker, &(Program){.argv = argv}, terminal, err))
        return false;
    if (greeting_await(channel->arena, &channel->worker, &greeting, err))
        return true;
    peer_finish(&channel->worker, 0);
    if (err->kind == ERROR_TIMEOUT)
        return fail_as(err, ERROR_TIMEOUT, (Pos){0},
                       "Timeout (%llds) waiting for privilege escalation prompt: %.*s",
                       (long long)seconds,
                       STR_ARG(str_trim(queue_peek(&channel->worker.complaints))));
    return false;
}

/* All of sudo's translations say "tty" or "terminal", but for the Chinese and the Serbian. */
static bool demands_terminal(Arena *arena, Str complaint) {
    return str_contains_any(
        str_ascii_lower(arena, complaint),
        WORDS(" tty", "terminal", "\u7EC8\u7AEF", "\u043A\u043E\u043D\u0437\u043E\u043B"));
}

/* A terminal comes only on demand, since sudo's use_pty would then relay every frame. */
static bool start_worker(Channel *channel, Error *err) {
    if (value_is_none(channel->become))
        return greet(channel, WORDS(agent_path(hub.self), "worker"), TERMINAL_NONE, err);
    const char *const *argv = words_of(channel->arena, map_get(channel->become, "argv"));
    if (value_truthy(map_get(channel->become, "terminal")))
        return greet(channel, argv, TERMINAL_NEW, err);
    if (greet(channel, argv, TERMINAL_NONE, err))
        return true;
    if (!demands_terminal(channel->arena, err->message))
        return false;
    peer_close(&channel->worker);
    return greet(channel, argv, TERMINAL_NEW, err);
}

/* Writes what the worker takes now, under the lock. False if the worker has gone. */
static bool flush_down(Channel *channel) {
    Str unsent = queue_peek(&channel->unsent);
    if (!channel->started || unsent.len == 0)
        return true;
    ssize_t count = write(channel->worker.in, unsent.ptr, unsent.len);
    if (count > 0)
        queue_drop(&channel->unsent, (size_t)count);
    return count >= 0 || errno == EAGAIN;
}

static bool relay_up(Channel *channel, Error *err) {
    Peer *worker = &channel->worker;
    ssize_t count = queue_read(&worker->heard, worker->out);
    if (count <= 0)
        return (count < 0 && errno == EAGAIN) || fail_as(err, ERROR_UNREACHABLE, (Pos){0}, "ended");
    for (Frame frame; frame_parse(queue_peek(&worker->heard), &frame, err);) {
        if (frame.kind == FRAME_INCOMPLETE)
            return true;
        if (frame.channel != channel->number || frame.kind < FRAME_RESULT)
            return fail(err, "a worker sent a frame that is not its own");
        if (!send_up(frame.whole, err))
            return false;
        queue_drop(&worker->heard, frame.whole.len);
    }
    return false;
}

/* True if the controller closed the channel; ERROR_UNREACHABLE if the worker ended. */
static bool relay(Channel *channel, Error *err) {
    enum { ERRORS, TERMINAL, OUTPUT, INPUT, WAKE };
    Peer *worker = &channel->worker;
    struct pollfd watched[] = {[ERRORS] = {.fd = worker->err, .events = POLLIN},
                               [TERMINAL] = {.fd = worker->terminal.read, .events = POLLIN},
                               [OUTPUT] = {.fd = worker->out, .events = POLLIN},
                               [INPUT] = {.events = POLLOUT},
                               [WAKE] = {.fd = channel->wake_fd, .events = POLLIN}};
    while (true) {
        pthread_mutex_lock(&hub.lock);
        channel->started = true;
        bool closing = channel->closing;
        bool behind = !closing && flush_down(channel) && queue_peek(&channel->unsent).len;
        pthread_mutex_unlock(&hub.lock);
        if (closing)
            return true;
        watched[INPUT].fd = behind ? worker->in : -1;
        if (!interruptible_poll(watched, COUNT_OF(watched), 0, err))
            return false;
        if (watched[WAKE].revents)
            eventfd_read(channel->wake_fd, &(eventfd_t){0});
        for (size_t i = ERRORS; i < OUTPUT; i++)
            if (watched[i].revents && !peer_read_complaints(worker, watched[i].fd))
                watched[i].fd = -1;
        if (watched[OUTPUT].revents && !relay_up(channel, err))
            return false;
    }
}

static Str describe_end(Arena *arena, const Peer *worker) {
    const char *how = process_describe_status(arena, worker->status);
    if (queue_peek(&worker->complaints).len == 0)
        return str_format(arena, "the module's process %s", how);
    return str_format(arena, "the module's process %s: %s", how,
                      peer_last_words(arena, worker).ptr);
}

static bool report_closed(Channel *channel, Str reason, Error *err) {
    Arena *arena = channel->arena;
    Value *report = map_new(arena);
    map_set(arena, report, "reason", value_string(arena, reason));
    map_set(arena, report, "delivered", value_int(arena, channel->delivered));
    map_set(arena, report, "silent", value_bool(err->kind == ERROR_TIMEOUT));
    Buf frame = {.arena = arena};
    return frame_add(&frame, FRAME_CLOSED, channel->number, report, err) &&
           send_up(buf_str(&frame), err);
}

static void channel_free(Channel *channel) {
    peer_close(&channel->worker);
    fd_close(&channel->wake_fd);
    queue_free(&channel->unsent);
    arena_free(channel->arena);
}

static void *channel_serve(void *context) {
    Channel *channel = context;
    Error err = {.arena = channel->arena, .message = S("closed")};
    bool died =
        start_worker(channel, &err) && !relay(channel, &err) && err.kind == ERROR_UNREACHABLE;
    pthread_mutex_lock(&hub.lock);
    hub.channels[channel->number] = NULL;
    pthread_mutex_unlock(&hub.lock);

    fd_close(&channel->worker.in);
    fd_close(&channel->worker.out);
    peer_finish(&channel->worker, STOP_SECONDS);
    if (died && channel->worker.status == EXIT_OUTDATED)
        channel->delivered--;
    report_closed(channel, died ? describe_end(channel->arena, &channel->worker) : err.message,
                  &err);
    channel_free(channel);

    pthread_mutex_lock(&hub.lock);
    hub.thread_count--;
    pthread_cond_signal(&hub.thread_ended);
    pthread_mutex_unlock(&hub.lock);
    return NULL;
}

static bool channel_open(const Frame *frame, Error *err) {
    Arena *arena = arena_new();
    Channel *channel = arena_one(arena, Channel);
    *channel = (Channel){.arena = arena,
                         .number = frame->channel,
                         .worker = PEER_NONE,
                         .wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    pthread_t thread;
    if (!wire_decode(arena, frame->payload, &channel->become, err)) {
        channel_free(channel);
        return false;
    }
    if (channel->wake_fd < 0 || (errno = pthread_create(&thread, NULL, channel_serve, channel))) {
        channel_free(channel);
        return fail_errno(err, "cannot open a channel");
    }
    pthread_detach(thread);
    hub.channels[frame->channel] = channel;
    hub.thread_count++;
    return true;
}

static void hand_down(Channel *channel, const Frame *frame) {
    bool was_behind = queue_peek(&channel->unsent).len > 0;
    if (frame->kind == FRAME_CLOSE) {
        channel->closing = true;
    } else {
        queue_add(&channel->unsent, frame->whole);
        if (flush_down(channel) && frame->kind == FRAME_REQUEST)
            channel->delivered++;
    }
    if (channel->closing || (!was_behind && queue_peek(&channel->unsent).len))
        eventfd_write(channel->wake_fd, 1);
}

/* A frame for no channel crossed the news that its worker had ended. */
static bool dispatch(const Frame *frame, Error *err) {
    if (frame->kind == FRAME_PING)
        return send_up(frame->whole, err);
    bool handled = true;
    pthread_mutex_lock(&hub.lock);
    if (hub.channels[frame->channel])
        hand_down(hub.channels[frame->channel], frame);
    else if (frame->kind == FRAME_OPEN)
        handled = channel_open(frame, err);
    pthread_mutex_unlock(&hub.lock);
    return handled;
}

static bool dispatch_all(Error *err) {
    SCOPED(queue_free) Queue input = {0};
    for (Frame frame; frame_parse(queue_peek(&input), &frame, err);) {
        if (frame.kind != FRAME_INCOMPLETE) {
            if (!dispatch(&frame, err))
                return false;
            queue_drop(&input, frame.whole.len);
            continue;
        }
        if (!interruptible_poll(&(struct pollfd){.fd = STDIN_FILENO, .events = POLLIN}, 1, 0, err))
            return false;
        if (queue_read(&input, STDIN_FILENO) <= 0)
            return true;
    }
    return false;
}

bool hub_serve(const char *self, Error *err) {
    SCRATCH(arena);
    hub.self = self;
    hub.arena = arena;
    interrupt_watch();
    bool served = dispatch_all(err);

    interrupt_raise();
    pthread_mutex_lock(&hub.lock);
    while (hub.thread_count)
        pthread_cond_wait(&hub.thread_ended, &hub.lock);
    pthread_mutex_unlock(&hub.lock);
    return served;
}
