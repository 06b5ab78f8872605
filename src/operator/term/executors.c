/* An Executor object registers a custom executor for the plans of its namespace. */
#include "base/duration.h"
#include "operator/objects.h"
#include "operator/term/term.h"

typedef struct Registry {
    pthread_mutex_t lock;
    Arena *arena;
    const Value *specs; /* of the usable ones, by "NAMESPACE.NAME" */
} Registry;

typedef struct {
    const char *url, *ca_bundle, *timeout;
    const Value *token_secret_ref, *secrets;
} Spec;

static const ArgSpec spec_args[] = {
    ARG_STR(Spec, url, .required = true),
    ARG_MAP(Spec, token_secret_ref, .aliases = WORDS("tokenSecretRef")),
    ARG_STR(Spec, ca_bundle, .aliases = WORDS("caBundle")),
    ARG_STR(Spec, timeout),
    ARG_LIST(Spec, secrets),
    {0},
};

static bool read_spec(Arena *arena, Str name, const Value *fields, Registration *out, Error *err) {
    Spec spec = {0};
    int64_t timeout = 0;
    if (!args_parse(arena, "an Executor", spec_args, fields, &spec, NULL, err) ||
        (spec.timeout && !duration_parse(str_from(spec.timeout), &timeout, err)))
        return false;
    if (map_count(spec.token_secret_ref) > 2)
        return fail(err, "tokenSecretRef has only a name and a key, of this namespace");
    *out = (Registration){.name = str_to_c(arena, name),
                          .url = spec.url,
                          .token_reference = {S("token"), SECRET_FROM_KUBERNETES,
                                              object_text(spec.token_secret_ref, "name").ptr,
                                              object_text(spec.token_secret_ref, "key").ptr},
                          .ca_pem = str_from(spec.ca_bundle),
                          .timeout = (double)timeout / NANOS_PER_SECOND,
                          .secrets = spec.secrets};
    return registration_check(out, err);
}

static bool find(Tenancy *tenancy, Arena *arena, Str namespace, Str name, Registration *out) {
    Registry *registry = ((Term *)tenancy)->registry;
    pthread_mutex_lock(&registry->lock);
    const Value *spec = map_get_str(registry->specs, tenancy_plan_name(arena, namespace, name));
    spec = spec ? value_copy(arena, spec) : NULL;
    pthread_mutex_unlock(&registry->lock);
    return spec && read_spec(arena, name, spec, out, &(Error){.arena = arena});
}

/* They are few and rarely change, so all are copied. `spec` is NULL to remove one. */
static void set_spec(Registry *registry, Str key, const Value *spec) {
    SCRATCH(scratch);
    Arena *arena = arena_new();
    pthread_mutex_lock(&registry->lock);
    registry->specs =
        value_copy(arena, object_with(scratch, registry->specs, WORDS(key.ptr), spec));
    arena_free(registry->arena);
    registry->arena = arena;
    pthread_mutex_unlock(&registry->lock);
}

static void write_status(Term *term, const Value *object, Str problem) {
    SCRATCH(arena);
    const Value *old = object_condition(object, "Ready", NULL);
    Readiness readiness = {!problem.len, problem.len ? S("Invalid") : S("Registered"), problem,
                           object_number(object, "metadata.generation"),
                           object_says(old, "status", problem.len ? "False" : "True")
                               ? object_text(old, "lastTransitionTime")
                               : resource_timestamp(arena)->text};
    Value *status = map_new(arena);
    field_set_readiness(arena, status, readiness);
    if (!value_equal(status,
                     object_get(object, "status") ? map_get(object, "status") : &value_null))
        duty_write_status(term, KIND_EXECUTOR, object, status);
}

void executors_notice(Term *term, ObjectNews news, const Value *object) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    Str namespace = object_text(object, "metadata.namespace"),
        name = object_text(object, "metadata.name");
    const Value *spec = object_get(object, "spec");
    bool is_usable =
        news != OBJECT_DELETED && read_spec(arena, name, spec, &(Registration){0}, &err);
    set_spec(term->registry, tenancy_plan_name(arena, namespace, name), is_usable ? spec : NULL);
    tenants_stir_invalid(term->tenants, namespace);
    if (news != OBJECT_DELETED)
        write_status(term, object, err.message);
}

static void free_specs(void *registry) {
    arena_free(((Registry *)registry)->arena);
}

void executors_install(Term *term) {
    term->registry = arena_one(term->arena, Registry);
    *term->registry = (Registry){PTHREAD_MUTEX_INITIALIZER, .specs = &value_empty_map};
    arena_defer(term->arena, free_specs, term->registry);
    term->tenancy.find_registration = find;
}
