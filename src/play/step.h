/* A loaded play is a tree of steps. A step holds only what was written on it, and finds inherited
 * keywords through its parents. */
#pragma once

#include "play/keywords.h"
#include "template/template.h"

typedef enum {
    STEP_BLOCK, /* also a play, an import, and what an include brought in */
    STEP_ROLE,  /* the dependencies of `role`, then its tasks */
    STEP_TASK,
    STEP_META,
    STEP_INCLUDE_TASKS,
    STEP_INCLUDE_ROLE,
} StepKind;

typedef struct Step Step;
typedef struct Role Role;
typedef VEC(const Step *) StepList;
typedef VEC(const Role *) RoleList;
typedef VEC(const Value *) ValueList;

/* One use of a role. */
struct Role {
    const Value *name;       /* with its collection, if it has one */
    const Value *short_name; /* without */
    const Value *collection; /* or NULL */
    const Value *path;
    const Value *defaults, *vars;
    const Value *entry_vars; /* `vars` where it was used */
    const Value *params;
    const Role *parent; /* the role that depends on it or that included it */
    RoleList dependencies;
    /* Uses with the same parameters share one, and run once per host unless duplicates are allowed.
     */
    size_t identity;
    bool allow_duplicates;
    bool is_dependency;
    bool is_public; /* the rest of the play sees its variables */
};

struct Step {
    StepKind kind;
    Pos pos;
    const Step *parent;
    const Role *role;
    uint64_t present[2];  /* a bit for each keyword that it has */
    const Value **values; /* theirs, in order */
    bool is_handler;
    bool is_implicit; /* no author wrote it */

    StepList steps, rescue, always;
    const char *file;     /* where an import, include or role read its steps */
    const Step *included; /* the include that this block came from */
    const Value *params;  /* that include's variables */

    const Value *action;
    const Value *args;     /* a map */
    ValueList args_before; /* maps, or templates of maps, that `args` overrides */
    Str loop_lookup;       /* the NAME of with_NAME */
};

Step *step_new(Arena *arena, StepKind kind, const Step *parent, Pos pos);
void step_set(Arena *arena, Step *step, Keyword keyword, const Value *value);
/* As written on the step itself, or NULL. */
const Value *step_own(const Step *step, Keyword keyword);
/* The same from the nearest step that has it, if it is inherited. */
const Value *step_raw(const Step *step, Keyword keyword);
/* The items of a list keyword on the step and all its parents, outermost first. */
ValueList step_gather(Arena *arena, const Step *step, Keyword keyword);

/* Evaluates the nearest value that does not come to `omit`, and converts it to the
 * keyword's type. Without one, or for null, `*out` keeps the default that the caller put there. */
MUST_USE bool step_value(Templar *templar, const Step *step, Keyword keyword, const Value **out,
                         Error *err);
MUST_USE bool step_flag(Templar *templar, const Step *step, Keyword keyword, bool *out, Error *err);
MUST_USE bool step_integer(Templar *templar, const Step *step, Keyword keyword, int64_t *out,
                           Error *err);

/* "role : name", or the action in place of a name. Without a templar the name stays as written. */
Str step_title(Arena *arena, Templar *templar, const Step *step);
/* The folders in which its relative paths are looked for, as a list. */
const Value *step_search_path(Arena *arena, const Step *step, const char *playbook_folder);
/* Whether the action as written is Ansible's own `name`. */
bool action_is(const Value *action, const char *name);

/* How a notification may spell a handler's name or topic: "NAME", or "ROLE : NAME". */
StrList handler_spellings(Arena *arena, const Role *role, Str name);

static inline bool step_is_include(const Step *step) {
    return step->kind == STEP_INCLUDE_TASKS || step->kind == STEP_INCLUDE_ROLE;
}

/* A step of a handlers list. Among handlers of one name, the first of the last group wins. */
typedef struct {
    const Step *step;
    size_t group;
} Handler;

typedef struct {
    const Value *source;
    const Step *import; /* the import_playbook that brought it in, or NULL */
    const char *folder; /* of the playbook that holds it */
} PlaySource;

/* Includes add to a play as it runs, so each batch of hosts has its own. */
typedef struct {
    Arena *arena;
    PlaySource source;
    Step *root;
    const Value *vars;
    const Value *prompted; /* the answers to vars_prompt, or NULL */
    const Step *gather;    /* the implicit task that gathers facts */
    StepList sections;     /* pre_tasks, roles and tasks, post_tasks: handlers run after each */
    VEC(Handler) handlers;
    size_t handler_groups;
    /* Lists of positions in `handlers`: under each spelling that they answer to, and under null
     * those whose name is a template. */
    Value *handler_index;
    RoleList roles;
    Value *role_defaults, *role_vars; /* those of its public roles */
    Value *role_identities;
    size_t roles_loaded;
} Play;
