/* The Kubernetes objects that a plan holds: those that its actions have published, and that no
 * newer plan has taken over. The routes reach no other object, and no other cluster. */
#pragma once

#include "kube/kube.h"
#include "resource/resource.h"
#include "server/api/common.h"

#define RESOURCE_PATH API "/resources/{plan}/{group}/{kind}/{namespace}/{name}"

/* A cluster, as some of a plan's actions reach it. */
typedef struct {
    Arena *arena;
    const Plan *plan;
    const PlanAction *action; /* the first of them */
    const char *kubeconfig, *context, *server;
    Kube *kube; /* these two are set by `cluster_connect` */
    const Customizations *scripts;
    Error fault; /* once it has failed to answer, so that it is not asked for each object */
} Cluster;

typedef struct {
    Cluster *cluster;
    const PlanAction *action;
    KubeTarget target;
    Str title;         /* "deployment.apps/web in prod on https://127.0.0.1:6443" */
    const Value *sets; /* the outline of its manifest; null stands for any value */
} Held;

typedef struct {
    VEC(Cluster *) clusters;
    VEC(Held) objects; /* in the order of the plan */
} Holdings;

MUST_USE bool holdings_read(Arena *arena, Store *store, const PlanState *state, Holdings *out,
                            Error *err);
/* The object that the path names. `plan_action` may be absent. */
MUST_USE bool holdings_find(Request *request, Str plan_action, PlanState *state, Held *out,
                            Error *err);
/* A route's `object_of`. It also empties the parts of the path that are a dash. */
bool holdings_read_path(Request *request, Str *plan, Error *err);

/* Sends nothing. */
MUST_USE bool cluster_reach(Arena *arena, const Cluster *cluster, Kube **out, Error *err);
/* `*live` is NULL if the cluster lacks it. */
MUST_USE bool held_fetch(Arena *arena, const Held *held, const Value **live, Error *err);
/* A Resource, and with `shows_live` a ResourceDetail. What goes wrong is its "error". */
const Value *held_describe(Arena *arena, const Request *request, const Held *held, bool shows_live);
/* The same without asking the cluster, for one that there was no time for. */
const Value *held_describe_unseen(Arena *arena, const Held *held);
