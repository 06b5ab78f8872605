#include "cli/plan/remote/client.h"

#include "base/encoding.h"
#include "base/file.h"
#include "base/utf8.h"
#include "cli/plan/remote/decode.h"
#include "value/json.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

/* A dry run answers only at its end. */
enum { LONGEST_WAIT_SECONDS = 3600 };

static bool read_token(Remote *remote, Str *token, Error *err) {
    const char *file = remote->options.token_file;
    *token = str_from(getenv("MUSTER_TOKEN"));
    if (file && !file_read(remote->arena, file, token, err))
        return false;
    Str rest = *token = str_trim(utf8_skip_bom(*token));
    str_take_while(&rest, isgraph);
    return (!rest.len && (token->len || !file)) ||
           fail_usage(err, "%s must hold one token and nothing else", file ? file : "MUSTER_TOKEN");
}

static bool check_url(Str url, Error *err) {
    if (!str_take_prefix(&url, S("https://")) && !str_take_prefix(&url, S("http://")))
        return fail_usage(err, "--server takes a URL such as https://muster.example.com");
    if (str_has_byte(url, '@'))
        return fail_usage(err, "--server takes no user or password: set MUSTER_TOKEN");
    return (url.len && !str_has_byte(url, '?') && !str_has_byte(url, '#')) ||
           fail_usage(err, "--server takes the server's own address, with no query");
}

bool remote_connect(Remote *remote, Error *err) {
    Arena *arena = remote->arena;
    Str url = str_trim(str_from(remote->options.url)), token;
    while (str_take_suffix(&url, S("/")) || str_take_suffix(&url, S("/api/v1")))
        ;
    remote->url = str_copy(arena, url);
    if (!check_url(url, err) || !read_token(remote, &token, err))
        return false;
    bool is_near = http_is_loopback(remote->url.ptr);
    if (!is_near && str_starts_with(url, S("http://")))
        return fail_usage(err,
                          "%s is not this machine, so use https: a token is not sent in the "
                          "clear",
                          remote->url.ptr);
    remote->basis = (HttpRequest){.pool = http_pool_new(arena),
                                  .ca_path = remote->options.ca_file,
                                  .skip_proxy = is_near,
                                  .skip_redirects = true,
                                  .send_only_once = true};
    vec_push(arena, &remote->basis.headers, ((HttpHeader){"Content-Type", "application/json"}));
    if (token.len)
        vec_push(
            arena, &remote->basis.headers,
            ((HttpHeader){"Authorization", str_format(arena, "Bearer %.*s", STR_ARG(token)).ptr,
                          .is_credential = true}));
    return true;
}

Buf address_fixed(Arena *arena, const char *text) {
    Buf path = {.arena = arena};
    buf_add_c(&path, text);
    return path;
}

Buf address_of_plan(Arena *arena, Str name, const char *rest) {
    Buf path = address_fixed(arena, "/plans/");
    percent_encode_except(&path, name, S(""));
    buf_add_c(&path, rest);
    return path;
}

HttpRequest remote_request(Arena *arena, const Remote *remote, Str path) {
    HttpRequest request = remote->basis;
    request.url = str_format(arena, "%s/api/v1%s", remote->url.ptr, path.ptr).ptr;
    return request;
}

bool remote_fail(Remote *remote, int64_t status, const Value *error, Error *err) {
    enum { UNAUTHORIZED = 401, TOO_MANY = 429, BAD_GATEWAY = 502 };
    Str message = decode_text(error, "error");
    ErrorKind kind =
        status >= BAD_GATEWAY || status == TOO_MANY ? ERROR_UNREACHABLE : ERROR_GENERAL;
    if (!message.len)
        return fail_as(err, kind, (Pos){0}, "%s answered with the status %" PRId64, remote->url.ptr,
                       status);
    return fail_as(err, kind, (Pos){0}, "%s%s", message.ptr,
                   status == UNAUTHORIZED ? " (MUSTER_TOKEN or --token-file gives the token)" : "");
}

bool remote_check(Remote *remote, const HttpResponse *response, Error *err) {
    const Value *body;
    if (response->status / 100 == 2)
        return true;
    if (!json_parse(remote->arena, response->body, (JsonSource){0}, &body, err))
        body = NULL;
    remote->service.problems = decode_problems(remote->arena, map_get(body, "problems"));
    return remote_fail(remote, response->status, body, err);
}

bool remote_call(Remote *remote, Arena *arena, const char *method, Buf path, const Value *body,
                 const Value **out, Error *err) {
    HttpRequest request = remote_request(arena, remote, buf_str(&path));
    HttpResponse response;
    Buf json = {.arena = arena};
    if (body && !json_write(&json, body, &(JsonStyle){.keep_unicode = true}, err))
        return false;
    request.method = method;
    if (body) {
        request.body = buf_str(&json);
        request.timeout = LONGEST_WAIT_SECONDS;
    }
    if (!http_send(arena, &request, &response, err)) {
        err->kind = err->kind == ERROR_INTERRUPTED ? err->kind : ERROR_UNREACHABLE;
        return fail_context(err, "no answer from %s", remote->url.ptr);
    }
    return remote_check(remote, &response, err) &&
           ((json_parse(arena, response.body, (JsonSource){0}, out, err) &&
             value_is(*out, VALUE_MAP)) ||
            fail(err, "%s does not answer as a muster server does", remote->url.ptr));
}
