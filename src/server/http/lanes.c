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

struct Lanes {
    pthread_mutex_t lock;
    pthread_cond_t wanted;
    Lane *by_route;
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
static bool mark_done(Lanes *lanes, Exchange *exchange) {
    Lane *lane = &lanes->by_route[exchange->route_index];
    Exchange *next = take_first(&lane->waiting);
    bool is_first = STAILQ_EMPTY(&lanes->done);
    STAILQ_INSERT_TAIL(&lanes->done, exchange, queue_link);
    if (next) {
        STAILQ_INSERT_TAIL(&lanes->ready, next, queue_link);
    } else {
        lane->admitted--;
        lanes->admitted--;
    }
    return is_first;
}

static Exchange *await_work(Lanes *lanes) {
    pthread_mutex_lock(&lanes->lock);
    while (STAILQ_EMPTY(&lanes->ready) && !lanes->is_closing)
        pthread_cond_wait(&lanes->wanted, &lanes->lock);
    Exchange *exchange = take_first(&lanes->ready);
    pthread_mutex_unlock(&lanes->lock);
    return exchange;
}

static void *work(void *argument) {
    Lanes *lanes = argument;
    thread_ask_for_prompt_turns();
    for (Exchange *exchange; (exchange = await_work(lanes));) {
        stop_obey(exchange->stop);
        exchange->work(exchange);
        stop_obey(NULL);
        pthread_mutex_lock(&lanes->lock);
        bool must_tell = mark_done(lanes, exchange);
        pthread_mutex_unlock(&lanes->lock);
        if (must_tell)
            eventfd_write(lanes->done_fd, 1);
    }
    return NULL;
}

static bool add_thread(Lanes *lanes) {
    bool has_started = thread_start(&lanes->threads[lanes->thread_count], work, lanes);
    lanes->thread_count += has_started;
    return has_started;
}

void lanes_submit(Lanes *lanes, Exchange *exchange) {
    Lane *lane = &lanes->by_route[exchange->route_index];
    pthread_mutex_lock(&lanes->lock);
    bool has_room = lane->admitted < LANE_WIDTH;
    ExchangeQueue *queue = has_room ? &lanes->ready : &lane->waiting;
    STAILQ_INSERT_TAIL(queue, exchange, queue_link);
    lane->admitted += has_room;
    lanes->admitted += has_room;
    bool lacks_thread = lanes->admitted > lanes->thread_count;
    pthread_mutex_unlock(&lanes->lock);
    /* If the system has no thread to spare, those that there are come to it later. */
    if (lacks_thread)
        add_thread(lanes);
    if (has_room)
        pthread_cond_signal(&lanes->wanted);
}

static void collect(int fd, short what UNUSED, void *context) {
    Lanes *lanes = context;
    ExchangeQueue done = STAILQ_HEAD_INITIALIZER(done);
    eventfd_t count;
    eventfd_read(fd, &count);
    pthread_mutex_lock(&lanes->lock);
    STAILQ_CONCAT(&done, &lanes->done);
    pthread_mutex_unlock(&lanes->lock);
    for (Exchange *exchange; (exchange = take_first(&done));)
        exchange_take_back(exchange);
}

static void join_threads(void *context) {
    Lanes *lanes = context;
    pthread_mutex_lock(&lanes->lock);
    lanes->is_closing = true;
    pthread_cond_broadcast(&lanes->wanted);
    pthread_mutex_unlock(&lanes->lock);
    while (lanes->thread_count)
        pthread_join(lanes->threads[--lanes->thread_count], NULL);
}

void lanes_finish(Lanes *lanes) {
    join_threads(lanes);
    collect(lanes->done_fd, EV_READ, lanes);
}

bool lanes_open(Server *server, Error *err) {
    size_t lane_count = route_count() + FALLBACK_ROUTE_COUNT;
    Lanes *lanes = server->lanes = arena_one(server->arena, Lanes);
    *lanes = (Lanes){.lock = PTHREAD_MUTEX_INITIALIZER,
                     .wanted = PTHREAD_COND_INITIALIZER,
                     .by_route = arena_array(server->arena, Lane, lane_count),
                     .ready = STAILQ_HEAD_INITIALIZER(lanes->ready),
                     .done = STAILQ_HEAD_INITIALIZER(lanes->done),
                     .threads = arena_array(server->arena, pthread_t, lane_count * LANE_WIDTH)};
    for (size_t i = 0; i < lane_count; i++)
        STAILQ_INIT(&lanes->by_route[i].waiting);
    if (!loop_open_signal(server, &lanes->done_fd, err))
        return false;
    loop_event(server->arena, server, lanes->done_fd, EV_READ | EV_PERSIST, collect, lanes);
    arena_defer(server->arena, join_threads, lanes);
    return add_thread(lanes) || fail_errno(err, "cannot start a thread");
}
