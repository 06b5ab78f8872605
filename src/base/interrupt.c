#include "base/interrupt.h"

#include <assert.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <sys/eventfd.h>
#include <time.h>
#include <unistd.h>

static atomic_bool raised;
static atomic_int raised_fd = -1;

void interrupt_raise(void) {
    raised = true;
    if (raised_fd >= 0)
        eventfd_write(raised_fd, 1);
}

static void on_signal(int number) {
    static atomic_flag signalled = ATOMIC_FLAG_INIT;
    int code = errno;
    if (atomic_flag_test_and_set(&signalled)) {
        signal(number, SIG_DFL);
        raise(number);
    }
    interrupt_raise();
    errno = code;
}

void interrupt_watch(void) {
    static const int numbers[] = {SIGINT, SIGTERM, SIGHUP};
    if (raised_fd >= 0)
        return;
    raised_fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    struct sigaction action = {.sa_handler = on_signal, .sa_flags = SA_RESTART}, old;
    for (size_t i = 0; i < COUNT_OF(numbers); i++) {
        sigaction(numbers[i], NULL, &old);
        bool under_nohup = numbers[i] == SIGHUP && old.sa_handler == SIG_IGN;
        if (!under_nohup)
            sigaction(numbers[i], &action, NULL);
    }
}

struct Stop {
    atomic_bool raised;
    bool is_sheltered;
    int fd;
};

static _Thread_local Stop *obeyed;

static bool is_sheltered(void) {
    return obeyed && obeyed->is_sheltered;
}

static void stop_close(void *stop) {
    close(((Stop *)stop)->fd);
}

bool stop_new(Arena *arena, Stop **out, Error *err) {
    Stop *stop = *out = arena_one(arena, Stop);
    stop->is_sheltered = is_sheltered();
    stop->fd = eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK);
    if (stop->fd < 0)
        return fail_errno(err, "cannot make an event descriptor");
    arena_defer(arena, stop_close, stop);
    return true;
}

void stop_shelter(Stop *stop) {
    stop->is_sheltered = true;
}

void stop_raise(Stop *stop) {
    stop->raised = true;
    eventfd_write(stop->fd, 1);
}

Stop *stop_obey(Stop *stop) {
    Stop *before = obeyed;
    obeyed = stop;
    return before;
}

int stop_fd(void) {
    return obeyed ? obeyed->fd : -1;
}

bool interrupted(void) {
    return (raised && !is_sheltered()) || (obeyed && obeyed->raised);
}

int interrupt_fd(void) {
    return is_sheltered() ? -1 : raised_fd;
}

bool deadline_check(double deadline, Error *err) {
    if (interrupted())
        return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "interrupted");
    if (deadline > 0 && monotonic_seconds() >= deadline)
        return fail_as(err, ERROR_TIMEOUT, (Pos){0}, "timed out");
    return true;
}

bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline, Error *err) {
    if (!deadline_check(deadline, err))
        return false;
    time_t seconds = (time_t)deadline;
    struct timespec until = {seconds, (long)((deadline - (double)seconds) * 1e9)};
    if (deadline > 0)
        pthread_cond_clockwait(condition, lock, CLOCK_MONOTONIC, &until);
    else
        pthread_cond_wait(condition, lock);
    return true;
}

bool interruptible_poll(struct pollfd *watched, size_t count, double deadline, Error *err) {
    assert(count <= POLL_WATCH_LIMIT);
    struct pollfd all[POLL_WATCH_LIMIT + 2];
    for (size_t i = 0; i < count; i++)
        all[i] = watched[i];
    all[count] = (struct pollfd){.fd = interrupt_fd(), .events = POLLIN};
    all[count + 1] = (struct pollfd){.fd = stop_fd(), .events = POLLIN};
    while (deadline_check(deadline, err)) {
        int ready = poll(all, count + 2, milliseconds_until(deadline));
        if (ready < 0 && errno != EINTR)
            return fail_errno(err, "cannot wait for input");
        if (ready > 0 && !all[count].revents && !all[count + 1].revents) {
            for (size_t i = 0; i < count; i++)
                watched[i].revents = all[i].revents;
            return true;
        }
    }
    return false;
}

bool interruptible_sleep(double seconds, Error *err) {
    SCRATCH(scratch);
    Error ended = {.arena = scratch};
    bool slept = seconds <= 0 || interruptible_poll(NULL, 0, deadline_after(seconds), &ended) ||
                 ended.kind == ERROR_TIMEOUT;
    return deadline_check(0, err) && (slept || fail(err, "%s", ended.message.ptr));
}
