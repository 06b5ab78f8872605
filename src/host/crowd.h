/* How many logins may be under way at once. An sshd drops connections beyond its MaxStartups, so
 * the number halves when one is dropped, and grows again with each success. */
#pragma once

#include "base/error.h"

typedef struct {
    unsigned cuts; /* how often the number had been halved as this login began */
    bool had_company;
} Entrance;

typedef enum { LOGIN_SUCCEEDED, LOGIN_FAILED, LOGIN_DROPPED } LoginOutcome;

enum { LOGINS_AT_ONCE = 100 };

MUST_USE bool crowd_enter(Entrance *entrance, double deadline, Error *err);
void crowd_leave(Entrance *entrance, LoginOutcome outcome);
/* From ssh's message: whether a server closed the connection before it had said anything. */
bool login_was_dropped(Str message);
