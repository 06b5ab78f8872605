/* Named locks. This table settles them between threads, and the backend between processes. */
#include "base/hash.h"
#include "base/interrupt.h"
#include "store/internal.h"

#include <stdlib.h>

static int64_t key_of(Str name) {
    enum { DIGITS = 15 };
    SCRATCH(scratch);
    Str digits = str_copy(scratch, str_slice(hash_text(scratch, HASH_SHA256, name), 0, DIGITS));
    return strtoll(digits.ptr, NULL, 16);
}

/* The link that points to the lock, or the NULL at the end of its bucket. */
static Lock **find(LockTable *table, int64_t key) {
    Lock **link = &table->buckets[key % LOCK_BUCKETS];
    while (*link && (*link)->key != key)
        link = &(*link)->next;
    return link;
}

static Lock *enter(Store *store, int64_t key) {
    Lock *lock = NULL;
    pthread_mutex_lock(&store->locks.mutex);
    Lock **link = find(&store->locks, key);
    if (!*link) {
        lock = *link = malloc(sizeof *lock);
        if (!lock)
            abort();
        *lock = (Lock){.store = store, .key = key};
    }
    pthread_mutex_unlock(&store->locks.mutex);
    return lock;
}

static void leave(Lock **lock) {
    LockTable *table = &(*lock)->store->locks;
    pthread_mutex_lock(&table->mutex);
    *find(table, (*lock)->key) = (*lock)->next;
    pthread_mutex_unlock(&table->mutex);
    free(*lock);
    *lock = NULL;
}

bool store_try_lock(Store *store, Str name, Lock **lock, Error *err) {
    bool taken = false;
    *lock = enter(store, key_of(name));
    if (!*lock || !store->backend->take_lock)
        return true;
    bool asked = store->backend->take_lock(*lock, &taken, err);
    if (!taken)
        leave(lock);
    return asked;
}

void lock_release(Lock **lock) {
    if (!*lock)
        return;
    if ((*lock)->store->backend->give_lock)
        (*lock)->store->backend->give_lock(*lock);
    leave(lock);
}

static bool is_held_here(Store *store, int64_t key) {
    pthread_mutex_lock(&store->locks.mutex);
    const Lock *lock = *find(&store->locks, key);
    bool is_held = lock && !lock_is_lost(lock);
    pthread_mutex_unlock(&store->locks.mutex);
    return is_held;
}

const bool *store_are_locked(Arena *arena, Store *store, StrList names) {
    int64_t *keys = arena_array(arena, int64_t, names.count);
    bool *is_locked = arena_array(arena, bool, names.count), are_all_here = true;
    for (size_t i = 0; i < names.count; i++) {
        keys[i] = key_of(names.items[i]);
        is_locked[i] = is_held_here(store, keys[i]);
        are_all_here &= is_locked[i];
    }
    if (!are_all_here && store->backend->find_locks)
        store->backend->find_locks(store, keys, names.count, is_locked);
    return is_locked;
}

bool store_is_locked(Store *store, Str name) {
    SCRATCH(scratch);
    return store_are_locked(scratch, store, (StrList){&name, 1})[0];
}

void locks_compare(Store *store, Value *held) {
    SCRATCH(scratch);
    pthread_mutex_lock(&store->locks.mutex);
    for (size_t i = 0; i < LOCK_BUCKETS; i++)
        for (Lock *lock = store->locks.buckets[i]; lock; lock = lock->next) {
            const MapEntry *entry = map_find(held, value_int(scratch, lock->key));
            if (!entry)
                lock->lease = 0;
            else if (!lock_is_lost(lock))
                map_put(scratch, held, entry->key, &value_false);
        }
    pthread_mutex_unlock(&store->locks.mutex);
}

bool lock_confirm(const Transaction *transaction, const Lock *lock, Error *err) {
    Store *store = transaction->store;
    if (store->backend->confirm_lease && !lock_is_lost(lock) &&
        !store->backend->confirm_lease(store->writer, lock->lease, err))
        return false;
    return !lock_is_lost(lock) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "this process was silent for too long, and has lost its lease on %s",
                   store->path);
}

bool lock_is_held(const Lock *lock) {
    /* In this order, as a new lease gets its deadline after its id. */
    double until = lock->store->lease_until;
    return (until == 0 || monotonic_seconds() < until) && !lock_is_lost(lock);
}

bool lock_is_lost(const Lock *lock) {
    return lock->lease != lock->store->lease;
}
