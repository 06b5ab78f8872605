#include "server/hooks/webhook.h"

#include "base/wildcard.h"
#include "plan/job/secrets.h"
#include "value/convert.h"
#include "value/query/jmespath.h"

static const ArgSpec webhook_args[] = {
    ARG_ANY(Webhook, secret, .required = true),
    ARG_STRINGS(Webhook, events, .fallback = "push"),
    ARG_STRINGS(Webhook, branches),
    ARG_STRINGS(Webhook, tags),
    ARG_STR(Webhook, when),
    ARG_MAP(Webhook, variables),
    {0},
};

static const struct {
    const char *name;
    size_t fact;
    bool keeps_value; /* the name may well mean something else, such as an image's repository */
} usual_variables[] = {
    {"gitCommit", offsetof(Event, commit)},
    {"commit", offsetof(Event, commit)},
    {"gitRef", offsetof(Event, ref)},
    {"ref", offsetof(Event, ref)},
    {"gitBranch", offsetof(Event, branch)},
    {"branch", offsetof(Event, branch)},
    {"gitTag", offsetof(Event, tag)},
    {"gitRepository", offsetof(Event, repository_url)},
    {"repository", offsetof(Event, repository_url), .keeps_value = true},
    {"gitRepositoryName", offsetof(Event, repository_name)},
};

static bool check_mapping(Arena *arena, MapEntry entry, const Value *declared, Error *err) {
    const char *name = value_to_str(arena, entry.key).ptr;
    const JmesNode *query;
    if (!map_lookup(declared, entry.key))
        return fail(err, "the plan declares no variable '%s'", name);
    if (value_is_none(entry.value))
        return true;
    if (entry.value->kind != VALUE_STRING)
        return fail(err, "%s must be a JMESPath query", name);
    return jmespath_parse(arena, entry.value->text, &query, err) || fail_context(err, "%s", name);
}

static bool read_fields(Arena *arena, const Value *written, const Value *declared, Webhook *out,
                        Error *err) {
    const JmesNode *query;
    SecretReference reference;
    if (!args_parse(arena, "webhook", webhook_args, written, out, NULL, err))
        return false;
    if (!secret_reference_read(arena, out->secret, "", &reference, err))
        return fail_context(err, "secret");
    if (reference.source == SECRET_FROM_FILE && reference.place[0] != '/')
        return fail(err, "the secret's file needs an absolute path");
    if (out->when && !jmespath_parse(arena, str_from(out->when), &query, err))
        return fail_context(err, "when");
    for (size_t i = 0; i < map_count(out->variables); i++)
        if (!check_mapping(arena, out->variables->entries[i], declared, err))
            return false;
    return true;
}

bool webhook_read(Arena *arena, const Value *written, const Value *declared, Webhook *out,
                  Error *err) {
    *out = (Webhook){0};
    if (read_fields(arena, written, declared, out, err))
        return true;
    err->kind = ERROR_USAGE;
    return fail_context(err, "webhook");
}

static bool search(Arena *arena, Str text, const Event *event, const Value **out, Error *err) {
    const JmesNode *query;
    return (jmespath_parse(arena, text, &query, err) &&
            jmespath_search(arena, query, event->payload, NULL, out, err)) ||
           fail_usage(err, "%.*s: %s", STR_ARG(text), err->message.ptr);
}

static bool matches_any(StrList patterns, Str name) {
    for (size_t i = 0; name.len && i < patterns.count; i++)
        if (wildcard_match(patterns.items[i], name))
            return true;
    return false;
}

static bool is_listed_ref(const Webhook *webhook, const Event *event) {
    Str own_branch = event->is_run_of_fork ? S("") : event->branch;
    return (!webhook->branches.count && !webhook->tags.count) ||
           matches_any(webhook->branches, event->base.len ? event->base : own_branch) ||
           matches_any(webhook->tags, event->tag);
}

bool webhook_filter(Arena *arena, const Webhook *webhook, const Event *event, const char **reason,
                    Error *err) {
    const Value *holds = &value_true;
    bool is_listed = strlist_has(webhook->events, event->kind) ||
                     (strlist_has(webhook->events, S("tag_push")) && str_is(event->kind, "push") &&
                      event->tag.len);
    *reason = str_is(event->kind, "ping")      ? "it is a ping"
              : !is_listed                     ? "the template does not list this event"
              : event->is_deletion             ? "the branch or tag was deleted"
              : !is_listed_ref(webhook, event) ? "the template does not list this branch or tag"
                                               : NULL;
    if (!*reason && webhook->when && !search(arena, str_from(webhook->when), event, &holds, err))
        return false;
    if (!value_truthy(holds))
        *reason = "the template's condition does not hold";
    return true;
}

bool webhook_variables(Arena *arena, const Webhook *webhook, const Event *event,
                       const Value *declared, const Value **out, Error *err) {
    Value *variables = map_new(arena);
    *out = variables;
    for (size_t i = 0; i < COUNT_OF(usual_variables); i++) {
        const char *name = usual_variables[i].name;
        const Value *written = map_get(declared, name);
        Str fact = *(const Str *)((const char *)event + usual_variables[i].fact);
        if (written && !map_get(webhook->variables, name) && fact.len &&
            !(usual_variables[i].keeps_value && value_truthy(written)))
            map_set(arena, variables, name, value_string(arena, fact));
    }
    for (size_t i = 0; i < map_count(webhook->variables); i++) {
        MapEntry mapping = webhook->variables->entries[i];
        const Value *found = NULL;
        if (!value_is_none(mapping.value) &&
            !search(arena, mapping.value->text, event, &found, err))
            return false;
        if (!value_is_none(found))
            map_put(arena, variables, mapping.key, found);
    }
    return true;
}
