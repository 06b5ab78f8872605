/* The loop: take in results and requests, ask the reconciler, store, and only then start. */
#include "base/file.h"
#include "plan/driver/driver.h"

static void halt_errands(Errands errands, Halt halt) {
    for (size_t i = 0; i < errands.count; i++)
        errand_halt(errands.items[i], halt);
}

/* Work under way may finish, as its result is worth recording. */
static void wind_down(Driver *driver) {
    driver->is_ending = true;
    reconciler_suspend(driver->reconciler);
    halt_errands(driver->watches, ERRAND_SUSPENDED);
}

static void note_fault(Driver *driver, const Error *err) {
    if (!driver->fault.message.len)
        error_set(&driver->fault, err->kind, err->pos, "%s", err->message.ptr);
    wind_down(driver);
}

static bool read_requests(Driver *driver, Error *err) {
    SCRATCH(scratch);
    const PlanState *state = &driver->state;
    PlanRecord stored;
    const Value *rows;
    if (!records_find(scratch, driver->host.store, state->plan->name, &stored, err) ||
        !store_query(scratch, driver->host.store,
                     SQL("SELECT action, subject, approved, actor, comment FROM decisions"
                         " WHERE plan_id = $1",
                         sql_int(state->record.id)),
                     &rows, err))
        return false;
    for (size_t i = 0; i < rows->count; i++) {
        const Value *row = rows->items[i],
                    *index = map_get_str(state->plan->indexes, row_text(row, 0));
        if (value_is(index, VALUE_INT))
            reconciler_decide(driver->reconciler, (size_t)index->integer,
                              (Decision){token_from(row_text(row, 1)), row_int(row, 2),
                                         row_text(row, 3), row_text(row, 4)});
    }
    if (stored.cancelled_by.len && !driver->is_cancelled && !driver->options->dry_run) {
        driver->is_cancelled = true;
        reconciler_cancel(driver->reconciler, stored.cancelled_by);
        halt_errands(driver->active, ERRAND_CANCELLED);
    }
    return true;
}

static bool has_room(const Driver *driver) {
    return driver->active.count + driver->starting.count < driver->options->parallel;
}

static void take_work(Driver *driver) {
    SCRATCH(scratch);
    Work work;
    Str message;
    while (has_room(driver) && reconciler_next(driver->reconciler, wall_milliseconds(), &work))
        vec_push(driver->arena, &driver->starting, errand_new(driver, work));
    while (!driver->is_ending && reconciler_next_to_watch(driver->reconciler, &work.index)) {
        Errand *errand = errand_new(driver, (Work){.index = work.index, .is_healing = true});
        errand->is_watch = true;
        vec_push(driver->arena, &driver->starting, errand);
    }
    PlanStatus status = reconciler_status(driver->reconciler, scratch, &message);
    journal_set_status(driver, status, message);
}

static bool commit(Driver *driver, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return journal_commit(driver, &transaction, err);
}

/* Work whose intent could not be stored never starts, and its records stay as they were. */
static void survive_failed_commit(Driver *driver, const Error *err) {
    SCRATCH(scratch);
    note_fault(driver, err);
    for (size_t i = 0; i < driver->starting.count; i++) {
        if (!driver->starting.items[i]->is_watch)
            journal_forget(driver, driver->starting.items[i]->work.index);
        arena_free(driver->starting.items[i]->arena);
    }
    driver->starting.count = 0;
    if (store_spend_reserve(driver->host.store))
        (void)!commit(driver, &(Error){.arena = scratch});
}

/* False if some could not start: those have failed, which the reconciler has yet to act on. */
static bool start_errands(Driver *driver) {
    size_t count = driver->starting.count;
    bool all_started = true;
    driver->starting.count = 0;
    for (size_t i = 0; i < count; i++) {
        Errand *errand = driver->starting.items[i];
        if (!errand_start(driver, errand, &errand->err)) {
            errand_finish(driver, errand);
            all_started = false;
        }
    }
    return all_started;
}

static void follow_conclusion(Driver *driver) {
    bool has_failed = !driver->has_concluded && driver->state.record.status == PLAN_FAILED;
    if (!reconciler_is_concluded(driver->reconciler) || driver->fault.message.len)
        return;
    if (!driver->has_concluded)
        driver->options->spectator->concluded(driver->options->spectator, &driver->state);
    driver->has_concluded = true;
    if (!driver->options->watch || has_failed || driver->is_cancelled)
        wind_down(driver);
}

static void wait_for_news(Driver *driver, int requests, double refresh_after) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    double deadline = sooner(errands_wake_time(driver), deadline_after(refresh_after));
    int64_t wake_at = has_room(driver) ? reconciler_wake_time(driver->reconciler) : 0;
    if (wake_at)
        deadline =
            sooner(deadline, monotonic_seconds() + (double)(wake_at - wall_milliseconds()) / 1000);
    struct pollfd watched[] = {
        {.fd = workers_fd(driver->workers), .events = POLLIN},
        {.fd = requests, .events = POLLIN},
        {.fd = driver->is_interrupted ? -1 : interrupt_fd(), .events = POLLIN}};
    if (poll(watched, COUNT_OF(watched), milliseconds_until(deadline)) > 0 && watched[1].revents) {
        store_heard(requests);
        if (!read_requests(driver, &err))
            note_fault(driver, &err);
    }
}

static void run(Driver *driver, int requests) {
    Spectator *spectator = driver->options->spectator;
    for (;;) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        if (interrupted() && !driver->is_interrupted) {
            driver->is_interrupted = true;
            wind_down(driver);
            halt_errands(driver->active, ERRAND_SUSPENDED);
        }
        errands_collect(driver);
        errands_tend(driver);
        take_work(driver);
        if (!commit(driver, &err))
            survive_failed_commit(driver, &err);
        if (!start_errands(driver))
            continue;
        follow_conclusion(driver);
        double refresh_after = spectator->refresh(spectator, &driver->state);
        if (driver->is_ending && !driver->active.count && !driver->watches.count)
            return;
        wait_for_news(driver, requests, refresh_after);
    }
}

static Token digest_files(void *context) {
    const Driver *driver = context;
    return files_digest(&driver->host);
}

/* The plan's new content and what it means for each record are stored together. */
static bool open_records(Driver *driver, Error *err) {
    const DriveOptions *options = driver->options;
    SCOPED(transaction_end) Transaction transaction = {0};
    if ((!options->dry_run && !transaction_begin(&transaction, driver->host.store, err)) ||
        !driver_begin(driver, err))
        return false;
    ReconcilerOptions reconciling = {.dry_run = options->dry_run,
                                     .watch = options->watch,
                                     .interval = options->interval,
                                     .is_changed = driver->is_changed,
                                     .report = journal_report,
                                     .context = driver,
                                     .digest_files = digest_files};
    driver->reconciler =
        reconciler_new(driver->arena, &driver->state, &reconciling, wall_milliseconds());
    return read_requests(driver, err) && journal_commit(driver, &transaction, err);
}

static bool drive_locked(Store *store, const Plan *plan, const DriveOptions *options,
                         PlanStatus *outcome, Error *err) {
    SCOPED(fd_close) int requests = -1;
    SCRATCH(arena);
    Driver *driver = arena_one(arena, Driver);
    *driver = (Driver){.host = {plan, store, .actor = options->actor, .dry_run = options->dry_run,
                                .secrets = secrets_new(arena)},
                       .arena = arena,
                       .options = options,
                       .state = {.plan = plan},
                       .fault = {.arena = arena}};
    secrets_hide_local(driver->host.secrets, plan);
    journal_open(driver);
    errands_open(driver);
    if (!store_listen(store, CHANNEL_REQUESTS, &requests, err) ||
        !workers_new(arena, &driver->workers, err) || !open_records(driver, err))
        return false;
    run(driver, requests);
    *outcome = driver->state.record.status;
    return !driver->fault.message.len ||
           fail(err, "%s. The plan has stopped; applying it again resumes it",
                driver->fault.message.ptr);
}

bool plan_drive(Store *store, const Plan *plan, const DriveOptions *options, PlanStatus *outcome,
                Error *err) {
    SCOPED(lock_release) Lock *lock = NULL;
    if (!options->dry_run && !records_lock(store, plan->name, &lock, err))
        return false;
    bool driven = drive_locked(store, plan, options, outcome, err);
    lock_release(&lock);
    store_notify(store, CHANNEL_PROGRESS);
    return driven;
}
