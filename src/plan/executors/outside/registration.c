#include "plan/executors/outside/registration.h"

#include "base/duration.h"
#include "base/path.h"
#include "config/config.h"
#include "http/http.h"
#include "plan/job/secrets.h"
#include "plan/tenancy.h"
#include "value/convert.h"

static bool check_setting(const Value *value, Error *err);

SETTING(setting_custom_executors) = {
    .name = "PLAN_EXECUTORS",
    .type = SETTING_DATA,
    .key = "executors",
    .check = check_setting,
    .summary = "Custom executors by name, each a URL or a map of url, token, ca_file, timeout and "
               "secrets.",
};

typedef struct {
    const char *name, *url, *ca_file, *timeout;
    const Value *token, *secrets;
} Entry;

static const ArgSpec entry_args[] = {
    ARG_STR(Entry, name, .required = true),
    ARG_STR(Entry, url, .required = true, .aliases = WORDS("endpoint")),
    ARG_ANY(Entry, token),
    ARG_STR(Entry, ca_file, .aliases = WORDS("caFile")),
    ARG_STR(Entry, timeout),
    ARG_LIST(Entry, secrets),
    {0},
};

bool registration_check(const Registration *registration, Error *err) {
    if (executor_find(str_from(registration->name)))
        return fail(err, "that is the name of a built-in executor");
    return http_is_web_url(registration->url) ||
           fail(err, "url must start with http:// or https://");
}

static bool read_timeout(const char *text, double *seconds, Error *err) {
    int64_t nanoseconds;
    if (!text)
        return true;
    if (!duration_parse(str_from(text), &nanoseconds, err) || nanoseconds <= 0)
        return fail(err, "timeout must be a duration with a unit, such as 30s or 2h");
    *seconds = (double)nanoseconds / NANOS_PER_SECOND;
    return true;
}

static bool read_entry(Arena *arena, const Value *fields, const char *folder, Registration *out,
                       Error *err) {
    Entry entry = {0};
    if (!args_parse(arena, "executors", entry_args, fields, &entry, NULL, err))
        return false;
    *out = (Registration){.name = entry.name,
                          .url = str_to_c(arena, str_trim(str_from(entry.url))),
                          .secrets = entry.secrets};
    if (entry.ca_file)
        out->ca_file = path_join(arena, folder, path_expand_home(arena, entry.ca_file));
    return ((!entry.token ||
             secret_reference_read(arena, entry.token, folder, &out->token_reference, err) ||
             fail_context(err, "token")) &&
            read_timeout(entry.timeout, &out->timeout, err) && registration_check(out, err)) ||
           fail_context(err, "%s", entry.name);
}

/* The setting is a map by name, or a list of maps that have one. This gives such a list. */
static const Value *list_entries(Arena *arena, const Value *setting) {
    if (!value_is(setting, VALUE_MAP))
        return list_wrap(arena, setting);
    Value *entries = list_new(arena);
    for (size_t i = 0; i < setting->count; i++) {
        const Value *given = setting->entries[i].value;
        Value *fields = given->kind == VALUE_MAP ? map_clone(arena, given) : map_new(arena);
        if (given->kind != VALUE_MAP)
            map_set(arena, fields, "url", given);
        map_set(arena, fields, "name", setting->entries[i].key);
        fields->pos = setting->entries[i].key->pos;
        list_push(arena, entries, fields);
    }
    return entries;
}

static const char *folder_of(Arena *arena, const Value *entry) {
    return value_pos(entry).file ? path_parent(arena, value_pos(entry).file) : ".";
}

static bool check_setting(const Value *value, Error *err) {
    Arena *arena = err->arena;
    const Value *entries = list_entries(arena, value);
    StrList names = {0};
    for (size_t i = 0; i < entries->count; i++) {
        const Value *entry = entries->items[i];
        Registration registration;
        if (entry->kind != VALUE_MAP)
            return fail(err, "an executor needs a name and a url");
        if (!read_entry(arena, entry, folder_of(arena, entry), &registration, err))
            return false;
        if (strlist_has(names, str_from(registration.name)))
            return fail(err, "%s is registered twice", registration.name);
        vec_push(arena, &names, str_from(registration.name));
    }
    return true;
}

typedef VEC(Registration) Registrations;

static Registrations configured(Arena *arena) {
    const Value *entries = list_entries(arena, config_value(&setting_custom_executors));
    Registrations all = {0};
    for (size_t i = 0; i < entries->count && !tenancy_get(); i++) {
        const Value *entry = entries->items[i];
        Registration registration;
        if (read_entry(arena, entry, folder_of(arena, entry), &registration,
                       &(Error){.arena = arena}))
            vec_push(arena, &all, registration);
    }
    return all;
}

StrList registration_names(Arena *arena) {
    Registrations all = configured(arena);
    StrList names = {0};
    for (size_t i = 0; i < all.count; i++)
        vec_push(arena, &names, str_from(all.items[i].name));
    return names;
}

const char *registration_advice(void) {
    return tenancy_get() ? "; an Executor object registers one of your own"
                         : "; `executors: {NAME: URL}` in muster.yml registers one of your own";
}

StrList registration_token_variables(Arena *arena) {
    Registrations all = configured(arena);
    StrList names = {0};
    for (size_t i = 0; i < all.count; i++) {
        const SecretReference *token = &all.items[i].token_reference;
        if (token->place && token->source == SECRET_FROM_ENVIRONMENT)
            vec_push(arena, &names, str_from(token->place));
    }
    return names;
}

bool registration_find(Arena *arena, const Plan *plan, Str name, Registration *out) {
    Tenancy *tenancy = tenancy_get();
    if (tenancy)
        return tenancy->find_registration(tenancy, arena, plan->namespace, name, out);
    const Value *entries = list_entries(arena, config_value(&setting_custom_executors));
    for (size_t i = 0; i < entries->count; i++) {
        const Value *entry = entries->items[i];
        if (str_equal(value_to_str(arena, map_get(entry, "name")), name))
            return read_entry(arena, entry, folder_of(arena, entry), out, &(Error){.arena = arena});
    }
    return false;
}

bool registration_token(Job *job, const Registration *registration, Str *out, Error *err) {
    const SecretReference *reference = &registration->token_reference;
    *out = (Str){0};
    return !reference->place ||
           (reference->source == SECRET_FROM_KUBERNETES
                ? secret_read_from_cluster(job, reference, out, err)
                : secret_read_local(job->arena, "/", reference, out, err)) ||
           fail_context(err, "cannot read the token of the executor %s", registration->name);
}
