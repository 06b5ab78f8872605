/* Custom executors: services that answer POST /execute. Only those that are registered are called.
 */
#pragma once

#include "plan/model.h"

typedef struct Registration {
    const char *name;
    const char *url;                 /* the service's, with or without /execute */
    SecretReference token_reference; /* `place` is NULL for none */
    const char *ca_file;             /* may be NULL */
    Str ca_pem;                      /* in place of a file; may be absent */
    double timeout;                  /* of an attempt, in seconds; 0 for the usual one */
    const Value *secrets;            /* the names of those that it may be given; NULL for any */
} Registration;

/* In muster.yml or, under a Tenancy, in the plan's namespace. False if there is none. */
bool registration_find(Arena *arena, const Plan *plan, Str name, Registration *out);
/* Those in muster.yml, which do not count under a Tenancy. */
StrList registration_names(Arena *arena);
/* To follow the name of an unknown executor. */
const char *registration_advice(void);
/* The environment variables from which the tokens of those in muster.yml come. */
StrList registration_token_variables(Arena *arena);
MUST_USE bool registration_check(const Registration *registration, Error *err);
/* Absent if it has none. */
MUST_USE bool registration_token(Job *job, const Registration *registration, Str *out, Error *err);

/* The record for a registered name, or NULL. */
const Executor *custom_executor_find(Arena *arena, const Plan *plan, Str name);
