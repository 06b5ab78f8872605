/* Reads server-sent events, across lost connections and restarts of the server. */
#pragma once

#include "cli/plan/remote/client.h"

/* Embed it as the first member of whatever holds its state. */
typedef struct Subscriber Subscriber;
struct Subscriber {
    /* `data` ends with the call. */
    bool (*receive)(Subscriber *subscriber, Str event, const Value *data, Error *err);
    /* After each batch, and when the seconds that it returned have passed; 0 is never. */
    double (*rest)(Subscriber *subscriber);
    bool is_done; /* set by `receive` */
};

/* `after` is the id to start from, and may be absent. An interrupt is ERROR_INTERRUPTED. */
MUST_USE bool remote_subscribe(Remote *remote, Buf path, Str after, Subscriber *subscriber,
                               Error *err);
