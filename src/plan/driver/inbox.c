/* What jobs tell their drivers while they run. */
#include "plan/driver/driver.h"

static void post(Driver *driver, bool is_suspicion, Writing writing) {
    Engine *engine = driver->engine;
    pthread_mutex_lock(&engine->inbox_lock);
    Inbox *inbox = &engine->inbox;
    bool is_first = inbox->posts.count == 0;
    writing.name = str_copy(inbox->arena, writing.name);
    writing.text = str_copy(inbox->arena, writing.text);
    vec_push(inbox->arena, &inbox->posts, (Post){driver, is_suspicion, writing});
    pthread_mutex_unlock(&engine->inbox_lock);
    if (is_first)
        workers_wake(engine->workers);
}

static void post_value(JobHost *host, Job *job, const char *name, Str text) {
    const Errand *errand = job->inside->owner;
    post((Driver *)host, false,
         (Writing){errand->work.index, errand->attempt, wall_milliseconds(), str_from(name), text});
}

static void post_log(JobHost *host, Job *job, Str lines) {
    post_value(host, job, "", lines);
}

static void post_suspicion(JobHost *host, size_t index) {
    post((Driver *)host, true, (Writing){index, .name = S(""), .text = S("")});
}

void inbox_connect(Driver *driver) {
    driver->host.log = post_log;
    driver->host.publish = post_value;
    driver->host.suspect = post_suspicion;
}

static void inbox_close(void *engine) {
    arena_free(((Engine *)engine)->inbox.arena);
}

void inbox_open(Engine *engine) {
    engine->inbox_lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    engine->inbox.arena = arena_new();
    arena_defer(engine->arena, inbox_close, engine);
}

void inbox_read(Engine *engine) {
    pthread_mutex_lock(&engine->inbox_lock);
    Inbox inbox = engine->inbox;
    if (inbox.posts.count)
        engine->inbox = (Inbox){arena_new()};
    pthread_mutex_unlock(&engine->inbox_lock);
    for (size_t i = 0; i < inbox.posts.count; i++) {
        const Post *news = &inbox.posts.items[i];
        if (news->is_suspicion)
            reconciler_suspect(news->driver->reconciler, news->writing.index);
        else
            journal_write(news->driver, news->writing);
        engine_stir(news->driver);
    }
    if (inbox.posts.count)
        arena_free(inbox.arena);
}
