/* The URLs by which outside services report back. One is tied to one attempt, or to one question of
 * an approval. The store has only a hash of its secret, with what has come in by it. */
#pragma once

#include "plan/executors/outside/report.h"
#include "store/store.h"

#define CALLBACK_PATH "/api/v1/callbacks/"

/* Where this process takes callbacks, without a final slash. It is copied. */
void callbacks_set_address(const char *url);
/* NULL if it takes none. */
const char *callbacks_address(Arena *arena);
/* Whether one of its actions gives out callbacks. */
bool plan_needs_callbacks(const Plan *plan);
/* The address in the plan's callbacks that are still awaited; absent if there are none. */
MUST_USE bool callbacks_awaited_address(Arena *arena, Store *store, Str plan_name, Str *out,
                                        Error *err);

/* A set of the names of the plan's actions whose callbacks hold something for them. */
MUST_USE bool callbacks_with_news(Arena *arena, Store *store, int64_t plan_id, const Value **out,
                                  Error *err);

typedef struct {
    Str hash; /* absent if there is none */
    int64_t plan_id;
    Str plan, action;
    Str subject;      /* for an approval; else empty */
    bool is_awaited;  /* its attempt or question is the present one, and has not been given up */
    Str address;      /* the start of its URL */
    Str masks;        /* see masks.h */
    bool is_accepted; /* the service is known to have its URL */
    Str notes;        /* lines that are not in the action's log yet */
    Str result;       /* the first final report; else empty */
} Callback;

/* An unknown secret is ERROR_NOT_FOUND. */
MUST_USE bool callback_by_secret(Arena *arena, Store *store, Str secret, Callback *out, Error *err);
/* That of the job's attempt or question: of several, one at this address that was accepted. */
MUST_USE bool callback_of_job(Arena *arena, const Job *job, Callback *out, Error *err);

typedef struct {
    Str url;
    Token task; /* the same for all callbacks of one attempt or question */
    int64_t attempt;
} Issued;

/* Stores a new one, and forgets those of earlier attempts. The job hides its secret.
 * `given` has what else the service gets that may hold secrets. */
MUST_USE bool callback_issue(Job *job, const Value *given, Issued *out, Error *err);
/* Forgets the job's, whose URL was never sent, so that its attempt can begin anew. */
MUST_USE bool callback_withdraw(Job *job, Error *err);
/* Adds a masked report and `notes` to what has come in, unless a final one is there already. */
MUST_USE bool callback_record(const Transaction *transaction, const Callback *callback,
                              Report report, Str notes, Error *err);
/* The same for what the job has learned by itself, in a transaction of its own. */
MUST_USE bool callback_record_own(Job *job, Report report, Error *err);
/* Drops the first bytes of its notes. */
MUST_USE bool callback_drop_notes(Job *job, size_t count, Error *err);
