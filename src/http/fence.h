/* Keeps the requests that a thread makes for somebody else away from this machine. */
#pragma once

#include "http/http.h"

#include <sys/socket.h>

/* Many share the memory of such a process. */
enum { FENCED_BODY_LIMIT = 8 << 20 };

typedef struct {
    /* Why loopback and link-local addresses are refused; NULL allows them. Files always are. */
    const char *local_refusal;
} HttpFence;

/* For the calling thread; NULL for none. Returns the one that it had. */
const HttpFence *http_fence(const HttpFence *fence);

/* For the client itself. */
bool fence_is_up(void);
MUST_USE bool fence_check_request(const HttpRequest *request, Error *err);
/* Of each address that a name or a redirect leads to. */
MUST_USE bool fence_check_address(const struct sockaddr *address, Error *err);
