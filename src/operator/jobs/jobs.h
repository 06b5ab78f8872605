/* Runs a plan's actions as Kubernetes Jobs in its namespace. Any thread may call these. */
#pragma once

#include "kube/kube.h"
#include "plan/job/job.h"

/* The Plan object that owns the Jobs, the workspace and the kept logs. */
typedef struct {
    const char *namespace, *name, *uid;
} JobsOwner;

typedef struct PlanJobs PlanJobs;

/* Sends nothing, and copies `owner`. `kube` makes and follows the Jobs, and must outlive `arena`,
 * with which this ends. Keep it for as long as the plan is driven. */
PlanJobs *jobs_open(Arena *arena, Kube *kube, JobsOwner owner);

/* Refuses an action whose Job the settings do not allow. */
MUST_USE bool jobs_check(const PlanAction *action, Error *err);

/* Whom an action runs as. */
typedef struct {
    const char *name; /* of a service account in the plan's namespace, which its Pod gets */
    Kube *kube;       /* acts as that account */
} JobsAccount;

/* Stands in for `job_perform`. Before JOB_ACT, the job's effort must be in the Plan's status. It
 * adopts the Job of that effort if there is one. A raised Stop ends the Job if `job_is_abandoned`,
 * and otherwise leaves it for the next leader. */
MUST_USE bool jobs_perform(PlanJobs *jobs, JobsAccount account, Job *job, JobStep step, Error *err);

/* Call it after each write of the status and before the next, with the efforts that the written
 * records hold. It removes the Jobs of all other efforts. Its first call lists the plan's Jobs;
 * later ones send nothing unless a Job has ended. After a failure, the next call tries again. */
MUST_USE bool jobs_tidy(PlanJobs *jobs, StrList open_efforts, Error *err);

/* A map from "phase/action" to the end of the log of its last Job that wrote one. */
MUST_USE bool jobs_read_logs(Arena *arena, PlanJobs *jobs, const Value **out, Error *err);
