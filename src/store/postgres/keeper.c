/* The keeper's thread and pipeline, and the notices that travel on it. */
#include "base/file.h"
#include "base/interrupt.h"
#include "base/thread.h"
#include "store/postgres/postgres.h"

#include <sys/eventfd.h>

static const double RECONNECT_SECONDS = 0.2, SHORTEST_PATIENCE_SECONDS = 10;

void keeper_wake(Postgres *postgres) {
    eventfd_write(postgres->keeper.wake_fd, 1);
}

static void deliver_notices(Postgres *postgres) {
    PGconn *connection = postgres->keeper.pipeline.connection;
    for (PGnotify *notice; (notice = libpq.notifies(connection)); libpq.freemem(notice)) {
        int channel = str_index_in(str_from(notice->extra), channel_names);
        if (channel >= 0 && notice->be_pid != libpq.backendPID(connection))
            listeners_wake(postgres->store, (Channel)channel);
    }
}

void keeper_leave(Postgres *postgres) {
    Keeper *keeper = &postgres->keeper;
    if (keeper->is_up && keeper->pipeline.connection) {
        deliver_notices(postgres);
    } else if (keeper->is_up) {
        keeper->is_up = false;
        keeper_wake(postgres);
    }
    pthread_mutex_unlock(&keeper->mutex);
}

static bool send_notices(Keeper *keeper, Error *err) {
    unsigned unsent = atomic_exchange(&keeper->unsent, 0);
    for (unsigned channel = 0; channel_names[channel]; channel++)
        if (unsent & 1U << channel && !pipeline_run(&keeper->pipeline,
                                                    SQL("SELECT pg_notify('muster', $1)",
                                                        sql_text(str_from(channel_names[channel]))),
                                                    NULL, NULL, err)) {
            keeper->unsent |= unsent;
            return false;
        }
    return true;
}

static bool connect_pipeline(Postgres *postgres, Error *err) {
    Pipeline *pipeline = &postgres->keeper.pipeline;
    return postgres_open_pipeline(postgres, pipeline, err) &&
           pipeline_queue(pipeline, SQL("SET synchronous_commit = off"), err) &&
           pipeline_run(pipeline, SQL("LISTEN muster"), NULL, NULL, err);
}

/* Connecting can take long, so others are told meanwhile that the pipeline is down. */
static void reconnect(Postgres *postgres, Error *err) {
    Keeper *keeper = &postgres->keeper;
    keeper->reconnect_at = deadline_after(RECONNECT_SECONDS);
    pthread_mutex_unlock(&keeper->mutex);
    bool is_connected = connect_pipeline(postgres, err);
    pthread_mutex_lock(&keeper->mutex);
    keeper->is_up = is_connected && lease_rejoin(postgres, err);
    for (size_t channel = 0; keeper->is_up && channel_names[channel]; channel++)
        listeners_wake(postgres->store, (Channel)channel);
}

static void *keep(void *argument) {
    Postgres *postgres = argument;
    Keeper *keeper = &postgres->keeper;
    while (!keeper->is_closing) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        struct pollfd watched[] = {{keeper->wake_fd, POLLIN}, {-1, POLLIN}};
        pthread_mutex_lock(&keeper->mutex);
        if (!keeper->is_up && monotonic_seconds() >= keeper->reconnect_at)
            reconnect(postgres, &err);
        bool is_up = keeper->is_up && pipeline_take_in(&keeper->pipeline, &err) &&
                     lease_tend(postgres, &err) && send_notices(keeper, &err);
        double until =
            is_up ? postgres->lease.renew_at : MAX(keeper->reconnect_at, monotonic_seconds());
        if (is_up)
            watched[1].fd = libpq.socket(keeper->pipeline.connection);
        keeper_leave(postgres);
        if (poll(watched, COUNT_OF(watched), milliseconds_until(until)) > 0 && watched[0].revents)
            eventfd_read(keeper->wake_fd, &(eventfd_t){0});
    }
    return NULL;
}

static bool start(Postgres *postgres, Error *err) {
    Keeper *keeper = &postgres->keeper;
    if (!thread_start(&keeper->thread, keep, postgres))
        return fail_errno(err, "cannot start a thread");
    keeper->is_started = true;
    keeper->is_up = connect_pipeline(postgres, err);
    return keeper->is_up;
}

bool keeper_enter(Postgres *postgres, Error *err) {
    Keeper *keeper = &postgres->keeper;
    pthread_mutex_lock(&keeper->mutex);
    if (!keeper->is_started)
        return start(postgres, err);
    return keeper->is_up || store_fail_unreachable(postgres->store, "the connection was lost", err);
}

/* A pipeline that is down catches up when it is back. */
static bool make_sure_it_runs(Postgres *postgres, Error *err) {
    if (postgres->keeper.is_started)
        return true;
    bool runs = keeper_enter(postgres, err) || postgres->keeper.is_started;
    keeper_leave(postgres);
    return runs;
}

void keeper_notify(Store *store, Channel channel) {
    SCRATCH(scratch);
    Postgres *postgres = postgres_of(store);
    listeners_wake(store, channel);
    postgres->keeper.unsent |= 1U << channel;
    if (make_sure_it_runs(postgres, &(Error){.arena = scratch}))
        keeper_wake(postgres);
}

bool keeper_listen(Store *store, Channel channel, int *fd, Error *err) {
    return listeners_add(store, channel, fd, err) && make_sure_it_runs(postgres_of(store), err);
}

static void keeper_close(void *resource) {
    SCRATCH(scratch);
    Postgres *postgres = resource;
    Keeper *keeper = &postgres->keeper;
    if (keeper->is_started) {
        keeper->is_closing = true;
        keeper_wake(postgres);
        pthread_join(keeper->thread, NULL);
        lease_end(postgres);
        send_notices(keeper, &(Error){.arena = scratch});
    }
    pipeline_close(&keeper->pipeline);
    fd_close(&keeper->wake_fd);
}

bool keeper_open(Arena *arena, Postgres *postgres, Error *err) {
    Keeper *keeper = &postgres->keeper;
    pthread_mutex_init(&keeper->mutex, NULL);
    keeper->pipeline =
        (Pipeline){postgres->store, MAX(postgres->lease_seconds, SHORTEST_PATIENCE_SECONDS)};
    keeper->wake_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    arena_defer(arena, keeper_close, postgres);
    return keeper->wake_fd >= 0 || fail_errno(err, "cannot make an event descriptor");
}
