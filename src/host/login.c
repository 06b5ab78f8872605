#include "host/login.h"

#include "base/interrupt.h"
#include "base/rehearsal.h"
#include "host/bootstrap.h"
#include "host/crowd.h"
#include "host/image.h"
#include "host/sharing.h"
#include "host/ssh.h"

#include <math.h>

/* How often a dropped login is tried again: among others of this run, and alone. */
enum { CROWDED_TRIES = 12, LONE_TRIES = 2 };

static bool start_hub(Session *session, const Route *route, bool afresh, Error *err) {
    const char *agent;
    if (route->local)
        return agent_local_path(&agent, err) &&
               peer_start(&session->hub, &(Program){.argv = WORDS(agent, "hub")}, TERMINAL_NONE,
                          err);
    session->joins_master = sharing_has_master(route);
    return ssh_start(session->arena, route, "-T", bootstrap_login(session->arena, route, afresh),
                     &session->hub, err);
}

bool session_begin(Session *session, const Route *route, Error *err) {
    return session->has_begun = start_hub(session, route, false, err);
}

static void stop_hub(Session *session) {
    peer_finish(&session->hub, 0);
    peer_close(&session->hub);
}

/* ssh waits without limit for a master whose connection has gone without a word. */
static bool master_is_silent(Session *session, const Route *route, double deadline) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    struct pollfd watched = {.fd = session->hub.out, .events = POLLIN};
    double patience = deadline_after((double)route->timeout);
    return session->joins_master &&
           !interruptible_poll(&watched, 1, deadline_sooner(deadline, patience), &err) &&
           deadline_check(deadline, &err);
}

/* It is put into a home that coming tasks may have looked at by another login. */
static Str agent_to_upload(Str machine) {
    world_note_change();
    return agent_image_for(machine);
}

static bool log_in(Session *session, Route *route, double deadline, Error *err) {
    for (bool afresh = false, has_left_master = false;;) {
        Greeting greeting = {.find_agent = agent_to_upload,
                             .deadline = deadline,
                             .patience = 3 * (double)route->timeout};
        if (!session->has_begun && !start_hub(session, route, afresh, err))
            return false;
        session->has_begun = false;
        if (!has_left_master && master_is_silent(session, route, deadline)) {
            stop_hub(session);
            ssh_stop_master(route);
            has_left_master = true;
            continue;
        }
        if (greeting_await(session->arena, &session->hub, &greeting, err)) {
            session->hub_path = greeting.agent_path;
            return true;
        }
        stop_hub(session);
        if (err->kind != ERROR_UNREACHABLE || !deadline_check(0, err))
            return false;
        if (!afresh && greeting.cache_failed)
            afresh = true;
        else if (!route->skips_sharing && sharing_has_failed(route, err->message))
            route->skips_sharing = true;
        else
            return fail_context(err, route->local ? "The local agent failed" : SSH_FAILURE);
    }
}

/* Those that were dropped together must not come back together. */
static double pause_after_drop(int tries) {
    const double shortest = 0.05, longest = 1, scatter = fmod(monotonic_seconds() * 1e6, 100) / 100;
    return fmin(ldexp(shortest, tries), longest) * (0.5 + scatter);
}

static bool log_in_among_others(Session *session, Route *route, double deadline, Error *err) {
    if (route->local)
        return log_in(session, route, deadline, err);
    for (int tries = 0, lone_tries = 0;; tries++) {
        Entrance entrance;
        if (!crowd_enter(&entrance, deadline, err))
            return false;
        bool is_in = log_in(session, route, deadline, err);
        bool is_dropped =
            !is_in && err->kind == ERROR_UNREACHABLE && login_was_dropped(err->message);
        crowd_leave(&entrance, is_in ? LOGIN_SUCCEEDED : is_dropped ? LOGIN_DROPPED : LOGIN_FAILED);
        lone_tries += !entrance.had_company;
        if (!is_dropped || tries == CROWDED_TRIES || lone_tries > LONE_TRIES ||
            !interruptible_sleep(pause_after_drop(tries), err))
            return is_in;
    }
}

bool session_establish(Session *session, const Route *given, double deadline, Error *err) {
    const double longest_pause = 30;
    Route route = *given;
    double pause = 0;
    for (int64_t attempt = 0; !log_in_among_others(session, &route, deadline, err); attempt++) {
        /* Trying a refused password again could lock the account. */
        bool refused =
            route.login[LOGIN_PASSWORD].ptr && str_contains(err->message, S("Permission denied"));
        if (err->kind != ERROR_UNREACHABLE || attempt == route.retries || refused ||
            !interruptible_sleep(pause, err))
            return false;
        pause = MIN(pause * 2 + 1, longest_pause);
    }
    return true;
}
