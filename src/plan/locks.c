/* Who has a plan: a command in the foreground, or a supervisor. */
#include "base/interrupt.h"
#include "plan/control.h"
#include "plan/records.h"

/* A child that a killed driver had just started holds the lock until it runs its program. */
static const double BRIEF_WAIT_SECONDS = 0.25;
static const double HEALING_WAIT_SECONDS = 60, PAUSE_SECONDS = 0.01;

Str records_lock_name(Arena *arena, Str plan_name) {
    return str_format(arena, "plan %.*s", STR_ARG(plan_name));
}

static Str foreground_lock_name(Arena *arena, Str plan_name) {
    return str_format(arena, "foreground %.*s", STR_ARG(plan_name));
}

bool records_is_in_foreground(Store *store, Str plan_name) {
    SCRATCH(scratch);
    return store_is_locked(store, foreground_lock_name(scratch, plan_name));
}

bool records_fail_driven(const PlanRecord *record, Error *err) {
    return fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "the plan %.*s is already being run by %s; wait, or end that with `muster plan "
                   "cancel %.*s`",
                   STR_ARG(record->name),
                   record->driver.len ? record->driver.ptr : "another process",
                   STR_ARG(record->name));
}

/* `*lock` stays NULL if the time runs out. */
static bool await_lock(Store *store, Str name, double seconds, Lock **lock, Error *err) {
    double deadline = deadline_after(seconds);
    while (store_try_lock(store, name, lock, err)) {
        if (*lock || monotonic_seconds() >= deadline)
            return true;
        if (!interruptible_sleep(PAUSE_SECONDS, err))
            break;
    }
    return false;
}

static bool call_driver(Store *store, int64_t plan_id, Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    return transaction_begin(&transaction, store, err) && plan_call(&transaction, plan_id, err) &&
           plan_commit(&transaction, err);
}

bool records_lock(Store *store, Str plan_name, PlanLock *lock, Error *err) {
    SCRATCH(scratch);
    Str name = records_lock_name(scratch, plan_name);
    PlanRecord record;
    if (!await_lock(store, foreground_lock_name(scratch, plan_name), BRIEF_WAIT_SECONDS,
                    &lock->foreground, err) ||
        (lock->foreground && !store_try_lock(store, name, &lock->plan, err)))
        return false;
    if (lock->plan)
        return true;
    if (!records_find(scratch, store, plan_name, &record, err))
        return false;
    bool is_only_healed = record.id && plan_status_is_final(record.status);
    if (lock->foreground &&
        ((is_only_healed && !call_driver(store, record.id, err)) ||
         !await_lock(store, name, is_only_healed ? HEALING_WAIT_SECONDS : BRIEF_WAIT_SECONDS,
                     &lock->plan, err)))
        return false;
    return lock->plan || records_fail_driven(&record, err);
}

void plan_lock_release(PlanLock *lock) {
    lock_release(&lock->plan);
    lock_release(&lock->foreground);
}
