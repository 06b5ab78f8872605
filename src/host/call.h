/* One request's exchange of frames. */
#pragma once

#include "host/link.h"

#include <time.h>

typedef struct {
    Arena *arena;
    const Route *route;
    const Request *request;
    double deadline;
    Value *result;
    bool untouched; /* after a failure: the request reached no worker, so it can be sent again */

    Channel channel;
    bool closed; /* the worker has gone */
    /* The offers that the worker has asked for, and how far they have been sent. */
    VEC(size_t) wanted;
    size_t finished, in_flight;
    bool offer_open;
    int offer_fd;
    struct timespec offer_modified;
    Str offer_rest;
} Call;

/* Whether idle workers are stopped first, as they would hinder deleting or moving their users. */
bool request_retires_users(const Request *request);
/* Set the first four members. `call_finish` must follow a `call_start` that succeeded. */
MUST_USE bool call_start(Call *call, Link *link, Error *err);
MUST_USE bool call_finish(Call *call, Error *err);
