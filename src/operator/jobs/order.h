/* What the operator tells a Job's Pod: a plan, and the inputs of one step of one of its actions.
 * It holds no secret. */
#pragma once

#include "plan/job/job.h"

#define ORDER_FOLDER "/.muster-order"
#define ORDER_FILE "order.json"
#define WORKSPACE_FOLDER "/workspace"

/* `workspace` tells this plan's volume from those of other plans. */
MUST_USE bool order_write(Job *job, JobStep step, size_t shards, const char *workspace, Buf *out,
                          Error *err);

typedef struct {
    JobStep step;
    Str workspace;
    const Value *claims; /* as `claims_foresee` gives them */
    Job *job;
} Order;

/* Loads the plan into `host`, and takes on the operator's settings. */
MUST_USE bool order_read(Arena *arena, Str text, JobHost *host, Order *out, Error *err);
