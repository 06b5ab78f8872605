#include "graphql/client.h"

#include "base/encoding.h"
#include "base/interrupt.h"
#include "base/utf8.h"
#include "base/version.h"
#include "http/retry.h"
#include "value/convert.h"
#include "value/json.h"

#include <stdlib.h>

enum { QUOTE_LENGTH = 1000, TOO_LARGE = 413, TOO_MANY_REQUESTS = 429, SERVER_ERROR = 500 };

/* A server may echo a secret as it is, or as a part of JSON or of a URL. */
static void hide(GraphqlClient *client, Str secret) {
    Arena *arena = client->arena;
    Buf json = {.arena = arena}, url = {.arena = arena};
    Error ignored = {.arena = arena};
    if (!secret.len || !json_write(&json, value_string(arena, secret), &(JsonStyle){0}, &ignored))
        return;
    Str escaped = str_slice(buf_str(&json), 1, json.len - 1);
    percent_encode(&url, secret, true);
    Str forms[] = {secret, escaped, str_replace(arena, escaped, S("/"), S("\\/")), buf_str(&url)};
    for (size_t i = 0; i < COUNT_OF(forms); i++)
        strlist_add_new(arena, &client->secrets, forms[i]);
}

Str graphql_quote(const GraphqlClient *client, Str text) {
    if (!text.ptr)
        return text;
    text = str_mask(client->arena, text, client->secrets);
    return utf8_mended(client->arena, str_slice(text, 0, QUOTE_LENGTH));
}

static bool is_credential(Arena *arena, Str header) {
    return str_contains_any(str_ascii_lower(arena, header),
                            WORDS("auth", "token", "key", "secret", "cookie", "pass"));
}

static void add_header(GraphqlClient *client, const char *name, Str value) {
    if (http_header(client->request.headers, name))
        return;
    value = str_copy(client->arena, str_trim(value));
    vec_push(client->arena, &client->request.headers, (HttpHeader){name, value.ptr});
    if (is_credential(client->arena, str_from(name)))
        hide(client, str_skip(value, str_find(value, S(" ")) + 1));
}

static void add_headers(GraphqlClient *client) {
    Arena *arena = client->arena;
    const Value *given = client->options.headers;
    for (size_t i = 0; i < map_count(given); i++)
        add_header(client, value_to_str(arena, given->entries[i].key).ptr,
                   value_to_str(arena, given->entries[i].value));
    Str token = str_trim(str_from(client->options.api_token));
    hide(client, token);
    if (token.len)
        add_header(client, "Authorization", str_format(arena, "Bearer %.*s", STR_ARG(token)));
    add_header(client, "Content-Type", S("application/json"));
    add_header(client, "Accept", S("application/graphql-response+json, application/json"));
    add_header(client, "User-Agent", S("muster/" MUSTER_VERSION));
}

bool graphql_open(Arena *arena, const GraphqlOptions *options, GraphqlClient *client, Error *err) {
    Str url = str_copy(arena, str_trim(str_from(options->api_endpoint)));
    Str folded = str_ascii_lower(arena, url);
    if (!str_starts_with(folded, S("http://")) && !str_starts_with(folded, S("https://")))
        return fail(err, "api_endpoint must start with http:// or https://");
    if (!(options->timeout > 0) || options->batch_size < 1)
        return fail(err, "timeout and batch_size must be above 0");
    if (options->retries < 0 || options->retries > GRAPHQL_RETRY_LIMIT)
        return fail(err, "retries must be from 0 to %d", GRAPHQL_RETRY_LIMIT);
    *client = (GraphqlClient){.arena = arena,
                              .options = *options,
                              .request = {.url = url.ptr,
                                          .method = "POST",
                                          .pool = http_pool_new(arena),
                                          .ca_path = options->ca_path,
                                          .client_certificate = options->client_cert,
                                          .client_key = options->client_key,
                                          .timeout = options->timeout,
                                          .skip_verification = !options->validate_certs,
                                          .skip_proxy = !options->use_proxy,
                                          .skip_redirects = true,
                                          .send_only_once = true}};
    add_headers(client);
    return true;
}

/* A redirect is followed only if it keeps the request, and the credentials on their server. */
static bool post(GraphqlClient *client, HttpResponse *response, Error *err) {
    HttpRequest *request = &client->request;
    request->deadline = deadline_after(client->options.timeout);
    for (int redirects = 0; http_send(client->arena, request, response, err); redirects++) {
        if ((response->status != 307 && response->status != 308) || !response->location ||
            !http_same_origin(request->url, response->location) || redirects == HTTP_REDIRECT_LIMIT)
            return true;
        request->url = response->location;
    }
    if (err->kind == ERROR_TIMEOUT)
        return fail(err, "timed out after %g s", client->options.timeout);
    return false;
}

static const char *describe_refusal(Arena *arena, const HttpResponse *response,
                                    const Value *reply) {
    if (response->location)
        return str_format(arena, "it redirects to %s; if that is right, make it the api_endpoint",
                          http_public_url(arena, response->location))
            .ptr;
    if (response->status == TOO_LARGE)
        return "the request is too large for the server, even with one key";
    Str errors = graphql_reply_errors(arena, reply);
    return errors.ptr ? errors.ptr
                      : str_format(arena, "%s%.*s",
                                   response->status / 100 == 2 ? "not a GraphQL reply: " : "",
                                   STR_ARG(str_trim(response->body)))
                            .ptr;
}

/* Some servers give the status 500 whenever an error nulls all of `data`. */
static bool is_answer(int status, const Value *reply, GraphqlCalls calls) {
    bool has_errors = value_truthy(map_get(reply, "errors"));
    switch (status / 100) {
    case 2:
        return has_errors || value_is(map_get(reply, "data"), VALUE_MAP);
    case 4:
        return has_errors && status != TOO_LARGE && status != TOO_MANY_REQUESTS;
    default:
        return status == SERVER_ERROR && calls.items[0].document->is_mutation &&
               graphql_blames_only_calls(reply, calls);
    }
}

/* Sends the request once. It fails unless the reply tells what became of the calls. */
static bool exchange(GraphqlClient *client, GraphqlCalls calls, HttpResponse *response,
                     Str *general, Error *err) {
    Arena *arena = client->arena;
    *response = (HttpResponse){0};
    client->was_too_large = false;
    if (!post(client, response, err)) {
        response->status = 0;
        return false;
    }
    const Value *reply;
    if (!json_parse(arena, response->body, (JsonSource){0}, &reply, err))
        reply = NULL;
    int status = response->status;
    client->was_too_large = status == TOO_LARGE;
    if (!is_answer(status, reply, calls))
        return fail(err, "HTTP %d %s: %s", status, response->reason,
                    describe_refusal(arena, response, reply));
    *general = graphql_share_reply(arena, reply, calls);
    if (status / 100 == 4 && general->ptr)
        *general = str_format(arena, "HTTP %d %s: %s", status, response->reason, general->ptr);
    *general = graphql_quote(client, *general);
    for (size_t i = 0; i < calls.count; i++)
        calls.items[i].error = graphql_quote(client, calls.items[i].error);
    return true;
}

static bool may_repeat(const HttpResponse *response, bool is_mutation) {
    return response->status == TOO_MANY_REQUESTS ||
           (!is_mutation && (response->status / 100 == 5 || response->was_cut_off));
}

static bool deliver(GraphqlClient *client, GraphqlCalls calls, HttpResponse *response, Str *general,
                    Error *err) {
    Arena *arena = client->arena;
    Buf body = {.arena = arena};
    if (!json_write(&body, graphql_join_calls(arena, calls), &(JsonStyle){0}, err))
        return false;
    client->request.body = buf_str(&body);
    for (int attempt = 0; !exchange(client, calls, response, general, err); attempt++) {
        if (err->kind == ERROR_INTERRUPTED)
            return false;
        if (attempt == client->options.retries ||
            !may_repeat(response, calls.items[0].document->is_mutation)) {
            Str text = str_format(arena, "%s%s: %s", http_public_url(arena, client->request.url),
                                  attempt ? str_format(arena, " (%d tries)", attempt + 1).ptr : "",
                                  err->message.ptr);
            return fail(err, "%s", graphql_quote(client, text).ptr);
        }
        if (!interruptible_sleep(http_retry_delay(attempt, response), err))
            return false;
    }
    return true;
}

bool graphql_query(GraphqlClient *client, GraphqlCalls calls, Error *err) {
    HttpResponse response;
    Str problem = {0};
    if (!deliver(client, calls, &response, &problem, err))
        return false;
    /* An error in a field that cannot be null takes the data of every call with it. */
    for (size_t i = 0; !problem.ptr && !calls.items[0].data && i < calls.count; i++)
        problem = calls.items[i].error;
    return !problem.ptr || fail(err, "%s", problem.ptr);
}

GraphqlOutcome graphql_mutate(GraphqlClient *client, GraphqlCalls calls, int attempt) {
    HttpResponse response = {0};
    Error err = {.arena = client->arena};
    Str general = {0};
    if (deliver(client, calls, &response, &general, &err))
        return (GraphqlOutcome){.error = general};
    bool was_refused = response.status >= 300 && response.status < 500;
    return (GraphqlOutcome){err.message, !was_refused, http_retry_delay(attempt, &response)};
}
