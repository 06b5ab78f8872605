#include "plan/cache.h"

#include <pthread.h>

enum { CACHED_PLAN_LIMIT = 256, CACHED_BYTE_LIMIT = 24 << 20 };

typedef struct {
    Arena *home;
    const Plan *plan;
    size_t size;
    size_t holders; /* its users, and the cache while it is there */
} Cached;

static struct {
    pthread_mutex_t mutex;
    Cached *plans[CACHED_PLAN_LIMIT]; /* the one that was last used comes last */
    size_t count, size;
} cache = {PTHREAD_MUTEX_INITIALIZER};

static void drop_hold(Cached *cached) {
    if (--cached->holders == 0)
        arena_free(cached->home);
}

static void give_back(void *cached) {
    pthread_mutex_lock(&cache.mutex);
    drop_hold(cached);
    pthread_mutex_unlock(&cache.mutex);
}

static Cached *take_out(size_t index) {
    Cached *cached = cache.plans[index];
    memmove(&cache.plans[index], &cache.plans[index + 1],
            (--cache.count - index) * sizeof(Cached *));
    cache.size -= cached->size;
    return cached;
}

static void put_last_and_lend(Cached *cached, Arena *user) {
    cache.plans[cache.count++] = cached;
    cache.size += cached->size;
    cached->holders++;
    arena_defer(user, give_back, cached);
}

const Plan *plan_cache_find(Arena *user, Str name, Token digest) {
    const Plan *found = NULL;
    pthread_mutex_lock(&cache.mutex);
    for (size_t i = cache.count; !found && i-- > 0;) {
        const Plan *plan = cache.plans[i]->plan;
        if (str_equal(plan->name, name) && token_equal(plan->digest, digest)) {
            found = plan;
            put_last_and_lend(take_out(i), user);
        }
    }
    pthread_mutex_unlock(&cache.mutex);
    return found;
}

/* One that is over the limit by itself stays until the next comes. */
void plan_cache_add(Arena *user, Arena **home, const Plan *plan) {
    Cached *cached = arena_one(*home, Cached);
    *cached = (Cached){*home, plan, arena_size(*home), .holders = 1};
    *home = NULL;
    pthread_mutex_lock(&cache.mutex);
    while (cache.count == CACHED_PLAN_LIMIT ||
           (cache.count && cache.size + cached->size > CACHED_BYTE_LIMIT))
        drop_hold(take_out(0));
    put_last_and_lend(cached, user);
    pthread_mutex_unlock(&cache.mutex);
}
