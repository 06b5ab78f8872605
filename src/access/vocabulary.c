/* What the server asks of a policy, and the words of Argo CD that mean the same. */
#include "access/rules.h"

#include "base/wildcard.h"

#define ARGO_PROJECT "default"

static const struct {
    const char *name;
    const char *const *actions;
} resources[] = {
    {"plans", WORDS("get", "submit", "approve", "retry", "cancel", "delete")},
    {"templates", WORDS("get", "update", "delete", "run")},
    {"logs", WORDS("get")},
    {"audit", WORDS("get")},
    {"metrics", WORDS("get")},
};

/* Who may only sync an application cannot choose what it runs, so that is not `submit`. */
static const struct {
    const char *resource, *action, *synonym;
} synonyms[] = {
    {"plans", "submit", "create"},        {"plans", "submit", "update"},
    {"plans", "submit", "sync"},          {"templates", "update", "create"},
    {"applications", "submit", "create"}, {"applications", "submit", "update"},
    {"applications", "retry", "sync"},    {"applications", "cancel", "sync"},
};

bool policy_is_server_question(Str resource, Str object) {
    for (size_t i = 0; i < COUNT_OF(resources); i++)
        if (str_is(resource, resources[i].name))
            return !str_is(resource, "logs") || !str_has_byte(object, '/');
    return false;
}

/* Another spelling counts only where the pattern shows `sign` of meaning it. Otherwise "c*" would
 * grant `submit` as "create", and "d*" every plan as "default/NAME". */
static bool try_spelling(AccessPattern pattern, Str spelling, Str sign, bool *matches, Error *err) {
    return *matches || !str_contains(pattern.text, sign) ||
           pattern_test(pattern, spelling, matches, err);
}

/* `*as` is the name by which the rule means the resource; absent if it does not. */
static bool resource_test(const AccessRule *rule, Str resource, Str *as, Error *err) {
    bool is_direct, is_application = false;
    if (!pattern_test(rule->resource, resource, &is_direct, err) ||
        (str_is(resource, "plans") &&
         !try_spelling(rule->resource, S("applications"), S("app"), &is_application, err)))
        return false;
    *as = is_direct ? resource : is_application ? S("applications") : (Str){0};
    return true;
}

static bool action_test(const AccessRule *rule, Str resource, Str action, bool *matches,
                        Error *err) {
    if (!pattern_test(rule->action, action, matches, err))
        return false;
    for (size_t i = 0; i < COUNT_OF(synonyms); i++) {
        Str synonym = str_from(synonyms[i].synonym);
        if (str_is(resource, synonyms[i].resource) && str_is(action, synonyms[i].action) &&
            !try_spelling(rule->action, synonym, synonym, matches, err))
            return false;
    }
    return true;
}

static bool object_test(const AccessRule *rule, Str object, bool *matches, Error *err) {
    if (!pattern_test(rule->object, object, matches, err))
        return false;
    if (*matches)
        return true;
    SCRATCH(scratch);
    /* The operator's plan NAMESPACE/NAME is shown as NAMESPACE.NAME. */
    if (str_has_byte(object, '/'))
        return try_spelling(rule->object, str_replace(scratch, object, S("/"), S(".")), S("."),
                            matches, err);
    Str in_project = str_format(scratch, ARGO_PROJECT "/%.*s", STR_ARG(object));
    return try_spelling(rule->object, in_project, S("/"), matches, err);
}

bool rule_test_for_server(const AccessRule *rule, const AccessRequest *request, bool *applies,
                          Error *err) {
    Str resource;
    *applies = false;
    return resource_test(rule, request->resource, &resource, err) &&
           (!resource.ptr || action_test(rule, resource, request->action, applies, err)) &&
           (!*applies || (request->is_for_any_object && !rule->denies) ||
            object_test(rule, request->object.len ? request->object : S("*"), applies, err));
}

static bool is_literal(AccessPattern pattern, Str part) {
    return !pattern.regex && strcspn(part.ptr, "*?[{") >= part.len;
}

static bool may_name_resource_action(AccessPattern action) {
    if (!is_literal(action, action.text))
        return str_has_byte(action.text, '/') || str_contains(action.text, S("action"));
    return wildcard_match(S("action/*/*/*"), action.text);
}

/* NULL if the rule can match. */
static const char *why_idle(Arena *arena, const AccessRule *rule, bool has_projects) {
    Error ignored = {.arena = arena};
    const char *why = "the resources are plans, logs, audit, templates and metrics";
    for (size_t i = 0; why && i < COUNT_OF(resources); i++) {
        Str name = str_from(resources[i].name), as;
        if (!resource_test(rule, name, &as, &ignored) || !as.ptr)
            continue;
        bool is_plans = str_is(name, "plans");
        bool matches = is_plans && may_name_resource_action(rule->action);
        StrList actions = {0};
        for (const char *const *action = resources[i].actions; *action; action++) {
            vec_push(arena, &actions, str_from(*action));
            if (!matches && !action_test(rule, as, str_from(*action), &matches, &ignored))
                return NULL;
        }
        why = matches ? NULL
                      : str_format(arena, "the actions of %s are %s%s", name.ptr,
                                   str_join(arena, actions, S(", ")).ptr,
                                   is_plans ? ", action/GROUP/KIND/NAME" : "")
                            .ptr;
    }
    Str project, name;
    if (!why && !has_projects && str_cut(rule->object.text, S("/"), &project, &name) &&
        is_literal(rule->object, project) && !str_is(project, ARGO_PROJECT))
        return "an object is NAME or " ARGO_PROJECT "/NAME";
    return why;
}

void policy_warn_of_idle_rules(const AccessPolicy *policy, bool has_projects) {
    SCRATCH(scratch);
    for (size_t i = 0; i < policy->rules.count; i++) {
        const AccessRule *rule = &policy->rules.items[i];
        const char *why = rule->line.ptr ? why_idle(scratch, rule, has_projects) : NULL;
        if (why)
            warning("the policy's line '%s' matches nothing here: %s", rule->line.ptr, why);
    }
}
