/* An engine for one plan, on the caller's thread. */
#include "base/interrupt.h"
#include "plan/driver/engine.h"

typedef struct {
    Drive drive;
    PlanStatus *outcome;
    Error *err;
    bool has_fault;
} Foreground;

static void note_end(Drive *drive, const DriveEnd *end) {
    Foreground *foreground = (Foreground *)drive;
    *foreground->outcome = end->status;
    foreground->has_fault = end->fault.len;
    if (end->fault.len)
        error_set(foreground->err, ERROR_GENERAL, (Pos){0},
                  "%s. The plan has stopped; applying it again resumes it", end->fault.ptr);
}

static bool launch(Engine *engine, Drive *drive, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return engine_open(engine, drive, &transaction, err) &&
           engine_launch(engine, &drive, 1, &transaction, err);
}

static bool run(Store *store, Foreground *foreground, Error *err) {
    SCRATCH(arena);
    Engine *engine;
    if (!engine_new(arena, store, &(EngineOptions){0}, &engine, err) ||
        !launch(engine, &foreground->drive, err))
        return false;
    for (;;) {
        if (interrupted())
            engine_wind_down(engine, 0);
        engine_turn(engine);
        if (!engine_drive_count(engine))
            return !foreground->has_fault;
        engine_wait(engine, 0);
    }
}

bool plan_drive(Store *store, const Plan *plan, const DriveOptions *options, PlanStatus *outcome,
                Error *err) {
    SCOPED(plan_lock_release) PlanLock lock = {0};
    if (!options->dry_run && !records_lock(store, plan->name, &lock, err))
        return false;
    Foreground foreground = {
        {plan, *options, DRIVE_IN_FOREGROUND, lock.plan, options->actor, .ended = note_end},
        outcome,
        err};
    bool driven = run(store, &foreground, err);
    plan_lock_release(&lock);
    store_notify(store, CHANNEL_PROGRESS);
    return driven;
}
