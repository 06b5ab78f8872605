#include "plan/executors/web/request.h"

#include "module/network/body.h"
#include "value/convert.h"

const ArgSpec request_args[] = {
    ARG_STR(RequestArgs, url, .required = true, .help = "An http or https URL."),
    ARG_STR(RequestArgs, method, .fallback = "GET", .help = "The request's method."),
    ARG_MAP(RequestArgs, headers,
            .help = "Headers to send. A redirect to another host gets none of them."),
    ARG_MAP(RequestArgs, params, .help = "Query parameters to add to the URL."),
    ARG_STR(RequestArgs, ca_file,
            .help = "The authorities that the server's certificate is checked against."),
    ARG_STR(RequestArgs, client_certificate, .help = "A PEM file to identify with."),
    ARG_STR(RequestArgs, client_key, .needs = WORDS("clientCertificate"),
            .help = "Its key, if that is in another file."),
    ARG_BOOL(RequestArgs, insecure_skip_verify, .fallback = "false",
             .help = "Accept any certificate."),
    {0},
};

static bool add_query(Job *job, const Value *params, HttpRequest *request, Error *err) {
    Body query;
    if (map_count(params) == 0)
        return true;
    if (!body_encode(job->arena, params, BODY_FORM, NULL, &query, err))
        return false;
    request->url =
        str_format(job->arena, "%.*s%c%.*s", (int)strcspn(request->url, "#"), request->url,
                   strchr(request->url, '?') ? '&' : '?', STR_ARG(query.bytes))
            .ptr;
    return true;
}

static const char *path_if_given(Job *job, const char *path) {
    return path ? job_path(job, path) : NULL;
}

bool request_prepare(Job *job, const RequestArgs *args, const Value *more, HttpRequest *out,
                     Error *err) {
    Arena *arena = job->arena;
    Str url = str_trim(str_from(args->url)),
        method = str_ascii_upper(arena, str_from(args->method));
    if (!http_is_web_url(url.ptr))
        return fail(err, "url must start with http:// or https://");
    if (!method.len || strspn(method.ptr, "ABCDEFGHIJKLMNOPQRSTUVWXYZ-") != method.len)
        return fail(err, "'%s' is no HTTP method", args->method);
    *out = (HttpRequest){.url = str_to_c(arena, url),
                         .method = method.ptr,
                         .ca_path = path_if_given(job, args->ca_file),
                         .client_certificate = path_if_given(job, args->client_certificate),
                         .client_key = path_if_given(job, args->client_key),
                         .timeout = job_timeout(job) ? (double)job_timeout(job) + 1 : 0,
                         .skip_verification = args->insecure_skip_verify,
                         /* It would go on as a GET, whose answer would pass for its own. */
                         .skip_redirects = !str_is_one_of(method, WORDS("GET", "HEAD")),
                         .send_only_once = true};
    for (size_t i = 0; i < map_count(args->headers); i++) {
        const MapEntry *header = &args->headers->entries[i];
        if (!value_is(header->value, VALUE_STRING))
            return fail_at(err, value_pos(header->key), "a header's value must be text");
        vec_push(arena, &out->headers,
                 ((HttpHeader){value_to_str(arena, header->key).ptr, header->value->text.ptr,
                               .is_credential = true}));
    }
    return add_query(job, args->params, out, err) && add_query(job, more, out, err);
}

void request_set_body(Job *job, HttpRequest *request, Str body, const char *type) {
    request->body = body;
    if (!http_header(request->headers, "Content-Type"))
        vec_push(job->arena, &request->headers, ((HttpHeader){"Content-Type", type}));
}

bool request_send(Job *job, const HttpRequest *request, HttpResponse *response, Error *err) {
    const char *url = http_public_url(job->arena, request->url);
    if (!http_send(job->arena, request, response, err))
        return fail_context(err, "%s %s", request->method, url);
    job_log(job, "%s %s: %d", request->method, url, response->status);
    return true;
}

bool request_fail_status(const HttpResponse *response, Error *err) {
    /* The message is cut to size only once its secrets are masked. */
    Str body = str_trim(str_slice(response->body, 0, JOB_OUTPUT_TAIL));
    return fail(err, "the answer has the status %d%s%.*s", response->status, body.len ? ": " : "",
                STR_ARG(body));
}
