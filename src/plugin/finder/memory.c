#include "plugin/finder/memory.h"

#include "base/rehearsal.h"

#include <pthread.h>

static pthread_mutex_t lock = PTHREAD_RECURSIVE_MUTEX_INITIALIZER_NP;
static Arena *lasting;
static Value *kept;

Arena *memory_lock(void) {
    pthread_mutex_lock(&lock);
    if (!lasting)
        lasting = arena_new();
    return lasting;
}

void memory_unlock(UNUSED Arena **arena) {
    pthread_mutex_unlock(&lock);
}

const void *memory_recall(Str key) {
    const Value *holder = map_get_str(kept, key);
    return holder ? holder->data : NULL;
}

void memory_keep(Str key, const void *thing) {
    static const ObjectClass holder = {.name = "object"};
    if (rehearsal_is_spoiled())
        return;
    if (!kept)
        kept = map_new(lasting);
    map_put(lasting, kept, value_string(lasting, key), value_object(lasting, &holder, thing));
}

void memory_forget(void) {
    kept = NULL;
}
