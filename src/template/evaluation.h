/* What the parts of the engine share while one value is being evaluated. */
#pragma once

#include "template/operations.h"

enum { EVALUATION_DEPTH_LIMIT = 1500, EVALUATION_STEP_LIMIT = 50 * 1000 * 1000 };

/* A template that is being evaluated, and the variable that led to it. */
typedef struct Pending {
    const struct Pending *outer;
    const Value *raw;
    const Vars *vars;
    Str name;
    bool only_opens;
} Pending;

typedef struct Evaluation {
    Arena *arena;
    size_t memory_at_start, steps, depth;
    bool is_spent;       /* it has met a limit */
    size_t impure_calls; /* a result may be used again if this stood still while it was made */
    size_t run_count, current_run;
    const Pending *pending;
    bool describes_undefined; /* in the outermost template, instead of failing */
    size_t described_count;
    Str variable;    /* the one last read */
    Value *searched; /* by a long list's address: how often `in` read it, or its items as keys */
    struct Remembered **remembered;
    size_t remembered_count, remembered_capacity;
} Evaluation;

MUST_USE bool evaluation_check_limits(Evaluation *evaluation, Error *err);
/* After a failure: gives it as a value that fails only where it is used, unless a limit was met. */
MUST_USE bool evaluation_defer(Templar *templar, const Error *err, const Value **out);

/* Counts one step of work. */
MUST_USE static inline bool evaluation_step(Evaluation *evaluation, Error *err) {
    return (++evaluation->steps % 64 && evaluation->depth <= EVALUATION_DEPTH_LIMIT) ||
           evaluation_check_limits(evaluation, err);
}

/* Fails with an undefined value, or where the evaluation asks for that, replaces it by text. */
MUST_USE bool describe_undefined(Templar *templar, const Value **value, Error *err);

/* A value that may still hold templates, with the variables that those would see. */
typedef struct {
    const Value *value;
    const Vars *vars;
} Lazy;

/* Evaluates whatever is left in it. */
MUST_USE bool lazy_force(Templar *templar, Lazy lazy, const Value **out, Error *err);
/* Evaluates just enough that the value is not itself a template. */
MUST_USE bool lazy_open(Templar *templar, Lazy *lazy, Error *err);
/* Moves from an open value to `lazy[key]`, or to `lazy.key`, and evaluates nothing beside that
 * path. */
MUST_USE bool lazy_descend(Templar *templar, Lazy *lazy, const Value *key, bool as_attribute,
                           Error *err);
