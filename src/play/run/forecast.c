#include "play/run/forecast.h"

#include "base/interrupt.h"
#include "base/rehearsal.h"
#include "config/config.h"
#include "play/run/scout.h"
#include "wire/codec.h"
#include "wire/greeting.h"

SETTING(setting_look_ahead) = {
    .name = "LOOK_AHEAD",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_LOOK_AHEAD"),
    .key = "look_ahead",
    .fallback = "true",
    .summary = "Whether coming tasks that only look at a host share a round trip.",
};

/* How many requests one carries. All hosts together have the last, which bounds memory. */
enum { NARROWEST = 8, FIRST_WINDOW = 128, WIDEST = 1024, ALL_WINDOWS = 64000 };
enum { LONGEST_PAUSE = 16, ROUTES = 4 };
/* After so long, something outside the run may have changed the host. */
static const double STALE_SECONDS = 5;
/* From such a round trip on, a guess that is wasted costs nothing beside it. */
static const double FAR_SECONDS = 0.005, CHEAP_SECONDS = 0.001;

/* The answers that came with one request. */
typedef struct {
    Arena *arena; /* NULL if there are none */
    const Route *route;
    const Value *requests, *answers; /* a null answer: that request takes more than looking */
    size_t next, used;
    uint64_t version;
    double asked_at;
} Batch;

struct Forecast {
    Batch batches[ROUTES];
    size_t window;
    size_t pause, pause_left; /* calls that carry nothing, after guesses were wasted */
    double round_trip;        /* the shortest so far */
};

static void forecast_clear(void *resource) {
    Forecast *forecast = resource;
    for (size_t i = 0; i < ROUTES; i++)
        arena_free(forecast->batches[i].arena);
}

static Forecast *forecast_of(HostState *host) {
    if (!host->forecast) {
        host->forecast_arena = arena_new();
        host->forecast = arena_one(host->forecast_arena, Forecast);
        host->forecast->window = FIRST_WINDOW;
        arena_defer(host->forecast_arena, forecast_clear, host->forecast);
    }
    return host->forecast;
}

static bool still_holds(const Batch *batch) {
    return batch->version == world_version() &&
           monotonic_seconds() - batch->asked_at < STALE_SECONDS;
}

/* The route's, or else the one that is least worth keeping. */
static Batch *batch_for(Forecast *forecast, const Route *route) {
    Batch *oldest = forecast->batches;
    for (Batch *batch = forecast->batches; batch < forecast->batches + ROUTES; batch++) {
        if (batch->arena && route_equal(batch->route, route))
            return batch;
        if (batch->asked_at < oldest->asked_at)
            oldest = batch;
    }
    return oldest;
}

/* Guesses that come before it were wrong, and are dropped. */
static const Value *take_answer(Batch *batch, const Route *route, Str request) {
    if (!batch->arena || !still_holds(batch) || !route_equal(batch->route, route))
        return NULL;
    for (size_t i = batch->next; i < MIN(batch->answers->count, batch->requests->count); i++)
        if (str_equal(batch->requests->items[i]->text, request)) {
            batch->next = i + 1;
            batch->used += value_is(batch->answers->items[i], VALUE_STRING);
            return batch->answers->items[i];
        }
    return NULL;
}

static void pause_longer(Forecast *forecast) {
    forecast->pause = forecast->pause_left = MIN(2 * forecast->pause + 1, (size_t)LONGEST_PAUSE);
}

/* Looks further ahead while that pays, and less often while it does not. */
static void retire(Forecast *forecast, Batch *batch) {
    if (!batch->arena)
        return;
    bool is_far = forecast->round_trip > FAR_SECONDS;
    size_t wanted = batch->used == batch->requests->count
                        ? MAX(forecast->window, 4 * batch->used)
                        : MAX(2 * batch->used, forecast->window / 4);
    forecast->window = MIN(MAX(wanted, is_far ? FIRST_WINDOW : NARROWEST), (size_t)WIDEST);
    if (batch->used || is_far)
        forecast->pause = forecast->pause_left = 0;
    else
        pause_longer(forecast);
    arena_free(batch->arena);
    *batch = (Batch){0};
}

static const Value *guess(Forecast *forecast, const Attempt *attempt, Arena *arena) {
    size_t share = ALL_WINDOWS / attempt->scope.play_run->batch.count;
    if (forecast->pause_left) {
        forecast->pause_left--;
        return &value_empty_list;
    }
    ScoutLimits limits = {MIN(forecast->window, MAX(share, (size_t)NARROWEST)),
                          MAX(forecast->round_trip, CHEAP_SECONDS)};
    size_t attempts;
    const Value *requests = scout_requests(arena, attempt, limits, &attempts);
    /* Such as in a long loop whose items each go to another delegate. */
    if (!requests->count && attempts > NARROWEST) {
        forecast->window = MAX(forecast->window / 4, (size_t)NARROWEST);
        pause_longer(forecast);
    }
    return requests;
}

static bool call_host(Attempt *attempt, const Request *request, Value **result, Error *err) {
    Turns *turns = attempt->scope.play_run->turns;
    Forecast *forecast = forecast_of(attempt->execution->host);
    double started = monotonic_seconds();
    turn_give_up(turns);
    bool answered = connections_call(attempt->scope.run->connections, attempt->route, request,
                                     attempt->call.arena, result, err);
    if (!answered || !request->ahead || !value_is(map_get(*result, ANSWERS_AHEAD), VALUE_LIST))
        world_note_change();
    forecast->round_trip = deadline_sooner(forecast->round_trip, monotonic_seconds() - started);
    turn_take(turns);
    return answered;
}

static bool call_with_guesses(Attempt *attempt, Request request, Batch *batch, bool may_guess,
                              Value **result, Error *err) {
    Forecast *forecast = attempt->execution->host->forecast;
    SCRATCH(arena);
    retire(forecast, batch);
    request.ahead = may_guess ? guess(forecast, attempt, arena) : &value_empty_list;
    Batch asked = {
        .requests = request.ahead, .version = world_version(), .asked_at = monotonic_seconds()};
    if (!call_host(attempt, &request, result, err))
        return false;
    const Value *answers = map_get(*result, ANSWERS_AHEAD);
    map_remove_c(*result, ANSWERS_AHEAD);
    if (!request.ahead->count)
        return true;
    *batch = asked;
    batch->route = route_copy(arena, attempt->route);
    batch->answers = list_count(answers) ? value_copy(arena, answers) : &value_empty_list;
    batch->arena = arena;
    arena = NULL;
    return true;
}

bool forecast_call(Attempt *attempt, Request request, Value **result, bool *was_known, Error *err) {
    Arena *arena = attempt->call.arena;
    *was_known = false;
    if (!config_bool(&setting_look_ahead) || attempt->scope.run->stepping ||
        !(request_may_go_ahead(attempt, &request) || request_only_reads(attempt, &request)))
        return call_host(attempt, &request, result, err);
    Batch *batch = batch_for(forecast_of(attempt->execution->host), attempt->route);
    const Value *answer =
        batch->arena
            ? take_answer(batch, attempt->route, request_encode(arena, attempt->route, &request))
            : NULL;
    const Value *decoded;
    *was_known = value_is(answer, VALUE_STRING) &&
                 wire_decode(arena, answer->text, &decoded, &(Error){.arena = arena}) &&
                 decoded->kind == VALUE_MAP;
    if (!*was_known)
        return call_with_guesses(attempt, request, batch, !answer, result, err);
    connections_pass_over(attempt->scope.run->connections, attempt->route, &request);
    *result = (Value *)decoded; /* just decoded, and so not shared */
    return true;
}
