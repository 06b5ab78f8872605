/* Filters of chance. With a seed they give what Python gives. */
#include "template/filters/support.h"
#include "template/twister.h"

static bool random_in_range(Call *call, Twister *twister, const Value **out, Error *err) {
    int64_t start = 0, step = 1, end = integer_of(call->input);
    if ((call_flag(call, 0, false) && !call_int(call, 0, &start, err)) ||
        (call_flag(call, 1, false) && !call_int(call, 1, &step, err)))
        return false;
    if (step > 0 ? start >= end : start <= end)
        return fail(err, "empty range in randrange(%lld, %lld)", (long long)start, (long long)end);
    uint64_t span = step > 0 ? (uint64_t)end - (uint64_t)start : (uint64_t)start - (uint64_t)end;
    uint64_t stride = step > 0 ? (uint64_t)step : -(uint64_t)step;
    uint64_t drawn = twister_below(twister, (span - 1) / stride + 1);
    return op_give(out,
                   value_int(call->arena, (int64_t)((uint64_t)start + drawn * (uint64_t)step)));
}

static bool random_apply(Call *call, const Value **out, Error *err) {
    Twister twister;
    if (!twister_start(&twister, call->args[2], err))
        return false;
    if (is_integer(call->input))
        return random_in_range(call, &twister, out, err);
    const Value *items;
    if (is_mapping(call->input) || !input_items(call, &items, err))
        return fail(err, "random can only be used on sequences and integers");
    if (call_flag(call, 0, false) || call_flag(call, 1, false))
        return fail(err, "start and step can only be used with integer values");
    if (!items->count)
        return fail(err, "Cannot choose from an empty sequence");
    return op_give(out, items->items[twister_below(&twister, items->count)]);
}

FILTER(filter_random) = {
    .name = "random",
    .params = WORDS("start", "step", "seed"),
    .flags = FUNCTION_IMPURE | FUNCTION_SHALLOW,
    .apply = random_apply,
    .settled_by = "seed",
    .summary = "One of a list's items, or an integer below this one.",
};

/* As in Ansible, what cannot be shuffled comes back as it is, and a false seed is none. */
static bool shuffle_apply(Call *call, const Value **out, Error *err) {
    const Value *items;
    if (!input_items(call, &items, err))
        return op_give(out, call->input);
    Value *shuffled = list_clone(call->arena, items);
    Twister twister;
    if (!twister_start(&twister, call_flag(call, 0, false) ? call->args[0] : NULL, err))
        return op_give(out, shuffled);
    twister_shuffle(&twister, shuffled);
    return op_give(out, shuffled);
}

FILTER(filter_shuffle) = {
    .name = "shuffle",
    .params = WORDS("seed"),
    .flags = FUNCTION_IMPURE | FUNCTION_SHALLOW,
    .apply = shuffle_apply,
    .settled_by = "seed",
    .summary = "The items in a random order.",
};
