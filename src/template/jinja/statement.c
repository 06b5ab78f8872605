#include "template/jinja/run.h"
#include "template/namespace.h"
#include "template/rewrite.h"

Frame frame_nested(const Frame *frame) {
    Frame nested = *frame;
    nested.scope = arena_one(frame->run->arena, Scope);
    nested.scope->parent = frame->scope;
    return nested;
}

void scope_set(const Frame *frame, const Value *name, const Value *value) {
    Scope *scope = frame->scope;
    if (!scope->names)
        scope->names = map_new(frame->run->arena);
    map_put(frame->run->arena, scope->names, name, value);
}

static bool unpack(const Frame *frame, const Node *targets, const Value *value) {
    size_t wanted = targets->children.count;
    if (!apply_unpacking(frame->run->templar, value, wanted, &value, frame->run->err))
        return false;
    for (size_t i = 0; i < wanted; i++)
        if (!assign(frame, node_child(targets, i), value->items[i]))
            return false;
    return true;
}

bool assign(const Frame *frame, const Node *target, const Value *value) {
    const Run *run = frame->run;
    if (target->kind == NODE_TUPLE)
        return unpack(frame, target, value);
    if (target->kind == NODE_NAME) {
        scope_set(frame, target->value, value);
        return true;
    }
    const Value *namespace;
    return evaluate(frame, node_child(target, 0), &namespace) &&
           check_nesting(run->templar, value, run->err) &&
           namespace_set(run->arena, namespace, target->value, value, run->err);
}

static bool execute_body(const Frame *frame, const Node *body) {
    for (size_t i = 0; i < body->children.count && !(frame->flow && *frame->flow); i++)
        if (!execute(frame, node_child(body, i)))
            return false;
    return true;
}

static bool execute_if(const Frame *frame, const Node *node) {
    size_t i = 0;
    for (bool truth; i + 1 < node->children.count; i += 2) {
        if (!evaluate_truth(frame, node_child(node, i), &truth))
            return false;
        if (truth)
            return execute(frame, node_child(node, i + 1));
    }
    return i == node->children.count || execute(frame, node_child(node, i));
}

/* Evaluates in one frame, and binds in another. */
static bool execute_set(const Frame *frame, const Node *node, const Frame *receiver) {
    const Value *value;
    return evaluate(frame, node_child(node, 1), &value) &&
           assign(receiver, node_child(node, 0), value);
}

static bool execute_with(const Frame *frame, const Node *node) {
    Frame inner = frame_nested(frame);
    for (size_t i = 1; i < node->children.count; i++)
        if (!execute_set(frame, node_child(node, i), &inner))
            return false;
    return execute(&inner, node_child(node, 0));
}

static bool execute_node(const Frame *frame, const Node *node) {
    const Value *value;
    switch (node->kind) {
    case NODE_BODY:
        return execute_body(frame, node);
    case NODE_TEXT:
        return is_extending(frame) || output_add(frame, node->value);
    case NODE_OUTPUT:
        return is_extending(frame) ||
               (evaluate(frame, node_child(node, 0), &value) && output_add(frame, value));
    case NODE_IF:
        return execute_if(frame, node);
    case NODE_FOR:
        return execute_for(frame, node);
    case NODE_SET:
        return execute_set(frame, node, frame);
    case NODE_WITH:
        return execute_with(frame, node);
    case NODE_MACRO:
        scope_set(frame, node->value, macro_new(frame, node));
        return true;
    case NODE_CALL_BLOCK:
        return evaluate_call(frame, node_child(node, 1), macro_new(frame, node_child(node, 0)),
                             &value) &&
               output_add(frame, value);
    case NODE_INCLUDE:
        return execute_include(frame, node);
    case NODE_IMPORT:
    case NODE_FROM:
        return execute_import(frame, node);
    case NODE_EXTENDS:
        return execute_extends(frame, node);
    case NODE_BLOCK:
        return is_extending(frame) || execute_block(frame, node);
    case NODE_DO:
        return evaluate(frame, node_child(node, 0), &value);
    default:
        *frame->flow = node->kind == NODE_BREAK ? FLOW_BREAK : FLOW_CONTINUE;
        return true;
    }
}

bool execute(const Frame *frame, const Node *node) {
    Evaluation *evaluation = frame->run->templar->evaluation;
    evaluation->depth++;
    bool done = evaluation_step(evaluation, frame->run->err) && execute_node(frame, node);
    evaluation->depth--;
    return done || fail_at_node(frame, node);
}
