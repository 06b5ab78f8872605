/* One running hub, shared by the threads that have a channel through it. There is no thread of its
 * own: whoever waits for a frame reads for all. */
#pragma once

#include "host/route.h"
#include "wire/frame.h"

typedef struct Link Link;

/* The caller holds it once. */
Link *link_new(const Route *route);
/* Starts to log in, and does not wait. This may be left out. */
MUST_USE bool link_begin(Link *link, const Route *route, Error *err);
/* Logs in. */
MUST_USE bool link_open(Link *link, const Route *route, double deadline, Error *err);
Link *link_hold(Link *link);
/* The last holder to let go logs out. Accepts NULL. */
void link_release(Link **link);
/* Starts logging out without waiting, so that many links can do so at once. */
void link_hang_up(Link *link);
/* Whether it is worth sending on. One that has long been idle is asked first. */
bool link_is_alive(Link *link, double patience);
/* Ends the link for everyone. Always false, with ERROR_UNREACHABLE and the reason in `err`. */
MUST_USE bool link_reject(Link *link, Error *err);
const char *link_hub_path(const Link *link);

/* The use of one worker by one thread. */
typedef struct {
    Link *link;
    unsigned number;
    bool is_new;      /* FRAME_OPEN must come first */
    int64_t requests; /* how many the worker has been sent */
} Channel;

/* Takes an idle worker of the route's user, or else the number for a new one. */
MUST_USE bool channel_take(Link *link, const Route *route, Channel *channel, Error *err);
/* Each ends the use: the worker is ready for more, has been reported closed, or must be stopped. */
void channel_keep(Channel *channel);
void channel_forget(Channel *channel);
void channel_stop(Channel *channel);
/* Stops the idle workers that became someone else than root. */
void link_retire_users(Link *link);

MUST_USE bool channel_send(Channel *channel, Str frames, double deadline, Error *err);
/* The frame is valid, and holds up other channels, until `channel_done`. */
MUST_USE bool channel_receive(Channel *channel, double deadline, Frame *frame, Error *err);
void channel_done(Channel *channel, const Frame *frame);
