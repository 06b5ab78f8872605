/* Where the plan and audit commands get their work done: a state that this process opens, or a
 * server. */
#pragma once

#include "plan/drive.h"
#include "plan/records.h"

typedef struct {
    Str plan, action; /* the latter may be absent */
    bool follow;      /* for as long as the plan is being run */
    void (*show)(void *context, LogEntries page);
    void *context;
} LogQuery;

typedef struct {
    Str action;
    bool is_driven; /* something will follow the decision */
} Decided;

typedef struct {
    DriveOptions drive; /* its actor is the service's to say */
    bool leaves_running, wants_logs;
} Delivery;

/* Embed it as the first member of whatever holds its state. Results live in the arena that it was
 * opened in, unless a call is given another. */
typedef struct Service Service;
struct Service {
    Problems problems;  /* set when a call has failed because the plan is invalid */
    Str options;        /* that lead to the same service, for commands that are suggested */
    const char *on_end; /* what an interrupt means for a plan that was being followed */

    bool (*schema)(Service *service, const Value **out, Error *err);
    bool (*load)(Service *service, PlanSource source, const Plan **out, Error *err);
    /* These two tell the spectator. `*outcome` is not final if the plan was left before its end. */
    bool (*apply)(Service *service, const Plan *plan, Delivery delivery, PlanStatus *outcome,
                  Error *err);
    bool (*retry)(Service *service, Str name, Delivery delivery, PlanStatus *outcome, Error *err);

    bool (*list)(Service *service, PlanRecords *out, Error *err); /* by name */
    bool (*show)(Service *service, Str name, PlanState *out, Error *err);
    bool (*read_log)(Service *service, const LogQuery *query, Error *err);

    bool (*decide)(Service *service, Str name, Str action, Decision decision, Decided *out,
                   Error *err);
    bool (*cancel)(Service *service, Str name, Error *err);
    bool (*forget)(Service *service, Str name, Error *err);

    /* As `audit_page` and `audit_verify`. */
    bool (*read_audit)(Service *service, Arena *arena, Str plan, int64_t after, AuditEntries *page,
                       Error *err);
    bool (*verify_audit)(Service *service, Str anchor, AuditEntry *last, Error *err);
};

/* `path` may be NULL for the configured state. It is opened once it is needed. */
Service *local_service(Arena *arena, const char *path);

/* Any may be NULL, but `url`. */
typedef struct {
    const char *url, *token_file, *ca_file;
    const char *folder; /* on the server, for the plans that are sent; "" for a workspace */
} RemoteOptions;

MUST_USE bool remote_service(Arena *arena, const RemoteOptions *options, Service **out, Error *err);
