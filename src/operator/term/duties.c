#include "base/file.h"
#include "base/thread.h"
#include "operator/objects.h"
#include "operator/settings.h"
#include "operator/term/term.h"

#include <sys/eventfd.h>

typedef struct Duty {
    Term *term;
    DutyRun *run;
    void *argument;
    pthread_t thread;
    Error err;
    bool has_failed;
} Duty;

static void *perform(void *argument) {
    Duty *duty = argument;
    stop_obey(duty->term->stop);
    duty->has_failed = !duty->run(duty->term, duty->argument, &duty->err) && !interrupted();
    if (duty->has_failed)
        stop_raise(duty->term->stop);
    return NULL;
}

bool duty_start(Term *term, DutyRun *run, void *argument, Error *err) {
    Duty *duty = arena_one(term->arena, Duty);
    *duty = (Duty){term, run, argument, .err = {.arena = arena_new()}};
    arena_adopt(term->arena, duty->err.arena);
    if (!thread_start(&duty->thread, perform, duty))
        return fail_errno(err, "cannot start a thread");
    vec_push(term->arena, &term->duties, duty);
    return true;
}

bool duty_await(Term *term, int fd) {
    SCRATCH(scratch);
    struct pollfd watched[] = {{fd, POLLIN}, {stop_fd(), POLLIN}};
    stop_obey(NULL);
    bool is_ready = interruptible_poll(watched, COUNT_OF(watched), 0, &(Error){.arena = scratch});
    stop_obey(term->stop);
    return is_ready && !watched[1].revents;
}

bool duties_join(Term *term, Error *err) {
    bool has_failed = false;
    for (size_t i = 0; i < term->duties.count; i++) {
        const Duty *duty = term->duties.items[i];
        pthread_join(duty->thread, NULL);
        if (duty->has_failed && !has_failed)
            error_set(err, duty->err.kind, (Pos){0}, "%s", duty->err.message.ptr);
        has_failed |= duty->has_failed;
    }
    return !has_failed;
}

typedef struct {
    Term *term;
    KubeTarget target;
    ObjectNotice *notice;
    bool has_synced;
    int synced; /* then becomes readable */
} Watching;

static bool pass_on(void *context, UNUSED Arena *arena, KubeChange change, const Value *object) {
    Watching *watching = context;
    ObjectNews news = watching->has_synced ? OBJECT_CHANGED : OBJECT_FOUND;
    watching->has_synced |= change == KUBE_SYNCED;
    if (change == KUBE_SYNCED)
        eventfd_write(watching->synced, 1);
    else
        watching->notice(watching->term, change == KUBE_DELETED ? OBJECT_DELETED : news, object);
    return true;
}

static bool watch(Term *term, Watching *watching, Error *err) {
    return kube_watch(term->kube, &watching->target, &(KubeWatcher){pass_on, watching}, err) ||
           fail_context(err, "cannot watch %s.%s%s", watching->target.kind.plural,
                        watching->target.kind.group,
                        err->kind == ERROR_NOT_FOUND ? " (are the CRDs installed?)" : "");
}

/* Our rights in a namespace are deleted with it, which must not stop the plans of the others. */
static bool keep_watching(Term *term, void *argument, Error *err) {
    const double pause_seconds = 2;
    Watching *watching = argument;
    for (bool has_warned = false;; has_warned = true) {
        SCRATCH(scratch);
        Error fault = {.arena = scratch};
        if (watch(term, watching, &fault))
            return true;
        if (fault.kind != ERROR_FORBIDDEN || list_count(operator_settings().namespaces) < 2)
            return fail_as(err, fault.kind, (Pos){0}, "%s", fault.message.ptr);
        if (!has_warned)
            warning("the namespace %s is left out for now: %s", watching->target.namespace,
                    fault.message.ptr);
        pass_on(watching, scratch, KUBE_SYNCED, NULL);
        if (!interruptible_sleep(pause_seconds, err))
            return false;
    }
}

static bool watch_namespace(Term *term, KubeTarget target, ObjectNotice *notice, Error *err) {
    Watching *watching = arena_one(term->arena, Watching);
    *watching = (Watching){term, target, notice, .synced = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (watching->synced < 0)
        return fail_errno(err, "cannot make an event descriptor");
    fd_close_with(term->arena, &watching->synced);
    return duty_start(term, keep_watching, watching, err) &&
           (duty_await(term, watching->synced) ||
            fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "interrupted"));
}

bool duty_watch(Term *term, KubeKind kind, ObjectNotice *notice, Error *err) {
    const Value *namespaces = operator_settings().namespaces;
    for (size_t i = 0; i < list_count(namespaces); i++)
        if (!watch_namespace(term, (KubeTarget){kind, value_text(namespaces->items[i]).ptr}, notice,
                             err))
            return false;
    return list_count(namespaces) || watch_namespace(term, (KubeTarget){kind}, notice, err);
}

/* A server that has just started refuses for a moment what it will then allow. */
bool duty_pause_to_retry(const Error *err, int *failures) {
    enum { REFUSALS_BORNE = 8 };
    const double first_pause = 0.05, longest_pause = 1;
    SCRATCH(scratch);
    bool is_passing = err->kind == ERROR_UNREACHABLE || err->kind == ERROR_CONFLICT;
    if (err->kind == ERROR_INTERRUPTED || err->kind == ERROR_NOT_FOUND ||
        (!is_passing && ++*failures > REFUSALS_BORNE))
        return false;
    double pause =
        err->kind == ERROR_UNREACHABLE ? longest_pause / 2 : first_pause * (1 << *failures);
    return interruptible_sleep(MIN(pause, longest_pause), &(Error){.arena = scratch});
}

void duty_write_status(Term *term, KubeKind kind, const Value *object, const Value *status) {
    KubeTarget target = object_target(kind, object);
    target.subresource = "status";
    for (int failures = 0;;) {
        SCRATCH(arena);
        Error err = {.arena = arena};
        Value *patch = map_new(arena);
        map_set(arena, patch, "status", status);
        KubeWrite write = {KUBE_MERGE_PATCH, object_with(arena, patch, WORDS("metadata", "uid"),
                                                         object_get(object, "metadata.uid"))};
        if (kube_write(arena, term->kube, &target, &write, NULL, &err) ||
            err.kind == ERROR_CONFLICT || !duty_pause_to_retry(&err, &failures))
            return;
    }
}
