/* The mode of a process that runs the plans of a cluster's namespaces. A plan is then known as
 * "NAMESPACE.NAME", claims objects only against plans of its namespace, and gets nothing of the
 * process's own: no file, no variable and no credentials. */
#pragma once

#include "kube/kube.h"
#include "plan/executors/outside/registration.h"

typedef struct Tenancy Tenancy;
struct Tenancy {
    /* A custom executor of the namespace, made in `arena`; false if there is none. It is asked as a
     * plan loads, and again for each attempt. */
    bool (*find_registration)(Tenancy *tenancy, Arena *arena, Str namespace, Str name,
                              Registration *out);
    /* Returns once what the store has of the plan would outlast this process. */
    bool (*persist)(Tenancy *tenancy, const Plan *plan, Error *err);
    /* For trouble that fails no action, whose log the plan's author may not be able to read. */
    void (*warn)(Tenancy *tenancy, const Job *job, Str message);
    /* Refuses a plan that has loaded and cannot run here. */
    bool (*check)(Tenancy *tenancy, const Plan *plan, Error *err);
    /* The cluster, as the account that the action acts as. */
    Kube *(*open_cluster)(Tenancy *tenancy, Arena *arena, const Plan *plan,
                          const PlanAction *action);
    /* Whether its executor's `prepare` may run in this process. */
    bool (*may_prepare)(const PlanAction *action);
};

/* Call it before any thread starts, and with NULL after the last has ended. */
void tenancy_set(Tenancy *tenancy);
/* NULL in a process that runs its own user's plans. */
Tenancy *tenancy_get(void);

/* A namespace has no dot, so no two plans share this name. */
Str tenancy_plan_name(Arena *arena, Str namespace, Str name);
/* Under which a plan claims an object. Without a tenancy, it is the object's own. */
Str tenancy_claim_name(Arena *arena, const Plan *plan, Str object);
