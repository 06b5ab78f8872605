/* What is recorded about a plan and its actions. Times are milliseconds since 1970; 0 is never. */
#pragma once

#include "plan/model.h"

/* Of an action, and of a plan as a whole. */
typedef enum {
    PLAN_PENDING,
    PLAN_RUNNING,
    PLAN_WAITING, /* for an approval, or for its next attempt */
    PLAN_SUCCEEDED,
    PLAN_FAILED,
    PLAN_SKIPPED,
    PLAN_INTERRUPTED,
    PLAN_CANCELLED,
    PLAN_SUPERSEDED,
    PLAN_STATUS_COUNT,
} PlanStatus;

/* How the message starts of an action that waits for a person, and not for its next attempt. */
#define PLAN_ASKS_APPROVAL "waits for approval"

/* "Pending" and so on, ending in NULL. */
extern const char *const plan_status_names[];

typedef struct {
    int64_t id; /* of its row */
    PlanStatus status;
    Str message;
    int64_t attempts;         /* with these inputs, since it last succeeded */
    int64_t earlier_attempts; /* those that earlier rounds made, and the policy does not count */
    int64_t round;            /* in which it was last tried */
    int64_t started_at, finished_at, retry_at;
    Token tried;    /* the fingerprint of the inputs of attempts that have not succeeded yet */
    Token done;     /* that of its last success, while that still stands */
    Token revision; /* changes whenever those that consume it must be redone */
    /* Set from before a change starts until its outcome is known. Its processes carry it. */
    Token effort;
    Str process; /* the identity of the effort's process, once it has run for a moment */
    Str outputs; /* JSON, or empty */
} ActionRecord;

typedef struct {
    int64_t id;
    Str name;
    Token digest;
    int64_t seniority; /* higher for the plan whose content was first applied later */
    /* Applying a finished or a changed plan starts a round; applying any other resumes it. */
    int64_t round;
    PlanStatus status;
    Str message;
    int64_t started_at, finished_at;
    Str driver;             /* who last drove it, and in which process */
    Str cancelled_by;       /* set while a request to cancel waits for the driver */
    Token submitted_digest; /* of the stored source, which a round may not have taken up yet */
    Str submitters;         /* those who have applied this content, one on each line */
    Str submission;         /* JSON, while it waits for a supervisor; else empty */
    int64_t parallel;       /* as it was submitted; 0 for the default */
    int64_t calls;          /* for its driver's attention, which that has not heard yet */
    bool needs_upkeep;      /* it has concluded, and a supervisor is to heal it */
} PlanRecord;

typedef struct {
    Token subject; /* the plan and inputs that were decided on */
    bool approved;
    Str actor, comment;
} Decision;

/* A stored plan with all its records. */
typedef struct {
    PlanRecord record;
    const Plan *plan;
    ActionRecord *actions; /* as `plan->actions` */
} PlanState;

static inline bool plan_status_is_final(PlanStatus status) {
    return status == PLAN_SUCCEEDED || status == PLAN_FAILED || status == PLAN_CANCELLED ||
           status == PLAN_SUPERSEDED;
}

/* The digest of its stored source, which may not have been taken up yet. */
static inline Token record_content(const PlanRecord *record) {
    return token_is_set(record->submitted_digest) ? record->submitted_digest : record->digest;
}

/* Tells an action's present attempt from its others. */
Token record_attempt(const ActionRecord *record);

/* What has just happened to an action. */
typedef struct {
    size_t index;
    bool is_unchanged; /* its earlier success stands, and nothing was done */
    bool is_repeated;  /* its status and message are as they were last told */
    Str diff;          /* what a dry run would change; may be absent */
} Change;

/* The first phase with an action that has not ended, or the number of phases. */
size_t plan_open_phase(const PlanState *state);
/* The action's message or, if it is pending, what it waits for. */
Str plan_explain_action(Arena *arena, const PlanState *state, size_t open_phase, size_t index);
