#include "module/network/web.h"

#include "base/interrupt.h"
#include "base/path.h"
#include "value/convert.h"

#include <time.h>

const ArgSpec web_args[] = {
    ARG_STR(WebArgs, url, .required = true, .help = "An http, https, ftp or file address."),
    ARG_STR(WebArgs, url_username, .aliases = WORDS("user", "username"),
            .help = "The user for Basic or Digest authentication."),
    ARG_STR(WebArgs, url_password, .aliases = WORDS("password"), .secret = true,
            .help = "That user's password."),
    ARG_BOOL(WebArgs, force_basic_auth, .fallback = "no",
             .help = "Send them without waiting for the server to ask."),
    ARG_BOOL(WebArgs, use_netrc, .fallback = "yes", .help = "Look for credentials in ~/.netrc."),
    ARG_BOOL(WebArgs, use_gssapi, .fallback = "no",
             .help = "Must be off: the agent has no Kerberos."),
    ARG_MAP(WebArgs, headers, .unlogged = true, .help = "More request headers, by name."),
    ARG_STRINGS(WebArgs, unredirected_headers, .help = "Headers that no redirect gets."),
    ARG_STR(WebArgs, http_agent, .fallback = WEB_AGENT, .help = "The User-Agent header."),
    ARG_BOOL(WebArgs, force, .fallback = "no",
             .help = "Ask for a fresh copy, however new `dest` is."),
    ARG_BOOL(WebArgs, decompress, .fallback = "yes", .help = "Undo a gzip Content-Encoding."),
    ARG_BOOL(WebArgs, use_proxy, .fallback = "yes", .help = "Use the environment's proxies."),
    ARG_BOOL(WebArgs, validate_certs, .fallback = "yes",
             .help = "Verify the server's certificate."),
    ARG_PATH(WebArgs, client_cert, .help = "A PEM file that identifies the client."),
    ARG_PATH(WebArgs, client_key, .help = "Its key, if that is in another file."),
    ARG_STRINGS(WebArgs, ciphers, .help = "The ciphers to allow, by OpenSSL's names."),
    {0},
};

static bool is_unredirected(const WebArgs *args, Str name) {
    for (size_t i = 0; i < args->unredirected_headers.count; i++)
        if (str_equal_folded(args->unredirected_headers.items[i], name))
            return true;
    return false;
}

static void add_default(Arena *arena, HttpHeaders *headers, const char *name, const char *value) {
    if (!http_header(*headers, name))
        vec_push(arena, headers, (HttpHeader){name, value});
}

static const char *http_date(Arena *arena, time_t moment) {
    char text[64];
    strftime(text, sizeof text, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&moment, &(struct tm){0}));
    return str_to_c(arena, str_from(text));
}

static HttpHeaders headers_of(Arena *arena, const WebArgs *args, const FileState *copy) {
    HttpHeaders headers = {0};
    for (size_t i = 0; i < map_count(args->headers); i++) {
        MapEntry entry = args->headers->entries[i];
        Str name = value_to_str(arena, entry.key);
        vec_push(arena, &headers,
                 (HttpHeader){name.ptr, value_to_str(arena, entry.value).ptr,
                              is_unredirected(args, name)});
    }
    add_default(arena, &headers, "User-Agent", args->http_agent);
    if (args->force)
        add_default(arena, &headers, "Cache-Control", "no-cache");
    else if (copy && S_ISREG(copy->info.st_mode))
        add_default(arena, &headers, "If-Modified-Since", http_date(arena, copy->info.st_mtime));
    return headers;
}

bool web_prepare(Task *task, const WebArgs *args, const FileState *copy, HttpRequest *request,
                 Error *err) {
    if (args->use_gssapi)
        return fail(err, "use_gssapi is not supported: the agent has no Kerberos");
    *request = (HttpRequest){
        .url = str_to_c(task->arena, str_trim(str_from(args->url))),
        .headers = headers_of(task->arena, args, copy),
        .user = args->url_username && *args->url_username ? args->url_username : NULL,
        .password = args->url_password,
        .client_certificate = args->client_cert,
        .client_key = args->client_key,
        .ciphers = args->ciphers.count ? str_join(task->arena, args->ciphers, S(":")).ptr : NULL,
        .send_basic_auth_unasked = args->force_basic_auth,
        .use_netrc = args->use_netrc,
        .skip_verification = !args->validate_certs,
        .skip_proxy = !args->use_proxy,
        .skip_decompression = !args->decompress,
    };
    /* libcurl would guess at plain HTTP. */
    if (!strstr(request->url, ":/"))
        return fail(err, "unknown url type: '%s'", request->url);
    return task_need_libraries(task, err);
}

bool web_send(Task *task, const HttpRequest *request, HttpResponse *response, Error *err) {
    double start = monotonic_seconds();
    bool answered = http_send(task->arena, request, response, err);
    task_set_int(task, "elapsed", (int64_t)(monotonic_seconds() - start));
    if (answered)
        return true;
    *response = (HttpResponse){.status = HTTP_NO_ANSWER, .url = request->url, .body = S("")};
    return fail(err, "Request failed: <urlopen error %s>", err->message.ptr);
}

const char *web_summary(Arena *arena, const HttpResponse *response) {
    if (!http_succeeded(response))
        return str_format(arena, "HTTP Error %d: %s", response->status, response->reason).ptr;
    const char *length = http_header(response->headers, "Content-Length");
    return str_format(arena, "OK (%s bytes)", length ? length : "unknown").ptr;
}

Str web_header_parameter(const HttpResponse *response, const char *header, const char *parameter) {
    Str rest = str_from(http_header(response->headers, header)), skipped, name, value;
    while (str_cut(rest, S(";"), &skipped, &rest) && str_cut(rest, S("="), &name, &rest)) {
        rest = str_trim(rest);
        bool quoted = str_take_prefix(&rest, S("\""));
        value = str_slice(rest, 0, str_find(rest, quoted ? S("\"") : S(";")));
        if (str_equal_folded(str_trim(name), str_from(parameter)))
            return str_trim(value);
        rest = str_skip(rest, value.len);
    }
    return (Str){0};
}

static const char *file_name(Arena *arena, Str path) {
    Str name = str_skip(path, str_find_last(path, S("/")) + 1);
    return str_is_one_of(name, WORDS("", ".", "..")) ? "index.html" : str_to_c(arena, name);
}

const char *web_url_name(Arena *arena, const char *url) {
    return file_name(arena, http_last_name(url));
}

bool web_name_in_folder(Arena *arena, const HttpResponse *response, FileState *file, Error *err) {
    if (!S_ISDIR(file->info.st_mode))
        return true;
    Str suggested = web_header_parameter(response, "Content-Disposition", "filename");
    const char *name =
        suggested.len ? file_name(arena, suggested) : web_url_name(arena, response->url);
    return file_observe(arena, path_join(arena, file->path, name), LINK_ITSELF, file, err);
}
