/* What a template sees: layers of variables in Ansible's order of precedence, read in place. */
#pragma once

#include "play/step.h"

typedef struct Run Run;
typedef struct PlayRun PlayRun;
typedef struct HostState HostState;

/* The variables that tasks give a host, lowest precedence first. */
typedef enum {
    STORED_FACTS,
    STORED_INCLUDED, /* by include_vars */
    STORED_SET,      /* by set_fact and register */
    STORED_KINDS,
} StoredKind;

/* The maps that a step's place in its play gives it. Each list has its lowest precedence first. */
typedef struct {
    ValueList defaults; /* under the inventory */
    ValueList vars;     /* over the play's */
    ValueList params;   /* over what tasks set */
} StepLayers;

StepLayers step_layers(Arena *arena, const Step *step);

/* Only `run` is required. */
typedef struct {
    Vars vars;
    const Run *run;
    const HostState *host;
    const HostState *delegate; /* fills in the connection variables that `host` lacks */
    const Play *play;
    const PlayRun *play_run;
    const Step *step;
    const StepLayers *layers;
    const Value *locals;                /* loop variables and the task's own result */
    const Value *pending[STORED_KINDS]; /* set by this task, and not yet stored */
    ValueList files;                    /* from vars_files */
    bool for_route; /* leaves out the connection variables that only echo keywords */
} Scope;

/* Completes a scope whose context is filled in, reading the play's vars_files. */
MUST_USE bool scope_open(Scope *scope, Arena *arena, Error *err);
/* Completes one that has no play. */
void scope_open_outside_play(Scope *scope);
Templar scope_templar(const Scope *scope, Arena *arena);

/* A templar with no host, as imports, tags and handlers' names are evaluated. `play_run` and
 * `step` may be NULL. */
MUST_USE bool play_templar(const Run *run, const Play *play, const PlayRun *play_run,
                           const Step *step, Arena *arena, Templar *out, Error *err);

/* Adds a role's variables, and those of its dependencies, as the rest of its play sees them. */
void role_export(Arena *arena, const Role *role, Value *defaults, Value *vars);
/* Reads, once for a batch, the vars_files whose names are the same for every host. */
MUST_USE bool read_fixed_vars_files(PlayRun *play_run, Error *err);
