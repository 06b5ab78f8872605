/* One connection to PostgreSQL. Statements are prepared once and sent in batches. Any failure
 * closes it, which also ends its transaction. */
#pragma once

#include "library/libpq.h"
#include "store/internal.h"
#include "store/postgres/address.h"

typedef struct {
    Store *store;
    double patience;    /* the seconds for which it waits on a silent server */
    PGconn *connection; /* NULL while it is closed, and then so is all below */
    Arena *arena;
    VEC(const char *) prepared;
    size_t queued;
    bool was_kept_waiting; /* it last failed because another held a lock for too long */
} Pipeline;

MUST_USE bool pipeline_open(Pipeline *pipeline, const Address *address, Error *err);
void pipeline_close(Pipeline *pipeline);

/* A fault of the statement shows at a later call. */
MUST_USE bool pipeline_queue(Pipeline *pipeline, Sql sql, Error *err);
/* Sends it after all that is queued, and waits. `rows` may be NULL. */
MUST_USE bool pipeline_run(Pipeline *pipeline, Sql sql, Arena *arena, Value *rows, Error *err);
/* Its first row, or NULL. */
MUST_USE bool pipeline_run_one(Pipeline *pipeline, Sql sql, Arena *arena, const Value **row,
                               Error *err);
/* Reads what the server has sent unasked. */
MUST_USE bool pipeline_take_in(Pipeline *pipeline, Error *err);
