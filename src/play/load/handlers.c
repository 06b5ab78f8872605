/* Adds handlers to a play, and notes which notifications could mean each. */
#include "play/load/load.h"
#include "value/convert.h"

static void index_under(Play *play, const Value *key, const Value *position) {
    Value *positions = (Value *)map_lookup(play->handler_index, key);
    if (!positions) {
        positions = list_new(play->arena);
        map_put(play->arena, play->handler_index, key, positions);
    }
    if (!positions->count || positions->items[positions->count - 1] != position)
        list_push(play->arena, positions, position);
}

static void index_name(Play *play, const Role *role, const Value *name, const Value *position) {
    SCRATCH(scratch);
    StrList spellings = handler_spellings(scratch, role, value_to_str(scratch, name));
    for (size_t i = 0; i < spellings.count; i++)
        index_under(play, value_string(play->arena, spellings.items[i]), position);
}

static void add_handler(Play *play, const Step *handler) {
    const Value *position = value_int(play->arena, (int64_t)play->handlers.count);
    const Value *name = step_own(handler, KEY_NAME), *topics = step_raw(handler, KEY_LISTEN);
    vec_push(play->arena, &play->handlers, (Handler){handler, play->handler_groups});
    if (!play->handler_index)
        play->handler_index = map_new(play->arena);
    if (name && name->flags & VALUE_UNRESOLVED) {
        index_under(play, &value_null, position);
        return;
    }
    if (!value_is_none(name))
        index_name(play, handler->role, name, position);
    for (size_t i = 0; i < list_count(topics); i++)
        index_name(play, handler->role, topics->items[i], position);
}

static void register_handlers(Play *play, StepList handlers) {
    for (size_t i = 0; i < handlers.count; i++) {
        const Step *step = handlers.items[i];
        if (step->kind != STEP_BLOCK) {
            add_handler(play, step);
            continue;
        }
        bool is_written_block = !step->file;
        play->handler_groups += is_written_block;
        register_handlers(play, step->steps);
        play->handler_groups += is_written_block;
    }
}

bool load_register_handlers(Loading *loading, const Step *handlers, Error *err) {
    if (!load_order(loading, handlers, err))
        return false;
    loading->play->handler_groups++;
    register_handlers(loading->play, handlers->steps);
    return true;
}
