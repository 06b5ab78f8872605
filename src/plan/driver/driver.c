/* One plan's part of the engine's turn. */
#include "plan/driver/driver.h"

#include "plan/executors/outside/callbacks.h"

#include <math.h>

static void halt_errands(const Errands *errands, Halt halt) {
    for (size_t i = errands->count; i-- > 0;)
        errand_halt(errands->items[i], halt);
}

/* Work under way may finish, as its result is worth recording. */
static void driver_wind_down(Driver *driver) {
    driver->is_ending = true;
    reconciler_suspend(driver->reconciler);
    halt_errands(&driver->aside, ERRAND_SUSPENDED);
    engine_stir(driver);
}

void driver_leave(Driver *driver) {
    driver_wind_down(driver);
    for (size_t i = driver->active.count; i-- > 0;)
        errand_leave(driver->active.items[i]);
}

static bool may_start(const Driver *driver) {
    return !driver->is_lost && (!driver->drive->lock || lock_is_held(driver->drive->lock));
}

void driver_halt(Driver *driver) {
    if (!may_start(driver))
        driver_drop_starting(driver);
    driver_wind_down(driver);
    halt_errands(&driver->active, ERRAND_SUSPENDED);
}

void driver_note_fault(Driver *driver, const Error *err) {
    if (!driver->fault.message.len)
        error_set(&driver->fault, err->kind, err->pos, "%s", err->message.ptr);
    driver_leave(driver);
}

void driver_drop_starting(Driver *driver) {
    for (size_t i = 0; i < driver->starting.count; i++) {
        Errand *errand = driver->starting.items[i];
        if (errand->purpose == ERRAND_WORK)
            journal_forget(driver, errand->work.index);
        driver->engine->watches -= errand->purpose == ERRAND_WATCH;
        arena_free(errand->arena);
    }
    driver->engine->starting -= driver->starting.count;
    driver->starting.count = 0;
}

void driver_lose(Driver *driver) {
    driver->is_lost = true;
    driver_note_fault(driver, &(Error){.message = S("this process was out of touch with the state "
                                                    "for so long that it has lost the plan")});
    driver_halt(driver);
}

bool driver_has_just_lost(const Driver *driver) {
    return !driver->is_lost && driver->drive->lock && lock_is_lost(driver->drive->lock);
}

static void cancel_attempt(Driver *driver, size_t index, Decision decision) {
    if (!token_equal(decision.subject, record_attempt(&driver->state.actions[index])))
        return;
    for (size_t i = driver->active.count; i-- > 0;) {
        Errand *errand = driver->active.items[i];
        if (errand->work.index == index && errand->halt == ERRAND_GOES_ON) {
            errand->cancelled_alone_by = str_copy(driver->arena, decision.actor);
            errand_halt(errand, ERRAND_CANCELLED);
        }
    }
}

static bool read_decisions(Driver *driver, Error *err) {
    SCRATCH(scratch);
    const PlanState *state = &driver->state;
    const Value *rows;
    if (!store_query(scratch, driver->host.store,
                     SQL("SELECT action, subject, approved, actor, comment FROM decisions"
                         " WHERE plan_id = $1",
                         sql_int(state->record.id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i],
                    *index = map_get_str(state->plan->indexes, row_text(row, 0));
        Decision decision = {token_from(row_text(row, 1)), row_int(row, 2), row_text(row, 3),
                             row_text(row, 4)};
        if (!value_is(index, VALUE_INT))
            continue;
        if (state->plan->actions.items[index->integer].nature == NATURE_APPROVAL)
            reconciler_decide(driver->reconciler, (size_t)index->integer, decision);
        else
            cancel_attempt(driver, (size_t)index->integer, decision);
    }
    return true;
}

static bool is_supervised(const Driver *driver) {
    return driver->drive->origin != DRIVE_IN_FOREGROUND;
}

/* What it waits for may be just what the new content mends. */
static void make_way(const Driver *driver) {
    for (size_t i = driver->active.count; i-- > 0;)
        if (driver->active.items[i]->job->inside->action->executor->gives_way)
            errand_halt(driver->active.items[i], ERRAND_SUSPENDED);
}

static void follow_record(Driver *driver, const PlanRecord *stored) {
    bool can_be_cancelled = !driver->options->dry_run && driver->drive->origin != DRIVE_UPKEEP;
    if (stored->cancelled_by.len && !driver->is_cancelled && can_be_cancelled) {
        driver->is_cancelled = true;
        reconciler_cancel(driver->reconciler, stored->cancelled_by);
        halt_errands(&driver->active, ERRAND_CANCELLED);
    }
    if (!is_supervised(driver))
        return;
    if (stored->submission.len ||
        (driver->has_concluded && records_is_in_foreground(driver->host.store, stored->name)))
        driver_wind_down(driver);
    if (stored->submission.len)
        make_way(driver);
}

/* Of many actions that wait for callbacks, only those that have got one need a thread. */
static bool call_errands(Driver *driver, Error *err) {
    SCRATCH(scratch);
    const Value *called_back = NULL;
    for (size_t i = 0; i < driver->active.count; i++) {
        const PlanAction *action = driver->active.items[i]->job->inside->action;
        if (action->executor->is_custom && !called_back &&
            !callbacks_with_news(scratch, driver->host.store, driver->state.record.id, &called_back,
                                 err))
            return false;
        if (!action->executor->is_custom || map_get_str(called_back, action->name))
            errand_call(driver->active.items[i]);
    }
    return true;
}

static bool read_requests(Driver *driver, Error *err) {
    SCRATCH(scratch);
    PlanRecord stored;
    if (!records_find(scratch, driver->host.store, driver->state.plan->name, &stored, err) ||
        !read_decisions(driver, err))
        return false;
    driver->journal.heard_calls = stored.calls;
    follow_record(driver, &stored);
    return call_errands(driver, err);
}

void driver_take_news(Driver *driver) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (driver_has_just_lost(driver))
        driver_lose(driver);
    if (driver->is_called && read_requests(driver, &err)) {
        driver->is_called = false;
        driver->is_urgent = true;
    } else if (driver->is_called && err.kind != ERROR_UNREACHABLE) {
        driver->is_called = false;
        driver_note_fault(driver, &err);
    }
    errands_tend(driver);
}

static bool has_room_of_its_own(const Driver *driver) {
    return driver->active.count + driver->starting.count < driver->options->parallel;
}

/* A cancelled plan has only its end to record, which must not wait for other plans' actions. */
static bool may_take_work(const Driver *driver) {
    return driver->is_cancelled || room_is_free(driver->engine, driver->is_urgent);
}

static void take_watches(Driver *driver) {
    Work work = {.is_healing = true};
    while (!driver->is_ending && reconciler_next_to_watch(driver->reconciler, &work.index))
        if (room_has_watch(driver->engine))
            errand_new(driver, ERRAND_WATCH, work);
        else
            reconciler_lose_watch(driver->reconciler, work.index);
}

static void note_status(Driver *driver) {
    SCRATCH(scratch);
    Str message;
    PlanStatus status = reconciler_status(driver->reconciler, scratch, &message);
    journal_set_status(driver, status, message);
}

bool driver_take_work(Driver *driver) {
    const Engine *engine = driver->engine;
    Work work;
    bool has_room = true;
    if (engine->options.healing_rate > 0)
        reconciler_set_interval(driver->reconciler,
                                fmax(driver->options->interval,
                                     (double)engine->drivers.count / engine->options.healing_rate));
    if (driver->has_concluded)
        take_watches(driver);
    while (has_room_of_its_own(driver) && !driver->is_ending && !driver->is_called &&
           (has_room = may_take_work(driver)) &&
           reconciler_next(driver->reconciler, wall_milliseconds(), &work))
        errand_new(driver, ERRAND_WORK, work);
    driver->is_urgent = false;
    take_watches(driver);
    for (work = (Work){WORK_ACT}; reconciler_next_to_announce(driver->reconciler, &work.index);)
        errand_new(driver, ERRAND_NOTICE, work);
    note_status(driver);
    return has_room;
}

/* A supervisor comes back to such a plan in its turn, and need not hold it meanwhile. */
static bool is_idle(const Driver *driver) {
    return is_supervised(driver) &&
           (!driver->state.record.needs_upkeep ||
            (!driver->aside.count && reconciler_is_resting(driver->reconciler)));
}

static void follow_conclusion(Driver *driver) {
    Spectator *spectator = driver->options->spectator;
    bool has_failed = !driver->has_concluded && driver->state.record.status == PLAN_FAILED;
    if (!reconciler_is_concluded(driver->reconciler) || driver->fault.message.len)
        return;
    if (!driver->has_concluded && spectator)
        spectator->concluded(spectator, &driver->state);
    driver->has_concluded = true;
    if (!driver->is_ending &&
        (!driver->options->watch || has_failed || driver->is_cancelled || is_idle(driver)))
        driver_wind_down(driver);
}

static void set_wake_time(Driver *driver) {
    Spectator *spectator = driver->options->spectator;
    int64_t next_work = has_room_of_its_own(driver) && !driver->is_hungry && !driver->is_called
                            ? reconciler_wake_time(driver->reconciler)
                            : 0;
    double pause = spectator ? spectator->refresh(spectator, &driver->state) : 0;
    double at = deadline_sooner(errands_wake_time(driver), deadline_after(pause));
    if (next_work)
        at = deadline_sooner(
            at, deadline_after(fmax(1e-6, (double)(next_work - wall_milliseconds()) / 1000)));
    bool is_held_up = driver->is_called || driver->starting.count;
    driver->wake_at = deadline_sooner(at, deadline_after(is_held_up ? OUTAGE_PAUSE_SECONDS : 0));
}

static void start_errands(Driver *driver) {
    size_t count = driver->starting.count;
    driver->engine->starting -= count;
    driver->starting.count = 0;
    for (size_t i = 0; i < count; i++)
        errand_start(driver->starting.items[i]);
}

void driver_start_work(Driver *driver) {
    if (may_start(driver))
        start_errands(driver);
    follow_conclusion(driver);
    set_wake_time(driver);
}

bool driver_has_ended(const Driver *driver) {
    return driver->is_ending && !driver->is_astir && !driver->active.count &&
           !driver->aside.count && !driver->starting.count;
}

static bool is_detached(void *context, size_t index) {
    return action_is_detached(context, index);
}

Driver *driver_new(Engine *engine, Drive *drive) {
    Arena *arena = arena_new();
    const DriveOptions *options = &drive->options;
    Driver *driver = arena_one(arena, Driver);
    *driver = (Driver){.host = {drive->plan, engine->store, .actor = options->actor,
                                .dry_run = options->dry_run,
                                .yields_to_namesakes = drive->origin != DRIVE_IN_FOREGROUND,
                                .secrets = secrets_new(arena), .withheld = options->withheld},
                       .arena = arena,
                       .engine = engine,
                       .drive = drive,
                       .options = options,
                       .state = {.plan = drive->plan},
                       .opened_at = monotonic_seconds(),
                       .has_concluded = drive->origin == DRIVE_UPKEEP,
                       .fault = {.arena = arena}};
    secrets_hide_local(driver->host.secrets, drive->plan);
    journal_open(driver);
    inbox_connect(driver);
    return driver;
}

bool driver_open(Driver *driver, Error *err) {
    const DriveOptions *options = driver->options;
    DriveOrigin origin = driver->drive->origin;
    if (!driver_begin(driver, err))
        return false;
    ReconcilerOptions reconciling = {.dry_run = options->dry_run,
                                     .watch = options->watch,
                                     .interval = options->interval,
                                     .is_changed = driver->is_changed,
                                     .only_restores = options->watch && origin != DRIVE_SUBMITTED,
                                     .only_heals = origin == DRIVE_UPKEEP,
                                     .report = journal_report,

                                     .is_detached = is_detached,
                                     .context = driver};
    driver->reconciler =
        reconciler_new(driver->arena, &driver->state, &reconciling, wall_milliseconds());
    return read_requests(driver, err);
}
