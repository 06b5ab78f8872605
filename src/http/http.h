/* The HTTP client of the controller and the full agent. Any thread may use it. */
#pragma once

#include "base/error.h"

enum { HTTP_BODY_LIMIT = 512 << 20, HTTP_HEADER_LIMIT = 1 << 20, HTTP_REDIRECT_LIMIT = 10 };

typedef struct {
    const char *name, *value;
    bool first_request_only; /* no redirect gets it */
    bool is_credential;      /* like Authorization, it goes to no other scheme, host or port */
} HttpHeader;

typedef VEC(HttpHeader) HttpHeaders;

/* Keeps connections open from one request to the next, until `arena` ends. Threads may share it. */
typedef struct HttpPool HttpPool;
HttpPool *http_pool_new(Arena *arena);

/* Takes the body of a 2xx answer as it arrives. False ends the request, which is no failure. */
typedef struct {
    bool (*receive)(void *context, Str bytes);
    void *context;
} HttpStream;

/* Only `url` is required. Certificates are verified, proxies from the environment are used, and
 * redirects are followed. Credentials and cookies go to no other scheme, host or port. */
typedef struct {
    const char *url;
    const char *method; /* NULL means GET */
    Str body;           /* absent for none */
    HttpHeaders headers;
    const int *output_fd; /* a file that takes the answer's body, of any size; may be NULL */
    HttpStream stream;    /* optional */
    HttpPool *pool;       /* may be NULL */
    const char *client_certificate, *client_key;
    Str certificate_pem, key_pem, authorities_pem; /* in place of files */
    const char *tls_server_name; /* what the certificate must name, if not the URL's host */
    const char *proxy;           /* in place of the environment's */
    const char *user, *password; /* sent when the server asks for them */
    const char *ca_path, *ciphers, *unix_socket;
    double timeout;    /* seconds of silence; 0 means 60 */
    double deadline;   /* from `deadline_after`; then the request fails with ERROR_TIMEOUT */
    size_t body_limit; /* of the answer; 0 means HTTP_BODY_LIMIT */
    bool send_basic_auth_unasked, use_gssapi, use_netrc;
    bool skip_verification, skip_proxy, skip_redirects, skip_decompression;
    bool socks_proxy_resolves; /* socks5:// means socks5h://, as it does to Go's programs */
    bool skip_fence;           /* the process chose this address itself: see http/fence.h */
    /* A method other than GET or HEAD is not repeated, for a redirect or a dropped connection. */
    bool send_only_once;
} HttpRequest;

typedef struct {
    int status;           /* 0 for a file: URL */
    Str body;             /* NUL-terminated; empty with `output_fd` or if it was streamed */
    const char *reason;   /* as in "Not Found" */
    const char *url;      /* what gave this answer, after redirects */
    const char *location; /* where it redirects to, or NULL */
    HttpHeaders headers;
    StrList cookies;  /* each Set-Cookie on the way */
    bool was_cut_off; /* set with a failure: the connection was refused, reset or closed early */
    bool may_have_arrived; /* with `send_only_once`: a connection was made, and sending began */
} HttpResponse;

/* False only if no complete answer came: any status is a response. An interrupt or the thread's
 * Stop ends it at once. */
MUST_USE bool http_send(Arena *arena, const HttpRequest *request, HttpResponse *response,
                        Error *err);
/* The same, with the URL in the error. */
MUST_USE bool http_get(Arena *arena, const HttpRequest *request, HttpResponse *response,
                       Error *err);
/* 2xx, or a protocol that has no such status. */
static inline bool http_succeeded(const HttpResponse *response) {
    return response->status == 0 || response->status / 100 == 2;
}

/* Unless `value` is NULL. */
void http_add_header(Arena *arena, HttpRequest *request, const char *name, const char *value);
/* The value of the first header of that name, in any case, or NULL. */
const char *http_header(HttpHeaders headers, const char *name);
/* The last part of the URL's path, as it is written there; it may be empty. */
Str http_last_name(const char *url);
/* The URL for a message: without its user and password, and with a token in its query masked. */
const char *http_public_url(Arena *arena, const char *url);
/* Whether it starts with http:// or https://. */
bool http_is_web_url(const char *url);
/* Whether the URL's host is this machine, by "localhost" or a loopback address. */
bool http_is_loopback(const char *url);
/* Whether two URLs have one scheme, host and port. */
bool http_same_origin(const char *first, const char *second);
