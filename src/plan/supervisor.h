/* Drives every plan of a store: those that are submitted, those whose driver has gone, and those
 * that have succeeded and are to be healed. Several may share a store. */
#pragma once

#include "plan/drive.h"

#include <stdatomic.h>

enum { DEFAULT_ACTIONS_AT_ONCE = 512, DEFAULT_HEALING_RATE = 4, DEFAULT_WATCH_LIMIT = 200 };

/* Any thread may read these. */
typedef struct {
    atomic_size_t driven_plans, running_actions;
    atomic_size_t succeeded_actions, failed_actions, commits; /* since the start */
} SupervisorCounts;

typedef struct {
    Str actor;       /* of what nobody has asked for, such as healing */
    size_t parallel; /* actions at once in all plans; 0 for the default */
    double interval; /* as in DriveOptions; 0 for the default */
    /* Of finished plans, in observations a second, all together; 0 for the default. */
    double healing_rate;
    bool skips_healing;
    size_t watch_limit;   /* further actions are observed in turn; 0 for the default */
    double drain_seconds; /* how long running actions may go on after an interrupt */
    /* Gives each plan's DriveOptions.withheld, on any thread. May be NULL. */
    bool (*list_withheld)(Arena *arena, Store *store, StrList *names, Error *err);
    Delegate *delegate;       /* may be NULL */
    SupervisorCounts *counts; /* may be NULL */
} SupervisorOptions;

/* Runs until it is interrupted or its thread's Stop is raised. While the store is out of reach,
 * work pauses. Once the Stop is raised, running actions are ended at once and not drained. */
MUST_USE bool supervisor_run(Store *store, const SupervisorOptions *options, Error *err);
