/* When a request is tried again. */
#pragma once

#include "http/http.h"

enum { HTTP_BACKOFF_LIMIT_SECONDS = 10, HTTP_RETRY_AFTER_LIMIT_SECONDS = 300 };

/* Seconds to wait after failure number `attempt`, counted from 0: what the answer's Retry-After
 * asks, in seconds or as a date, or else about 0.1, 0.2, 0.4 and so on, with jitter. Each has its
 * limit above. `response` is NULL if there was no answer. */
double http_retry_delay(int attempt, const HttpResponse *response);

/* As `http_send`, but sent a few more times while the server is busy or its gateway has no answer.
 * The request must be safe to repeat. */
MUST_USE bool http_send_patiently(Arena *arena, const HttpRequest *request, HttpResponse *response,
                                  Error *err);
