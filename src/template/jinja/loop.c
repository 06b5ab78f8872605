/* `for`, and its `loop` object. */
#include "template/jinja/run.h"
#include "template/object.h"

typedef struct {
    Frame frame; /* around the loop */
    const Node *node;
    const Value *items;
    size_t index, depth;
    const Value *last_changed;
} Loop;

static bool run_loop(const Frame *frame, const Node *node, const Value *sequence, size_t depth);

static const Value *loop_attribute(const Value *self, Arena *arena, Str name) {
    const Loop *loop = self->data;
    size_t index = loop->index, count = loop->items->count;
    const size_t numbers[] = {index + 1, index,           count - index, count - index - 1,
                              count,     loop->depth + 1, loop->depth};
    int number = str_index_in(
        name, WORDS("index", "index0", "revindex", "revindex0", "length", "depth", "depth0"));
    if (number >= 0)
        return value_int(arena, (int64_t)numbers[number]);
    if (str_is(name, "first"))
        return value_bool(index == 0);
    if (str_is(name, "last"))
        return value_bool(index + 1 == count);
    if (str_is(name, "previtem"))
        return index ? loop->items->items[index - 1]
                     : undefined_new(arena, "there is no previous item");
    if (str_is(name, "nextitem"))
        return index + 1 < count ? loop->items->items[index + 1]
                                 : undefined_new(arena, "there is no next item");
    return NULL;
}

static bool loop_cycle(Call *call, const Value **out, Error *err) {
    const Loop *loop = call->input->data;
    if (call->rest->count == 0)
        return fail(err, "no items for cycling given");
    return op_give(out, call->rest->items[loop->index % call->rest->count]);
}

static bool loop_changed(Call *call, const Value **out, UNUSED Error *err) {
    Loop *loop = (Loop *)call->input->data;
    *out = value_bool(!value_equal(loop->last_changed, call->rest));
    loop->last_changed = call->rest;
    return true;
}

static bool loop_call(UNUSED Templar *templar, const Value *self, const Value *positional,
                      const Value *keywords, const Value **out, Error *err) {
    const Loop *loop = self->data;
    if (!(loop->node->flags & NODE_IS_RECURSIVE))
        return fail(err, "The loop must have the 'recursive' marker to be called recursively.");
    if (list_count(positional) != 1 || map_count(keywords))
        return fail(err, "loop() takes one sequence");
    Frame frame = loop->frame;
    frame.output = list_new(frame.run->arena);
    frame.flow = NULL;
    bool done = run_loop(&frame, loop->node, positional->items[0], loop->depth + 1);
    return output_finish(&frame, done, out);
}

static void write_loop(const Value *self, Buf *out) {
    const Loop *loop = self->data;
    buf_format(out, "<LoopContext %zu/%u>", loop->index + 1, loop->items->count);
}

static const Function loop_methods[] = {
    {"cycle", .flags = FUNCTION_REST | FUNCTION_SHALLOW, .apply = loop_cycle},
    {"changed", .flags = FUNCTION_REST, .apply = loop_changed},
    {0},
};

static const ObjectClass loop_class = {
    .name = "LoopContext",
    .write = write_loop,
    .behavior = &(const ObjectBehavior){loop_attribute, loop_methods, .call = loop_call},
};

static bool select_items(const Frame *inner, const Node *node, const Value **items) {
    Arena *arena = inner->run->arena;
    Value *selected = list_new(arena);
    for (size_t i = 0; i < (*items)->count; i++) {
        bool truth;
        if (!assign(inner, node_child(node, 0), (*items)->items[i]) ||
            !evaluate_truth(inner, node_child(node, 2), &truth))
            return false;
        if (truth)
            list_push(arena, selected, (*items)->items[i]);
    }
    return op_give(items, selected);
}

static bool run_loop(const Frame *frame, const Node *node, const Value *sequence, size_t depth) {
    static const Value loop_name = NAME_VALUE("loop");
    const Run *run = frame->run;
    Frame inner = frame_nested(frame);
    Loop *loop = arena_one(run->arena, Loop);
    *loop = (Loop){*frame, node, .depth = depth};
    if (!op_iterate(run->templar, sequence, &loop->items, run->err) ||
        (node_child(node, 2) && !select_items(&inner, node, &loop->items)))
        return false;
    if (loop->items->count == 0) {
        inner = frame_nested(frame);
        return !node_child(node, 4) || execute(&inner, node_child(node, 4));
    }
    const Value *object = value_object(run->arena, &loop_class, loop);
    Flow flow = FLOW_ON;
    inner.flow = &flow;
    for (size_t i = 0; i < loop->items->count && flow != FLOW_BREAK; i++) {
        flow = FLOW_ON;
        loop->index = i;
        map_clear(inner.scope->names);
        scope_set(&inner, &loop_name, object);
        if (!assign(&inner, node_child(node, 0), loop->items->items[i]) ||
            !execute(&inner, node_child(node, 3)))
            return false;
    }
    return true;
}

bool execute_for(const Frame *frame, const Node *node) {
    const Value *sequence;
    return evaluate(frame, node_child(node, 1), &sequence) && run_loop(frame, node, sequence, 0);
}
