/* A set of declared Kubernetes objects: how the cluster differs from them, and when they are ready.
 */
#pragma once

#include "kube/kube.h"
#include "plan/executor.h"

typedef struct {
    const char *namespace, *kubeconfig, *context;
    Maybe deployment_ready;
    bool healthy;
} ClusterArgs;

extern const ArgSpec cluster_args[];

enum { CLUSTER_TIMEOUT_SECONDS = 600 };

typedef struct {
    const Value *manifest;
    KubeTarget target;
    bool is_located;          /* the cluster knows its kind, so it has a target */
    bool differs, is_foreign; /* the latter: another plan or action has it */
    bool is_settled;          /* a Job that has run, or a bare Namespace that is there */
    bool is_leaving;          /* it is being deleted, and can be made only once it has gone */
} Object;

typedef struct {
    Job *job;
    const ClusterArgs *args;
    KubeOptions options;
    Kube *kube;
    VEC(Object) objects;
    bool is_superseded; /* a newer plan has one of them */
} Objects;

MUST_USE bool objects_connect(Job *job, const ClusterArgs *args, Objects *out, Error *err);
/* Keeps the server and the namespace as outputs, since the kubeconfig may lead elsewhere later.
 * That is a change of the action's inputs, which healing refuses to follow. */
MUST_USE bool objects_pin_server(Objects *objects, Error *err);
MUST_USE bool objects_pin_namespace(Objects *objects, Error *err);
/* Checks each document and opens Lists. Namespaces and definitions come first, as others need them.
 */
MUST_USE bool objects_add(Objects *objects, const Value *documents, Error *err);
/* A Namespace that declares only its name. Plans share it, so it belongs to none. */
bool object_is_bare_namespace(const Object *object);
/* Leaves it unlocated if its kind is unknown. */
MUST_USE bool object_locate(Objects *objects, Object *object, Error *err);
/* "deployment.apps/web in prod". */
const char *object_name_in_cluster(Arena *arena, const Object *object);
/* Without what the cluster changes by itself. */
const Value *object_declared_part(Arena *arena, const Value *live);

/* Sets `is_foreign`. */
MUST_USE bool object_claim(Objects *objects, Object *object, Claim *claim, Error *err);
/* Locates them, and claims each whose kind is known, holding none. */
MUST_USE bool objects_claim(Objects *objects, Error *err);

/* Tells those who look at the plan which objects it holds, and which of their fields it sets. */
void objects_publish(const Objects *objects);
/* As `job_claim` takes it. */
Str object_claim_name(Arena *arena, const Objects *objects, const Object *object);

/* Sets `differs` on each that is not foreign, and on the job, and adds to the job's diff. */
MUST_USE bool objects_compare(Objects *objects, Error *err);
/* Names those that differ: "deployment.apps/web in prod and 2 more". */
const char *objects_describe_differing(const Objects *objects);

/* Waits for those that `deploymentReady` or `healthy` ask for. A dry run only looks. One that is
 * deleted meanwhile is ERROR_NOT_FOUND, unless it is a Job, which must not be made again. */
MUST_USE bool objects_await(Objects *objects, Error *err);
/* Waits until those that `objects_compare` found to be leaving have gone. */
MUST_USE bool objects_await_departures(Objects *objects, Error *err);
/* Says why a workload's Pods are not ready; empty if they do not tell. */
Str pods_explain(Objects *objects, const Object *object, const Value *live);

/* An executor's `watch`. */
MUST_USE bool objects_watch(Objects *objects, Error *err);
