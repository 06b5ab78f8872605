/* Watches many objects, with one thread for each kind and namespace that they are in. */
#include "base/interrupt.h"
#include "base/thread.h"
#include "kube/kube.h"

typedef struct {
    Kube *kube;
    const KubeWatchers *watchers;
    KubeTarget target;
    Value *indexes; /* by the objects' names */
    Stop *stop;
    pthread_t thread;
    Error err;
} Watch;

typedef VEC(Watch) Watches;

static bool notice(void *context, Arena *arena, KubeChange change, const Value *object) {
    const Watch *watch = context;
    const Value *index = map_get_str(watch->indexes, str_from(kube_metadata(object, "name")));
    if (index || change == KUBE_SYNCED)
        watch->watchers->notify(watch->watchers->context, arena, index ? (size_t)index->integer : 0,
                                change, object);
    return true;
}

static void *keep_watching(void *argument) {
    Watch *watch = argument;
    stop_obey(watch->stop);
    if (!kube_watch(watch->kube, &watch->target, &(KubeWatcher){notice, watch}, &watch->err))
        stop_raise(watch->stop);
    return NULL;
}

static bool is_same_collection(const KubeTarget *a, const KubeTarget *b) {
    return strcmp(a->kind.group, b->kind.group) == 0 &&
           strcmp(a->kind.plural, b->kind.plural) == 0 &&
           (!a->kind.namespaced || strcmp(a->namespace, b->namespace) == 0);
}

static Watches group_targets(Arena *arena, Kube *kube, const KubeWatchers *watchers) {
    Watches watches = {0};
    for (size_t i = 0; i < watchers->count; i++) {
        const KubeTarget *target = &watchers->targets[i];
        size_t at = 0;
        while (at < watches.count && !is_same_collection(&watches.items[at].target, target))
            at++;
        if (at == watches.count) {
            vec_push(arena, &watches,
                     ((Watch){kube, watchers, *target, map_new(arena), .err = {arena_new()}}));
            arena_adopt(arena, watches.items[at].err.arena);
        } else {
            watches.items[at].target.name = NULL;
        }
        map_set(arena, watches.items[at].indexes, target->name, value_int(arena, (int64_t)i));
    }
    return watches;
}

/* Until the thread is stopped, or one of the watches fails. */
static bool run_watches(Watches watches, Stop *stop, Error *err) {
    size_t started = 0;
    for (; started < watches.count; started++) {
        watches.items[started].stop = stop;
        if (!thread_start(&watches.items[started].thread, keep_watching, &watches.items[started]))
            break;
    }
    Stop *own = stop_obey(stop);
    struct pollfd failure = {.fd = stop_fd(), .events = POLLIN};
    stop_obey(own);
    bool one_failed = started == watches.count ? interruptible_poll(&failure, 1, 0, err)
                                               : fail_errno(err, "cannot start a thread");
    stop_raise(stop);
    for (size_t i = 0; i < started; i++) {
        const Error *ended = &watches.items[i].err;
        pthread_join(watches.items[i].thread, NULL);
        if (one_failed && (ended->kind != ERROR_INTERRUPTED || !err->message.len))
            error_set(err, ended->kind, (Pos){0}, "%s", ended->message.ptr);
    }
    return false;
}

bool kube_watch_each(Kube *kube, const KubeWatchers *watchers, Error *err) {
    SCRATCH(scratch);
    Stop *stop;
    return stop_new(scratch, &stop, err) &&
           run_watches(group_targets(scratch, kube, watchers), stop, err);
}
