#include "server/hooks/listener.h"

#include "config/config.h"
#include "plan/executors/outside/callbacks.h"
#include "server/server.h"

#define LOOPBACK "127.0.0.1:"

static bool listen_at(Arena *arena, Store *store, const char *loopback, Error *err) {
    ServerOptions options = {.callbacks_only = true, .loopback = loopback};
    Server *server;
    if (!server_start(arena, store, &options, &server, err))
        return false;
    callbacks_set_address(server_url(server));
    return true;
}

bool listener_start(Arena *arena, Store *store, const Plan *plan, Error *err) {
    Str earlier;
    if (!plan_needs_callbacks(plan))
        return true;
    if (!callbacks_awaited_address(arena, store, plan->name, &earlier, err))
        return false;
    bool is_configured = config_is_set(config_find(S("SERVER_LISTEN")));
    /* The URLs that an interrupted apply has given out name its port. */
    bool is_resumed = str_take_prefix(&earlier, S("http://" LOOPBACK));
    if (is_configured || is_resumed) {
        if (listen_at(arena, store,
                      is_configured ? NULL : str_format(arena, LOOPBACK "%s", earlier.ptr).ptr,
                      err))
            return true;
        warning("%s; new callbacks get a free port of 127.0.0.1", err->message.ptr);
    }
    return listen_at(arena, store, LOOPBACK "0", err);
}
