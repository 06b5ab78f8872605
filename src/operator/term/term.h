/* One leadership. Its store is in memory, is rebuilt from the Plans' statuses as it begins, and is
 * mirrored into them until it ends. */
#pragma once

#include "operator/lease.h"
#include "operator/term/tenants.h"
#include "plan/supervisor.h"
#include "plan/tenancy.h"

#include "base/interrupt.h"

/* This process. */
typedef struct {
    Kube *kube; /* in the Lease's namespace */
    Str identity;
    const char *user; /* which no plan may act as */
} Candidate;

typedef struct Term {
    Tenancy tenancy;
    Delegate delegate;
    Arena *arena; /* the leading thread's */
    const Candidate *self;
    Lease *lease;
    Kube *kube; /* the candidate's, but it writes only while the Lease is surely held */
    Store *store;
    Tenants *tenants;
    struct Registry *registry;
    Stop *stop;
    VEC(struct Duty *) duties;
    SupervisorCounts counts;
    atomic_size_t own_one_shots; /* running in this process, and lost if it ends */
    int64_t followed;            /* the id of the last audit entry that has stirred its plan */
} Term;

/* Leads until it is interrupted or `stop` is raised, which it also does itself after a fault. */
MUST_USE bool term_lead(const Candidate *self, Lease *lease, Stop *stop, Error *err);

/* duties.c: the term's threads. One that fails ends the term. */
typedef bool DutyRun(Term *term, void *argument, Error *err);
MUST_USE bool duty_start(Term *term, DutyRun *run, void *argument, Error *err);
/* Tells of each object of a kind in the operator's namespaces, on a thread for each of those, and
 * returns once all that exist have been told. */
typedef enum {
    OBJECT_FOUND, /* by the first list, which `duty_watch` waits for */
    OBJECT_CHANGED,
    OBJECT_DELETED,
} ObjectNews;
typedef void ObjectNotice(Term *term, ObjectNews news, const Value *object);
MUST_USE bool duty_watch(Term *term, KubeKind kind, ObjectNotice *notice, Error *err);
/* The leading thread hears an interrupt only here. True once `fd` is readable; -1 never is. */
bool duty_await(Term *term, int fd);
/* Waits for all to end, and fails as the first did that failed. */
MUST_USE bool duties_join(Term *term, Error *err);
/* Whether a request that failed so is worth sending again, after the pause that this makes. */
bool duty_pause_to_retry(const Error *err, int *failures);
/* Of an Executor or an Approval. It outlasts an outage, and gives up on a refusal. */
void duty_write_status(Term *term, KubeKind kind, const Value *object, const Value *status);

/* admission.c */
/* Loads a Plan object. There is always a plan to submit: an invalid one has `problems`, and fails
 * as the supervisor takes it up. */
const Plan *admission_load(Arena *arena, const Value *object, Buf *problems);
MUST_USE bool admission_check(Tenancy *tenancy, const Plan *plan, Error *err);

/* intake.c: from Plan objects into the store. */
ObjectNotice intake_notice;
/* Reads the tenant's object, and does what is new in it. */
MUST_USE bool intake_read(Term *term, Tenant *tenant, Error *err);

/* mirror.c: from the store into statuses. */
/* One try at bringing the status up to date. */
MUST_USE bool mirror_write(Term *term, Tenant *tenant, Error *err);
/* Returns once the status has all that the store now has of the plan, and the Lease is still held.
 */
MUST_USE bool mirror_persist(Term *term, Str key, Error *err);
/* The plan as it is stored. The caller holds the tenant's lock; this begins the transaction. */
MUST_USE bool mirror_read_state(Arena *arena, Term *term, const Tenant *tenant,
                                Transaction *transaction, PlanState *out, Error *err);
Token mirror_token(const Value *status);

/* feed.c: follows the audit log. */
DutyRun feed_follow, feed_record_events;
/* Prints the entries that are new, and stirs their plans. */
MUST_USE bool feed_catch_up(Term *term, Error *err);

/* delegate.c: where and as whom actions run. */
void delegate_install(Term *term);
/* Refuses an action that can run neither here nor as a Job. */
MUST_USE bool delegate_check(const PlanAction *action, Error *err);
const char *delegate_account(const PlanAction *action);
const char *delegate_user(Arena *arena, const Plan *plan, const PlanAction *action);

/* executors.c: Executor objects. */
void executors_install(Term *term);
ObjectNotice executors_notice;

/* approvals.c: Approval objects. */
ObjectNotice approvals_notice;

/* serving.c: callbacks and the web page. The server ends with `arena`. */
MUST_USE bool serving_start(Arena *arena, Term *term, Error *err);
