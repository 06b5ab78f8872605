#include "template/jinja/run.h"
#include "template/object.h"
#include "template/rewrite.h"

/* In a template that may change containers, each one that it meets becomes its own. */
static bool own(const Run *run, const Value **value) {
    return !run->main->may_mutate || rewrite_as_owned(run->templar, *value, value, run->err);
}

/* A variable is read once in a run. Its templates are left for later, unless it may be changed. */
static bool read_variable(Run *run, const Value *name, const Value **out) {
    Templar *templar = run->templar;
    templar->evaluation->variable = name->text;
    if ((*out = map_lookup(&run->variables, name)))
        return true;
    if (!templar->vars || !(*out = templar->vars->get(templar->vars, run->arena, name->text)))
        return true;
    if (run->main->may_mutate &&
        !(lazy_force(templar, (Lazy){*out, templar->vars}, out, run->err) &&
          (!((*out)->flags & VALUE_OWNED) || rewrite_as_shared(templar, *out, out, run->err)) &&
          own(run, out)))
        return false;
    map_put(run->arena, &run->variables, name, *out);
    return true;
}

static bool evaluate_name(const Frame *frame, const Node *node, const Value **out) {
    Run *run = frame->run;
    Str name = node->value->text;
    *out = NULL;
    for (const Scope *scope = frame->scope; scope && !*out; scope = scope->parent)
        *out = map_lookup(scope->names, node->value);
    if (!*out && frame->sees_variables && !read_variable(run, node->value, out))
        return false;
    if (*out)
        return true;
    if (str_is(name, "self") && frame->lineage)
        return op_give(out, blocks_object(frame));
    return op_give(out, value_of_unset_name(run->arena, name, node->function));
}

bool evaluate_path(const Frame *frame, const Node *node, Lazy *lazy) {
    const Run *run = frame->run;
    lazy->vars = run->templar->vars;
    if (node->kind == NODE_NAME)
        return evaluate_name(frame, node, &lazy->value);
    if (!node_is_path(node))
        return evaluate(frame, node, &lazy->value);
    const Value *key = node->value;
    run->templar->evaluation->depth++;
    bool done = evaluate_path(frame, node_child(node, 0), lazy) &&
                lazy_open(run->templar, lazy, run->err) &&
                (key || evaluate(frame, node_child(node, 1), &key)) &&
                lazy_descend(run->templar, lazy, key, node->kind == NODE_ATTRIBUTE, run->err);
    run->templar->evaluation->depth--;
    return done;
}

static bool evaluate_list(const Frame *frame, const Node *node, const Value **out) {
    Arena *arena = frame->run->arena;
    Value *list = list_new(arena);
    list->flags = node->kind == NODE_TUPLE ? VALUE_TUPLE : 0;
    list_reserve(arena, list, node->children.count);
    for (size_t i = 0; i < node->children.count; i++) {
        const Value *item;
        if (!evaluate(frame, node_child(node, i), &item))
            return false;
        list_push(arena, list, item);
    }
    return op_give(out, list);
}

static bool evaluate_dict(const Frame *frame, const Node *node, const Value **out) {
    const Run *run = frame->run;
    Value *map = map_new(run->arena);
    for (size_t i = 0; i < node->children.count; i += 2) {
        const Value *key, *value;
        if (!evaluate(frame, node_child(node, i), &key) ||
            !evaluate(frame, node_child(node, i + 1), &value) || !op_check_key(key, run->err))
            return false;
        map_put(run->arena, map, key, value);
    }
    return op_give(out, map);
}

static bool evaluate_slice(const Frame *frame, const Node *node, const Value **out) {
    const Value *parts[4] = {0};
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        if (node_child(node, i) && !evaluate(frame, node_child(node, i), &parts[i]))
            return false;
    return op_slice(frame->run->arena, parts[0], parts + 1, out, frame->run->err);
}

static bool add_keyword(const Run *run, Arguments *arguments, const Value *name,
                        const Value *value) {
    if (name->kind != VALUE_STRING)
        return fail(run->err, "keywords must be strings");
    if (map_find(arguments->keywords, name))
        return fail(run->err, "keyword argument repeated: %s", name->text.ptr);
    arguments->keywords = arguments->keywords ? arguments->keywords : map_new(run->arena);
    map_put(run->arena, arguments->keywords, name, value);
    return true;
}

static bool spread_keywords(const Run *run, Arguments *arguments, const Value *mapping) {
    if (!is_mapping(mapping) && !is_undefined(mapping))
        return fail(run->err, "argument after ** must be a mapping, not %s",
                    value_type_name(mapping));
    Value *map = map_new(run->arena);
    if (!op_update(run->templar, map, mapping, run->err))
        return false;
    for (size_t i = 0; i < map->count; i++)
        if (!add_keyword(run, arguments, map->entries[i].key, map->entries[i].value))
            return false;
    return true;
}

static bool add_argument(const Frame *frame, const Node *node, Arguments *arguments) {
    const Run *run = frame->run;
    bool is_plain = node->kind < NODE_KEYWORD || node->kind > NODE_SPREAD_MAP;
    const Value *value;
    if (!evaluate(frame, is_plain ? node : node_child(node, 0), &value))
        return false;
    if (node->kind == NODE_KEYWORD)
        return add_keyword(run, arguments, node->value, value);
    if (node->kind == NODE_SPREAD_MAP)
        return spread_keywords(run, arguments, value);
    arguments->positional = arguments->positional ? arguments->positional : list_new(run->arena);
    if (is_plain)
        list_push(run->arena, arguments->positional, value);
    else if (op_iterate(run->templar, value, &value, run->err))
        list_extend(run->arena, arguments->positional, value);
    else
        return false;
    return true;
}

static bool evaluate_arguments(const Frame *frame, const Node *call, Arguments *arguments) {
    *arguments = (Arguments){0};
    for (size_t i = 1; i < call->children.count; i++)
        if (!add_argument(frame, node_child(call, i), arguments))
            return false;
    return true;
}

/* A call that fails is an error only if its result is used, so `ternary` can pass over one. */
static bool defer_failure(const Frame *frame, const Node *node, const Value **out) {
    return fail_at_node(frame, node) || evaluation_defer(frame->run->templar, frame->run->err, out);
}

bool evaluate_call(const Frame *frame, const Node *call, const Value *caller, const Value **out) {
    static const Value caller_name = NAME_VALUE("caller");
    const Run *run = frame->run;
    const Value *callee;
    Arguments arguments;
    if (!evaluate(frame, node_child(call, 0), &callee) ||
        !evaluate_arguments(frame, call, &arguments) ||
        (caller && !add_keyword(run, &arguments, &caller_name, caller)))
        return false;
    if (is_undefined(callee))
        return op_give(out, callee);
    return check_callable(callee, run->err) &&
           (callee->class->behavior->call(run->templar, callee, arguments.positional,
                                          arguments.keywords, out, run->err) ||
            defer_failure(frame, call, out));
}

static bool evaluate_function(const Frame *frame, const Node *node, const Value **out) {
    const Run *run = frame->run;
    bool is_filter = node->kind == NODE_FILTER;
    const Function *function = node->function;
    const Value *input;
    Arguments arguments;
    if (!evaluate(frame, node_child(node, 0), &input) ||
        !evaluate_arguments(frame, node, &arguments) ||
        !(function || function_find(is_filter ? FUNCTION_FILTER : FUNCTION_TEST, node->value->text,
                                    &function, run->err)))
        return false;
    return apply_filter_or_test(run->templar, node->kind, function, input, arguments, out,
                                run->err) ||
           defer_failure(frame, node, out);
}

static bool evaluate_logic(const Frame *frame, const Node *node, const Value **out) {
    bool truth;
    if (!evaluate(frame, node_child(node, 0), out) ||
        !op_truth(frame->run->templar, *out, &truth, frame->run->err))
        return false;
    if (node->kind == NODE_NOT)
        return op_give(out, value_bool(!truth));
    return truth == (node->kind == NODE_OR) || evaluate(frame, node_child(node, 1), out);
}

static bool evaluate_concat(const Frame *frame, const Node *node, const Value **out) {
    const Run *run = frame->run;
    Buf text = {.arena = run->arena};
    for (size_t i = 0; i < node->children.count; i++) {
        const Value *part;
        if (!evaluate(frame, node_child(node, i), &part) ||
            !apply_concat(run->templar, &text, part, run->err))
            return false;
    }
    return op_give(out, value_borrow(run->arena, buf_str(&text)));
}

static bool evaluate_comparison(const Frame *frame, const Node *node, const Value **out) {
    const Value *left, *right;
    if (!evaluate(frame, node_child(node, 0), &left))
        return false;
    bool holds = true;
    for (size_t i = 1; i < node->children.count && holds; i++, left = right) {
        const Node *comparand = node_child(node, i);
        if (!evaluate(frame, node_child(comparand, 0), &right) ||
            !apply_comparison(frame->run->templar, comparand->op, left, right, &holds,
                              frame->run->err))
            return false;
    }
    return op_give(out, value_bool(holds));
}

static bool evaluate_conditional(const Frame *frame, const Node *node, const Value **out) {
    bool truth;
    if (!evaluate_truth(frame, node_child(node, 0), &truth))
        return false;
    const Node *chosen = node_child(node, truth ? 1 : 2);
    return chosen ? evaluate(frame, chosen, out) : op_give(out, &no_alternative);
}

static bool evaluate_node(const Frame *frame, const Node *node, const Value **out) {
    const Run *run = frame->run;
    Lazy lazy = {node->value, run->templar->vars};
    const Value *left, *right;
    switch (node->kind) {
    case NODE_LITERAL:
        return lazy_force(run->templar, lazy, out, run->err);
    case NODE_NAME:
    case NODE_ATTRIBUTE:
    case NODE_ITEM:
        return evaluate_path(frame, node, &lazy) && lazy_force(run->templar, lazy, out, run->err);
    case NODE_LIST:
    case NODE_TUPLE:
        return evaluate_list(frame, node, out);
    case NODE_DICT:
        return evaluate_dict(frame, node, out);
    case NODE_SLICE:
        return evaluate_slice(frame, node, out);
    case NODE_CALL:
        return evaluate_call(frame, node, NULL, out);
    case NODE_FILTER:
    case NODE_TEST:
        return evaluate_function(frame, node, out);
    case NODE_NEGATE:
    case NODE_PLUS:
        return evaluate(frame, node_child(node, 0), &left) &&
               apply_sign(run->templar, node->kind == NODE_NEGATE, left, out, run->err);
    case NODE_NOT:
    case NODE_AND:
    case NODE_OR:
        return evaluate_logic(frame, node, out);
    case NODE_BINARY:
        return evaluate(frame, node_child(node, 0), &left) &&
               evaluate(frame, node_child(node, 1), &right) &&
               (op_binary(run->templar, node->op, left, right, out, run->err) ||
                (run->err->kind == ERROR_GENERAL && !is_undefined(left) && !is_undefined(right) &&
                 fail_context(run->err, "Error rendering template")));
    case NODE_CONCAT:
        return evaluate_concat(frame, node, out);
    case NODE_COMPARE:
        return evaluate_comparison(frame, node, out);
    case NODE_CONDITIONAL:
        return evaluate_conditional(frame, node, out);
    default: /* NODE_CAPTURE */
        return output_capture(frame_nested(frame), execute, node_child(node, 0), out);
    }
}

bool evaluate(const Frame *frame, const Node *node, const Value **out) {
    const Run *run = frame->run;
    Evaluation *evaluation = run->templar->evaluation;
    evaluation->depth++;
    bool done =
        evaluation_step(evaluation, run->err) && evaluate_node(frame, node, out) && own(run, out);
    evaluation->depth--;
    if (!done)
        fail_at_node(frame, node);
    return done;
}

bool evaluate_truth(const Frame *frame, const Node *node, bool *truth) {
    const Value *value;
    return (evaluate(frame, node, &value) &&
            op_truth(frame->run->templar, value, truth, frame->run->err)) ||
           fail_at_node(frame, node);
}
