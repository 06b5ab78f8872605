/* The threads that run handlers. Each route has a lane of limited width, and threads are started as
 * lanes need them, so slow requests hold up only their own kind. */
#include "base/thread.h"
#include "server/http/internal.h"
#include "server/http/prompt.h"

#include <sys/eventfd.h>

enum { LANE_WIDTH = 8 };

typedef struct {
    size_t admitted; /* ready or being worked on */
    ExchangeQueue waiting;
} Lane;

struct Workers {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    Lane *lanes;
    size_t admitted;
    ExchangeQueue ready, done;
    int done_fd;
    pthread_t *threads;
    size_t thread_count;
    bool is_closing;
};

static Exchange *take_first(ExchangeQueue *queue) {
    Exchange *first = STAILQ_FIRST(queue);
    if (first)
        STAILQ_REMOVE_HEAD(queue, queue_link);
    return first;
}

/* Returns whether the event thread has to be told. */
static bool mark_done(Workers *workers, Exchange *exchange) {
    Lane *lane = &workers->lanes[exchange->route_index];
    Exchange *next = take_first(&lane->waiting);
    bool is_first = STAILQ_EMPTY(&workers->done);
    STAILQ_INSERT_TAIL(&workers->done, exchange, queue_link);
    if (next) {
        STAILQ_INSERT_TAIL(&workers->ready, next, queue_link);
    } else {
        lane->admitted--;
        workers->admitted--;
    }
    return is_first;
}

static Exchange *await_work(Workers *workers) {
    pthread_mutex_lock(&workers->lock);
    while (STAILQ_EMPTY(&workers->ready) && !workers->is_closing)
        pthread_cond_wait(&workers->wanted, &workers->lock);
    Exchange *exchange = take_first(&workers->ready);
    pthread_mutex_unlock(&workers->lock);
    return exchange;
}

static void *work(void *argument) {
    Workers *workers = argument;
    thread_ask_for_prompt_turns();
    for (Exchange *exchange; (exchange = await_work(workers));) {
        stop_obey(exchange->stop);
        exchange->work(exchange);
        stop_obey(NULL);
        pthread_mutex_lock(&workers->lock);
        bool must_tell = mark_done(workers, exchange);
        pthread_mutex_unlock(&workers->lock);
        if (must_tell)
            eventfd_write(workers->done_fd, 1);
    }
    return NULL;
}

static bool add_thread(Workers *workers) {
    bool has_started = thread_start(&workers->threads[workers->thread_count], work, workers);
    workers->thread_count += has_started;
    return has_started;
}

void workers_submit(Workers *workers, Exchange *exchange) {
    Lane *lane = &workers->lanes[exchange->route_index];
    pthread_mutex_lock(&workers->lock);
    bool has_room = lane->admitted < LANE_WIDTH;
    ExchangeQueue *queue = has_room ? &workers->ready : &lane->waiting;
    STAILQ_INSERT_TAIL(queue, exchange, queue_link);
    lane->admitted += has_room;
    workers->admitted += has_room;
    bool lacks_thread = workers->admitted > workers->thread_count;
    pthread_mutex_unlock(&workers->lock);
    /* If the system has no thread to spare, those that there are come to it later. */
    if (lacks_thread)
        add_thread(workers);
    if (has_room)
        pthread_cond_signal(&workers->wanted);
}

static void collect(int fd, short what UNUSED, void *context) {
    Workers *workers = context;
    ExchangeQueue done = STAILQ_HEAD_INITIALIZER(done);
    eventfd_t count;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&workers->lock);
    STAILQ_CONCAT(&done, &workers->done);
    pthread_mutex_unlock(&workers->lock);
    for (Exchange *exchange; (exchange = take_first(&done));)
        exchange_take_back(exchange);
}

static void close_workers(void *context) {
    Workers *workers = context;
    pthread_mutex_lock(&workers->lock);
    workers->is_closing = true;
    pthread_cond_broadcast(&workers->wanted);
    pthread_mutex_unlock(&workers->lock);
    while (workers->thread_count)
        pthread_join(workers->threads[--workers->thread_count], NULL);
}

void workers_finish(Workers *workers) {
    close_workers(workers);
    collect(workers->done_fd, EV_READ, workers);
}

bool workers_open(Server *server, Error *err) {
    size_t lane_count = route_count() + FALLBACK_ROUTE_COUNT;
    Workers *workers = server->workers = arena_one(server->arena, Workers);
    *workers = (Workers){.lock = PTHREAD_MUTEX_INITIALIZER,
                         .wanted = PTHREAD_COND_INITIALIZER,
                         .lanes = arena_array(server->arena, Lane, lane_count),
                         .ready = STAILQ_HEAD_INITIALIZER(workers->ready),
                         .done = STAILQ_HEAD_INITIALIZER(workers->done),
                         .threads = arena_array(server->arena, pthread_t, lane_count * LANE_WIDTH)};
    for (size_t i = 0; i < lane_count; i++)
        STAILQ_INIT(&workers->lanes[i].waiting);
    if (!loop_open_signal(server, &workers->done_fd, err))
        return false;
    loop_event(server->arena, server, workers->done_fd, EV_READ | EV_PERSIST, collect, workers);
    arena_defer(server->arena, close_workers, workers);
    return add_thread(workers) || fail_errno(err, "cannot start a thread");
}
