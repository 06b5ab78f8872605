#include "host/connection.h"

#include "base/interrupt.h"
#include "host/call.h"
#include "host/crowd.h"
#include "host/image.h"
#include "host/ssh.h"
#include "wire/greeting.h"

#include <limits.h>
#include <pthread.h>
#include <semaphore.h>
#include <signal.h>
#include <stdatomic.h>

/* Each that is kept for the next run is one more process. */
enum { SHARED_LOGIN_LIMIT = 1000 };

typedef struct {
    pthread_mutex_t lock; /* held while logging in, so that others wait for that one login */
    Link *link, *begun;
    bool skips_sharing;
    sem_t places;
    /* Those who waited for a login share its failure, or each would wait as long again. */
    atomic_uint failure_count;
    Arena *failure_arena;
    Str failure;
} Login;

struct Connections {
    pthread_mutex_t lock;
    Arena *arena;
    Value *logins; /* from a route's key to an object that holds its Login */
    unsigned calls_per_login;
};

static const ObjectClass login_class = {.name = "login"};

static Login *login_of(const Value *object) {
    return (Login *)object->data;
}

static void connections_close(void *context) {
    Connections *connections = context;
    const Value *logins = connections->logins;
    for (size_t i = 0; i < logins->count; i++)
        if (login_of(logins->entries[i].value)->link)
            link_hang_up(login_of(logins->entries[i].value)->link);
    for (size_t i = 0; i < logins->count; i++) {
        Login *login = login_of(logins->entries[i].value);
        link_release(&login->link);
        link_release(&login->begun);
        if (login->failure_arena)
            arena_free(login->failure_arena);
    }
    arena_free(connections->arena);
}

Connections *connections_new(Arena *arena, size_t calls_per_login) {
    signal(SIGPIPE, SIG_IGN);
    Connections *connections = arena_one(arena, Connections);
    *connections = (Connections){.lock = PTHREAD_MUTEX_INITIALIZER,
                                 .arena = arena_new(),
                                 .calls_per_login =
                                     calls_per_login ? (unsigned)calls_per_login : SEM_VALUE_MAX};
    connections->logins = map_new(connections->arena);
    arena_defer(arena, connections_close, connections);
    return connections;
}

static Login *find_login(Connections *connections, const Route *route, Arena *arena) {
    Buf key = {.arena = arena};
    for (size_t i = 0; !route->local && i < LOGIN_OPTION_COUNT; i++) {
        buf_add(&key, route->login[i]);
        buf_add_char(&key, '\0');
    }
    buf_add_char(&key, route->check_host_key ? 'y' : 'n');

    pthread_mutex_lock(&connections->lock);
    const Value *object = map_get_str(connections->logins, buf_str(&key));
    if (!object) {
        Login *login = arena_one(connections->arena, Login);
        pthread_mutex_init(&login->lock, NULL);
        sem_init(&login->places, 0, connections->calls_per_login);
        login->skips_sharing = connections->logins->count >= SHARED_LOGIN_LIMIT;
        object = value_object(connections->arena, &login_class, login);
        map_put(connections->arena, connections->logins,
                value_string(connections->arena, buf_str(&key)), object);
    }
    pthread_mutex_unlock(&connections->lock);
    return login_of(object);
}

void connections_begin(Connections *connections, const Route *route) {
    SCRATCH(scratch);
    if (route->local || connections->logins->count >= LOGINS_AT_ONCE)
        return;
    Login *login = find_login(connections, route, scratch);
    if (login->link || login->begun)
        return;
    login->begun = link_new(route);
    if (!link_begin(login->begun, route, &(Error){.arena = scratch}))
        link_release(&login->begun);
}

static bool connect_login(Login *login, const Call *call, Error *err) {
    Route route = *call->route;
    if (call->request->connect_timeout > 0) {
        route.timeout = call->request->connect_timeout;
        route.retries = 0;
    }
    route.skips_sharing = login->skips_sharing;
    login->link = login->begun ? login->begun : link_new(&route);
    login->begun = NULL;
    if (link_open(login->link, &route, call->deadline, err))
        return true;
    link_release(&login->link);
    if (err->kind == ERROR_UNREACHABLE) {
        if (login->failure_arena)
            arena_free(login->failure_arena);
        login->failure_arena = arena_new();
        login->failure = str_copy(login->failure_arena, err->message);
        login->failure_count++;
    }
    return false;
}

/* `*is_new` says whether this call logged in. */
static bool hold_link(Login *login, const Call *call, Link **link, bool *is_new, Error *err) {
    unsigned earlier_failures = login->failure_count;
    pthread_mutex_lock(&login->lock);
    if (login->link && !link_is_alive(login->link, (double)MAX(call->route->timeout, 1)))
        link_release(&login->link);
    *is_new = !login->link;
    if (*is_new && login->failure_count != earlier_failures)
        error_set(err, ERROR_UNREACHABLE, (Pos){0}, "%s", login->failure.ptr);
    else if (!*is_new || (deadline_check(0, err) && connect_login(login, call, err)))
        *link = link_hold(login->link);
    pthread_mutex_unlock(&login->lock);
    return *link;
}

static bool call_login(Login *login, const Route *route, const Request *request, Arena *arena,
                       Value **result, Error *err) {
    double deadline = deadline_after(request->timeout);
    while (deadline_check(deadline, err)) {
        Call call = {.arena = arena, .route = route, .request = request, .deadline = deadline};
        SCOPED(link_release) Link *link = NULL;
        bool is_new;
        if (!hold_link(login, &call, &link, &is_new, err))
            return false;
        if (call_start(&call, link, err) && call_finish(&call, err)) {
            *result = call.result;
            return true;
        }
        /* What ended between two tasks is started again. A request never runs twice. */
        if (is_new || !call.untouched)
            return false;
    }
    return false;
}

static Request offer_full_agent(Arena *arena, Request request, const AgentImage *image) {
    Offer *offers = arena_array(arena, Offer, request.offer_count + 1);
    for (size_t i = 0; i < request.offer_count; i++)
        offers[i] = request.offers[i];
    Value *agent = map_new(arena);
    map_set(arena, agent, "name",
            value_format(arena, AGENT_PREFIX "%.*s", AGENT_HASH_DIGITS, image->hash));
    map_set(arena, agent, "offer", value_int(arena, (int64_t)request.offer_count));
    offers[request.offer_count++] = (Offer){.content = image_bytes(image)};
    request.offers = offers;
    request.full_agent = agent;
    return request;
}

static bool call_with_any_agent(Login *login, const Route *route, const Request *request,
                                Arena *arena, Value **result, Error *err) {
    if (!call_login(login, route, request, arena, result, err))
        return false;
    const AgentImage *image =
        agent_image_find(full_agent_images, value_text(map_get(*result, FULL_AGENT_WANTED)));
    if (!image)
        return true;
    Request again = offer_full_agent(arena, *request, image);
    return call_login(login, route, &again, arena, result, err);
}

bool connections_call(Connections *connections, const Route *route, const Request *request,
                      Arena *arena, Value **result, Error *err) {
    Login *login = find_login(connections, route, arena);
    while (sem_wait(&login->places) < 0)
        continue;
    bool answered = call_with_any_agent(login, route, request, arena, result, err);
    sem_post(&login->places);
    return answered;
}

void connections_pass_over(Connections *connections, const Route *route, const Request *request) {
    if (!request_retires_users(request))
        return;
    SCRATCH(scratch);
    Login *login = find_login(connections, route, scratch);
    pthread_mutex_lock(&login->lock);
    if (login->link)
        link_retire_users(login->link);
    pthread_mutex_unlock(&login->lock);
}

void connections_reset(Connections *connections, const Route *route) {
    SCRATCH(scratch);
    Login *login = find_login(connections, route, scratch);
    pthread_mutex_lock(&login->lock);
    link_release(&login->link);
    if (!route->local)
        ssh_stop_master(route);
    pthread_mutex_unlock(&login->lock);
}
