/* What a task's `loop` and `loop_control` come to on one host. */
#pragma once

#include "play/run/execution.h"

struct Loop {
    const Value *items, *control;
    const Value *item_name, *index_name;
    bool extended, all_items;
    double pause;
    size_t next; /* the item after the one under way */
};

MUST_USE bool loop_read(Attempt *attempt, Loop *loop, Error *err);
Value *loop_variables(Arena *arena, const Loop *loop, size_t index);
