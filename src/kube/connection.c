#include "kube/connection.h"

#include "base/file.h"
#include "base/utf8.h"

#include <stdlib.h>

#define ACCOUNT_FOLDER "/var/run/secrets/kubernetes.io/serviceaccount/"

bool material_read(Arena *arena, Material material, Str *out, Error *err) {
    Str text = material.data;
    if (material.path && !file_read(arena, material.path, &text, err))
        return false;
    *out = text.ptr ? str_copy(arena, str_trim(utf8_skip_bom(text))) : text;
    return true;
}

static bool use_service_account(Arena *arena, Connection *connection, Error *err) {
    const char *host = getenv("KUBERNETES_SERVICE_HOST"), *port = getenv("KUBERNETES_SERVICE_PORT");
    if (!host || !*host || !port || !*port)
        return fail(err,
                    "no Kubernetes cluster is configured: set KUBECONFIG, or write ~/.kube/config");
    connection->server =
        str_format(arena, strchr(host, ':') ? "https://[%s]:%s" : "https://%s:%s", host, port).ptr;
    connection->authorities.path = ACCOUNT_FOLDER "ca.crt";
    connection->token.path = ACCOUNT_FOLDER "token";
    Str own = str_from(getenv("POD_NAMESPACE"));
    if (!own.len)
        own = str_trim(file_read_optional(arena, ACCOUNT_FOLDER "namespace"));
    if (!connection->namespace && own.len)
        connection->namespace = str_to_c(arena, own);
    return true;
}

/* As with kubectl, an empty option is one that was not given. */
static bool given(const char *option) {
    return option && *option;
}

static void override(Arena *arena, const char **setting, const char *option) {
    if (given(option))
        *setting = str_to_c(arena, str_from(option));
}

static void override_file(Arena *arena, Material *material, const char *path) {
    if (given(path))
        *material = (Material){.path = str_to_c(arena, str_from(path))};
}

static void override_cluster(Arena *arena, const KubeOptions *options, Connection *connection) {
    if (given(options->server))
        connection->tls_server_name = NULL;
    if (options->skip_verification || given(options->certificate_authority)) {
        connection->skip_verification = options->skip_verification;
        connection->authorities = (Material){0};
    }
    override(arena, &connection->server, options->server);
    override(arena, &connection->namespace, options->namespace);
    override(arena, &connection->tls_server_name, options->tls_server_name);
    override(arena, &connection->proxy, options->proxy_url);
    override_file(arena, &connection->authorities, options->certificate_authority);
}

static void override_user(Arena *arena, const KubeOptions *options, Connection *connection) {
    override_file(arena, &connection->certificate, options->client_certificate);
    override_file(arena, &connection->key, options->client_key);
    if (given(options->token))
        connection->token = (Material){.data = str_copy(arena, str_from(options->token))};
    override(arena, &connection->as.user, options->as);
    override(arena, &connection->as.uid, options->as_uid);
    if (options->as_groups.count)
        connection->as.groups = (StrList){0};
    for (size_t i = 0; i < options->as_groups.count; i++)
        vec_push(arena, &connection->as.groups, str_copy(arena, options->as_groups.items[i]));
}

static bool settle_server(Arena *arena, Connection *connection, Error *err) {
    Str server = str_trim(str_from(connection->server));
    while (str_take_suffix(&server, S("/")))
        continue;
    const char *scheme = str_contains(server, S("://")) ? "" : "https://";
    server = str_format(arena, "%s%.*s", scheme, STR_ARG(server));
    connection->server = server.ptr;
    if (str_starts_with(server, S("https://")))
        return true;
    if (!str_starts_with(server, S("http://")))
        return fail(err, "the cluster's server must be an https:// or http:// URL, not %s",
                    http_public_url(arena, server.ptr));
    /* Credentials never cross a network in the clear. */
    if (!http_is_loopback(server.ptr) || connection->proxy) {
        connection->token = (Material){0};
        connection->user = NULL;
        connection->plugin = (ExecPlugin){0};
    }
    return true;
}

static bool check_consistency(const Connection *connection, Error *err) {
    const Impersonation *as = &connection->as;
    if (connection->skip_verification && material_is_given(connection->authorities))
        return fail(err, "insecure-skip-tls-verify and a certificate authority exclude each other");
    if (material_is_given(connection->certificate) != material_is_given(connection->key))
        return fail(err, "a client certificate and a client key must be given together");
    if (connection->user && material_is_given(connection->token))
        return fail(err, "a token and a username exclude each other");
    if (!as->user && (as->uid || as->groups.count || map_count(as->extra)))
        return fail(err, "a group, uid or extra can be impersonated only with a user (--as)");
    return true;
}

bool connection_resolve(Arena *arena, const KubeOptions *options, Connection *out, Error *err) {
    *out = (Connection){.timeout = options->timeout};
    if (!kubeconfig_read(arena, options, out, err))
        return false;
    if (!out->server && !given(options->server) && !use_service_account(arena, out, err))
        return false;
    override_cluster(arena, options, out);
    override_user(arena, options, out);
    if (!out->namespace)
        out->namespace = "default";
    return settle_server(arena, out, err) && check_consistency(out, err);
}
