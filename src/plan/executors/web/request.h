/* What the two HTTP executors share. */
#pragma once

#include "http/http.h"
#include "plan/executor.h"

typedef struct {
    const char *url, *method;
    const Value *headers, *params;
    const char *ca_file, *client_certificate, *client_key;
    bool insecure_skip_verify;
} RequestArgs;

extern const ArgSpec request_args[];
#define REQUEST_QUOTED                                                                             \
    {"url", QUOTING_URL}, {"headers", QUOTING_TEXT}, {                                             \
        "params", QUOTING_TEXT                                                                     \
    }

/* The request has no body yet. `more` are further query parameters, and may be NULL. */
MUST_USE bool request_prepare(Job *job, const RequestArgs *args, const Value *more,
                              HttpRequest *out, Error *err);
/* `type` is its Content-Type, unless the plan has set one. */
void request_set_body(Job *job, HttpRequest *request, Str body, const char *type);
MUST_USE bool request_send(Job *job, const HttpRequest *request, HttpResponse *response,
                           Error *err);
/* Fails with the status and the body. */
MUST_USE bool request_fail_status(const HttpResponse *response, Error *err);
