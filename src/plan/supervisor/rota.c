/* Finished plans are not kept in memory. They are healed in turn, newest first, at a bounded rate,
 * so that an idle supervisor costs the same however many there are. */
#include "plan/supervisor/inside.h"

#include <math.h>

void rota_let_rest(Supervisor *supervisor, int64_t plan_id, double seconds) {
    vec_push(supervisor->arena, &supervisor->rests, ((Rest){plan_id, deadline_after(seconds)}));
}

bool rota_is_resting(Supervisor *supervisor, int64_t plan_id) {
    double now = monotonic_seconds();
    bool is_resting = false;
    for (size_t i = supervisor->rests.count; i-- > 0;) {
        Rest *rest = &supervisor->rests.items[i];
        if (rest->until <= now)
            *rest = supervisor->rests.items[--supervisor->rests.count];
        else
            is_resting |= rest->id == plan_id;
    }
    return is_resting;
}

void rota_charge(Supervisor *supervisor, const Plan *plan) {
    size_t observations = 0;
    for (size_t i = 0; i < plan->actions.count; i++)
        observations += plan->actions.items[i].nature == NATURE_OBSERVED;
    supervisor->rota_next_at +=
        (fmax((double)observations, 1) - 1) / supervisor->options.healing_rate;
}

void rota_advance(Supervisor *supervisor) {
    SCRATCH(scratch);
    const SupervisorOptions *options = &supervisor->options;
    double now = monotonic_seconds();
    const Value *row = NULL;
    if (now < supervisor->rota_next_at)
        return;
    if (!supervisor->rota_cursor) {
        supervisor->rota_cursor = INT64_MAX;
        supervisor->rota_started_at = now;
    }
    do {
        if (!store_query_one(scratch, supervisor->store,
                             SQL("SELECT id, name FROM plans WHERE needs_upkeep = 1 AND id < $1"
                                 " ORDER BY id DESC LIMIT 1",
                                 sql_int(supervisor->rota_cursor)),
                             &row, &(Error){.arena = scratch}))
            row = NULL;
        supervisor->rota_cursor = row ? row_int(row, 0) : 0;
    } while (row && (admission_has(supervisor, row_int(row, 0)) ||
                     rota_is_resting(supervisor, row_int(row, 0))));
    if (row)
        admission_start(supervisor, row_int(row, 0), row_text(row, 1), true);
    supervisor->rota_next_at =
        row ? now + 1 / options->healing_rate : supervisor->rota_started_at + options->interval;
}
