/* Drives any number of plans on one thread. They share its workers, and each turn's changes share
 * one transaction, and so one wait for the disk. */
#pragma once

#include "plan/driver/workers.h"
#include "plan/records.h"
#include "plan/supervisor.h"

typedef struct Engine Engine;
typedef struct Driver Driver;

/* Why a plan is driven. */
typedef enum {
    DRIVE_IN_FOREGROUND,
    DRIVE_SUBMITTED,
    DRIVE_ADOPTED, /* its driver has gone */
    DRIVE_UPKEEP,  /* it has concluded, and is only healed */
} DriveOrigin;

typedef struct {
    PlanStatus status;
    Str fault;                /* of the drive itself; empty for none */
    double observing_seconds; /* how long it lasted, unless it watched something */
} DriveEnd;

/* One plan for the engine to drive. Embed it as the first member of whatever holds its state. */
typedef struct Drive Drive;
struct Drive {
    const Plan *plan;
    DriveOptions options;
    DriveOrigin origin;
    Lock *lock;     /* the plan's; NULL for a dry run */
    Str owner;      /* who runs this process */
    Str submission; /* as the plan's record had it when its source was read */
    /* The engine's last use of the drive. */
    void (*ended)(Drive *drive, const DriveEnd *end);
    Driver *driver;
};

typedef struct {
    size_t thread_limit, watch_limit; /* 0 for none */
    /* If set, starts are spread out, so that a flood of short actions leaves time for other things;
     * and the interval of healing grows with the number of plans. */
    double healing_rate;
    Delegate *delegate;       /* may be NULL */
    SupervisorCounts *counts; /* may be NULL */
} EngineOptions;

/* It must have no drives left when `arena` ends. */
MUST_USE bool engine_new(Arena *arena, Store *store, const EngineOptions *options, Engine **out,
                         Error *err);
Workers *engine_workers(const Engine *engine);
size_t engine_drive_count(const Engine *engine);
bool engine_drives(const Engine *engine, int64_t plan_id);

/* Opens the plan's records inside `transaction`, which is begun if that is needed. After
 * ERROR_CONFLICT nothing has been written. */
MUST_USE bool engine_open(Engine *engine, Drive *drive, Transaction *transaction, Error *err);
/* Commits what opening them wrote, and starts them. After a failure they are forgotten. */
MUST_USE bool engine_launch(Engine *engine, Drive *const *drives, size_t count,
                            Transaction *transaction, Error *err);
/* Forgets one that was opened and not launched. */
void engine_forget(Drive *drive);

/* Takes in results and requests, asks the reconcilers, stores, and only then starts work. */
void engine_turn(Engine *engine);
/* Waits for news, or until `deadline` unless that is 0. True if a request was made of any plan. */
bool engine_wait(Engine *engine, double deadline);
/* No more work starts, and what still runs after so many seconds is stopped. */
void engine_wind_down(Engine *engine, double seconds);
