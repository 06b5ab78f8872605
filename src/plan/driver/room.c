/* An action that has just started probably needs a processor, and one that has lasted probably
 * waits for something. So few may be young at once, and many may run. */
#include "plan/driver/driver.h"

#include <unistd.h>

enum { YOUNG_PER_PROCESSOR = 8 };
static const double YOUTH_SECONDS = 0.02, SECOND_LOOK_YOUTH_SECONDS = 0.5;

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

/* After a start, all that has succeeded is looked at again. If that is slow, more at once would
 * only crowd the service that is asked. */
static double end_of_youth(const Errand *errand) {
    bool is_second_look = errand->work.kind == WORK_OBSERVE && errand->job->inside->has_succeeded;
    return errand->started + (is_second_look ? SECOND_LOOK_YOUTH_SECONDS : YOUTH_SECONDS);
}

static void keep_young(Engine *engine, const Errand *leaving, double now) {
    size_t kept = 0;
    for (size_t i = 0; i < engine->young.count; i++)
        if (engine->young.items[i] != leaving && end_of_youth(engine->young.items[i]) > now)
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
    keep_young(engine, NULL, now);
}

double room_wake_time(const Engine *engine) {
    if (room_is_free(engine, false))
        return monotonic_seconds();
    double soonest = 0;
    for (size_t i = 0; has_thread_to_spare(engine) && i < engine->young.count; i++)
        soonest = deadline_sooner(soonest, end_of_youth(engine->young.items[i]));
    return soonest;
}
