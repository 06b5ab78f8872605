#include "operator/pod.h"

#include "base/file.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "operator/objects.h"
#include "operator/settings.h"

#include <netinet/in.h>
#include <unistd.h>

#define LEADER_LABEL OPERATOR_GROUP "/leader"

typedef struct {
    int listener;
    Stop *stop;
    pthread_t thread;
} Probes;

/* Any request gets this answer, from a leader and a standby alike. */
static void answer(int listener) {
    static const char alive[] = "HTTP/1.1 200 OK\r\nContent-Length: 0\r\nConnection: close\r\n\r\n";
    const double patience_seconds = 0.2;
    SCRATCH(scratch);
    SCOPED(fd_close) int fd = accept4(listener, NULL, NULL, SOCK_CLOEXEC | SOCK_NONBLOCK);
    char request[4096];
    if (fd >= 0 &&
        interruptible_poll(&(struct pollfd){fd, POLLIN}, 1, deadline_after(patience_seconds),
                           &(Error){.arena = scratch}) &&
        read(fd, request, sizeof request) > 0)
        send(fd, alive, sizeof alive - 1, MSG_NOSIGNAL);
}

static void *answer_all(void *argument) {
    SCRATCH(scratch);
    const Probes *probes = argument;
    stop_obey(probes->stop);
    while (interruptible_poll(&(struct pollfd){probes->listener, POLLIN}, 1, 0,
                              &(Error){.arena = scratch}))
        answer(probes->listener);
    return NULL;
}

static void end_probes(void *resource) {
    Probes *probes = resource;
    stop_raise(probes->stop);
    pthread_join(probes->thread, NULL);
    fd_close(&probes->listener);
}

/* A socket of IPv6 takes IPv4 too, but a node may lack IPv6. */
static int listen_everywhere(in_port_t port) {
    const int on = 1, flags = SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK;
    struct sockaddr_in6 address = {.sin6_family = AF_INET6, .sin6_port = htons(port)};
    int fd = socket(AF_INET6, flags, 0);
    if (fd < 0)
        fd = socket(address.sin6_family = AF_INET, flags, 0);
    if (fd >= 0 &&
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
         bind(fd, (struct sockaddr *)&address, sizeof address) < 0 || listen(fd, SOMAXCONN) < 0))
        fd_close(&fd);
    return fd;
}

bool pod_answer_probes(Arena *arena, Error *err) {
    int64_t port = operator_settings().probe_port;
    Probes *probes = arena_one(arena, Probes);
    if (!port)
        return true;
    if (!stop_new(arena, &probes->stop, err))
        return false;
    stop_shelter(probes->stop);
    probes->listener = listen_everywhere((in_port_t)port);
    if (probes->listener < 0 || !thread_start(&probes->thread, answer_all, probes)) {
        error_set_errno(err, "cannot answer probes on port %d", (int)port);
        fd_close(&probes->listener);
        return false;
    }
    arena_defer(arena, end_probes, probes);
    return true;
}

static bool set_label(Kube *kube, KubeTarget pod, const Value *value, Error *err) {
    SCRATCH(arena);
    KubeWrite write = {
        KUBE_MERGE_PATCH,
        object_with(arena, &value_empty_map, WORDS("metadata", "labels", LEADER_LABEL), value)};
    return kube_write(arena, kube, &pod, &write, NULL, err) || err->kind == ERROR_NOT_FOUND;
}

bool pod_set_leading(Kube *kube, bool is_leading, Error *err) {
    SCRATCH(arena);
    KubeTarget own = {KUBE_POD, kube_namespace(kube), operator_settings().pod};
    const char *lease = operator_settings().lease;
    KubeTarget marked = {own.kind, own.namespace,
                         .labels = str_format(arena, LEADER_LABEL "=%s", lease).ptr};
    const Value *others;
    if (!own.name || !is_leading)
        return !own.name || set_label(kube, own, &value_null, err);
    if (!kube_list(arena, kube, &marked, &others, err))
        return false;
    for (size_t i = 0; i < others->count; i++)
        if (!set_label(kube, object_target(own.kind, others->items[i]), &value_null, err))
            return false;
    return set_label(kube, own, value_c_string(arena, lease), err);
}
