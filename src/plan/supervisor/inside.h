/* A supervisor's own state, which only the engine's thread touches. */
#pragma once

#include "base/interrupt.h"
#include "plan/driver/engine.h"

typedef struct {
    int64_t id;
    double until;
} Rest;

typedef struct Admission Admission;

typedef struct {
    Arena *arena;
    Store *store;
    SupervisorOptions options;
    Engine *engine;

    VEC(Admission *) loading, loaded;
    VEC(Rest) rests; /* plans that are left alone for a while, unless they are submitted */

    Arena *candidates_arena;
    const Value *candidates; /* rows with an id and a name */
    size_t next_candidate;
    bool may_have_submissions;
    double next_search_at;

    int64_t rota_cursor; /* the next plan to heal has a lower id; 0 between rounds */
    double rota_started_at, rota_next_at;
} Supervisor;

/* admission.c: loads a plan on a worker's thread, and then has the engine drive it. */
void admission_start(Supervisor *supervisor, int64_t plan_id, Str name, bool is_upkeep);
/* Whether it is being loaded or driven here. */
bool admission_has(const Supervisor *supervisor, int64_t plan_id);
/* Of all that are loaded, in one transaction; or with `is_wanted` false, of none. */
void admission_launch(Supervisor *supervisor, bool is_wanted);

/* rota.c: whose turn it is to be healed. */
void rota_advance(Supervisor *supervisor);
/* Puts off the next turn by what a plan's observations take of the rate. */
void rota_charge(Supervisor *supervisor, const Plan *plan);
void rota_let_rest(Supervisor *supervisor, int64_t plan_id, double seconds);
bool rota_is_resting(Supervisor *supervisor, int64_t plan_id);
