#include "plan/executors/web/request.h"
#include "value/convert.h"
#include "value/json.h"

typedef struct {
    RequestArgs web;
    const Value *body, *status_code;
    Str body_contains;
} Http;

static Nature http_nature(const Value *parameters) {
    const Value *method = map_get(parameters, "method");
    bool only_reads = value_is_none(method) || str_equal_folded(value_text(method), S("GET")) ||
                      str_equal_folded(value_text(method), S("HEAD"));
    return only_reads ? NATURE_GATE : NATURE_ONE_SHOT;
}

static bool prepare_body(Job *job, const Value *body, HttpRequest *request, Error *err) {
    Buf json = {.arena = job->arena};
    const Value *parsed;
    if (body->kind == VALUE_STRING) {
        bool is_json = json_parse(job->arena, body->text, (JsonSource){0}, &parsed,
                                  &(Error){.arena = job->arena});
        request_set_body(job, request, body->text,
                         is_json ? "application/json" : "text/plain; charset=utf-8");
        return true;
    }
    if (!json_write(&json, body, &(JsonStyle){.keep_unicode = true}, err))
        return false;
    request_set_body(job, request, buf_str(&json), "application/json");
    return true;
}

/* A redirect that the plan expects is the answer, and is not followed. */
static bool check_codes(Job *job, const Http *args, HttpRequest *request, Error *err) {
    const Value *codes = list_wrap(job->arena, args->status_code);
    for (size_t i = 0; i < codes->count; i++) {
        int64_t code;
        if (!value_to_int(codes->items[i], &code) || code < 100 || code > 599)
            return fail_at(err, value_pos(codes->items[i]), "statusCode must be from 100 to 599");
        request->skip_redirects |= code / 100 == 3;
    }
    return true;
}

static bool is_wanted(Job *job, const Http *args, const HttpResponse *response) {
    enum { SEE_OTHER = 303 }; /* the one redirect which says that the request was carried out */
    const Value *codes = list_wrap(job->arena, args->status_code);
    int64_t code;
    for (size_t i = 0; i < codes->count; i++)
        if (value_to_int(codes->items[i], &code) && code == response->status)
            return true;
    return codes->count == 0 &&
           (http_succeeded(response) || (response->status == SEE_OTHER && response->location));
}

static bool http_prepare(Job *job, const void *given, Error *err) {
    const Http *args = given;
    HttpRequest *request = job->state = arena_one(job->arena, HttpRequest);
    return request_prepare(job, &args->web, NULL, request, err) &&
           (!args->body || prepare_body(job, args->body, request, err)) &&
           check_codes(job, args, request, err);
}

static bool http_perform(Job *job, const void *given, Error *err) {
    const Http *args = given;
    HttpResponse response;
    const Value *json;
    if (!request_send(job, job->state, &response, err))
        return false;
    job_set_output(job, "statusCode", value_int(job->arena, response.status));
    job_set_output(job, "body", value_borrow(job->arena, response.body));
    if (json_parse(job->arena, response.body, (JsonSource){0}, &json,
                   &(Error){.arena = job->arena}))
        job_set_output(job, "json", json);
    if (!is_wanted(job, args, &response))
        return request_fail_status(&response, err);
    job_set_message(job, "status %d", response.status);
    return !args->body_contains.len || str_contains(response.body, args->body_contains) ||
           fail(err, "the answer does not contain '%s'", args->body_contains.ptr);
}

EXECUTOR(executor_http) = {
    .name = "http",
    .summary = "Send an HTTP request, and check its answer",
    .notes = "GET and HEAD are gates, checked at every apply. Any other method is a one-shot, "
             "and follows no redirect.",
    .outputs = "statusCode, body, json (the body, if it is JSON)",
    .args = ARGS(
        ARG_GROUP(Http, web, request_args),
        ARG_ANY(Http, body, .aliases = WORDS("json"),
                .help = "Text, or a structure to send as JSON."),
        ARG_ANY(
            Http, status_code, .aliases = WORDS("status"),
            .help = "The status that it must get, or a list of them; by default any 2xx, or 303."),
        ARG_TEXT(Http, body_contains, .help = "Text that the answer must hold.")),
    .args_size = sizeof(Http),
    .quoted = QUOTED(REQUEST_QUOTED, {"body", QUOTING_LITERALS}),
    .nature_of = http_nature,
    .prepare = http_prepare,
    .observe = http_perform,
    .act = http_perform,
};
