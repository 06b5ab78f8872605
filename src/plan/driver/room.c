/* An action that has just started probably needs a processor, and one that has lasted probably
 * waits for something. So few may be young at once, and many may run. */
#include "plan/driver/driver.h"

#include <unistd.h>

enum { YOUNG_PER_PROCESSOR = 8 };
static const double YOUTH_SECONDS = 0.02;

void room_open(Engine *engine) {
    if (engine->options.healing_rate > 0)
        engine->young_limit = YOUNG_PER_PROCESSOR * (size_t)sysconf(_SC_NPROCESSORS_ONLN);
}

static bool has_thread_to_spare(const Engine *engine) {
    return !engine->options.thread_limit ||
           engine->threads + engine->starting < engine->options.thread_limit;
}

bool room_is_free(const Engine *engine, bool is_urgent) {
    return has_thread_to_spare(engine) &&
           (is_urgent || !engine->young_limit ||
            engine->young.count + engine->starting < engine->young_limit);
}

bool room_has_watch(const Engine *engine) {
    return !engine->options.watch_limit || engine->watches < engine->options.watch_limit;
}

void room_take(Errand *errand) {
    Engine *engine = errand->driver->engine;
    errand->has_thread = true;
    if (errand->purpose == ERRAND_WATCH)
        return;
    engine->threads++;
    if (engine->young_limit)
        vec_push(engine->arena, &engine->young, errand);
}

static void keep_young(Engine *engine, const Errand *leaving, double born_after) {
    size_t kept = 0;
    for (size_t i = 0; i < engine->young.count; i++)
        if (engine->young.items[i] != leaving && engine->young.items[i]->started > born_after)
            engine->young.items[kept++] = engine->young.items[i];
    engine->young.count = kept;
}

void room_give_back(Errand *errand) {
    Engine *engine = errand->driver->engine;
    errand->has_thread = false;
    engine->threads -= errand->purpose != ERRAND_WATCH;
    keep_young(engine, errand, 0);
}

void room_age(Engine *engine, double now) {
    keep_young(engine, NULL, now - YOUTH_SECONDS);
}

double room_wake_time(const Engine *engine) {
    if (room_is_free(engine, false))
        return monotonic_seconds();
    return has_thread_to_spare(engine) && engine->young.count
               ? engine->young.items[0]->started + YOUTH_SECONDS
               : 0;
}
