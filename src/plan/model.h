/* A plan as it was declared: checked, linked, and never changed again. */
#pragma once

#include "plan/executor.h"

#define PLAN_API_VERSION "planifest.io/v1alpha1"

enum {
    PLAN_SIZE_LIMIT = 64 << 20,
    PLAN_ACTION_LIMIT = 200000,
    PLAN_ATTEMPT_LIMIT = 10000,
    PLAN_PROBLEM_LIMIT = 200,
};

#define NO_ACTION SIZE_MAX

typedef VEC(size_t) Indexes;

typedef enum { FAILURE_STOP_PLAN, FAILURE_STOP_PHASE, FAILURE_CONTINUE, FAILURE_REMEDY } OnFailure;

/* Times are in seconds. */
typedef struct {
    double timeout; /* of one attempt; 0 for none */
    int64_t max_attempts;
    double initial_interval, max_interval, multiplier;
    OnFailure on_failure;
    const Value *remedy_name;
    const Value *job; /* the fields of `job`, rendered and checked; may be NULL */
} Policy;

static inline bool policy_stops_plan(const Policy *policy) {
    return policy->on_failure == FAILURE_STOP_PLAN || policy->on_failure == FAILURE_REMEDY;
}

/* What a template reads from another action. */
typedef struct {
    size_t action;
    Str key;      /* under which the template finds it in `.actions`; absent for `.git` */
    StrList path; /* from there on */
} Reading;

/* A hash, as text. The zero one is empty. */
typedef struct {
    char text[33];
} Token;

typedef struct {
    Str name;     /* "phase/action" */
    Str own_name; /* "action" */
    Str description;
    Pos pos;
    size_t phase;
    Str executor_name; /* as written */
    const Executor *executor;
    Str account; /* the service account that it acts as; absent for the usual one */
    Nature nature;
    const Value *parameters; /* a map, whose templates are not rendered */
    const Value *when;       /* a boolean or a template; may be NULL */
    Policy policy;
    size_t remedy;  /* or NO_ACTION */
    bool is_remedy; /* it stands outside the order of phases, and runs only after a failure */

    Indexes dependencies;      /* those that it names, and those whose results it reads */
    size_t named_dependencies; /* the first of those: it is redone whenever one of them was */
    Indexes dependents;
    VEC(Reading) readings;
    size_t consumed_readings; /* the first of those, which its parameters make; `when` the rest */
    StrList secrets;          /* the names of those that it reads */
    bool reads_failure;
    bool has_own_remedy, is_faulty; /* for the loader */
    Token digest; /* of its executor, its parameters and the variables that they read */
} PlanAction;

/* The image that its plan has chosen for its Job; absent if none. */
Str action_image(const PlanAction *action);

typedef struct {
    Str name, description;
    size_t first, end; /* its actions */
} Phase;

typedef enum { SECRET_FROM_ENVIRONMENT, SECRET_FROM_FILE, SECRET_FROM_KUBERNETES } SecretSource;

typedef struct {
    Str name;
    SecretSource source;
    const char *place;           /* the variable, the path, or the Secret's name */
    const char *key, *namespace; /* of a Kubernetes Secret; `namespace` may be NULL */
} SecretReference;

/* All that a plan is made from. The store keeps it, so any process can load the same plan. */
typedef struct {
    const char *file; /* for messages */
    const char *folder;
    Str text;
    const Value *overrides; /* a map of the strings that --var gave */
    Str commit;             /* of the repository around the file, once a template has asked */
    Str name;               /* in place of metadata.name; may be absent */
} PlanSource;

typedef struct {
    PlanSource source;
    Str name;                /* in the store */
    Str namespace, own_name; /* under a Tenancy; without one, absent and the name */
    const Value *variables;
    VEC(SecretReference) secrets;
    VEC(Phase) phases;
    VEC(PlanAction) actions; /* in the order of the file */
    Value *indexes;          /* of the actions, by "phase/action" and by an own name */
    Token digest;            /* of its content and its variables */
} Plan;

typedef VEC(Error) Problems;

/* A PlanSource's, from texts "name=value" or from a JSON object, in which null sets nothing. */
MUST_USE bool plan_overrides_parse(Arena *arena, StrList assignments, const Value **out,
                                   Error *err);
MUST_USE bool plan_overrides_from(Arena *arena, const Value *variables, const Value **out,
                                  Error *err);
bool plan_name_is_valid(Str name);
/* `assignments` are "name=value". The path "-" is standard input. */
MUST_USE bool plan_source_read(Arena *arena, const char *path, StrList assignments, PlanSource *out,
                               Error *err);

typedef enum {
    PLAN_TO_RUN,
    /* One that was applied, perhaps with other settings or by another version. It has no problems,
     * and an action's executor may be NULL. */
    PLAN_TO_SHOW,
    PLAN_TO_KEEP, /* as a template: some variables are made up, so no action is rehearsed */
} PlanPurpose;

/* Adds every problem that it finds, in the order of their lines, and is false if there is one. */
MUST_USE bool plan_load(Arena *arena, PlanSource source, PlanPurpose purpose, Plan **out,
                        Problems *problems);

/* "the plan is invalid: 2 problems". */
Str problems_summarize(Arena *arena, Problems problems);

/* By "phase/action", or by an own name that only one action has. */
MUST_USE bool plan_find_action(const Plan *plan, Str name, size_t *index, Error *err);

Token token_of(Str text);
/* A stored one. */
Token token_from(Str text);

static inline bool token_equal(Token a, Token b) {
    return strcmp(a.text, b.text) == 0;
}

static inline bool token_is_set(Token token) {
    return token.text[0];
}

/* Adds a value in a form that no other value has. */
void fingerprint_add(Buf *out, const Value *value);
