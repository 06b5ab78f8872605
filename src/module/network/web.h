/* What the modules that speak HTTP have in common. */
#pragma once

#include "http/http.h"
#include "module/files/state.h"

#define WEB_AGENT "ansible-httpget"

enum { HTTP_NOT_MODIFIED = 304, HTTP_NO_ANSWER = -1 };

typedef struct {
    const char *url, *url_username, *url_password, *http_agent, *client_cert, *client_key;
    const Value *headers;
    StrList unredirected_headers, ciphers;
    bool force, force_basic_auth, use_proxy, use_netrc, use_gssapi, validate_certs, decompress;
} WebArgs;

/* For ARG_GROUP. */
extern const ArgSpec web_args[];

/* If `copy` is a regular file and `force` is off, the request asks only for something newer. */
MUST_USE bool web_prepare(Task *task, const WebArgs *args, const FileState *copy,
                          HttpRequest *request, Error *err);
/* Sets the result's `elapsed`. After a failure the status is HTTP_NO_ANSWER. */
MUST_USE bool web_send(Task *task, const HttpRequest *request, HttpResponse *response, Error *err);

/* Ansible's words: "OK (12 bytes)" or "HTTP Error 404: Not Found". */
const char *web_summary(Arena *arena, const HttpResponse *response);
/* A parameter of a header, such as the charset of a Content-Type; absent if it has none. */
Str web_header_parameter(const HttpResponse *response, const char *header, const char *parameter);
/* One harmless name for a file, by default "index.html". */
const char *web_url_name(Arena *arena, const char *url);
/* If `file` is a folder, turns it into the file there that has the server's name for the answer. */
MUST_USE bool web_name_in_folder(Arena *arena, const HttpResponse *response, FileState *file,
                                 Error *err);
