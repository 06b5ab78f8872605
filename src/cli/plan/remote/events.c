#include "cli/plan/remote/events.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "cli/plan/remote/decode.h"
#include "report/display.h"
#include "value/json.h"

#include <math.h>
#include <sys/socket.h>
#include <unistd.h>

enum { EVENT_SIZE_LIMIT = 512 << 20, READ_SIZE = 64 << 10 };
static const double FIRST_PAUSE_SECONDS = 0.05, LONGEST_PAUSE_SECONDS = 2;

/* One request, on a thread of its own, so that the view moves on while the server is silent. */
typedef struct {
    Arena *arena;
    HttpRequest request;
    HttpResponse response;
    Error err;
    bool is_answered;
    Stop *stop;
    int ends[2]; /* the thread writes the stream to the second */
} Download;

typedef struct {
    Remote *remote;
    Subscriber *subscriber;
    Buf last_id;
    bool is_lost;
} Subscription;

static bool pass_on(void *context, Str bytes) {
    const Download *download = context;
    return send(download->ends[1], bytes.ptr, bytes.len, MSG_NOSIGNAL) == (ssize_t)bytes.len;
}

static void *run_download(void *context) {
    Download *download = context;
    stop_obey(download->stop);
    download->is_answered =
        http_send(download->arena, &download->request, &download->response, &download->err);
    fd_close(&download->ends[1]);
    return NULL;
}

static bool deliver(Subscription *subscription, Str block, Error *err) {
    SCRATCH(scratch);
    Str event = S(""), id = {0};
    Buf text = {.arena = scratch};
    const Value *data;
    for (Str line; str_next_line(&block, &line);) {
        if (str_take_prefix(&line, S("event:")))
            event = str_trim(line);
        else if (str_take_prefix(&line, S("id:")))
            id = str_trim(line);
        else if (str_take_prefix(&line, S("data:")))
            buf_add(&text, line);
    }
    if (id.len) {
        subscription->last_id.len = 0;
        buf_add(&subscription->last_id, id);
    }
    if (!text.len)
        return true;
    if (!json_parse(scratch, buf_str(&text), (JsonSource){0}, &data, err))
        return false;
    if (str_is(event, "failure"))
        return remote_fail(subscription->remote, decode_number(data, "status"), data, err);
    subscription->is_lost = false;
    return subscription->subscriber->receive(subscription->subscriber, event, data, err);
}

/* Delivers the whole events in `unread`, whose first `old` bytes end none, and keeps the rest. */
static bool deliver_all(Subscription *subscription, Buf *unread, size_t old, Error *err) {
    Str rest = buf_str(unread);
    size_t from = old ? old - 1 : 0;
    for (size_t end; !subscription->subscriber->is_done &&
                     (end = str_find(str_skip(rest, from), S("\n\n"))) != STR_NOT_FOUND;
         from = 0) {
        if (!deliver(subscription, str_slice(rest, 0, from + end), err))
            return false;
        rest = str_skip(rest, from + end + 2);
    }
    if (rest.ptr != unread->ptr)
        memmove(unread->ptr, rest.ptr, rest.len);
    unread->len = rest.len;
    return rest.len <= EVENT_SIZE_LIMIT || fail(err, "the server has sent an endless event");
}

/* True once the stream or the subscriber has ended. */
static bool read_stream(Subscription *subscription, int fd, Error *err) {
    SCRATCH(scratch);
    Subscriber *subscriber = subscription->subscriber;
    Buf unread = {.arena = scratch};
    while (!subscriber->is_done) {
        struct pollfd readable = {.fd = fd, .events = POLLIN};
        Error ended = {.arena = scratch};
        if (!interruptible_poll(&readable, 1, deadline_after(subscriber->rest(subscriber)),
                                &ended)) {
            if (ended.kind == ERROR_TIMEOUT)
                continue;
            return fail_as(err, ended.kind, (Pos){0}, "%s", ended.message.ptr);
        }
        size_t old = unread.len;
        ssize_t count = read(fd, buf_reserve(&unread, READ_SIZE), READ_SIZE);
        if (count <= 0)
            return true;
        unread.len += (size_t)count;
        if (!deliver_all(subscription, &unread, old, err))
            return false;
    }
    return true;
}

/* A connection that is lost before the subscriber is done is ERROR_UNREACHABLE. */
static bool listen_once(Subscription *subscription, Str path, Error *err) {
    SCRATCH(scratch);
    Buf resumed = {.arena = scratch};
    buf_add(&resumed, path);
    if (subscription->last_id.len)
        query_add(&resumed, "after", buf_str(&subscription->last_id));
    Download download = {scratch, remote_request(scratch, subscription->remote, buf_str(&resumed)),
                         .err = {.arena = scratch}};
    download.request.stream = (HttpStream){pass_on, &download};
    pthread_t thread;
    if (!stop_new(scratch, &download.stop, err))
        return false;
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, download.ends) < 0 ||
        !thread_start(&thread, run_download, &download))
        return fail_errno(err, "cannot listen to the server");
    bool was_read = read_stream(subscription, download.ends[0], err);
    stop_raise(download.stop);
    fd_close(&download.ends[0]);
    pthread_join(thread, NULL);
    if (!was_read || subscription->subscriber->is_done)
        return was_read;
    if (download.is_answered && !remote_check(subscription->remote, &download.response, err))
        return false;
    return deadline_check(0, err) &&
           fail_as(err, ERROR_UNREACHABLE, (Pos){0}, "no answer from %s: %s",
                   subscription->remote->url.ptr,
                   download.is_answered ? "it has closed the stream" : download.err.message.ptr);
}

bool remote_subscribe(Remote *remote, Buf path, Str after, Subscriber *subscriber, Error *err) {
    Subscription subscription = {remote, subscriber, {.arena = remote->arena}};
    double pause = FIRST_PAUSE_SECONDS;
    buf_add(&subscription.last_id, after);
    while (!listen_once(&subscription, buf_str(&path), err)) {
        if (err->kind != ERROR_UNREACHABLE)
            return false;
        if (!subscription.is_lost)
            display_line(DISPLAY_ERR, COLOR_WARN,
                         str_format(remote->arena, "%s; trying again", err->message.ptr));
        display_flush();
        pause = subscription.is_lost ? fmin(2 * pause, LONGEST_PAUSE_SECONDS) : FIRST_PAUSE_SECONDS;
        subscription.is_lost = true;
        if (!interruptible_sleep(pause, err))
            return false;
    }
    return true;
}
