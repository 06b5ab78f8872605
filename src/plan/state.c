#include "plan/state.h"

#include <inttypes.h>

const char *const plan_status_names[] = {"Pending",    "Running", "Waiting",     "Succeeded",
                                         "Failed",     "Skipped", "Interrupted", "Cancelled",
                                         "Superseded", NULL};

Token record_attempt(const ActionRecord *record) {
    SCRATCH(scratch);
    return token_of(
        str_format(scratch, "%" PRId64 " %" PRId64, record->started_at, record->attempts));
}

static bool is_open(const PlanState *state, size_t index) {
    PlanStatus status = state->actions[index].status;
    return !state->plan->actions.items[index].is_remedy && !plan_status_is_final(status) &&
           status != PLAN_SKIPPED;
}

size_t plan_open_phase(const PlanState *state) {
    const Plan *plan = state->plan;
    for (size_t i = 0; i < plan->actions.count; i++)
        if (is_open(state, i))
            return plan->actions.items[i].phase;
    return plan->phases.count;
}

Str plan_explain_action(Arena *arena, const PlanState *state, size_t open_phase, size_t index) {
    enum { NAMED = 5 };
    const PlanAction *action = &state->plan->actions.items[index];
    const ActionRecord *record = &state->actions[index];
    if (record->status != PLAN_PENDING || record->message.len)
        return record->message;
    if (action->is_remedy)
        return S("runs only after a failure");
    StrList names = {0};
    size_t open = 0;
    for (size_t i = 0; i < action->dependencies.count; i++) {
        size_t dependency = action->dependencies.items[i];
        if (is_open(state, dependency) && open++ < NAMED)
            vec_push(arena, &names, state->plan->actions.items[dependency].name);
    }
    if (open > NAMED)
        vec_push(arena, &names, str_format(arena, "and %zu more", open - NAMED));
    if (open)
        return str_format(arena, "waits for %s", str_join(arena, names, S(", ")).ptr);
    return open_phase < action->phase ? str_format(arena, "waits for the phase %s",
                                                   state->plan->phases.items[open_phase].name.ptr)
                                      : S("waits for its turn");
}
