/* One request to the API server: its credentials, its retries, and the words for a refusal. */
#include "kube/client.h"

#include "base/encoding.h"
#include "base/interrupt.h"
#include "base/utf8.h"
#include "base/version.h"
#include "http/retry.h"
#include "value/convert.h"
#include "value/json.h"

enum { RETRY_LIMIT = 10, QUOTED_ANSWER_LIMIT = 200 };

bool kube_open(Arena *arena, const KubeOptions *options, Kube **out, Error *err) {
    Kube *kube = *out = arena_one(arena, Kube);
    kube->pool = http_pool_new(arena);
    kube->credentials = credential_cache_new(arena);
    kube->kinds = kind_cache_new(arena);
    return connection_resolve(arena, options, &kube->connection, err);
}

Kube *kube_vary(Arena *arena, const Kube *kube, const char *namespace, double timeout) {
    Kube *other = arena_one(arena, Kube);
    *other = *kube;
    if (namespace)
        other->connection.namespace = str_to_c(arena, str_from(namespace));
    if (timeout > 0)
        other->connection.timeout = timeout;
    return other;
}

Kube *kube_outlast_outages(Arena *arena, const Kube *kube) {
    Kube *other = kube_vary(arena, kube, NULL, 0);
    other->outlasts_outages = true;
    return other;
}

Kube *kube_guard(Arena *arena, const Kube *kube, KubeGuard guard) {
    Kube *other = kube_vary(arena, kube, NULL, 0);
    other->guard = guard;
    return other;
}

Kube *kube_impersonate(Arena *arena, const Kube *kube, const char *user) {
    Kube *other = kube_vary(arena, kube, NULL, 0);
    other->connection.as = (Impersonation){.user = str_to_c(arena, str_from(user))};
    return other;
}

const char *kube_server(const Kube *kube) {
    return kube->connection.server;
}

const char *kube_namespace(const Kube *kube) {
    return kube->connection.namespace;
}

static bool add_impersonation(Arena *arena, HttpRequest *http, const Impersonation *as,
                              Error *err) {
    /* The server would ignore an empty name, and lend the request our own rights. */
    if (as->user && !str_trim(str_from(as->user)).len)
        return fail(err, "the user to act as has no name");
    http_add_header(arena, http, "Impersonate-User", as->user);
    http_add_header(arena, http, "Impersonate-Uid", as->uid);
    for (size_t i = 0; i < as->groups.count; i++)
        http_add_header(arena, http, "Impersonate-Group", as->groups.items[i].ptr);
    for (size_t i = 0; i < map_count(as->extra); i++) {
        Buf name = {.arena = arena};
        buf_add_c(&name, "Impersonate-Extra-");
        percent_encode(&name, value_to_str(arena, as->extra->entries[i].key), true);
        const Value *values = list_wrap(arena, as->extra->entries[i].value);
        for (size_t j = 0; j < values->count; j++)
            http_add_header(arena, http, buf_str(&name).ptr,
                            value_to_str(arena, values->items[j]).ptr);
    }
    return true;
}

/* The server reads an apply as YAML, which allows neither surrogate pairs nor bare controls. */
static bool encode_body(Arena *arena, const Value *body, Str *out, Error *err) {
    Buf json = {.arena = arena}, safe = {.arena = arena};
    if (!json_write(&json, body, &(JsonStyle){.keep_unicode = true}, err))
        return false;
    for (Str rest = buf_str(&json); rest.len;) {
        uint32_t code = utf8_next(&rest);
        if (utf8_is_stray_byte(code))
            return fail(err, "the object has text that is not UTF-8");
        if (code >= 0x7F && code <= 0xFFFF)
            buf_format(&safe, "\\u%04x", code);
        else
            utf8_add(&safe, code);
    }
    *out = buf_str(&safe);
    return true;
}

static bool prepare(Arena *arena, const Kube *kube, const KubeRequest *request, HttpRequest *http,
                    Error *err) {
    const Connection *connection = &kube->connection;
    *http = (HttpRequest){.url = str_format(arena, "%s%s", connection->server, request->path).ptr,
                          .method = request->method,
                          .stream = request->stream,
                          .pool = kube->pool,
                          .tls_server_name = connection->tls_server_name,
                          .proxy = connection->proxy,
                          .user = connection->user,
                          .password = connection->password,
                          .timeout = request->timeout > 0 ? request->timeout : connection->timeout,
                          .deadline = request->deadline,
                          .send_basic_auth_unasked = true,
                          .skip_verification = connection->skip_verification,
                          .skip_proxy = http_is_loopback(connection->server),
                          .socks_proxy_resolves = true,
                          .skip_fence = true,
                          .skip_redirects = true,
                          .send_only_once = true};
    http_add_header(arena, http, "User-Agent", "muster/" MUSTER_VERSION);
    http_add_header(arena, http, "Accept", request->accept ? request->accept : "application/json");
    if (request->body)
        http_add_header(arena, http, "Content-Type",
                        request->content_type ? request->content_type : "application/json");
    return (!request->body || encode_body(arena, request->body, &http->body, err)) &&
           material_read(arena, connection->authorities, &http->authorities_pem, err) &&
           (http->authorities_pem.len || !connection->authorities.path ||
            fail(err, "%s holds no certificate", connection->authorities.path)) &&
           add_impersonation(arena, http, &connection->as, err);
}

static bool send_once(Arena *arena, const Kube *kube, const KubeRequest *request,
                      const Credentials *credentials, HttpResponse *answer, Error *err) {
    HttpRequest http;
    if ((request->method && kube->guard.allows && !kube->guard.allows(kube->guard.context, err)) ||
        !prepare(arena, kube, request, &http, err))
        return false;
    http.certificate_pem = credentials->certificate;
    http.key_pem = credentials->key;
    if (credentials->token.len)
        http_add_header(arena, &http, "Authorization",
                        str_format(arena, "Bearer %s", credentials->token.ptr).ptr);
    if (http_send(arena, &http, answer, err))
        return true;
    if (err->kind != ERROR_GENERAL)
        return false;
    err->kind = ERROR_UNREACHABLE;
    return fail_context(err, "cannot reach the cluster at %s",
                        http_public_url(arena, kube->connection.server));
}

bool kube_pause(double seconds, double deadline, Error *err) {
    if (deadline > 0)
        seconds = MIN(seconds, deadline - monotonic_seconds());
    return interruptible_sleep(seconds, err) && deadline_check(deadline, err);
}

/* After 429 nothing was done, so even a write may be repeated. */
static bool invites_retry(const KubeRequest *request, const HttpResponse *answer) {
    return answer->status == KUBE_STATUS_BUSY || (answer->status >= 500 && !request->method &&
                                                  http_header(answer->headers, "Retry-After"));
}

static bool send_patiently(Arena *arena, const Kube *kube, const KubeRequest *request,
                           HttpResponse *answer, Error *err) {
    bool renewed = false;
    Credentials credentials = {0};
    for (int attempt = 0;; attempt++) {
        if (!credentials_get(arena, &kube->connection, kube->credentials, &credentials, err) ||
            !send_once(arena, kube, request, &credentials, answer, err))
            return false;
        if (answer->status == 401 && credentials.issue && !renewed) {
            renewed = true;
            continue;
        }
        if (attempt >= RETRY_LIMIT || !invites_retry(request, answer))
            return true;
        credentials = (Credentials){0};
        if (!kube_pause(http_retry_delay(attempt, answer), request->deadline, err))
            return false;
    }
}

/* The status 500 is also the answer to an apply that does not fit the schema. The server passes
 * on etcd's words with no reason of its own. */
static bool is_storage_unwell(const Value *status) {
    return str_is(kube_text(status, "reason"), "ServerTimeout") ||
           str_contains_any(kube_text(status, "message"),
                            WORDS("etcdserver: leader changed", "etcdserver: no leader",
                                  "etcdserver: request timed out",
                                  "etcdserver: too many requests"));
}

static ErrorKind kind_of_refusal(int code, const Value *status) {
    switch (code) {
    case 401:
    case 403:
        return ERROR_FORBIDDEN;
    case 404:
        return ERROR_NOT_FOUND;
    case 409:
        return ERROR_CONFLICT;
    case 500:
        return is_storage_unwell(status) ? ERROR_UNREACHABLE : ERROR_GENERAL;
    case KUBE_STATUS_BUSY:
    case 502:
    case 503:
    case 504:
        return ERROR_UNREACHABLE;
    default:
        return ERROR_GENERAL;
    }
}

void kube_set_refusal(Error *err, int code, const Value *status) {
    Str message = kube_text(status, "message");
    /* That message starts by quoting the whole object, which may be a Secret. */
    size_t cause = str_find_last(message, S("strict decoding error: "));
    if (cause != STR_NOT_FOUND)
        message = str_skip(message, cause);
    /* That one ends by quoting the value of the wrong type. */
    if (str_contains(message, S("Kind=Secret)")))
        message = str_slice(message, 0, str_find(message, S(", got ")));
    ErrorKind kind = kind_of_refusal(code, status);
    if (code == 401)
        error_set(err, kind, (Pos){0}, "the cluster did not accept the credentials (Unauthorized)");
    else if (message.len)
        error_set(err, kind, (Pos){0}, "%.*s", STR_ARG(message));
    else
        error_set(err, kind, (Pos){0}, "the cluster answered with status %d", code);
}

/* Each is `299 - "TEXT"`. */
static void pass_on_warnings(Arena *arena, HttpHeaders headers) {
    for (size_t i = 0; i < headers.count; i++) {
        Str text = str_from(headers.items[i].value);
        if (str_equal_folded(str_from(headers.items[i].name), S("Warning")) &&
            str_take_prefix(&text, S("299 - \"")) && str_take_suffix(&text, S("\"")))
            warning("the cluster warns: %s", str_replace(arena, text, S("\\\""), S("\"")).ptr);
    }
}

static bool exchange(Arena *arena, Kube *kube, const KubeRequest *request, KubeResponse *response,
                     Error *err) {
    SCRATCH(scratch);
    HttpResponse answer;
    *response = (KubeResponse){0};
    if (!send_patiently(scratch, kube, request, &answer, err))
        return false;
    pass_on_warnings(scratch, answer.headers);
    response->status = answer.status;
    bool is_object = json_parse(arena, answer.body, (JsonSource){0}, &response->body,
                                &(Error){.arena = scratch}) &&
                     value_is(response->body, VALUE_MAP);
    if (http_succeeded(&answer))
        return is_object || request->stream.receive ||
               fail(err, "the answer of %s is not a Kubernetes object",
                    http_public_url(scratch, answer.url));
    kube_set_refusal(err, answer.status, is_object ? response->body : NULL);
    Str quoted = str_slice(str_trim(answer.body), 0, QUOTED_ANSWER_LIMIT);
    if (!is_object && quoted.len)
        error_set(err, err->kind, (Pos){0}, "%s: %.*s", err->message.ptr, STR_ARG(quoted));
    return false;
}

bool kube_send(Arena *arena, Kube *kube, const KubeRequest *request, KubeResponse *response,
               Error *err) {
    const double pause_seconds = 1;
    bool may_repeat = kube->outlasts_outages && !request->stream.receive && stop_fd() >= 0;
    while (!exchange(arena, kube, request, response, err))
        if (!may_repeat || err->kind != ERROR_UNREACHABLE ||
            !kube_pause(pause_seconds, request->deadline, &(Error){.arena = arena}))
            return false;
    return true;
}
