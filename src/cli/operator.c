#include "operator/operator.h"

#include "cli/cluster_options.h"
#include "config/config.h"

typedef struct {
    const char *lease_namespace, *account, *listen, *url, *web, *allow_local_addresses;
    ClusterOptions cluster;
} OperatorOptions;

static bool run(Invocation *invocation, const void *given, Error *err) {
    const OperatorOptions *options = given;
    ClusterOptions cluster = options->cluster;
    const char *namespaces = cluster.kube.namespace;
    Kube *kube;
    if (namespaces)
        cluster.kube.namespace =
            str_to_c(invocation->arena, (Str){namespaces, strcspn(namespaces, ",")});
    return config_override("operator.namespaces", "--namespace", namespaces, err) &&
           config_override("operator.lease_namespace", "--lease-namespace",
                           options->lease_namespace, err) &&
           config_override("operator.service_account", "--service-account", options->account,
                           err) &&
           config_override("operator.web", "--web", options->web, err) &&
           config_override("operator.allow_local_addresses", "--allow-local-addresses",
                           options->allow_local_addresses, err) &&
           config_override("server.listen", "--listen", options->listen, err) &&
           config_override("server.url", "--url", options->url, err) &&
           cluster_open(invocation->arena, &cluster, &kube, err) && operator_run(kube, err);
}

COMMAND(command_operator) = {
    .name = "operator",
    .summary =
        "Run a cluster's Plan objects: of all namespaces, or of those that --namespace lists",
    .example = "muster operator --namespace delivery",
    .options =
        OPTIONS(OPTION_CONFIG("--config", "In place of muster.yml"),
                OPTION_TEXT(OperatorOptions, lease_namespace, "--lease-namespace", "NAME",
                            "Where the Lease is that elects the leader"),
                OPTION_TEXT(OperatorOptions, account, "--service-account", "NAME",
                            "What a plan acts as unless it names one; `default` by default"),
                OPTION_TEXT(OperatorOptions, listen, "--listen", "ADDRESS",
                            "For callbacks and the web page; 127.0.0.1:8080 by default"),
                OPTION_TEXT(OperatorOptions, url, "--url", "URL", "Where others reach that"),
                OPTION_SWITCH(OperatorOptions, web, "--web", "Serve the web page and the API too"),
                OPTION_SWITCH(OperatorOptions, allow_local_addresses, "--allow-local-addresses",
                              "Let plans send requests to this machine"),
                OPTION_GROUP(OperatorOptions, cluster, cluster_options)),
    .options_size = sizeof(OperatorOptions),
    .run = run,
};
