#include "play/run/loop.h"

#include "value/convert.h"

static bool read_items(Attempt *attempt, const Value **items, Error *err) {
    const Step *step = attempt->scope.step;
    const Value *raw = step_own(step, KEY_LOOP);
    if (step->loop_lookup.ptr)
        return template_loop_lookup(&attempt->templar, step->loop_lookup, raw, items, err) ||
               fail_located(err, value_pos(raw));
    if (!template_resolve(&attempt->templar, raw, items, err))
        return false;
    return value_is(*items, VALUE_LIST) ||
           fail_at(err, value_pos(raw), "The `loop` value must resolve to a 'list', not '%s'.",
                   value_type_name(*items));
}

static bool read_control(Attempt *attempt, Loop *loop, Error *err) {
    Arena *arena = attempt->call.arena;
    Value *raw = map_clone(arena, loop->control);
    map_remove_c(raw, "label");
    map_remove_c(raw, "break_when");
    const Value *control;
    if (!template_resolve(&attempt->templar, raw, &control, err))
        return false;
    const Value *item_name = map_get(control, "loop_var"), *pause = map_get(control, "pause");
    const Value *extended = map_get(control, "extended");
    const Value *all_items = map_get(control, "extended_allitems");
    loop->item_name = value_is_none(item_name) ? value_borrow(arena, S("item")) : item_name;
    loop->index_name =
        value_truthy(map_get(control, "index_var")) ? map_get(control, "index_var") : NULL;
    loop->all_items = true;
    if (!variable_name_check(loop->item_name, err) ||
        (loop->index_name && !variable_name_check(loop->index_name, err)))
        return false;
    if ((!value_is_none(extended) && !value_to_bool(extended, &loop->extended)) ||
        (!value_is_none(all_items) && !value_to_bool(all_items, &loop->all_items)) ||
        (!value_is_none(pause) && !value_to_float(pause, &loop->pause)))
        return fail_at(err, value_pos(loop->control),
                       "in loop_control, pause must be a number, and extended and "
                       "extended_allitems must be booleans");
    if (attempt->scope.vars.get(&attempt->scope.vars, arena, loop->item_name->text))
        warning("The variable '%s' is already in use. You should set the `loop_var` value in the "
                "`loop_control` option for the task to something else to avoid variable collisions "
                "and unexpected behavior.",
                loop->item_name->text.ptr);
    return true;
}

bool loop_read(Attempt *attempt, Loop *loop, Error *err) {
    *loop = (Loop){.control = step_own(attempt->scope.step, KEY_LOOP_CONTROL)};
    return read_items(attempt, &loop->items, err) && read_control(attempt, loop, err);
}

static const Value *describe_position(Arena *arena, const Loop *loop, int64_t index) {
    int64_t count = loop->items->count;
    Value *position = map_new(arena);
    map_set(arena, position, "index", value_int(arena, index + 1));
    map_set(arena, position, "index0", value_int(arena, index));
    map_set(arena, position, "first", value_bool(index == 0));
    map_set(arena, position, "last", value_bool(index + 1 == count));
    map_set(arena, position, "length", value_int(arena, count));
    map_set(arena, position, "revindex", value_int(arena, count - index));
    map_set(arena, position, "revindex0", value_int(arena, count - index - 1));
    if (loop->all_items)
        map_set(arena, position, "allitems", loop->items);
    if (index + 1 < count)
        map_set(arena, position, "nextitem", loop->items->items[index + 1]);
    if (index > 0)
        map_set(arena, position, "previtem", loop->items->items[index - 1]);
    return position;
}

Value *loop_variables(Arena *arena, const Loop *loop, size_t index) {
    Value *locals = map_new(arena);
    map_put(arena, locals, loop->item_name, loop->items->items[index]);
    map_set(arena, locals, "ansible_loop_var", loop->item_name);
    if (loop->index_name) {
        map_put(arena, locals, loop->index_name, value_int(arena, (int64_t)index));
        map_set(arena, locals, "ansible_index_var", loop->index_name);
    }
    if (loop->extended)
        map_set(arena, locals, "ansible_loop", describe_position(arena, loop, (int64_t)index));
    return locals;
}
