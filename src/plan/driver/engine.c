#include "base/file.h"
#include "plan/driver/driver.h"

static void stop_listening(void *engine) {
    fd_close(&((Engine *)engine)->requests);
}

bool engine_new(Arena *arena, Store *store, const EngineOptions *options, Engine **out,
                Error *err) {
    Engine *engine = *out = arena_one(arena, Engine);
    *engine = (Engine){arena, store, *options, .requests = -1};
    arena_defer(arena, stop_listening, engine);
    inbox_open(engine);
    room_open(engine);
    return store_listen(store, CHANNEL_REQUESTS, &engine->requests, err) &&
           workers_new(arena, &engine->workers, err);
}

Workers *engine_workers(const Engine *engine) {
    return engine->workers;
}

size_t engine_drive_count(const Engine *engine) {
    return engine->drivers.count;
}

/* Where the plan's driver is, or belongs. */
static size_t place_of(const Engine *engine, int64_t plan_id) {
    size_t low = 0, high = engine->drivers.count;
    while (low < high) {
        size_t middle = (low + high) / 2;
        if (engine->drivers.items[middle]->state.record.id < plan_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Driver *driver_of(const Engine *engine, int64_t plan_id) {
    size_t at = place_of(engine, plan_id);
    Driver *driver = at < engine->drivers.count ? engine->drivers.items[at] : NULL;
    return driver && driver->state.record.id == plan_id ? driver : NULL;
}

bool engine_drives(const Engine *engine, int64_t plan_id) {
    return driver_of(engine, plan_id);
}

void engine_stir(Driver *driver) {
    Engine *engine = driver->engine;
    if (driver->is_astir || !driver->is_enrolled)
        return;
    vec_push(engine->arena, &engine->astir, driver);
    driver->is_astir = true;
}

bool engine_open(Engine *engine, Drive *drive, Transaction *transaction, Error *err) {
    bool writes = !drive->options.dry_run && drive->origin != DRIVE_UPKEEP;
    drive->driver = driver_new(engine, drive);
    if ((!writes || transaction->store || transaction_begin(transaction, engine->store, err)) &&
        (!writes || lock_confirm(transaction, drive->lock, err)) && driver_open(drive->driver, err))
        return true;
    engine_forget(drive);
    return false;
}

void engine_forget(Drive *drive) {
    arena_free(drive->driver->arena);
    drive->driver = NULL;
}

static void enrol(Engine *engine, Driver *driver) {
    Drivers *drivers = &engine->drivers;
    size_t at = place_of(engine, driver->state.record.id);
    vec_push(engine->arena, drivers, driver);
    memmove(&drivers->items[at + 1], &drivers->items[at],
            (drivers->count - 1 - at) * sizeof(Driver *));
    drivers->items[at] = driver;
    driver->is_enrolled = true;
    engine_stir(driver);
}

/* The plans' new content and what it means for each record are stored together. */
bool engine_launch(Engine *engine, Drive *const *drives, size_t count, Transaction *transaction,
                   Error *err) {
    SCRATCH(scratch);
    Drivers drivers = {0};
    for (size_t i = 0; i < count; i++)
        vec_push(scratch, &drivers, drives[i]->driver);
    bool is_stored = !transaction->store || commit_journals(engine, drivers, transaction, err);
    for (size_t i = 0; i < count; i++)
        if (is_stored)
            enrol(engine, drivers.items[i]);
        else
            engine_forget(drives[i]);
    return is_stored;
}

static void remove_driver(Drivers *drivers, size_t at) {
    memmove(&drivers->items[at], &drivers->items[at + 1],
            (--drivers->count - at) * sizeof(Driver *));
}

static void close_driver(Engine *engine, Driver *driver) {
    SCOPED(arena_release) Arena *arena = driver->arena;
    remove_driver(&engine->drivers, place_of(engine, driver->state.record.id));
    for (size_t i = 0; driver->is_hungry && i < engine->hungry.count; i++)
        if (engine->hungry.items[i] == driver)
            remove_driver(&engine->hungry, i);
    driver->drive->ended(
        driver->drive,
        &(DriveEnd){driver->state.record.status, driver->fault.message,
                    driver->has_watched ? 0 : monotonic_seconds() - driver->opened_at});
}

static void read_calls(Engine *engine) {
    SCRATCH(scratch);
    const Value *rows;
    if (!store_query(scratch, engine->store, SQL("SELECT id FROM plans WHERE calls > 0"), &rows,
                     &(Error){.arena = scratch}))
        return;
    engine->has_unread_calls = false;
    for (size_t i = 0; i < rows->count; i++) {
        Driver *driver = driver_of(engine, row_int(rows->items[i], 0));
        if (driver) {
            driver->is_called = true;
            engine_stir(driver);
        }
    }
}

static void follow_clock(Engine *engine) {
    double now = monotonic_seconds();
    bool must_halt = engine->halt_at > 0 && now >= engine->halt_at;
    room_age(engine, now);
    if (must_halt)
        engine->halt_at = 0;
    for (size_t i = 0; i < engine->drivers.count; i++) {
        Driver *driver = engine->drivers.items[i];
        if (must_halt)
            driver_halt(driver);
        else if ((driver->wake_at > 0 && now >= driver->wake_at) || driver_has_just_lost(driver))
            engine_stir(driver);
    }
}

static void take_news(Engine *engine) {
    /* A chore's posts come before its end, so they are read before anything is freed. */
    Chore *done = workers_take_done(engine->workers);
    inbox_read(engine);
    while (done) {
        Chore *chore = done;
        done = done->next;
        chore->finish(chore);
    }
    if (engine->has_unread_calls)
        read_calls(engine);
    follow_clock(engine);
    for (size_t i = 0; i < engine->astir.count; i++)
        driver_take_news(engine->astir.items[i]);
}

static void let_take_work(Engine *engine, Driver *driver) {
    if (!driver_take_work(driver) && !driver->is_hungry) {
        driver->is_hungry = true;
        vec_push(engine->arena, &engine->hungry, driver);
    }
}

/* Those that have waited for room go first. */
static void take_work(Engine *engine) {
    size_t with_news = engine->astir.count;
    while (engine->hungry.count && room_is_free(engine, false)) {
        Driver *driver = engine->hungry.items[0];
        remove_driver(&engine->hungry, 0);
        driver->is_hungry = false;
        engine_stir(driver);
        let_take_work(engine, driver);
    }
    for (size_t i = 0; i < with_news; i++)
        let_take_work(engine, engine->astir.items[i]);
}

static bool commit_astir(Engine *engine, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return commit_journals(engine, engine->astir, &transaction, err);
}

static bool commit_through_outage(Engine *engine, Error *err) {
    for (bool has_warned = false; !commit_astir(engine, err); has_warned = true) {
        SCRATCH(scratch);
        if (err->kind != ERROR_UNREACHABLE)
            return false;
        if (!has_warned)
            warning("%s; work pauses until it is back", err->message.ptr);
        if (!interruptible_sleep(OUTAGE_PAUSE_SECONDS, &(Error){.arena = scratch}))
            return false;
    }
    return true;
}

static void commit(Engine *engine) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (commit_through_outage(engine, &err))
        return;
    for (size_t i = 0; i < engine->astir.count; i++) {
        driver_note_fault(engine->astir.items[i], &err);
        driver_drop_starting(engine->astir.items[i]);
    }
    if (store_spend_reserve(engine->store))
        (void)!commit_astir(engine, &err);
}

void engine_turn(Engine *engine) {
    SCRATCH(scratch);
    Drivers stirred = {0};
    take_news(engine);
    take_work(engine);
    commit(engine);
    for (size_t i = 0; i < engine->astir.count; i++) {
        engine->astir.items[i]->is_astir = false;
        vec_push(scratch, &stirred, engine->astir.items[i]);
    }
    engine->astir.count = 0;
    for (size_t i = 0; i < stirred.count; i++) {
        driver_start_work(stirred.items[i]);
        if (driver_has_ended(stirred.items[i]))
            close_driver(engine, stirred.items[i]);
    }
    if (engine->options.counts) {
        engine->options.counts->driven_plans = engine->drivers.count;
        engine->options.counts->running_actions = engine->threads;
    }
}

static double wake_time(const Engine *engine) {
    double at = deadline_sooner(
        engine->halt_at, deadline_after(engine->has_unread_calls ? OUTAGE_PAUSE_SECONDS : 0));
    if (engine->astir.count)
        return monotonic_seconds();
    for (size_t i = 0; i < engine->drivers.count; i++)
        at = deadline_sooner(at, engine->drivers.items[i]->wake_at);
    return engine->hungry.count ? deadline_sooner(at, room_wake_time(engine)) : at;
}

bool engine_wait(Engine *engine, double deadline) {
    bool is_halted = engine->is_ending && engine->halt_at <= 0;
    struct pollfd watched[] = {{.fd = engine->requests, .events = POLLIN},
                               {.fd = workers_fd(engine->workers), .events = POLLIN},
                               {.fd = engine->is_ending ? -1 : interrupt_fd(), .events = POLLIN},
                               {.fd = is_halted ? -1 : stop_fd(), .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched),
             milliseconds_until(deadline_sooner(deadline, wake_time(engine)))) <= 0)
        return false;
    if (watched[3].revents)
        engine_wind_down(engine, 0);
    if (watched[0].revents) {
        store_heard(engine->requests);
        engine->has_unread_calls = true;
    }
    return watched[0].revents;
}

void engine_wind_down(Engine *engine, double seconds) {
    if (engine->is_ending && (seconds > 0 || engine->halt_at <= 0))
        return;
    engine->is_ending = true;
    engine->halt_at = monotonic_seconds() + seconds;
    for (size_t i = 0; i < engine->drivers.count; i++)
        driver_leave(engine->drivers.items[i]);
}
