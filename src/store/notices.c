/* Notices, and the listeners that this process wakes itself. Each of those has a pair of sockets,
 * so that it is seen to have gone when its end is closed. */
#include "base/file.h"
#include "store/internal.h"

#include <errno.h>
#include <sys/socket.h>
#include <unistd.h>

const char *const channel_names[] = {"requests", "progress", NULL};

static void listeners_close(void *resource) {
    Listeners *listeners = resource;
    for (size_t i = 0; i < listeners->all.count; i++)
        fd_close(&listeners->all.items[i].fd);
    arena_free(listeners->arena);
}

void listeners_open(Arena *arena, Listeners *listeners) {
    pthread_mutex_init(&listeners->mutex, NULL);
    listeners->arena = arena_new();
    arena_defer(arena, listeners_close, listeners);
}

/* Sends a byte on the channel, if one is given, and drops those who have gone. */
static void visit(Listeners *listeners, const Channel *channel) {
    for (size_t i = listeners->all.count; i-- > 0;) {
        Subscriber *listener = &listeners->all.items[i];
        size_t length = channel && listener->channel == *channel;
        if (send(listener->fd, "", length, MSG_NOSIGNAL) < 0 && errno != EAGAIN) {
            fd_close(&listener->fd);
            *listener = listeners->all.items[--listeners->all.count];
        }
    }
}

bool listeners_add(Store *store, Channel channel, int *fd, Error *err) {
    Listeners *listeners = &store->listeners;
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) < 0)
        return fail_errno(err, "cannot watch the state %s", store->path);
    *fd = ends[0];
    pthread_mutex_lock(&listeners->mutex);
    visit(listeners, NULL);
    vec_push(listeners->arena, &listeners->all, ((Subscriber){channel, ends[1]}));
    pthread_mutex_unlock(&listeners->mutex);
    return true;
}

void listeners_wake(Store *store, Channel channel) {
    pthread_mutex_lock(&store->listeners.mutex);
    visit(&store->listeners, &channel);
    pthread_mutex_unlock(&store->listeners.mutex);
}

void store_notify(Store *store, Channel channel) {
    store->backend->notify(store, channel);
}

bool store_listen(Store *store, Channel channel, int *fd, Error *err) {
    return store->backend->listen(store, channel, fd, err);
}

void store_heard(int fd) {
    char notices[1024]; /* room for an inotify event */
    while (read(fd, notices, sizeof notices) > 0)
        continue;
}
