/* The Kubernetes client. Any thread may use a Kube. Results live in the arena that the call is
 * given, and are data, never templates. Each call ends at once with ERROR_INTERRUPTED on Ctrl-C or
 * when its thread's Stop is raised (base/interrupt.h).
 *
 * A refusal is an error in the server's words, of kind ERROR_NOT_FOUND, ERROR_CONFLICT,
 * ERROR_FORBIDDEN or ERROR_GENERAL. ERROR_UNREACHABLE means that the server gave no answer or is
 * unwell, so a write may or may not have happened. */
#pragma once

#include "value/value.h"

typedef struct Kube Kube;

/* kubectl's connection flags. Zeroed, it means $KUBECONFIG, else ~/.kube/config, else the
 * service account of the Pod that we run in. */
typedef struct {
    const char *kubeconfig, *context, *cluster, *user, *namespace;
    const char *server, *tls_server_name, *proxy_url, *certificate_authority;
    const char *client_certificate, *client_key, *token;
    const char *as, *as_uid;
    StrList as_groups;
    bool skip_verification;
    double timeout; /* seconds of silence that end a request; 0 means 60 */
} KubeOptions;

/* Reads the configuration and sends nothing. The client ends with `arena`. */
MUST_USE bool kube_open(Arena *arena, const KubeOptions *options, Kube **out, Error *err);
/* A client that acts as `user`, such as "system:serviceaccount:NAMESPACE:NAME". It shares the
 * connections and discovery of `kube`, which must outlive it. */
Kube *kube_impersonate(Arena *arena, const Kube *kube, const char *user);
/* Likewise, one with another usual namespace and time-out. NULL and 0 leave them as they are. */
Kube *kube_vary(Arena *arena, const Kube *kube, const char *namespace, double timeout);

/* Likewise, one that sends a request again for as long as the server is out of reach, on a thread
 * that has a Stop to end that. All its requests must be safe to repeat. */
Kube *kube_outlast_outages(Arena *arena, const Kube *kube);

/* Is asked before each request that may change something, and may make it wait or fail. */
typedef struct {
    bool (*allows)(void *context, Error *err);
    void *context;
} KubeGuard;

/* Likewise, one with a guard, which the clients that are made from it share. */
Kube *kube_guard(Arena *arena, const Kube *kube, KubeGuard guard);
const char *kube_server(const Kube *kube);
/* That of the options, the context or the Pod, or else "default". */
const char *kube_namespace(const Kube *kube);

typedef struct {
    const char *group, *version, *kind, *plural; /* the core group is "" */
    bool namespaced;
} KubeKind;

#define KUBE_CONFIG_MAP ((KubeKind){"", "v1", "ConfigMap", "configmaps", true})
#define KUBE_EVENT ((KubeKind){"", "v1", "Event", "events", true})
#define KUBE_POD ((KubeKind){"", "v1", "Pod", "pods", true})
#define KUBE_SECRET ((KubeKind){"", "v1", "Secret", "secrets", true})

/* Both ask the server again before they give ERROR_NOT_FOUND, so a new CRD is found. */
MUST_USE bool kube_kind_of(Arena *arena, Kube *kube, Str api_version, Str kind, KubeKind *out,
                           Error *err);
/* As kubectl takes it: "Deployment", "deploy", "deployments.apps", "deployment.v1.apps". */
MUST_USE bool kube_kind_named(Arena *arena, Kube *kube, Str name, KubeKind *out, Error *err);
/* "apps/v1", or "v1". */
const char *kube_api_version(Arena *arena, const KubeKind *kind);
/* The kind's OpenAPI v3 schema, and the map of the schemas that "#/components/schemas/" names. */
MUST_USE bool kube_schema(Arena *arena, Kube *kube, const KubeKind *kind, const Value **schema,
                          const Value **components, Error *err);

/* One object, or for a list or a watch a set of them. */
typedef struct {
    KubeKind kind;
    const char *namespace;       /* NULL is every namespace; unused for a kind that has none */
    const char *name;            /* NULL for every object */
    const char *subresource;     /* "status", "scale"; may be NULL */
    const char *labels, *fields; /* selectors of a list or a watch; may be NULL */
} KubeTarget;

/* Where a manifest belongs. One that names no namespace goes to `namespace`, or if that is NULL
 * to `kube_namespace`. */
MUST_USE bool kube_target_of(Arena *arena, Kube *kube, const Value *object, const char *namespace,
                             KubeTarget *out, Error *err);
/* "deployment.apps/web", as kubectl prints it. */
const char *kube_target_name(Arena *arena, const KubeTarget *target);

/* A text field of an object's metadata, or NULL. */
static inline const char *kube_metadata(const Value *object, const char *field) {
    return value_text(map_get(map_get(object, "metadata"), field)).ptr;
}

/* `*out` is NULL if there is no such object. */
MUST_USE bool kube_find(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out,
                        Error *err);
/* The same, but that is ERROR_NOT_FOUND. */
MUST_USE bool kube_get(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out,
                       Error *err);
/* A list of the objects of every page, each with its apiVersion and kind. */
MUST_USE bool kube_list(Arena *arena, Kube *kube, const KubeTarget *target, const Value **out,
                        Error *err);

typedef enum {
    KUBE_CREATE,
    KUBE_REPLACE,
    KUBE_MERGE_PATCH, /* RFC 7386; a metadata.resourceVersion in the body is a precondition */
    KUBE_APPLY,       /* server-side apply */
    KUBE_DELETE,      /* the body is DeleteOptions, or NULL; dependents go in the background */
} KubeVerb;

typedef struct {
    KubeVerb verb;
    const Value *body;
    const char *manager; /* who owns the written fields; NULL means "muster" */
    bool force;          /* an apply takes fields from other managers, in place of ERROR_CONFLICT */
    bool dry_run;
} KubeWrite;

/* `out`, which may be NULL, gets the object as the server now has it, or would have it.
 * A field that the kind's schema lacks is an error that names it. */
MUST_USE bool kube_write(Arena *arena, Kube *kube, const KubeTarget *target, const KubeWrite *write,
                         const Value **out, Error *err);

/* The user name that the server knows us by. */
MUST_USE bool kube_who_am_i(Arena *arena, Kube *kube, const char **user, Error *err);

typedef struct {
    const char *reason, *message;
    bool is_warning;
} KubeEvent;

/* Records an Event about an object that the server gave. */
MUST_USE bool kube_record_event(Kube *kube, const Value *object, const KubeEvent *event,
                                Error *err);

typedef enum {
    KUBE_PRESENT, /* the object is there: listed, added or modified */
    KUBE_DELETED, /* if a new list showed that, the object has only its identity */
    KUBE_SYNCED,  /* every object of a list has been reported; there is no object */
} KubeChange;

typedef struct {
    /* Runs on the watching thread, and returns false to end the watch. `arena`, and the object
     * in it, end with the call. */
    bool (*notify)(void *context, Arena *arena, KubeChange change, const Value *object);
    void *context;
    double deadline; /* as `deadline_after` gives it; then the watch fails with ERROR_TIMEOUT */
} KubeWatcher;

/* Lists the target, then reports each change until `notify` ends it, which gives true. It outlasts
 * cut connections, restarts of the server, 429 and 410; a refusal such as 403 is an error. */
MUST_USE bool kube_watch(Kube *kube, const KubeTarget *target, const KubeWatcher *watcher,
                         Error *err);

typedef struct {
    const char *container;
    /* Takes a line without its end, and returns false to stop reading. */
    bool (*receive)(void *context, Str line);
    void *context;
    char last_time[48]; /* of the last line taken */
} KubeLog;

/* Reads until the container or the connection ends. Another call goes on after the last line. */
MUST_USE bool kube_follow_log(Kube *kube, KubeTarget pod, KubeLog *log, Error *err);

typedef struct {
    const KubeTarget *targets; /* each names one object */
    size_t count;
    /* As a KubeWatcher's, on one of several threads. `index` is unused with KUBE_SYNCED. */
    void (*notify)(void *context, Arena *arena, size_t index, KubeChange change,
                   const Value *object);
    void *context;
} KubeWatchers;

/* Goes on until it is interrupted or one of the watches fails, so it always fails. */
MUST_USE bool kube_watch_each(Kube *kube, const KubeWatchers *watchers, Error *err);
