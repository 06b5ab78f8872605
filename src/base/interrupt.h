/* Ctrl-C as a fact that any thread can test or wait for. */
#pragma once

#include "base/clock.h"
#include "base/error.h"

#include <poll.h>
#include <pthread.h>

/* From now on SIGINT, SIGTERM and SIGHUP ask for a clean stop; a second one ends the process. */
void interrupt_watch(void);
/* Does what the first such signal does. */
void interrupt_raise(void);
/* Also true for a thread whose Stop is raised. */
bool interrupted(void);
/* A descriptor that becomes readable, and stays so, once interrupted; -1 if not watching. */
int interrupt_fd(void);

/* An interrupt for only the threads that obey it. It ends with `arena`. */
typedef struct Stop Stop;
MUST_USE bool stop_new(Arena *arena, Stop **out, Error *err);
/* Signals no longer interrupt the threads that obey it, or that obey a Stop which those make. */
void stop_shelter(Stop *stop);
/* Any thread may call this. A Stop stays raised. */
void stop_raise(Stop *stop);
/* Makes the calling thread obey `stop`, or none for NULL. Returns the one that it obeyed before. */
Stop *stop_obey(Stop *stop);
/* Like `interrupt_fd`, for the calling thread's Stop. */
int stop_fd(void);

/* Fails with ERROR_INTERRUPTED if the sleep is cut short. */
MUST_USE bool interruptible_sleep(double seconds, Error *err);

/* Fails with ERROR_INTERRUPTED or ERROR_TIMEOUT if a wait should end now. */
MUST_USE bool deadline_check(double deadline, Error *err);

/* Waits for a signal or the deadline, unless `deadline_check` fails. An interrupt does not wake it.
 */
MUST_USE bool condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, double deadline,
                             Error *err);

enum { POLL_WATCH_LIMIT = 7 };
/* Waits until one of the descriptors is ready, or fails as `deadline_check` does. */
MUST_USE bool interruptible_poll(struct pollfd *watched, size_t count, double deadline, Error *err);
