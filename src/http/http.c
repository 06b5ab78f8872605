#include "http/http.h"

#include "base/credentials.h"
#include "base/file.h"
#include "http/fence.h"
#include "http/transfer.h"
#include "http/url.h"

#include <math.h>
#include <stdlib.h>
#include <unistd.h>

static void handle_close(CURL **handle) {
    if (*handle)
        libcurl.easy_cleanup(*handle);
}

const char *http_header(HttpHeaders headers, const char *name) {
    for (size_t i = 0; i < headers.count; i++)
        if (str_equal_folded(str_from(headers.items[i].name), str_from(name)))
            return headers.items[i].value;
    return NULL;
}

void http_add_header(Arena *arena, HttpRequest *request, const char *name, const char *value) {
    if (value)
        vec_push(arena, &request->headers, (HttpHeader){name, value});
}

/* One request of a chain of redirects. */
typedef struct {
    Arena *arena;
    const HttpRequest *request;
    HttpResponse *response;
    const char *url, *method;
    Str payload;
    CURL *handle;
    bool is_redirect, stream_ended;
    int times_sent;
    Buf body;
    size_t header_bytes;
    Error problem; /* why a callback gave up */
} Hop;

static long status_of(CURL *handle) {
    long status = 0;
    libcurl.easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &status);
    return status;
}

static bool is_fenced(const Hop *hop) {
    return !hop->request->skip_fence && fence_is_up();
}

static bool keep_body(Hop *hop, Str bytes) {
    const HttpStream *stream = &hop->request->stream;
    if (stream->receive && status_of(hop->handle) / 100 == 2) {
        hop->stream_ended = hop->stream_ended || !stream->receive(stream->context, bytes);
        return !hop->stream_ended;
    }
    if (hop->request->output_fd)
        return fd_write_all(*hop->request->output_fd, bytes, "the download", &hop->problem);
    size_t limit = hop->request->body_limit ? hop->request->body_limit
                   : is_fenced(hop)         ? FENCED_BODY_LIMIT
                                            : HTTP_BODY_LIMIT;
    if (bytes.len > limit - hop->body.len)
        return fail(&hop->problem, "the answer is larger than %zu MiB", limit >> 20);
    buf_add(&hop->body, bytes);
    return true;
}

static bool keep_header(Hop *hop, Str line) {
    Arena *arena = hop->arena;
    HttpResponse *response = hop->response;
    hop->header_bytes += line.len;
    if (hop->header_bytes > HTTP_HEADER_LIMIT)
        return fail(&hop->problem, "the headers are larger than %d MiB", HTTP_HEADER_LIMIT >> 20);
    Str name, value, word;
    if (str_starts_with(line, S("HTTP/"))) {
        /* What came before was a proxy's answer or a demand for credentials. */
        response->headers = (HttpHeaders){0};
        str_next_word(&line, &word);
        str_next_word(&line, &word);
        response->reason = str_to_c(arena, str_trim(line));
    } else if (str_cut(line, S(":"), &name, &value)) {
        value = str_copy(arena, str_trim(value));
        vec_push(arena, &response->headers, (HttpHeader){str_to_c(arena, name), value.ptr});
        if (str_equal_folded(name, S("Set-Cookie")))
            vec_push(arena, &response->cookies, value);
    }
    return true;
}

static size_t receive_body(char *bytes, UNUSED size_t one, size_t count, void *hop) {
    return keep_body(hop, (Str){bytes, count}) ? count : 0;
}

static size_t receive_header(char *bytes, UNUSED size_t one, size_t count, void *hop) {
    return keep_header(hop, (Str){bytes, count}) ? count : 0;
}

/* libcurl sends a request again when a connection that it had kept dies before the answer. */
static int refuse_repeat(void *context, UNUSED char *remote_address, UNUSED char *local_address,
                         UNUSED int remote_port, UNUSED int local_port) {
    Hop *hop = context;
    if (hop->times_sent++ == 0)
        return CURL_PREREQFUNC_OK;
    error_set(&hop->problem, ERROR_GENERAL, (Pos){0}, "the connection ended before the answer");
    return CURL_PREREQFUNC_ABORT;
}

static curl_socket_t open_fenced(void *context, UNUSED curlsocktype purpose,
                                 struct curl_sockaddr *address) {
    Hop *hop = context;
    return fence_check_address(&address->addr, &hop->problem)
               ? socket(address->family, address->socktype | SOCK_CLOEXEC, address->protocol)
               : CURL_SOCKET_BAD;
}

static bool set_fence(CURL *handle, Hop *hop, Error *err) {
    if (!is_fenced(hop))
        return true;
    libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR, "http,https");
    libcurl.easy_setopt(handle, CURLOPT_OPENSOCKETFUNCTION, open_fenced);
    libcurl.easy_setopt(handle, CURLOPT_OPENSOCKETDATA, hop);
    return fence_check_request(hop->request, err);
}

static bool only_reads(const Hop *hop) {
    return str_is_one_of(str_from(hop->method), WORDS("GET", "HEAD"));
}

static bool has_other_name(const Hop *hop) {
    return hop->request->tls_server_name && http_same_origin(hop->url, hop->request->url) &&
           str_equal_folded(split_url(hop->url).scheme, S("https://"));
}

static bool may_send(const Hop *hop, const HttpHeader *header) {
    Str name = str_from(header->name);
    if (header->is_credential || str_equal_folded(name, S("Authorization")) ||
        str_equal_folded(name, S("Cookie")) || str_equal_folded(name, S("Host")))
        if (!http_same_origin(hop->url, hop->request->url))
            return false;
    if (hop->request->body.ptr && !hop->payload.ptr &&
        (str_equal_folded(name, S("Content-Type")) || str_equal_folded(name, S("Content-Length"))))
        return false;
    return !(hop->is_redirect && header->first_request_only);
}

static struct curl_slist *list_prepend(Arena *arena, struct curl_slist *list, Str line) {
    struct curl_slist *link = arena_one(arena, struct curl_slist);
    *link = (struct curl_slist){(char *)line.ptr, list};
    return link;
}

static bool set_headers(Arena *arena, CURL *handle, const Hop *hop, Error *err) {
    /* Many servers never answer the "Expect" that libcurl adds to a large body. */
    struct curl_slist *list = list_prepend(arena, NULL, S("Expect:"));
    /* libcurl would call an absent body a form. A header of the request wins over this. */
    if (!hop->payload.ptr)
        list = list_prepend(arena, list, S("Content-Type:"));
    if (has_other_name(hop))
        list = list_prepend(arena, list,
                            str_format(arena, "Host: %.*s", STR_ARG(split_url(hop->url).host)));
    for (size_t i = hop->request->headers.count; i-- > 0;) {
        const HttpHeader *header = &hop->request->headers.items[i];
        if (strpbrk(header->name, "\r\n:") || strpbrk(header->value, "\r\n"))
            return fail(err, "the header %s has a character that HTTP forbids", header->name);
        if (!may_send(hop, header))
            continue;
        /* A semicolon is libcurl's way to send an empty value. */
        Str line =
            str_format(arena, *header->value ? "%s: %s" : "%s;%s", header->name, header->value);
        list = list_prepend(arena, list, line);
    }
    libcurl.easy_setopt(handle, CURLOPT_HTTPHEADER, list);
    return true;
}

static void set_credentials(CURL *handle, const HttpRequest *request) {
    if (request->user) {
        libcurl.easy_setopt(handle, CURLOPT_USERNAME, request->user);
        libcurl.easy_setopt(handle, CURLOPT_PASSWORD, request->password ? request->password : "");
    }
    if (request->use_gssapi)
        libcurl.easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_NEGOTIATE);
    else if (request->user && !request->send_basic_auth_unasked)
        libcurl.easy_setopt(handle, CURLOPT_HTTPAUTH, CURLAUTH_BASIC | CURLAUTH_DIGEST);
}

/* Where the Debian, Red Hat, SUSE, Arch and Alpine families keep their certificates. */
static const char *system_authorities(void) {
    for (const char *const *bundle =
             WORDS("/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt",
                   "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem", "/etc/ssl/ca-bundle.pem",
                   "/etc/ssl/cert.pem", "/.muster/ca-certificates.crt");
         *bundle; bundle++)
        if (file_is_regular(*bundle))
            return *bundle;
    return NULL;
}

static void set_pem(CURL *handle, CURLoption option, Str pem) {
    if (pem.len)
        libcurl.easy_setopt(handle, option,
                            &(struct curl_blob){(void *)pem.ptr, pem.len, CURL_BLOB_COPY});
}

static void set_certificates(CURL *handle, const HttpRequest *request) {
    set_pem(handle, CURLOPT_SSLCERT_BLOB, request->certificate_pem);
    set_pem(handle, CURLOPT_SSLKEY_BLOB, request->key_pem);
    set_pem(handle, CURLOPT_CAINFO_BLOB, request->authorities_pem);
    libcurl.easy_setopt(handle, CURLOPT_SSLCERT, request->client_certificate);
    libcurl.easy_setopt(handle, CURLOPT_SSLKEY, request->client_key);
    const char *file = getenv("SSL_CERT_FILE"), *folder = getenv("SSL_CERT_DIR");
    if (request->authorities_pem.len) {
        file = folder = NULL;
    } else if (request->ca_path) {
        file = file_is_folder(request->ca_path) ? NULL : request->ca_path;
        folder = file ? NULL : request->ca_path;
    } else {
        file = file ? file : system_authorities();
        folder = folder ? folder : "/etc/ssl/certs";
    }
    libcurl.easy_setopt(handle, CURLOPT_CAINFO, file);
    libcurl.easy_setopt(handle, CURLOPT_CAPATH, folder);
}

/* NULL leaves the choice to libcurl, which also reads ALL_PROXY, and no_proxy. */
static const char *choose_proxy(const Hop *hop) {
    if (hop->request->proxy || hop->request->skip_proxy)
        return hop->request->proxy ? hop->request->proxy : "";
    Str scheme = split_url(hop->url).scheme;
    /* libcurl by itself would pass over HTTP_PROXY, which Python and Go read. */
    if (str_equal_folded(scheme, S("http://")))
        return getenv("http_proxy") ? NULL : getenv("HTTP_PROXY");
    const char *secure = getenv(getenv("https_proxy") ? "https_proxy" : "HTTPS_PROXY");
    return str_equal_folded(scheme, S("https://")) && secure && *secure ? secure : NULL;
}

static void set_proxy(CURL *handle, const Hop *hop) {
    const char *proxy = choose_proxy(hop);
    Str address = str_from(proxy);
    if (hop->request->socks_proxy_resolves && str_take_prefix(&address, S("socks5://")))
        proxy = str_format(hop->arena, "socks5h://%s", address.ptr).ptr;
    libcurl.easy_setopt(handle, CURLOPT_PROXY, proxy);
    if (hop->request->proxy)
        libcurl.easy_setopt(handle, CURLOPT_NOPROXY, "");
}

/* libcurl verifies the name in the URL, so another name goes there and is routed to the host. */
static void set_url(CURL *handle, const Hop *hop) {
    libcurl.easy_setopt(handle, CURLOPT_URL, hop->url);
    if (!has_other_name(hop))
        return;
    UrlParts parts = split_url(hop->url);
    Str host = url_host_name(parts.host), port = str_skip(parts.host, host.len);
    Str url = str_format(hop->arena, "https://%s%.*s%s", hop->request->tls_server_name,
                         STR_ARG(port), parts.path.ptr);
    Str route = str_format(hop->arena, "::%.*s:", STR_ARG(host));
    libcurl.easy_setopt(handle, CURLOPT_URL, url.ptr);
    libcurl.easy_setopt(handle, CURLOPT_CONNECT_TO, list_prepend(hop->arena, NULL, route));
}

static void set_connection(CURL *handle, const HttpRequest *request) {
    double timeout = request->timeout > 0 ? MIN(request->timeout, 86400) : 60;
    libcurl.easy_setopt(handle, CURLOPT_CONNECTTIMEOUT_MS, (long)ceil(timeout * 1000));
    libcurl.easy_setopt(handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    libcurl.easy_setopt(handle, CURLOPT_LOW_SPEED_TIME, (long)ceil(timeout));
    libcurl.easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
    libcurl.easy_setopt(handle, CURLOPT_SSL_VERIFYPEER, request->skip_verification ? 0L : 1L);
    libcurl.easy_setopt(handle, CURLOPT_SSL_VERIFYHOST, request->skip_verification ? 0L : 2L);
    libcurl.easy_setopt(handle, CURLOPT_SSL_CIPHER_LIST, request->ciphers);
    libcurl.easy_setopt(handle, CURLOPT_UNIX_SOCKET_PATH, request->unix_socket);
    if (request->use_netrc)
        libcurl.easy_setopt(handle, CURLOPT_NETRC, (long)CURL_NETRC_OPTIONAL);
}

static void set_method(CURL *handle, Hop *hop) {
    Str method = str_from(hop->method);
    if (hop->payload.ptr || str_is_one_of(method, WORDS("POST", "PUT", "PATCH"))) {
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)hop->payload.len);
        libcurl.easy_setopt(handle, CURLOPT_POSTFIELDS, hop->payload.ptr ? hop->payload.ptr : "");
    }
    if (str_is(method, "HEAD"))
        libcurl.easy_setopt(handle, CURLOPT_NOBODY, 1L);
    else if (hop->payload.ptr || !str_is(method, "GET"))
        libcurl.easy_setopt(handle, CURLOPT_CUSTOMREQUEST, hop->method);
    /* A password is sent by repeating a request that the server refused. */
    const HttpRequest *request = hop->request;
    if (request->send_only_once && !only_reads(hop) && !request->user && !request->use_gssapi) {
        hop->times_sent = 0;
        libcurl.easy_setopt(handle, CURLOPT_PREREQFUNCTION, refuse_repeat);
        libcurl.easy_setopt(handle, CURLOPT_PREREQDATA, hop);
    }
}

static bool prepare(CURL *handle, Hop *hop, Error *err) {
    const HttpRequest *request = hop->request;
    libcurl.easy_reset(handle);
    if (libcurl.easy_setopt(handle, CURLOPT_PROTOCOLS_STR,
                            hop->is_redirect ? "http,https" : "http,https,ftp,file") != CURLE_OK)
        return fail(err, "libcurl 7.85 or later is needed");
    hop->body.len = 0;
    if (request->output_fd &&
        (ftruncate(*request->output_fd, 0) < 0 || lseek(*request->output_fd, 0, SEEK_SET) < 0))
        return fail_errno(err, "cannot write the download");
    set_url(handle, hop);
    libcurl.easy_setopt(handle, CURLOPT_WRITEFUNCTION, receive_body);
    libcurl.easy_setopt(handle, CURLOPT_WRITEDATA, hop);
    libcurl.easy_setopt(handle, CURLOPT_HEADERFUNCTION, receive_header);
    libcurl.easy_setopt(handle, CURLOPT_HEADERDATA, hop);
    if (!request->stream.receive)
        libcurl.easy_setopt(handle, CURLOPT_BUFFERSIZE, 256L << 10);
    /* A comment line turns cookies on. CURLOPT_COOKIEFILE would leak at each reset in 7.88. */
    libcurl.easy_setopt(handle, CURLOPT_COOKIELIST, "#");
    libcurl.easy_setopt(handle, CURLOPT_ACCEPT_ENCODING, "identity");
    libcurl.easy_setopt(handle, CURLOPT_HTTP_CONTENT_DECODING, (long)!request->skip_decompression);
    set_connection(handle, request);
    set_certificates(handle, request);
    set_proxy(handle, hop);
    set_method(handle, hop);
    if (http_same_origin(hop->url, request->url))
        set_credentials(handle, request);
    return set_fence(handle, hop, err) && set_headers(hop->arena, handle, hop, err);
}

static bool is_cut_off(CURLcode code) {
    switch (code) {
    case CURLE_COULDNT_CONNECT:
    case CURLE_SSL_CONNECT_ERROR:
    case CURLE_SEND_ERROR:
    case CURLE_RECV_ERROR:
    case CURLE_GOT_NOTHING:
    case CURLE_PARTIAL_FILE:
    case CURLE_HTTP2:
    case CURLE_HTTP2_STREAM:
        return true;
    default:
        return false;
    }
}

static bool perform(const Line *line, CURL *handle, Hop *hop, Error *err) {
    char *reason = arena_array(hop->arena, char, CURL_ERROR_SIZE), *next = NULL;
    libcurl.easy_setopt(handle, CURLOPT_ERRORBUFFER, reason);
    CURLcode code;
    bool has_ended = line_transfer(line, handle, hop->request->deadline, &code, err);
    hop->response->may_have_arrived = hop->times_sent > 0;
    if (!has_ended)
        return false;
    hop->response->was_cut_off = is_cut_off(code) || hop->times_sent > 1;
    if (hop->problem.message.ptr)
        return fail(err, "%s", hop->problem.message.ptr);
    long cause = 0;
    libcurl.easy_getinfo(handle, CURLINFO_OS_ERRNO, &cause);
    if (code == CURLE_COULDNT_CONNECT && cause)
        return fail(err, "[Errno %ld] %s", cause, strerrordesc_np((int)cause));
    if (code != CURLE_OK && !hop->stream_ended)
        return fail(err, "%s%s",
                    code == CURLE_PEER_FAILED_VERIFICATION ? "certificate verify failed: "
                    : code == CURLE_PARTIAL_FILE           ? "Incomplete read: "
                                                           : "",
                    *reason ? urls_mask(hop->arena, str_from(reason)).ptr
                            : libcurl.easy_strerror(code));
    libcurl.easy_getinfo(handle, CURLINFO_REDIRECT_URL, &next);
    HttpResponse *response = hop->response;
    response->status = response->reason ? (int)status_of(handle) : 0;
    response->body = buf_str(&hop->body);
    response->url = hop->url;
    response->location = next ? str_to_c(hop->arena, str_from(next)) : NULL;
    return true;
}

/* Turns the hop into the next one, if the answer is a redirect to follow. */
static bool follow_redirect(Hop *hop) {
    int status = hop->response->status;
    bool repeats = status == 307 || status == 308;
    if (!hop->response->location || hop->request->skip_redirects ||
        !(repeats || (status >= 301 && status <= 303)))
        return false;
    if (!repeats)
        hop->payload = (Str){0};
    if (!repeats && !only_reads(hop) && (status != 301 || strcmp(hop->method, "POST") == 0))
        hop->method = "GET";
    if (hop->request->send_only_once && !only_reads(hop))
        return false;
    hop->url = hop->response->location;
    hop->is_redirect = true;
    return true;
}

bool http_send(Arena *arena, const HttpRequest *request, HttpResponse *response, Error *err) {
    if (!libcurl_load(err))
        return false;
    SCOPED(line_release) Line line = line_take(request->pool);
    SCOPED(handle_close) CURL *handle = libcurl.easy_init();
    if (!handle || !line.multi)
        return fail(err, "cannot start libcurl");
    *response = (HttpResponse){0};
    Hop hop = {.arena = arena,
               .request = request,
               .response = response,
               .handle = handle,
               .url = request->url,
               .method = request->method ? request->method : "GET",
               .payload = request->body,
               .body = {.arena = arena},
               .problem = {.arena = arena}};
    for (int redirects = 0; redirects <= HTTP_REDIRECT_LIMIT; redirects++) {
        if (!prepare(handle, &hop, err) || !perform(&line, handle, &hop, err))
            return false;
        if (!follow_redirect(&hop))
            return true;
    }
    return fail(err, "more than %d redirects", HTTP_REDIRECT_LIMIT);
}

bool http_get(Arena *arena, const HttpRequest *request, HttpResponse *response, Error *err) {
    return http_send(arena, request, response, err) ||
           fail_context(err, "cannot fetch %s", http_public_url(arena, request->url));
}
