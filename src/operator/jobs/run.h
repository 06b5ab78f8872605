/* What the files of this folder share. */
#pragma once

#include "operator/jobs/jobs.h"
#include "operator/objects.h"

#include <pthread.h>

#define KIND_JOB ((KubeKind){"batch", "v1", "Job", "jobs", true})
#define KIND_CLAIM ((KubeKind){"", "v1", "PersistentVolumeClaim", "persistentvolumeclaims", true})

#define LABEL_PLAN OPERATOR_GROUP "/plan"
#define LABEL_PLAN_UID OPERATOR_GROUP "/plan-uid"
#define LABEL_ACTION OPERATOR_GROUP "/action"
#define LABEL_EFFORT OPERATOR_GROUP "/effort"
#define LABEL_LOG OPERATOR_GROUP "/log"
#define CONTAINER_NAME "action"
/* The container that brings muster into another image. */
#define CARRIER_NAME "muster"

enum { GRACE_SECONDS = 10 };

typedef struct {
    char text[64];
} ObjectLabel;

/* A Job that is to be removed once its effort has left the status. */
typedef struct {
    ObjectLabel name;
    Token effort;
} Launched;

/* What the last Job of an action found, which stands for a while. */
typedef struct {
    Token action;
    double next_look;
    Arena *arena; /* of the texts; NULL if there are none */
    Str error, superseded_by;
} Finding;

struct PlanJobs {
    Kube *kube;
    JobsOwner owner;
    pthread_mutex_t lock; /* for the rest */
    Arena *arena;
    VEC(Launched) launched;
    VEC(Finding) findings;
    bool has_listed;
};

typedef struct {
    const char *claim; /* NULL if the cluster has no volume to give */
    const char *name;  /* which it has, or would have */
    bool ties_to_node;
} Workspace;

/* One Job, from its making to its results. */
typedef struct {
    PlanJobs *jobs;
    JobsAccount account;
    Job *job;
    JobStep step;
    size_t shards; /* 0 if it is not split */
    const char *image, *name, *uid;
    Workspace workspace;
    pthread_mutex_t lock; /* held by a shard's thread while it uses `job` or `log` */
    Buf log;              /* its end, to be kept */
} JobRun;

/* names.c */
/* "PLAN-ACTION-HASH" and the suffix, where the hash also covers the plan's uid and `salt`. */
const char *name_object(Arena *arena, const PlanJobs *jobs, Str action, Str salt,
                        const char *suffix);
KubeTarget name_target(const PlanJobs *jobs, KubeKind kind, const char *name);
/* `action` may be NULL. */
Value *name_labels(Arena *arena, const PlanJobs *jobs, const PlanAction *action);
/* All the plan's objects of a kind that have this label. */
KubeTarget name_all_with(Arena *arena, const PlanJobs *jobs, KubeKind kind, const char *label);
/* An object that the Plan owns, with the members of `content`. */
Value *owned_object(Arena *arena, const PlanJobs *jobs, const KubeTarget *target,
                    const Value *labels, const Value *content);

/* As in kube.h, but they outlast an outage. One that is there already is found. */
MUST_USE bool patient_find(Arena *arena, Kube *kube, KubeTarget target, const Value **out,
                           Error *err);
MUST_USE bool patient_create(Arena *arena, Kube *kube, KubeTarget target, const Value *object,
                             const Value **out, Error *err);
/* A server that has just started refuses what it will soon allow, which must not end a Job that may
 * be running. This pauses and is true until `*give_up`, which it sets if that is 0. */
bool refusal_is_waited_out(double *give_up, Error *err);
/* A `patient_find` that waits those out too. */
MUST_USE bool insistent_find(Arena *arena, Kube *kube, KubeTarget target, const Value **out,
                             Error *err);
/* One that is not there counts as deleted. */
MUST_USE bool object_delete(Kube *kube, KubeTarget target, Error *err);
/* NULL if there is none, or it cannot be read. */
const Value *latest_event(Arena *arena, const PlanJobs *jobs, KubeKind kind, const char *name,
                          const char *uid);

MUST_USE bool workspace_provide(JobRun *run, Error *err);

MUST_USE bool image_choose(JobRun *run, Error *err);
/* Whether it is not the one that has muster. */
bool image_is_foreign(const JobRun *run);
/* The Pod Security level that its Pod needs. */
Str image_security_level(const JobRun *run);
/* What the configuration may have to do with a failure; may be empty. */
Str image_advice(const JobRun *run, Str failure);

const Value *manifest_of_job(Arena *arena, const JobRun *run, const Value *labels, Str digest);

/* Names the Job, and makes it unless it is there. */
MUST_USE bool launch_job(JobRun *run, Error *err);
/* Removes the Job, and waits a little for its Pods to end, though the thread's Stop is raised. */
void launch_end(JobRun *run);
/* Removes a Job and its order. */
MUST_USE bool launch_remove(PlanJobs *jobs, const char *name, Error *err);
void tidy_note(PlanJobs *jobs, const char *name, Token effort);

typedef struct {
    const char *name;
    bool has_log, has_ended;
    Str ending; /* why it stops or has stopped, if the cluster knows */
} PodState;

/* Waits until the shard's Pod has a log or has ended. */
MUST_USE bool pod_await(Arena *arena, JobRun *run, size_t shard, PodState *out, Error *err);
/* The Job's Pods, or with a shard's number just that one's. */
KubeTarget pods_of_job(Arena *arena, const JobRun *run, const size_t *shard);
/* Why the cluster gave the Job up, or that it is gone; empty while it goes on. */
Str job_ending(Arena *arena, const JobRun *run);

/* Passes on the log of each Pod, and then gives the job their result. Unless `*has_ended`, some Pod
 * has given none, and may still run or start. */
MUST_USE bool follow_job(JobRun *run, bool *has_ended, Error *err);

/* Adds whole lines to the action's log, and to the one that is kept. Any thread may call it. */
void logs_add(JobRun *run, Str lines);
void logs_keep(JobRun *run);
