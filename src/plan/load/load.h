/* The steps of `plan_load`. Each notes its problems and goes on, so that all are reported. */
#pragma once

#include "plan/model.h"

typedef struct {
    Arena *arena;
    Plan *plan;
    PlanPurpose purpose;
    Problems *problems;
    Value *spellings;              /* for `yaml_spelling` */
    Value *variables_read;         /* a set of names, which has "" if a template reads them all */
    const Value *declared;         /* the variables as written */
    Value *variables;              /* those whose values are known so far */
    VEC(const Value *) depends_on; /* of each action, as written */
    Indexes checkouts;             /* the git actions */
    size_t variable_depth, variables_size;
} Loading;

PRINTF_LIKE(3) void problem(Loading *loading, Pos pos, const char *format, ...);
/* Past this, looking for near names would take long and help nobody. */
static inline bool has_too_many_problems(const Loading *loading) {
    return loading->problems->count >= PLAN_PROBLEM_LIMIT;
}
/* `pos` is used if the error has none. */
void problem_from(Loading *loading, const Error *err, Pos pos);
/* Notes each key that is not `known`. False if `map`, which is called `what`, is no map. */
bool check_fields(Loading *loading, const Value *map, const char *what, const char *const *known);
/* The field, or NULL if it is absent or null. */
const Value *field_of(const Value *map, const char *key);
/* A field that may read variables and nothing else, rendered; NULL if absent or wrong. */
const Value *static_field(Loading *loading, const Value *map, const char *key);
/* The same as text. */
Str static_text(Loading *loading, const Value *map, const char *key);

void load_variables(Loading *loading, const Value *declared);
/* The value that `.vars.PATH` reads, or NULL. */
const Value *variable_read(Loading *loading, StrList path, bool is_tested, Error *err);
/* Renders a value that may read only variables. */
MUST_USE bool render_static(Loading *loading, const Value *raw, const Value **out, Error *err);
void check_overrides(Loading *loading);
void load_secrets(Loading *loading, const Value *declared);

extern const Policy default_policy;
/* Both give `outer`, with what `holder` sets. */
Policy load_policy(Loading *loading, const Value *holder, Policy outer);
const Value *load_job(Loading *loading, const Value *holder, const Value *outer);

/* By a name that a plan writes; NULL if there is none. */
const Executor *load_find_executor(Loading *loading, Str name);
void load_accounts(Loading *loading, const Value *spec);
void load_phases(Loading *loading, const Value *spec);
void load_parameters(Loading *loading, PlanAction *action, const Value *source);
/* Resolves a name as the action `from` means it. */
MUST_USE bool find_from(const Plan *plan, const PlanAction *from, Str name, size_t *index,
                        Error *err);
/* Makes `action` come after `dependency`, if the order of phases allows it. */
MUST_USE bool add_dependency(Loading *loading, size_t action, size_t dependency, Error *err);
/* Finds what the action's templates read. */
void load_references(Loading *loading, size_t index);
void link_actions(Loading *loading);
/* Renders and prepares the action as far as that can be done before the run. */
void rehearse_action(Loading *loading, size_t index);
