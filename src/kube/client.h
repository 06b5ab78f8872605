/* What the files of the client share. */
#pragma once

#include "kube/credentials.h"

typedef struct KindCache KindCache;
KindCache *kind_cache_new(Arena *arena);

struct Kube {
    Connection connection;
    HttpPool *pool;
    CredentialCache *credentials;
    KindCache *kinds;
    KubeGuard guard;
    bool outlasts_outages;
};

typedef struct {
    const char *path;                  /* with its query */
    const char *method;                /* NULL means GET */
    const char *accept, *content_type; /* NULL means JSON */
    const Value *body;
    HttpStream stream;        /* takes a good answer, which is then not parsed */
    double deadline, timeout; /* 0 leaves them to the connection */
} KubeRequest;

typedef struct {
    int status; /* also after a failure; 0 if no answer came */
    const Value *body;
} KubeResponse;

/* Waits and repeats while the server is too busy. Anything but a 2xx answer is an error. */
MUST_USE bool kube_send(Arena *arena, Kube *kube, const KubeRequest *request,
                        KubeResponse *response, Error *err);
/* Words a Status object as an error. */
void kube_set_refusal(Error *err, int code, const Value *status);
/* Like `interruptible_sleep`, but fails with ERROR_TIMEOUT once `deadline` comes. */
MUST_USE bool kube_pause(double seconds, double deadline, Error *err);

/* Adds "/api/v1" or "/apis/GROUP/VERSION". */
MUST_USE bool kube_add_api(Buf *path, Str api_version, Error *err);
/* Adds the path of the target's collection, with a query that selects the target's objects. */
MUST_USE bool kube_add_selection(Buf *path, const KubeTarget *target, Error *err);
MUST_USE bool kube_add_object(Buf *path, const KubeTarget *target, Error *err);

typedef struct {
    const char *next;    /* which page to get; NULL for the first, and after the last */
    const char *version; /* where a watch takes over from the list */
    const Value *objects;
    int status; /* as in a KubeResponse */
} KubePage;

/* Turns `*page` into the one that it names as next. */
MUST_USE bool kube_turn_page(Arena *arena, Kube *kube, const KubeTarget *target, double deadline,
                             KubePage *page, Error *err);

enum { KUBE_STATUS_GONE = 410, KUBE_STATUS_BUSY = 429 };

static inline Str kube_text(const Value *map, const char *field) {
    return value_text(map_get(map, field));
}
