/* One run of one template, with the files that it loads. */
#pragma once

#include "template/evaluation.h"
#include "template/jinja/apply.h"

typedef struct Scope {
    struct Scope *parent;
    Value *names; /* a map, or NULL while it has none */
} Scope;

typedef struct {
    Templar *templar;
    Arena *arena;
    Error *err;
    const Template *main;
    Pos pos;            /* of the string that `main` was compiled from */
    const char *folder; /* where included files are looked for first; may be NULL */
    Value variables;    /* those read so far */
} Run;

typedef enum { FLOW_ON, FLOW_BREAK, FLOW_CONTINUE } Flow;

/* Where a statement runs. A nested construct runs in a changed copy. */
typedef struct {
    Run *run;
    const Template *template;
    Scope *scope;
    Value *output;           /* the list of the values written so far */
    struct Lineage *lineage; /* the templates that extend one another here */
    Flow *flow;
    bool sees_variables; /* false in a file that was loaded without context */
} Frame;

/* The result may be, or hold, something undefined. `pos` and `folder` are as in Run. */
MUST_USE bool run_template(Templar *templar, const Template *template, Pos pos, const char *folder,
                           const Value **out, Error *err);
/* The path that is all of the template, as in `{{ a.b }}`, or NULL. */
const Node *template_alias(const Template *template);
/* Follows that path. */
MUST_USE bool run_alias(Templar *templar, const Template *template, Pos pos, Lazy *out, Error *err);
/* Gives the list of the values that the template writes. */
MUST_USE bool run_template_pieces(Templar *templar, const Template *template, Pos pos,
                                  const Value **out, Error *err);

/* expression.c */
MUST_USE bool evaluate(const Frame *frame, const Node *node, const Value **out);
/* Follows names, attributes and items without evaluating what lies beside the path. */
MUST_USE bool evaluate_path(const Frame *frame, const Node *node, Lazy *lazy);
MUST_USE bool evaluate_truth(const Frame *frame, const Node *node, bool *truth);
/* Evaluates a NODE_CALL, passing `caller` too unless that is NULL. */
MUST_USE bool evaluate_call(const Frame *frame, const Node *call, const Value *caller,
                            const Value **out);
/* Gives the run's error the node's position, if it has none. */
static inline bool fail_at_node(const Frame *frame, const Node *node) {
    const char *file = frame->template->file;
    return fail_located(frame->run->err, file ? (Pos){file, node->line, 0} : frame->run->pos);
}

/* statement.c */
MUST_USE bool execute(const Frame *frame, const Node *node);
/* A copy of the frame with a new scope inside its own. */
Frame frame_nested(const Frame *frame);
void scope_set(const Frame *frame, const Value *name, const Value *value);
MUST_USE bool assign(const Frame *frame, const Node *target, const Value *value);

/* output.c */
MUST_USE bool output_add(const Frame *frame, const Value *value);
/* Runs `produce` with an output of its own, and gives that. Something undefined that stopped it
 * becomes the result. */
MUST_USE bool output_capture(Frame frame, bool (*produce)(const Frame *, const Node *),
                             const Node *node, const Value **out);
/* Its last step. One value keeps its type, and several become text. */
MUST_USE bool output_finish(const Frame *frame, bool done, const Value **out);

/* loop.c, macro.c */
MUST_USE bool execute_for(const Frame *frame, const Node *node);
const Value *macro_new(const Frame *frame, const Node *node);

/* include.c */
/* Runs the frame's template, whose root is `root`, and then those that it extends. */
MUST_USE bool execute_template(const Frame *frame, const Node *root);
MUST_USE bool execute_include(const Frame *frame, const Node *node);
MUST_USE bool execute_import(const Frame *frame, const Node *node);
MUST_USE bool execute_extends(const Frame *frame, const Node *node);
MUST_USE bool execute_block(const Frame *frame, const Node *node);
/* Whether the running template extends another, so that its own output is dropped. */
bool is_extending(const Frame *frame);
/* `self`, whose attributes are the blocks. */
const Value *blocks_object(const Frame *frame);

/* A string constant for a name that the engine binds. */
#define NAME_VALUE(literal)                                                                        \
    {                                                                                              \
        .kind = VALUE_STRING, .text = { literal, sizeof(literal) - 1 }                             \
    }
