#include "host/crowd.h"

#include "base/interrupt.h"

#include <pthread.h>

enum { FEWEST = 2 };

static struct {
    pthread_mutex_t lock;
    pthread_cond_t has_room;
    double limit;
    size_t inside;
    unsigned cuts;
} crowd = {PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER, LOGINS_AT_ONCE};

bool crowd_enter(Entrance *entrance, double deadline, Error *err) {
    pthread_mutex_lock(&crowd.lock);
    bool may_wait = true;
    while (may_wait && crowd.inside >= (size_t)crowd.limit)
        may_wait = condition_wait(&crowd.has_room, &crowd.lock, deadline, err);
    *entrance = (Entrance){crowd.cuts, crowd.inside > 0};
    crowd.inside += may_wait;
    pthread_mutex_unlock(&crowd.lock);
    return may_wait;
}

void crowd_leave(Entrance *entrance, LoginOutcome outcome) {
    pthread_mutex_lock(&crowd.lock);
    entrance->had_company |= crowd.inside > 1;
    /* Those that began together are dropped together, which counts once. */
    if (outcome == LOGIN_DROPPED && entrance->cuts == crowd.cuts) {
        crowd.limit = MAX((double)crowd.inside / 2, (double)FEWEST);
        crowd.cuts++;
    } else if (outcome != LOGIN_DROPPED) {
        crowd.limit = MIN(crowd.limit + 2 / crowd.limit, (double)LOGINS_AT_ONCE);
    }
    crowd.inside--;
    pthread_cond_broadcast(&crowd.has_room);
    pthread_mutex_unlock(&crowd.lock);
}

/* A jump host that cannot reach its target closes the connection too, but says why. */
bool login_was_dropped(Str message) {
    const char *const *causes = WORDS("open failed", "Permission denied", "Could not resolve",
                                      "connect to host", "Host key verification failed");
    /* From 9.5 on, ssh does not say at which stage the server closed the connection. */
    const char *const *drops =
        WORDS("_exchange_identification", "Exceeded MaxStartups", "Connection closed by ");
    return str_contains_any(message, drops) && !str_contains_any(message, causes);
}
