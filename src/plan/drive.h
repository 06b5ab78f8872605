/* Carries a plan out: stores each intent, runs the executors, and records what came of them. */
#pragma once

#include "plan/job/job.h"
#include "plan/state.h"
#include "store/store.h"

/* Follows a drive, on its thread. Embed it as the first member of whatever holds its state. The
 * PlanState is valid only during a call. Messages and logs may hold control characters. */
typedef struct Spectator Spectator;
struct Spectator {
    /* Until this is first called for an action, its record is that of an earlier drive. */
    void (*changed)(Spectator *spectator, const PlanState *state, Change change);
    /* Whole lines of an action's log. */
    void (*logged)(Spectator *spectator, const PlanState *state, size_t index, Str text);
    /* After each batch of those, and when the seconds that it returned have passed; 0 is never. */
    double (*refresh)(Spectator *spectator, const PlanState *state);
    /* Every action has been dealt with. Under `watch`, healing goes on from here. */
    void (*concluded)(Spectator *spectator, const PlanState *state);
};

/* Has a say in where and as whom actions run. Embed it as the first member of its state. */
typedef struct Delegate Delegate;
struct Delegate {
    /* Stands in for `job_perform` on the job's thread, once all that precedes it is in the store.
     */
    bool (*perform)(Delegate *delegate, Job *job, JobStep step, Error *err);
    /* Whether the action's work outlives this process, as `is_detached` says of an executor's. */
    bool (*detaches)(Delegate *delegate, const PlanAction *action);
};

enum { DEFAULT_PARALLEL = 16, PARALLEL_LIMIT = 1000, DEFAULT_INTERVAL_SECONDS = 5 };

typedef struct {
    Str actor;
    size_t parallel;
    bool dry_run;
    bool watch;      /* once the plan has succeeded, heal it until interrupted */
    double interval; /* seconds between observations of what cannot be watched */
    /* Lets interrupted actions run again: the one that `retried` names, or if that is absent, all.
     */
    bool retry;
    Str retried;
    StrList withheld;     /* variables of this process that are empty for the actions' programs */
    Spectator *spectator; /* may be NULL */
} DriveOptions;

/* False is a fault of the drive itself, such as a full disk, and not the failure of an action. */
MUST_USE bool plan_drive(Store *store, const Plan *plan, const DriveOptions *options,
                         PlanStatus *outcome, Error *err);
