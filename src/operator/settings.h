/* What is under `operator:`. */
#pragma once

#include "value/value.h"

typedef struct {
    const Value *namespaces, *allowed_accounts; /* lists, or null */
    const char *lease, *account;
    const char *lease_namespace, *pod; /* may be NULL */
    int64_t lease_seconds, probe_port, watch_limit;
    bool allows_local_addresses, serves_page;
} OperatorSettings;

OperatorSettings operator_settings(void);
