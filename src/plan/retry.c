#include "plan/retry.h"

static bool has_gone_wrong(PlanStatus status) {
    return status == PLAN_FAILED || status == PLAN_INTERRUPTED || status == PLAN_RUNNING ||
           status == PLAN_CANCELLED;
}

/* A failure that stands would keep the named action from starting. */
static bool check_way_is_free(const PlanState *state, size_t named, Error *err) {
    const PlanAction *actions = state->plan->actions.items;
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        bool stops_it = policy_stops_plan(&actions[i].policy) ||
                        (actions[i].policy.on_failure == FAILURE_STOP_PHASE &&
                         actions[i].phase == actions[named].phase);
        if (i != named && stops_it && state->actions[i].status == PLAN_FAILED &&
            !actions[i].is_remedy && !actions[named].is_remedy)
            return fail_as(
                err, ERROR_CONFLICT, (Pos){0},
                "%s has failed too, and would stop %s: `muster plan retry %s` retries both",
                actions[i].name.ptr, actions[named].name.ptr, state->plan->name.ptr);
    }
    return true;
}

bool retry_check(const PlanState *state, size_t named, Error *err) {
    if (!has_gone_wrong(state->actions[named].status))
        return fail_as(err, ERROR_CONFLICT, (Pos){0}, "%s is %s, so there is nothing to retry",
                       state->plan->actions.items[named].name.ptr,
                       plan_status_names[state->actions[named].status]);
    return check_way_is_free(state, named, err);
}
