/* Finds the plans that need a driver. */
#include "plan/records.h"
#include "plan/supervisor/inside.h"

#include <malloc.h>

enum { LOADS_AT_ONCE = 8, DRIVEN_PLAN_LIMIT = 10000, BURST_PLANS = 50 };
/* A driver that dies sends no notice. */
static const double SEARCH_SECONDS = 1;

static bool has_candidates(const Supervisor *supervisor) {
    return supervisor->next_candidate < supervisor->candidates->count;
}

static const Value *without_own(const Supervisor *supervisor, const Value *rows) {
    Value *others = list_new(supervisor->candidates_arena);
    for (size_t i = 0; i < rows->count; i++)
        if (!engine_drives(supervisor->engine, row_int(rows->items[i], 0)))
            list_push(supervisor->candidates_arena, others, rows->items[i]);
    return others;
}

/* Other servers may be driving most, and trying each one's lock would cost a round trip. */
static const Value *without_driven(Arena *arena, Store *store, const Value *rows) {
    StrList names = {0};
    Value *undriven = list_new(arena);
    for (size_t i = 0; i < rows->count; i++)
        vec_push(arena, &names, records_lock_name(arena, row_text(rows->items[i], 1)));
    const bool *is_driven = store_are_locked(arena, store, names);
    for (size_t i = 0; i < rows->count; i++)
        if (!is_driven[i])
            list_push(arena, undriven, rows->items[i]);
    return undriven;
}

static void search(Supervisor *supervisor) {
    bool is_due = monotonic_seconds() >= supervisor->next_search_at;
    if (has_candidates(supervisor) || !(is_due || supervisor->may_have_submissions))
        return;
    Arena *arena = supervisor->candidates_arena;
    Sql unfinished = SQL("SELECT id, name, submission FROM plans"
                         " WHERE status IN ('Pending', 'Running', 'Waiting', 'Interrupted')"
                         " ORDER BY id");
    Sql submitted =
        SQL("SELECT id, name, submission FROM plans WHERE submission <> '' ORDER BY id");
    arena_reset(arena);
    if (!store_query(arena, supervisor->store, is_due ? unfinished : submitted,
                     &supervisor->candidates, &(Error){.arena = arena}))
        supervisor->candidates = &value_empty_list;
    supervisor->candidates =
        without_driven(arena, supervisor->store, without_own(supervisor, supervisor->candidates));
    supervisor->next_candidate = 0;
    supervisor->may_have_submissions = false;
    if (is_due)
        supervisor->next_search_at = deadline_after(SEARCH_SECONDS);
}

static bool may_admit(const Supervisor *supervisor) {
    return supervisor->loading.count < LOADS_AT_ONCE &&
           engine_drive_count(supervisor->engine) < DRIVEN_PLAN_LIMIT;
}

static void admit(Supervisor *supervisor) {
    search(supervisor);
    while (has_candidates(supervisor) && may_admit(supervisor)) {
        const Value *row = supervisor->candidates->items[supervisor->next_candidate++];
        int64_t id = row_int(row, 0);
        if (!admission_has(supervisor, id) &&
            (row_text(row, 2).len || !rota_is_resting(supervisor, id)))
            admission_start(supervisor, id, row_text(row, 1), false);
    }
    if (!supervisor->options.skips_healing && may_admit(supervisor))
        rota_advance(supervisor);
}

static double wake_time(const Supervisor *supervisor) {
    if (!may_admit(supervisor))
        return 0;
    if (supervisor->may_have_submissions || has_candidates(supervisor))
        return monotonic_seconds();
    return deadline_sooner(supervisor->next_search_at,
                           supervisor->options.skips_healing ? 0 : supervisor->rota_next_at);
}

/* Each thread's heap would otherwise stay as large as it was in any burst. */
static void return_memory_after_burst(const Engine *engine, size_t *most_driven) {
    size_t driven = engine_drive_count(engine);
    *most_driven = MAX(*most_driven, driven);
    if (*most_driven >= BURST_PLANS && driven <= *most_driven / 10) {
        malloc_trim(0);
        *most_driven = driven;
    }
}

static void run(Supervisor *supervisor) {
    Engine *engine = supervisor->engine;
    for (size_t most_driven = 0;; return_memory_after_burst(engine, &most_driven)) {
        bool is_ending = interrupted();
        if (is_ending)
            engine_wind_down(engine, supervisor->options.drain_seconds);
        engine_turn(engine);
        admission_launch(supervisor, !is_ending);
        if (!is_ending)
            admit(supervisor);
        else if (!engine_drive_count(engine) && !supervisor->loading.count)
            return;
        supervisor->may_have_submissions |=
            engine_wait(engine, is_ending ? 0 : wake_time(supervisor));
    }
}

static SupervisorOptions with_defaults(SupervisorOptions options) {
    options.parallel = options.parallel ? options.parallel : DEFAULT_ACTIONS_AT_ONCE;
    options.interval = options.interval > 0 ? options.interval : DEFAULT_INTERVAL_SECONDS;
    options.healing_rate = options.healing_rate > 0 ? options.healing_rate : DEFAULT_HEALING_RATE;
    options.watch_limit = options.watch_limit ? options.watch_limit : DEFAULT_WATCH_LIMIT;
    return options;
}

bool supervisor_run(Store *store, const SupervisorOptions *given, Error *err) {
    SCRATCH(arena);
    SCRATCH(candidates_arena);
    SupervisorOptions options = with_defaults(*given);
    Supervisor supervisor = {arena, store, options, .candidates_arena = candidates_arena,
                             .candidates = &value_empty_list};
    EngineOptions limits = {options.parallel, options.watch_limit, options.healing_rate,
                            options.delegate, options.counts};
    if (!engine_new(arena, store, &limits, &supervisor.engine, err))
        return false;
    run(&supervisor);
    return true;
}
