#include "plan/driver/workers.h"

#include "base/thread.h"

#include <errno.h>
#include <sys/eventfd.h>
#include <unistd.h>

enum { IDLE_SECONDS = 10 };

typedef struct {
    Chore *first, *last;
} Chain;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t wanted, emptied;
    size_t threads;
    pthread_t last_retired; /* each thread that ends joins the one before it */
    bool has_retired;
    Chain waiting, done;
    size_t unfinished;
    bool closing;
    int fd;
};

static void chain_add(Chain *chain, Chore *chore) {
    chore->next = NULL;
    *(chain->first ? &chain->last->next : &chain->first) = chore;
    chain->last = chore;
}

/* NULL if the thread is no longer needed. */
static Chore *await_chore(Workers *workers) {
    struct timespec until;
    clock_gettime(CLOCK_MONOTONIC, &until);
    until.tv_sec += IDLE_SECONDS;
    while (!workers->waiting.first && !workers->closing &&
           pthread_cond_clockwait(&workers->wanted, &workers->lock, CLOCK_MONOTONIC, &until) !=
               ETIMEDOUT)
        continue;
    Chore *chore = workers->waiting.first;
    if (chore)
        workers->waiting.first = chore->next;
    return chore;
}

static void *serve(void *argument) {
    Workers *workers = argument;
    pthread_mutex_lock(&workers->lock);
    for (Chore *chore; (chore = await_chore(workers));) {
        pthread_mutex_unlock(&workers->lock);
        chore->run(chore);
        pthread_mutex_lock(&workers->lock);
        workers->unfinished--;
        if (!workers->done.first)
            workers_wake(workers);
        chain_add(&workers->done, chore);
    }
    pthread_t earlier = workers->last_retired;
    bool has_earlier = workers->has_retired;
    workers->last_retired = pthread_self();
    workers->has_retired = true;
    if (--workers->threads == 0)
        pthread_cond_signal(&workers->emptied);
    pthread_mutex_unlock(&workers->lock);
    if (has_earlier)
        pthread_join(earlier, NULL);
    return NULL;
}

static void workers_close(void *resource) {
    Workers *workers = resource;
    pthread_mutex_lock(&workers->lock);
    workers->closing = true;
    pthread_cond_broadcast(&workers->wanted);
    while (workers->threads)
        pthread_cond_wait(&workers->emptied, &workers->lock);
    pthread_mutex_unlock(&workers->lock);
    if (workers->has_retired)
        pthread_join(workers->last_retired, NULL);
    close(workers->fd);
}

bool workers_new(Arena *arena, Workers **out, Error *err) {
    Workers *workers = *out = arena_one(arena, Workers);
    *workers = (Workers){PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                         PTHREAD_COND_INITIALIZER, .fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
    if (workers->fd < 0)
        return fail_errno(err, "cannot make an event descriptor");
    arena_defer(arena, workers_close, workers);
    return true;
}

bool workers_start(Workers *workers, Chore *chore, Error *err) {
    pthread_t thread;
    pthread_mutex_lock(&workers->lock);
    bool has_thread = workers->unfinished < workers->threads;
    if (!has_thread && (has_thread = thread_start(&thread, serve, workers)))
        workers->threads++;
    if (has_thread) {
        workers->unfinished++;
        chain_add(&workers->waiting, chore);
    }
    pthread_mutex_unlock(&workers->lock);
    pthread_cond_signal(&workers->wanted);
    return has_thread || fail_errno(err, "cannot start a thread");
}

int workers_fd(const Workers *workers) {
    return workers->fd;
}

void workers_wake(Workers *workers) {
    eventfd_write(workers->fd, 1);
}

Chore *workers_take_done(Workers *workers) {
    eventfd_t count;
    eventfd_read(workers->fd, &count);
    pthread_mutex_lock(&workers->lock);
    Chore *done = workers->done.first;
    workers->done.first = NULL;
    pthread_mutex_unlock(&workers->lock);
    return done;
}
