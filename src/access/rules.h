/* A policy as it is held in memory. */
#pragma once

#include "access/policy.h"
#include "base/regex.h"

typedef struct {
    Str text;
    const Regex *regex; /* NULL for a glob */
} AccessPattern;

typedef struct {
    Str subject;
    AccessPattern resource, action, object;
    bool denies;
    Str line; /* as it was written; absent for a built-in rule */
} AccessRule;

struct AccessPolicy {
    VEC(AccessRule) rules;
    Value *roles;      /* for each member, the list of its roles */
    Value *role_names; /* as keys: all that has a member */
    Str default_role;
    bool has_admin_user;
};

MUST_USE bool pattern_test(AccessPattern pattern, Str text, bool *matches, Error *err);
/* Whether the rule applies to a question of the server, in its words or in Argo CD's. */
MUST_USE bool rule_test_for_server(const AccessRule *rule, const AccessRequest *request,
                                   bool *applies, Error *err);
