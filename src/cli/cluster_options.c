#include "cli/cluster_options.h"

#include "base/duration.h"

const Option cluster_options[] = {
    OPTION_TEXT(ClusterOptions, kube.namespace, "-n --namespace", "NAME",
                "The namespace, in place of the context's"),
    OPTION_TEXT(ClusterOptions, kube.kubeconfig, "--kubeconfig", "FILE",
                "In place of $KUBECONFIG and ~/.kube/config"),
    OPTION_TEXT(ClusterOptions, kube.context, "--context --kube-context", "NAME",
                "The kubeconfig's context, in place of its current one"),
    OPTION_TEXT(ClusterOptions, kube.cluster, "--cluster", "NAME",
                "The kubeconfig's cluster, in place of the context's"),
    OPTION_TEXT(ClusterOptions, kube.user, "--user", "NAME",
                "The kubeconfig's user, in place of the context's"),
    OPTION_TEXT(ClusterOptions, kube.server, "-s --server", "URL", "The API server"),
    OPTION_TEXT(ClusterOptions, kube.proxy_url, "--proxy-url", "URL",
                "An HTTP or SOCKS proxy on the way there"),
    OPTION_TEXT(ClusterOptions, kube.certificate_authority, "--certificate-authority", "FILE",
                "Who signed the server's certificate"),
    OPTION_TEXT(ClusterOptions, kube.tls_server_name, "--tls-server-name", "NAME",
                "The name in the server's certificate"),
    OPTION_SWITCH(ClusterOptions, skip_verification, "--insecure-skip-tls-verify",
                  "Accept any certificate"),
    OPTION_TEXT(ClusterOptions, kube.client_certificate, "--client-certificate", "FILE",
                "A certificate to log in with"),
    OPTION_TEXT(ClusterOptions, kube.client_key, "--client-key", "FILE", "Its key"),
    OPTION_TEXT(ClusterOptions, kube.token, "--token", "TOKEN",
                "A bearer token; other users of this machine can see it, so prefer a kubeconfig"),
    OPTION_TEXT(ClusterOptions, kube.as, "--as", "USER", "Act as this user"),
    OPTION_LIST(ClusterOptions, kube.as_groups, "--as-group", "GROUP", "A group of that user"),
    OPTION_TEXT(ClusterOptions, kube.as_uid, "--as-uid", "UID", "The UID of that user"),
    OPTION_TEXT(ClusterOptions, request_timeout, "--request-timeout", "DURATION",
                "How long the server may stay silent; 60s by default"),
    OPTION_REFUSED("--username --password", "put them in the kubeconfig"),
    {0},
};

static bool read_timeout(Str text, double *seconds, Error *err) {
    int64_t count;
    if (str_to_int(text, 10, &count))
        *seconds = (double)count;
    else if (duration_parse(text, &count, err))
        *seconds = (double)count / NANOS_PER_SECOND;
    else
        *seconds = -1;
    return *seconds >= 0 ||
           fail_usage(err, "--request-timeout is a duration such as 30s or 2m, not '%s'", text.ptr);
}

bool cluster_open(Arena *arena, const ClusterOptions *options, Kube **out, Error *err) {
    KubeOptions kube = options->kube;
    kube.skip_verification = str_is(str_from(options->skip_verification), "true");
    return (!options->request_timeout ||
            read_timeout(str_from(options->request_timeout), &kube.timeout, err)) &&
           kube_open(arena, &kube, out, err);
}
