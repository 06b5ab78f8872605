/* Who may do what, by Argo CD's policy.csv. A loaded AccessPolicy is read-only, so threads may
 * share it.
 */
#pragma once

#include "value/value.h"

typedef struct AccessPolicy AccessPolicy;

/* Each that is set wins over what a ConfigMap says. */
typedef struct {
    const char *default_role; /* what everybody has */
    const char *match_mode;   /* "regex"; anything else means globs */
    bool skip_built_in;       /* leave out role:readonly, role:admin and the user admin */
} PolicyOptions;

/* One bad line rejects a whole policy. `file` is for positions; it may be NULL. */
MUST_USE bool policy_from_csv(Arena *arena, Str text, const char *file, PolicyOptions options,
                              const AccessPolicy **out, Error *err);
/* An argocd-rbac-cm object, which must outlive the result. */
MUST_USE bool policy_from_config_map(Arena *arena, const Value *config_map, PolicyOptions options,
                                     const AccessPolicy **out, Error *err);
/* A file in either form. */
MUST_USE bool policy_read(Arena *arena, const char *path, PolicyOptions options,
                          const AccessPolicy **out, Error *err);

typedef struct {
    Str user;
    StrList groups;
    Str resource, action, object;
    Str role; /* that the user holds besides those of the policy; may be absent */
    /* The question is the server's, so Argo CD's words for the same thing count too. */
    bool is_for_server;
    /* A provider chose the names, so none passes for a role, a token or the built-in admin. */
    bool is_from_provider;
    /* Whether some object may be allowed. Only a denial of all counts against that. */
    bool is_for_any_object;
} AccessRequest;

/* What stands before a token's name, in a policy and in the audit log. */
#define TOKEN_PREFIX "token:"

/* Fails only if a regular expression passes its work limit, which is no permission. */
MUST_USE bool policy_allows(const AccessPolicy *policy, const AccessRequest *request, bool *allowed,
                            Error *err);

/* The role that a person means by `name`: "role:NAME" if there is one, or else `name` itself.
 * Absent if the policy has neither. */
Str policy_role(const AccessPolicy *policy, Str name);
/* Whether the server has this resource and Argo CD does not, or not with such an object. */
bool policy_is_server_question(Str resource, Str object);
/* Warns of each line that can match nothing that the server asks. Only the operator's plans
 * have projects, which are their namespaces. */
void policy_warn_of_idle_rules(const AccessPolicy *policy, bool has_projects);
