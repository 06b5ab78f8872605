/* The Plan objects that the leader knows, and which of them need attention. Any thread may call
 * these. */
#pragma once

#include "operator/jobs/jobs.h"
#include "operator/status/checkpoint.h"

#include <pthread.h>

/* One Plan object. Another that is made under the same name is a new incarnation. */
typedef struct {
    Arena *arena; /* NULL while there is none */
    const char *uid;
    PlanJobs *jobs;
    Buf version; /* the resourceVersion that was last seen */
    bool is_stored;
    int64_t generation; /* that is in the store */
    Requests handled;
    Buf problems;       /* why that generation is invalid; empty if it is not */
    bool is_unreadable; /* its status cannot be resumed from, so it is not in the store */
    Token written;      /* of the status in the cluster */
    bool is_ready;
    Buf ready_since;
} Incarnation;

typedef struct {
    Str key; /* the plan's name in the store */
    KubeTarget target;
    /* It is held over each write of the status, so take it before a transaction. */
    pthread_mutex_t lock;
    Incarnation object;
    atomic_bool is_leaving; /* its object has gone, and its work is being ended */
    atomic_bool is_invalid;
    atomic_bool needs_reading;
    atomic_bool has_own_one_shots; /* this process has run some, and alone knows their results */
    /* The watcher's own: a hash of all that makes it read the object. */
    Token wishes;
    /* The Events' own: when it will have earned back all that it has recorded. */
    double events_paid_at;
} Tenant;

typedef struct Tenants Tenants;

Tenants *tenants_new(Arena *arena);
/* `SCOPED(tenant_release) Tenant *tenant = ...`. One without an object is forgotten as soon as
 * nobody has it and it needs no attention. */
Tenant *tenants_add(Tenants *tenants, Str namespace, Str name);
/* NULL if there is none. */
Tenant *tenants_find(Tenants *tenants, Str key);
void tenant_release(Tenant **tenant);

/* Asks for attention to it. */
void tenant_stir(Tenant *tenant);
/* Has the invalid plans of a namespace read again. */
void tenants_stir_invalid(Tenants *tenants, Str namespace);
/* Waits for one that needs attention and that no other thread attends to. Once they are closed it
 * does not wait, and gives NULL at the end. */
Tenant *tenants_next(Tenants *tenants);
/* Ends that attention, and releases it. One that failed gets more after a growing pause. */
void tenant_finish(Tenant *tenant, bool has_succeeded);
void tenants_close(Tenants *tenants);

/* `SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);` */
Tenant *tenant_lock(Tenant *tenant);
void tenant_unlock(Tenant **tenant);
