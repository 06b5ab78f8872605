/* What people ask of a stored plan, whether or not a process is driving it. Each is audited. */
#pragma once

#include "plan/state.h"
#include "store/audit.h"

typedef struct {
    Str actor;
    size_t parallel; /* 0 for the default */
    bool retry;      /* these two as in DriveOptions */
    Str retried;
    /* For a retry of content that was read before the transaction: the record as it was then. */
    const PlanRecord *basis;
} Submission;

/* Leaves the plan for a supervisor, and shows it as Pending until one has it. If other content is
 * running, that winds down first; the same content just goes on. One that `plan apply` is driving
 * is ERROR_CONFLICT. A source whose folder is empty gets a workspace of its own. Follow it with
 * `plan_commit`. */
MUST_USE bool plan_submit(const Transaction *transaction, const Plan *plan, Submission submission,
                          Error *err);
/* From a PlanRecord's. */
MUST_USE bool submission_parse(Arena *arena, Str text, Submission *out, Error *err);
/* Has the plan's driver, in whichever process, look at its requests and wake its dozing actions.
 * Follow it with `plan_commit`. */
MUST_USE bool plan_call(const Transaction *transaction, int64_t plan_id, Error *err);
/* Commits, and tells drivers and spectators. */
MUST_USE bool plan_commit(Transaction *transaction, Error *err);

/* The same, with an entry in the audit log. */
MUST_USE bool plan_commit_audited(Transaction *transaction, AuditEntry entry, Error *err);

/* Approves or rejects `action`, or if that is absent, the only one that waits. The decision's
 * subject, if it is set, must be what the action waits for. `*decided` is its full name. */
MUST_USE bool plan_decide(Arena *arena, Store *store, Str name, Str action, Decision decision,
                          Str *decided, Error *err);
/* Ends its running actions and starts no more. It returns when that is recorded. */
MUST_USE bool plan_cancel(Store *store, Str name, Str actor, Error *err);
/* Asks its driver to end the attempt that `state` shows running. The action then fails, with no
 * further attempt. */
MUST_USE bool plan_cancel_action(Store *store, const PlanState *state, size_t index, Str actor,
                                 Error *err);
/* Forgets the plan and its logs. What it deployed stays, and so does the audit log. */
MUST_USE bool plan_delete(Store *store, Str name, Str actor, Error *err);
/* The last step of that, for one who holds the plan's lock. It commits. */
MUST_USE bool plan_erase(Transaction *transaction, int64_t plan_id, AuditEntry entry, Error *err);
