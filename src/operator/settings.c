#include "operator/settings.h"

#include "config/config.h"

SETTING(setting_namespaces) = {
    .name = "OPERATOR_NAMESPACES",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_OPERATOR_NAMESPACES"),
    .key = "operator.namespaces",
    .summary = "The namespaces whose plans the operator runs. Unset, it runs those of all.",
};

SETTING(setting_lease) = {
    .name = "OPERATOR_LEASE",
    .env = WORDS("MUSTER_OPERATOR_LEASE"),
    .key = "operator.lease",
    .fallback = "planifest-operator",
    .summary = "The Lease that elects the leader. All operators of the same plans must share it.",
};

SETTING(setting_lease_namespace) = {
    .name = "OPERATOR_LEASE_NAMESPACE",
    .env = WORDS("MUSTER_OPERATOR_LEASE_NAMESPACE"),
    .key = "operator.lease_namespace",
    .summary = "Where that Lease is; by default in the namespace of the Pod or of the context.",
};

SETTING(setting_lease_duration) = {
    .name = "OPERATOR_LEASE_DURATION",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_OPERATOR_LEASE_DURATION"),
    .key = "operator.lease_duration",
    .fallback = "10s",
    .check = config_check_positive,
    .summary = "How long after the leader's last sign of life another takes over.",
};

SETTING(setting_account) = {
    .name = "OPERATOR_SERVICE_ACCOUNT",
    .env = WORDS("MUSTER_OPERATOR_SERVICE_ACCOUNT"),
    .key = "operator.service_account",
    .fallback = "default",
    .summary = "The service account of its namespace that a plan acts as unless it names one.",
};

SETTING(setting_allowed_accounts) = {
    .name = "OPERATOR_ALLOWED_SERVICE_ACCOUNTS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_OPERATOR_ALLOWED_SERVICE_ACCOUNTS"),
    .key = "operator.allowed_service_accounts",
    .summary = "The only service accounts that a plan may name. Unset, it may name all.",
};

SETTING(setting_local_addresses) = {
    .name = "OPERATOR_ALLOW_LOCAL_ADDRESSES",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_OPERATOR_ALLOW_LOCAL_ADDRESSES"),
    .key = "operator.allow_local_addresses",
    .fallback = "false",
    .summary = "Let plans send requests to the operator's loopback and link-local addresses.",
};

SETTING(setting_page) = {
    .name = "OPERATOR_WEB",
    .type = SETTING_BOOL,
    .env = WORDS("MUSTER_OPERATOR_WEB"),
    .key = "operator.web",
    .fallback = "false",
    .summary = "Serve the web page and the API, and not only callbacks.",
};

SETTING(setting_pod) = {
    .name = "OPERATOR_POD",
    .env = WORDS("MUSTER_OPERATOR_POD"),
    .key = "operator.pod",
    .summary = "The operator's Pod, beside the Lease. It gets the label planifest.io/leader while "
               "it leads.",
};

SETTING(setting_probe_port) = {
    .name = "OPERATOR_PROBE_PORT",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_OPERATOR_PROBE_PORT"),
    .key = "operator.probe_port",
    .check = config_check_positive,
    .summary = "A port on all addresses that answers the kubelet's probes. Unset, there is none.",
};

SETTING(setting_watch_limit) = {
    .name = "OPERATOR_WATCH_LIMIT",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_OPERATOR_WATCH_LIMIT"),
    .key = "operator.watch_limit",
    .fallback = "30",
    .check = config_check_positive,
    .summary = "How many kubernetes actions are watched for drift. Others are observed in turn.",
};

OperatorSettings operator_settings(void) {
    return (OperatorSettings){
        .namespaces = config_value(&setting_namespaces),
        .lease = config_string(&setting_lease),
        .lease_namespace = config_string(&setting_lease_namespace),
        .lease_seconds = config_int(&setting_lease_duration),
        .account = config_string(&setting_account),
        .allowed_accounts = config_value(&setting_allowed_accounts),
        .allows_local_addresses = config_bool(&setting_local_addresses),
        .serves_page = config_bool(&setting_page),
        .pod = config_string(&setting_pod),
        .probe_port = config_int(&setting_probe_port),
        .watch_limit = config_int(&setting_watch_limit),
    };
}
