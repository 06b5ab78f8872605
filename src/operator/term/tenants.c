#include "operator/term/tenants.h"

#include "base/interrupt.h"
#include "operator/objects.h"
#include "plan/tenancy.h"

#include <math.h>

static const double FIRST_PAUSE_SECONDS = 0.1, LONGEST_PAUSE_SECONDS = 5;

/* All but the tenant itself is under the lock of the set. */
typedef struct {
    Tenant tenant;
    Arena *arena;
    Tenants *tenants;
    size_t users;
    double due_at; /* 0 if it needs no attention */
    double pause;
    bool is_attended;
} Entry;

struct Tenants {
    Arena *arena;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    VEC(Entry *) entries; /* by their keys */
    bool is_closed;
};

static void entry_free(Entry *entry) {
    arena_free(entry->tenant.object.arena);
    arena_free(entry->arena);
}

static void free_entries(void *resource) {
    Tenants *tenants = resource;
    for (size_t i = 0; i < tenants->entries.count; i++)
        entry_free(tenants->entries.items[i]);
    arena_free(tenants->arena);
}

Tenants *tenants_new(Arena *arena) {
    Tenants *tenants = arena_one(arena, Tenants);
    *tenants = (Tenants){arena_new(), PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER};
    arena_defer(arena, free_entries, tenants);
    return tenants;
}

/* Where the key is, or belongs. */
static size_t place_of(const Tenants *tenants, Str key) {
    size_t low = 0, high = tenants->entries.count;
    while (low < high) {
        size_t middle = low + (high - low) / 2;
        if (str_compare(tenants->entries.items[middle]->tenant.key, key) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

static Tenant *take(Tenants *tenants, Str key) {
    size_t at = place_of(tenants, key);
    if (at == tenants->entries.count || !str_equal(tenants->entries.items[at]->tenant.key, key))
        return NULL;
    tenants->entries.items[at]->users++;
    return &tenants->entries.items[at]->tenant;
}

static Tenant *insert(Tenants *tenants, Str key, Str namespace, Str name) {
    Arena *arena = arena_new();
    Entry *entry = arena_one(arena, Entry);
    *entry = (Entry){{str_copy(arena, key),
                      {KIND_PLAN, str_to_c(arena, namespace), str_to_c(arena, name)},
                      PTHREAD_MUTEX_INITIALIZER},
                     arena,
                     tenants,
                     .users = 1};
    size_t at = place_of(tenants, key);
    vec_push(tenants->arena, &tenants->entries, entry);
    Entry **items = tenants->entries.items;
    for (size_t i = tenants->entries.count - 1; i > at; i--)
        items[i] = items[i - 1];
    items[at] = entry;
    return &entry->tenant;
}

Tenant *tenants_add(Tenants *tenants, Str namespace, Str name) {
    SCRATCH(scratch);
    Str key = tenancy_plan_name(scratch, namespace, name);
    pthread_mutex_lock(&tenants->lock);
    Tenant *tenant = take(tenants, key);
    if (!tenant)
        tenant = insert(tenants, key, namespace, name);
    pthread_mutex_unlock(&tenants->lock);
    return tenant;
}

Tenant *tenants_find(Tenants *tenants, Str key) {
    pthread_mutex_lock(&tenants->lock);
    Tenant *tenant = take(tenants, key);
    pthread_mutex_unlock(&tenants->lock);
    return tenant;
}

void tenant_release(Tenant **tenant) {
    Entry *entry = (Entry *)*tenant;
    if (!entry)
        return;
    Tenants *tenants = entry->tenants;
    pthread_mutex_lock(&tenants->lock);
    if (--entry->users == 0 && entry->due_at <= 0 && !entry->tenant.object.arena) {
        size_t at = place_of(tenants, entry->tenant.key);
        for (tenants->entries.count--; at < tenants->entries.count; at++)
            tenants->entries.items[at] = tenants->entries.items[at + 1];
        entry_free(entry);
    }
    pthread_mutex_unlock(&tenants->lock);
    *tenant = NULL;
}

static void make_due(Entry *entry, double at) {
    entry->due_at = entry->due_at > 0 ? fmin(entry->due_at, at) : at;
    pthread_cond_signal(&entry->tenants->changed);
}

void tenant_stir(Tenant *tenant) {
    Entry *entry = (Entry *)tenant;
    pthread_mutex_lock(&entry->tenants->lock);
    make_due(entry, monotonic_seconds());
    pthread_mutex_unlock(&entry->tenants->lock);
}

void tenants_stir_invalid(Tenants *tenants, Str namespace) {
    pthread_mutex_lock(&tenants->lock);
    for (size_t i = 0; i < tenants->entries.count; i++) {
        Entry *entry = tenants->entries.items[i];
        /* One that is being read may be about to turn out invalid. */
        if (str_is(namespace, entry->tenant.target.namespace) &&
            (entry->tenant.is_invalid || entry->is_attended)) {
            entry->tenant.needs_reading = true;
            make_due(entry, monotonic_seconds());
        }
    }
    pthread_mutex_unlock(&tenants->lock);
}

/* What users have asked for comes before the statuses that wait, as all do after a takeover. */
static Entry *earliest(const Tenants *tenants) {
    double now = monotonic_seconds();
    Entry *found = NULL;
    bool is_found_asked = false;
    for (size_t i = 0; i < tenants->entries.count; i++) {
        Entry *entry = tenants->entries.items[i];
        if (entry->due_at <= 0 || entry->is_attended)
            continue;
        bool is_asked = entry->tenant.needs_reading && entry->due_at <= now;
        if (!found || (is_asked == is_found_asked ? entry->due_at < found->due_at : is_asked)) {
            found = entry;
            is_found_asked = is_asked;
        }
    }
    return found;
}

static void await_change(Tenants *tenants, const Entry *next) {
    double seconds, fraction = modf(next ? next->due_at : 0, &seconds);
    if (next)
        pthread_cond_clockwait(&tenants->changed, &tenants->lock, CLOCK_MONOTONIC,
                               &(struct timespec){(time_t)seconds, (long)(fraction * 1e9)});
    else
        pthread_cond_wait(&tenants->changed, &tenants->lock);
}

Tenant *tenants_next(Tenants *tenants) {
    pthread_mutex_lock(&tenants->lock);
    Entry *entry;
    while (!((entry = earliest(tenants)) && entry->due_at <= monotonic_seconds()) &&
           !tenants->is_closed)
        await_change(tenants, entry);
    if (entry) {
        entry->due_at = 0;
        entry->is_attended = true;
        entry->users++;
    }
    pthread_mutex_unlock(&tenants->lock);
    return (Tenant *)entry;
}

void tenant_finish(Tenant *tenant, bool has_succeeded) {
    Entry *entry = (Entry *)tenant;
    Tenants *tenants = entry->tenants;
    pthread_mutex_lock(&tenants->lock);
    entry->is_attended = false;
    entry->pause = has_succeeded
                       ? 0
                       : fmin(fmax(entry->pause * 2, FIRST_PAUSE_SECONDS), LONGEST_PAUSE_SECONDS);
    if (!has_succeeded && !tenants->is_closed)
        make_due(entry, monotonic_seconds() + entry->pause);
    pthread_mutex_unlock(&tenants->lock);
    tenant_release(&tenant);
}

void tenants_close(Tenants *tenants) {
    pthread_mutex_lock(&tenants->lock);
    tenants->is_closed = true;
    pthread_cond_broadcast(&tenants->changed);
    pthread_mutex_unlock(&tenants->lock);
}

Tenant *tenant_lock(Tenant *tenant) {
    pthread_mutex_lock(&tenant->lock);
    return tenant;
}

void tenant_unlock(Tenant **tenant) {
    pthread_mutex_unlock(&(*tenant)->lock);
}
