#include "access/rules.h"
#include "base/wildcard.h"

bool pattern_test(AccessPattern pattern, Str text, bool *matches, Error *err) {
    if (pattern.regex)
        return regex_test(pattern.regex, text, REGEX_ANYWHERE, matches, err);
    *matches = wildcard_match(pattern.text, text);
    return true;
}

static bool rule_test(const AccessRule *rule, const AccessRequest *request, bool *applies,
                      Error *err) {
    if (request->is_for_server)
        return rule_test_for_server(rule, request, applies, err);
    return pattern_test(rule->resource, request->resource, applies, err) &&
           (!*applies || pattern_test(rule->action, request->action, applies, err)) &&
           (!*applies || pattern_test(rule->object, request->object, applies, err));
}

/* Names that are tried together, so that a deny for one cancels what another allows. */
typedef struct {
    Str name, role;
} Subject;

/* The subject and every role that it reaches, as the keys of a map. */
static const Value *names_of(Arena *arena, const AccessPolicy *policy, Subject subject,
                             const AccessRequest *request) {
    Value *names = map_new(arena);
    if (subject.name.len)
        map_set_str(arena, names, subject.name, &value_true);
    if (subject.role.len)
        map_set_str(arena, names, subject.role, &value_true);
    for (size_t i = 0; i < names->count; i++) {
        const Value *name = names->entries[i].key, *roles = map_lookup(policy->roles, name);
        /* Any later name is one that the policy has given. */
        bool is_providers = request->is_from_provider && i == 0;
        if (policy->has_admin_user && !is_providers && str_is(name->text, "admin"))
            map_set(arena, names, "role:admin", &value_true);
        for (size_t j = 0; j < list_count(roles); j++)
            map_put(arena, names, roles->items[j], &value_true);
    }
    return names;
}

static bool subject_allows(const AccessPolicy *policy, Subject subject,
                           const AccessRequest *request, bool *allowed, Error *err) {
    SCRATCH(scratch);
    const Value *names = names_of(scratch, policy, subject, request);
    bool granted = false;
    for (size_t i = 0; i < policy->rules.count; i++) {
        const AccessRule *rule = &policy->rules.items[i];
        bool applies = false;
        if (map_get_str(names, rule->subject) && !rule_test(rule, request, &applies, err))
            return false;
        if (applies && rule->denies)
            return true;
        granted |= applies;
    }
    *allowed = granted;
    return true;
}

/* The policy's own copy of the name; absent if no line starts with it. */
static Str find_subject(const AccessPolicy *policy, Str name) {
    for (size_t i = 0; i < policy->rules.count; i++)
        if (str_equal(policy->rules.items[i].subject, name))
            return policy->rules.items[i].subject;
    SCRATCH(scratch);
    const MapEntry *member = map_find(policy->roles, value_string(scratch, name));
    return member ? member->key->text : (Str){0};
}

Str policy_role(const AccessPolicy *policy, Str name) {
    if (!name.len)
        return (Str){0};
    SCRATCH(scratch);
    Str role = find_subject(policy, str_format(scratch, "role:%.*s", STR_ARG(name)));
    return role.ptr ? role : find_subject(policy, name);
}

static bool is_borrowed(const AccessRequest *request, Str name) {
    return request->is_from_provider &&
           (str_starts_with(name, S("role:")) || str_starts_with(name, S(TOKEN_PREFIX)));
}

bool policy_allows(const AccessPolicy *policy, const AccessRequest *request, bool *allowed,
                   Error *err) {
    SCRATCH(scratch);
    VEC(Subject) subjects = {0};
    Str everybody =
        request->is_for_server ? policy_role(policy, policy->default_role) : policy->default_role;
    if (everybody.len)
        vec_push(scratch, &subjects, (Subject){.role = everybody});
    bool is_role = request->is_from_provider && map_get_str(policy->role_names, request->user);
    if (!is_role && !is_borrowed(request, request->user))
        vec_push(scratch, &subjects, (Subject){request->user, policy_role(policy, request->role)});
    for (size_t i = 0; i < request->groups.count; i++) {
        Str group = request->groups.items[i];
        if (map_get_str(policy->roles, group) && !is_borrowed(request, group))
            vec_push(scratch, &subjects, (Subject){group});
    }
    *allowed = false;
    for (size_t i = 0; i < subjects.count && !*allowed; i++)
        if (!subject_allows(policy, subjects.items[i], request, allowed, err))
            return false;
    return true;
}
