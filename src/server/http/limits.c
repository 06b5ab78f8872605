/* The limits that a server's settings can change. */
#include "config/config.h"
#include "server/http/internal.h"

#include <sys/resource.h>

/* Children inherit the limit, and some of them walk through every descriptor below it. */
enum { WANTED_DESCRIPTORS = 16384 };
/* A connection takes two, and as many again are left for plans. */
enum { DESCRIPTORS_PER_CONNECTION = 4 };

SETTING(setting_client_timeout) = {
    .name = "SERVER_CLIENT_TIMEOUT",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_SERVER_CLIENT_TIMEOUT"),
    .key = "server.client_timeout",
    .fallback = "20s",
    .check = config_check_positive,
    .summary = "How long a client may take to send a whole request, or to read an answer.",
};

SETTING(setting_request_timeout) = {
    .name = "SERVER_REQUEST_TIMEOUT",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_SERVER_REQUEST_TIMEOUT"),
    .key = "server.request_timeout",
    .fallback = "2m",
    .check = config_check_positive,
    .summary = "How long the server may work on a request.",
};

SETTING(setting_max_connections) = {
    .name = "SERVER_MAX_CONNECTIONS",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_SERVER_MAX_CONNECTIONS"),
    .key = "server.max_connections",
    .fallback = "4096",
    .check = config_check_positive,
    .summary = "Connections that may be open at once. Half of them may be event streams.",
};

SETTING(setting_request_rate) = {
    .name = "SERVER_REQUEST_RATE",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_SERVER_REQUEST_RATE"),
    .key = "server.request_rate",
    .fallback = "20000",
    .check = config_check_positive,
    .summary = "Requests a second that one user or token may make.",
};

static size_t raise_descriptor_limit(size_t wanted) {
    struct rlimit limit = {0};
    if (getrlimit(RLIMIT_NOFILE, &limit) == 0 && limit.rlim_cur < wanted) {
        limit.rlim_cur = MIN(limit.rlim_max, wanted);
        setrlimit(RLIMIT_NOFILE, &limit);
    }
    return limit.rlim_cur;
}

Limits limits_read(void) {
    size_t connections = (size_t)MIN(config_int(&setting_max_connections), INT32_MAX);
    size_t descriptors =
        raise_descriptor_limit(MAX(connections * DESCRIPTORS_PER_CONNECTION, WANTED_DESCRIPTORS));
    Limits limits = {.client_seconds = (double)config_int(&setting_client_timeout),
                     .handler_seconds = (double)config_int(&setting_request_timeout),
                     .connections = MIN(connections, descriptors / DESCRIPTORS_PER_CONNECTION),
                     .body = USUAL_BODY_LIMIT,
                     .requests_per_second = (double)config_int(&setting_request_rate)};
    limits.streams = limits.connections / 2;
    for (size_t i = 0; i < route_count(); i++)
        limits.body = MAX(limits.body, route_at(i)->body_limit);
    return limits;
}
