/* Publishes the grid of hosts and tasks that a child writes, each time that it does. */
#pragma once

#include "plan/executor.h"

#include <pthread.h>

/* `SCOPED(grid_reader_stop) GridReader reader = GRID_READER_NONE;` */
typedef struct {
    Pipe pipe;
    const char *path; /* for the child's --grid */
    Job *job;
    pthread_t thread;
} GridReader;

#define GRID_READER_NONE ((GridReader){PIPE_NONE})

MUST_USE bool grid_reader_start(GridReader *reader, Job *job, Error *err);
/* Call it once the child has ended. */
void grid_reader_stop(GridReader *reader);

/* `grids` is a list, with one for each shard. */
const Value *grids_merge(Arena *arena, const Value *grids);
