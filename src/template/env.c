/* Compiled templates, in a hash table that only grows, so that reading it takes no lock. */
#include "template/env.h"

#include "base/rehearsal.h"

#include <pthread.h>
#include <stdatomic.h>

enum { BUCKET_COUNT = 4096 };

typedef struct Entry {
    const struct Entry *next;
    uint64_t hash;
    CompileKey key;
    const void *compiled;
} Entry;

struct TemplateEnv {
    Loader *loader;
    bool is_sealed;
    pthread_mutex_t lock; /* for adding, and for the arena */
    Arena *arena;
    const Entry *_Atomic buckets[BUCKET_COUNT];
};

static void env_release(void *resource) {
    TemplateEnv *env = resource;
    pthread_mutex_destroy(&env->lock);
    arena_free(env->arena);
}

TemplateEnv *template_env_new(Arena *arena, Loader *loader) {
    TemplateEnv *env = arena_one(arena, TemplateEnv);
    env->loader = loader;
    env->arena = arena_new();
    pthread_mutex_init(&env->lock, NULL);
    arena_defer(arena, env_release, env);
    return env;
}

Loader *template_env_loader(const TemplateEnv *env) {
    return env->loader;
}

void template_env_seal(TemplateEnv *env) {
    env->is_sealed = true;
}

bool template_env_is_sealed(const TemplateEnv *env) {
    return env->is_sealed;
}

static const Entry *find_entry(const Entry *entry, uint64_t hash, CompileKey key) {
    while (entry && !(entry->hash == hash && entry->key.compile == key.compile &&
                      entry->key.kind == key.kind && str_equal(entry->key.text, key.text) &&
                      str_equal(entry->key.settings, key.settings)))
        entry = entry->next;
    return entry;
}

/* Compiles outside the lock, in an arena that is kept only if the text is sound. */
const void *template_env_compile(TemplateEnv *env, CompileKey key, const void *context,
                                 Error *err) {
    uint64_t hash = str_hash(key.text);
    const Entry *_Atomic *bucket = &env->buckets[hash % BUCKET_COUNT];
    const Entry *found = find_entry(atomic_load(bucket), hash, key);
    if (found)
        return found->compiled;
    SCRATCH(arena);
    const void *compiled = key.compile(arena, key.text, context, err);
    if (!compiled || (rehearsal_is_spoiled() && !rehearsal_forbid(err)))
        return NULL;
    key.text = str_copy(arena, key.text);
    key.settings = str_copy(arena, key.settings);
    Entry *entry = arena_one(arena, Entry);
    *entry = (Entry){NULL, hash, key, compiled};
    pthread_mutex_lock(&env->lock);
    entry->next = atomic_load(bucket);
    atomic_store(bucket, entry);
    arena_adopt(env->arena, arena);
    pthread_mutex_unlock(&env->lock);
    arena = NULL;
    return compiled;
}
