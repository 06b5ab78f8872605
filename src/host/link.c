#include "host/link.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "host/login.h"
#include "host/ssh.h"

#include <errno.h>
#include <pthread.h>
#include <stdatomic.h>

/* After so long, a firewall or a reboot may have ended the connection without a word. */
static const double SUSPECT_SECONDS = 10;
/* How long a worker may take to stop, and ssh to explain why it ended. */
static const double STOP_SECONDS = 6, EXIT_SECONDS = 2;

typedef enum {
    SLOT_FREE,
    SLOT_IDLE,
    SLOT_BUSY,
    SLOT_ABANDONED, /* its frames are dropped until it is reported closed */
} SlotState;

typedef struct {
    SlotState state;
    Become become;
    int64_t requests;
} Slot;

struct Link {
    Arena *arena;
    atomic_size_t holders;
    bool local;
    Str address;
    pthread_mutex_t send_lock;
    pthread_mutex_t lock; /* guards what follows */
    pthread_cond_t changed;
    Session session;
    bool reading; /* one thread has `hub.heard` to itself */
    bool errors_ended;
    double last_heard;
    Str failure;
    VEC(Slot) slots; /* by channel; the first is for pings */
};

Link *link_new(const Route *route) {
    Arena *arena = arena_new();
    Link *link = arena_one(arena, Link);
    *link = (Link){.arena = arena,
                   .holders = 1,
                   .local = route->local,
                   .address = str_copy(arena, route_address(route)),
                   .send_lock = PTHREAD_MUTEX_INITIALIZER,
                   .lock = PTHREAD_MUTEX_INITIALIZER,
                   .changed = PTHREAD_COND_INITIALIZER,
                   .session = {arena, PEER_NONE}};
    vec_push(arena, &link->slots, (Slot){.state = SLOT_IDLE});
    return link;
}

bool link_begin(Link *link, const Route *route, Error *err) {
    return session_begin(&link->session, route, err);
}

bool link_open(Link *link, const Route *route, double deadline, Error *err) {
    bool is_open = session_establish(&link->session, route, deadline, err);
    link->last_heard = monotonic_seconds();
    return is_open;
}

Link *link_hold(Link *link) {
    link->holders++;
    return link;
}

void link_release(Link **link) {
    if (*link && --(*link)->holders == 0) {
        link_hang_up(*link);
        /* ssh ends only after the agents have, unless it cannot pass on what they still say. */
        peer_close(&(*link)->session.hub);
        arena_free((*link)->arena);
    }
    *link = NULL;
}

void link_hang_up(Link *link) {
    if (!link->session.hub_path)
        peer_finish(&link->session.hub, 0);
    fd_close(&link->session.hub.in);
}

const char *link_hub_path(const Link *link) {
    return link->session.hub_path;
}

static bool report_failure(const Link *link, Error *err) {
    /* Ctrl-C at a terminal ends ssh too, which is no fault of the host. */
    return deadline_check(0, err) &&
           fail_as(err, ERROR_UNREACHABLE, (Pos){0}, "%s", link->failure.ptr);
}

/* What a master knows of the cause, it tells nobody. */
static Str last_words(const Link *link) {
    const Peer *hub = &link->session.hub;
    return !link->local && hub->status == SSH_FAILED && !queue_peek(&hub->complaints).len
               ? str_format(link->arena, "Shared connection to %s closed.", link->address.ptr)
               : peer_last_words(link->arena, hub);
}

/* Under the lock. Without a `reason`, the hub or ssh has ended by itself and may have said why. */
static bool break_down(Link *link, Str reason, Error *err) {
    if (!link->failure.ptr) {
        peer_finish(&link->session.hub, reason.ptr ? 0 : EXIT_SECONDS);
        Str words = reason.ptr ? reason : last_words(link);
        link->failure =
            str_format(link->arena, "The %s was lost: %s",
                       link->local ? "local agent" : "ssh connection to the host", words.ptr);
        pthread_cond_broadcast(&link->changed);
    }
    return report_failure(link, err);
}

static bool reject(Link *link, Error *err) {
    error_add_context(err, "the host's answer makes no sense");
    return break_down(link, err->message, err);
}

bool link_reject(Link *link, Error *err) {
    pthread_mutex_lock(&link->lock);
    reject(link, err);
    pthread_mutex_unlock(&link->lock);
    return false;
}

bool channel_send(Channel *channel, Str frames, double deadline, Error *err) {
    Link *link = channel->link;
    pthread_mutex_lock(&link->send_lock);
    /* Half a frame would spoil the link for everyone, so a frame may finish late. */
    bool sent =
        peer_write(&link->session.hub, frames, deadline > 0 ? deadline + STOP_SECONDS : 0, err);
    pthread_mutex_unlock(&link->send_lock);
    if (sent || err->kind == ERROR_INTERRUPTED)
        return sent;
    pthread_mutex_lock(&link->lock);
    break_down(link, err->kind == ERROR_TIMEOUT ? S("the host takes no more data") : (Str){0}, err);
    pthread_mutex_unlock(&link->lock);
    return false;
}

/* Called under the lock, which it lets go while it waits. */
static bool read_more(Link *link, double deadline, Error *err) {
    Peer *hub = &link->session.hub;
    struct pollfd watched[] = {{.fd = hub->out, .events = POLLIN},
                               {.fd = link->errors_ended ? -1 : hub->err, .events = POLLIN}};
    link->reading = true;
    pthread_mutex_unlock(&link->lock);
    bool woke = interruptible_poll(watched, COUNT_OF(watched), deadline, err);
    ssize_t count = woke && watched[0].revents ? queue_read(&hub->heard, hub->out) : 1;
    bool ended = count == 0 || (count < 0 && errno != EAGAIN);
    pthread_mutex_lock(&link->lock);
    link->reading = false;
    pthread_cond_broadcast(&link->changed);
    if (!woke)
        return false;
    link->last_heard = monotonic_seconds();
    if (watched[1].revents)
        link->errors_ended = !peer_read_complaints(hub, hub->err);
    return !ended || break_down(link, (Str){0}, err);
}

/* Takes a frame that no thread waits for. */
static bool discard(Link *link, const Frame *frame, Error *err) {
    Slot *slot = frame->channel < link->slots.count ? &link->slots.items[frame->channel] : NULL;
    bool closed = frame->kind == FRAME_CLOSED && frame->channel > 0;
    if (!slot || slot->state == SLOT_FREE || (slot->state == SLOT_IDLE && !closed))
        return fail(err, "a frame came that nobody asked for") || reject(link, err);
    if (closed)
        slot->state = SLOT_FREE;
    queue_drop(&link->session.hub.heard, frame->whole.len);
    pthread_cond_broadcast(&link->changed);
    return true;
}

static bool wait_for_turn(Link *link, double deadline, Error *err) {
    return condition_wait(&link->changed, &link->lock, deadline, err);
}

static bool is_busy(const Link *link, unsigned number) {
    return number < link->slots.count && link->slots.items[number].state == SLOT_BUSY;
}

/* Frames are taken in order, each by the thread whose channel it is, so none is ever copied. */
static bool await_frame(Link *link, unsigned number, double deadline, Frame *frame, Error *err) {
    for (bool going = true; going;) {
        if (link->reading) {
            going =
                link->failure.ptr ? report_failure(link, err) : wait_for_turn(link, deadline, err);
        } else if (!frame_parse(queue_peek(&link->session.hub.heard), frame, err)) {
            going = reject(link, err);
        } else if (frame->kind == FRAME_INCOMPLETE) {
            going = link->failure.ptr ? report_failure(link, err) : read_more(link, deadline, err);
        } else if (frame->channel == number) {
            link->reading = true;
            return true;
        } else {
            going = is_busy(link, frame->channel) ? wait_for_turn(link, deadline, err)
                                                  : discard(link, frame, err);
        }
    }
    return false;
}

bool channel_receive(Channel *channel, double deadline, Frame *frame, Error *err) {
    pthread_mutex_lock(&channel->link->lock);
    bool received = await_frame(channel->link, channel->number, deadline, frame, err);
    pthread_mutex_unlock(&channel->link->lock);
    return received;
}

void channel_done(Channel *channel, const Frame *frame) {
    Link *link = channel->link;
    pthread_mutex_lock(&link->lock);
    queue_drop(&link->session.hub.heard, frame->whole.len);
    link->reading = false;
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

/* Under the lock. */
static Channel occupy(Link *link, size_t number) {
    Slot *slot = &link->slots.items[number];
    bool is_new = slot->state == SLOT_FREE;
    slot->state = SLOT_BUSY;
    return (Channel){link, (unsigned)number, is_new, is_new ? 0 : slot->requests};
}

static size_t choose_slot(const Link *link, const Become *become) {
    size_t unused = link->slots.count;
    for (size_t i = link->slots.count - 1; i > 0; i--) {
        const Slot *slot = &link->slots.items[i];
        if (slot->state == SLOT_IDLE && become_equal(&slot->become, become))
            return i;
        if (slot->state == SLOT_FREE)
            unused = i;
    }
    return unused;
}

bool channel_take(Link *link, const Route *route, Channel *channel, Error *err) {
    pthread_mutex_lock(&link->lock);
    size_t number = choose_slot(link, &route->become);
    if (number < CHANNEL_LIMIT) {
        if (number == link->slots.count)
            vec_push(link->arena, &link->slots, (Slot){0});
        if (!become_equal(&link->slots.items[number].become, &route->become))
            link->slots.items[number].become = become_copy(link->arena, &route->become);
        *channel = occupy(link, number);
    }
    pthread_mutex_unlock(&link->lock);
    return number < CHANNEL_LIMIT ||
           fail(err, "one connection cannot have more than %d workers", CHANNEL_LIMIT - 1);
}

static void put_back(Channel *channel, SlotState state) {
    Link *link = channel->link;
    pthread_mutex_lock(&link->lock);
    link->slots.items[channel->number].state = state;
    link->slots.items[channel->number].requests = channel->requests;
    pthread_cond_broadcast(&link->changed);
    pthread_mutex_unlock(&link->lock);
}

void channel_keep(Channel *channel) {
    put_back(channel, SLOT_IDLE);
}

void channel_forget(Channel *channel) {
    put_back(channel, SLOT_FREE);
}

/* Sends an empty frame and skips what comes until one of the kind `answer`. */
static bool ask(Channel *channel, FrameKind question, FrameKind answer, double patience) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    Buf out = {.arena = scratch};
    double deadline = deadline_after(patience);
    if (!deadline_check(0, &err) || !frame_add(&out, question, channel->number, NULL, &err) ||
        !channel_send(channel, buf_str(&out), deadline, &err))
        return false;
    for (Frame frame; channel_receive(channel, deadline, &frame, &err);) {
        channel_done(channel, &frame);
        if (frame.kind == answer)
            return true;
    }
    return false;
}

void channel_stop(Channel *channel) {
    bool stopped = ask(channel, FRAME_CLOSE, FRAME_CLOSED, STOP_SECONDS);
    put_back(channel, stopped ? SLOT_FREE : SLOT_ABANDONED);
}

void link_retire_users(Link *link) {
    pthread_mutex_lock(&link->lock);
    for (size_t i = 1; i < link->slots.count; i++) {
        const Slot *slot = &link->slots.items[i];
        if (slot->state != SLOT_IDLE || !become_is_unprivileged(&slot->become))
            continue;
        Channel channel = occupy(link, i);
        pthread_mutex_unlock(&link->lock);
        channel_stop(&channel);
        pthread_mutex_lock(&link->lock);
    }
    pthread_mutex_unlock(&link->lock);
}

bool link_is_alive(Link *link, double patience) {
    pthread_mutex_lock(&link->lock);
    bool alive = !link->failure.ptr;
    bool suspect =
        alive && link->holders == 1 && monotonic_seconds() - link->last_heard > SUSPECT_SECONDS;
    pthread_mutex_unlock(&link->lock);
    if (!suspect || ask(&(Channel){.link = link}, FRAME_PING, FRAME_PING, patience))
        return alive;
    peer_finish(&link->session.hub, 0);
    return false;
}
