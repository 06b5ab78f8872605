#include "server/identity/refusals.h"

#include "base/interrupt.h"
#include "base/thread.h"
#include "server/allowance.h"
#include "store/audit.h"

#include <inttypes.h>
#include <time.h>

enum { TALLY_SECONDS = 60, TALLY_LIMIT = 20, QUOTE_LIMIT = 300 };

/* Of entries, for all unknown callers together. */
static const Rate anonymous_rate = {.per_second = 0.1, .burst = 200};

typedef struct {
    Str actor, first;
    int64_t count;
} Tally;

typedef struct {
    Arena *arena; /* NULL if there are none */
    VEC(Tally) all;
} Tallies;

struct Refusals {
    Store *store;
    pthread_t thread;
    pthread_mutex_t lock; /* guards the rest */
    pthread_cond_t changed;
    bool is_closing;
    Allowance anonymous;
    Tallies tallies;
};

static void record(Store *store, const AuditEntry *entries, size_t count) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    SCOPED(transaction_end) Transaction transaction = {0};
    if (transaction_begin(&transaction, store, &err) &&
        audit_append(&transaction, entries, count, &err) && transaction_commit(&transaction, &err))
        store_notify(store, CHANNEL_PROGRESS);
    else
        warning("cannot record a refusal: %s", err.message.ptr);
}

static void record_tallies(Store *store, Tallies tallies) {
    AuditEntry *entries = arena_array(tallies.arena, AuditEntry, tallies.all.count);
    for (size_t i = 0; i < tallies.all.count; i++) {
        const Tally *tally = &tallies.all.items[i];
        entries[i] = (AuditEntry){
            .at = wall_milliseconds(),
            .actor = tally->actor,
            .event = S("Refused"),
            .detail = str_format(tallies.arena, "%" PRId64 " more requests; the first was %s",
                                 tally->count, tally->first.ptr)};
    }
    record(store, entries, tallies.all.count);
    arena_free(tallies.arena);
}

static void *keep_recording(void *given) {
    Refusals *refusals = given;
    pthread_mutex_lock(&refusals->lock);
    while (!refusals->is_closing || refusals->tallies.arena) {
        if (!refusals->tallies.arena) {
            pthread_cond_wait(&refusals->changed, &refusals->lock);
            continue;
        }
        struct timespec until = {.tv_sec = time(NULL) + TALLY_SECONDS};
        while (!refusals->is_closing &&
               pthread_cond_timedwait(&refusals->changed, &refusals->lock, &until) == 0)
            ;
        Tallies tallies = refusals->tallies;
        refusals->tallies = (Tallies){0};
        pthread_mutex_unlock(&refusals->lock);
        record_tallies(refusals->store, tallies);
        pthread_mutex_lock(&refusals->lock);
    }
    pthread_mutex_unlock(&refusals->lock);
    return NULL;
}

static void close_refusals(void *given) {
    Refusals *refusals = given;
    pthread_mutex_lock(&refusals->lock);
    refusals->is_closing = true;
    pthread_cond_signal(&refusals->changed);
    pthread_mutex_unlock(&refusals->lock);
    pthread_join(refusals->thread, NULL);
}

bool refusals_open(Arena *arena, Store *store, Refusals **out, Error *err) {
    Refusals *refusals = *out = arena_one(arena, Refusals);
    *refusals = (Refusals){
        .store = store, .lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};
    if (!thread_start(&refusals->thread, keep_recording, refusals))
        return fail_errno(err, "cannot start a thread");
    arena_defer(arena, close_refusals, refusals);
    return true;
}

static void count(Refusals *refusals, const AuditEntry *entry) {
    Tallies *tallies = &refusals->tallies;
    if (!tallies->arena) {
        tallies->arena = arena_new();
        pthread_cond_signal(&refusals->changed);
    }
    for (size_t i = 0; i < tallies->all.count; i++) {
        Tally *tally = &tallies->all.items[i];
        if (str_equal(tally->actor, entry->actor) || i == TALLY_LIMIT) {
            tally->count++;
            return;
        }
    }
    Str actor = tallies->all.count == TALLY_LIMIT ? S("others") : entry->actor;
    vec_push(tallies->arena, &tallies->all,
             (Tally){str_copy(tallies->arena, actor), str_copy(tallies->arena, entry->detail), 1});
}

void refusals_add(Refusals *refusals, Request *request, Str plan, Str reason) {
    Arena *arena = request->arena;
    const Route *route = request->route;
    bool is_known = request->identity.actor.len;
    /* Another path may hold a secret, as that of a callback does. */
    bool names_object = route->guard == GUARD_POLICY || route->guard == GUARD_FILTER;
    Str path =
        names_object ? audit_quote(arena, request->path, QUOTE_LIMIT) : str_from(route->path);
    AuditEntry entry = {
        .at = wall_milliseconds(),
        .actor = is_known ? request->identity.actor : S("anonymous"),
        .event = S("Refused"),
        .plan = audit_quote(arena, plan, QUOTE_LIMIT),
        .detail = str_format(arena, "%s %s from %.*s: %s", route->method, path.ptr,
                             STR_ARG(request->peer), audit_quote(arena, reason, QUOTE_LIMIT).ptr),
    };
    bool is_single = request_note_refusal(request);
    pthread_mutex_lock(&refusals->lock);
    is_single = is_single && (is_known || allowance_spend(&refusals->anonymous, anonymous_rate));
    if (!is_single)
        count(refusals, &entry);
    pthread_mutex_unlock(&refusals->lock);
    if (is_single)
        record(refusals->store, &entry, 1);
}
