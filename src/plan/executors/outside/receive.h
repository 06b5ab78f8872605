/* The side that takes callbacks, in any process that has the store. */
#pragma once

#include "plan/executors/outside/callbacks.h"

typedef enum {
    RECEIPT_TAKEN,
    RECEIPT_IGNORED, /* a final report came before it */
    RECEIPT_GONE,    /* nothing waits for it any longer */
} Receipt;

/* `implied` is the decision that the URL's end states, if any. What is taken is committed. */
MUST_USE bool callback_receive(Store *store, Str secret, Maybe implied, Str body, Receipt *out,
                               Error *err);
