#include "http/retry.h"

#include "base/interrupt.h"
#include "library/libcurl.h"

#include <math.h>
#include <stdlib.h>
#include <time.h>

/* Negative if the answer asks for nothing. */
static double seconds_asked(const HttpResponse *response) {
    const char *text = response ? http_header(response->headers, "Retry-After") : NULL;
    double seconds;
    if (!text)
        return -1;
    if (str_to_float(str_from(text), &seconds))
        return seconds;
    time_t moment = libcurl.getdate(text, NULL);
    return moment < 0 ? -1 : difftime(moment, time(NULL));
}

double http_retry_delay(int attempt, const HttpResponse *response) {
    double asked = seconds_asked(response);
    if (asked > 0)
        return MIN(asked, HTTP_RETRY_AFTER_LIMIT_SECONDS);
    double jitter = 0.75 + arc4random_uniform(250) / 1000.0;
    return MIN(ldexp(0.1, attempt), HTTP_BACKOFF_LIMIT_SECONDS) * jitter;
}

static bool invites_retry(int status) {
    enum { TOO_MANY_REQUESTS = 429, BAD_GATEWAY = 502, GATEWAY_TIMEOUT = 504 };
    return status == TOO_MANY_REQUESTS || (status >= BAD_GATEWAY && status <= GATEWAY_TIMEOUT);
}

bool http_send_patiently(Arena *arena, const HttpRequest *request, HttpResponse *response,
                         Error *err) {
    enum { REPEATS = 5 };
    for (int attempt = 0; http_send(arena, request, response, err); attempt++) {
        if (attempt == REPEATS || !invites_retry(response->status))
            return true;
        if (!interruptible_sleep(http_retry_delay(attempt, response), err))
            break;
    }
    return false;
}
