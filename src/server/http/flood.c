/* Allowances that refill with time. Requests and refusals have separate ones, and being refused too
 * often never stops a request with valid credentials, so strangers lock nobody out. */
#include "server/allowance.h"
#include "server/http/internal.h"

/* Callers whose names hash alike share an allowance, which keeps the memory fixed. */
enum { SLOT_COUNT = 4096 };
enum { BURST_SECONDS = 5 };

static const Rate refusal_rate = {.per_second = 1, .burst = 500};

struct Floods {
    pthread_mutex_t lock;
    Allowance requests[SLOT_COUNT], refusals[SLOT_COUNT], strangers[SLOT_COUNT];
};

Floods *floods_new(Arena *arena) {
    Floods *floods = arena_one(arena, Floods);
    pthread_mutex_init(&floods->lock, NULL);
    return floods;
}

static bool spend(Floods *floods, Allowance *allowance, Rate rate) {
    pthread_mutex_lock(&floods->lock);
    bool has_enough = allowance_spend(allowance, rate);
    pthread_mutex_unlock(&floods->lock);
    return has_enough;
}

static Allowance *slot(Allowance *slots, Str caller) {
    return &slots[str_hash(caller) % SLOT_COUNT];
}

/* What needs no identity is answered from memory, or proves itself to its handler. */
bool flood_admits(Request *request) {
    Floods *floods = request->server->floods;
    Str user = request->identity.user;
    double rate = request->server->limits.requests_per_second;
    return !user.len ||
           spend(floods, slot(floods->requests, user), (Rate){rate, rate * BURST_SECONDS});
}

static bool spend_refusal(const Request *request) {
    Floods *floods = request->server->floods;
    Str user = request->identity.user;
    return spend(floods,
                 user.len ? slot(floods->refusals, user) : slot(floods->strangers, request->peer),
                 refusal_rate);
}

bool request_note_refusal(Request *request) {
    Exchange *exchange = request->exchange;
    if (!exchange->has_noted_refusal)
        exchange->is_flooding = !spend_refusal(request);
    exchange->has_noted_refusal = true;
    return !exchange->is_flooding;
}
