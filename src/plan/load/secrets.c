#include "plan/load/load.h"
#include "plan/tenancy.h"

static void load_kubernetes(Loading *loading, const Value *from, SecretReference *secret) {
    if (!check_fields(loading, from, "a Kubernetes Secret", WORDS("name", "key", "namespace")))
        return;
    secret->source = SECRET_FROM_KUBERNETES;
    secret->place = static_text(loading, from, "name").ptr;
    secret->key = static_text(loading, from, "key").ptr;
    secret->namespace = static_text(loading, from, "namespace").ptr;
    if (!secret->place || !secret->key)
        problem(loading, value_pos(from), "a Kubernetes Secret needs a name and a key");
}

static void load_secret(Loading *loading, const Value *name, const Value *from) {
    SecretReference secret = {.name = value_text(name)};
    vec_push(loading->arena, &loading->plan->secrets, secret);
    if (!secret.name.len || map_count(from) != 1) {
        problem(loading, value_pos(name),
                "a secret is a name with one reference: env, file or secretKeyRef");
        return;
    }
    check_fields(loading, from, "a secret", WORDS("env", "file", "secretKeyRef"));
    const char *kind = value_text(from->entries[0].key).ptr;
    if (map_get(from, "secretKeyRef")) {
        load_kubernetes(loading, from->entries[0].value, &secret);
    } else if (tenancy_get()) {
        secret.source = SECRET_FROM_KUBERNETES;
        problem(loading, value_pos(from), "the operator reads a secret only by secretKeyRef");
    } else if (map_get(from, "env") || map_get(from, "file")) {
        secret.source = map_get(from, "env") ? SECRET_FROM_ENVIRONMENT : SECRET_FROM_FILE;
        secret.place = static_text(loading, from, kind).ptr;
        if (!arg_is_given(secret.place))
            problem(loading, value_pos(from), "the secret's %s is empty", kind);
    }
    loading->plan->secrets.items[loading->plan->secrets.count - 1] = secret;
}

void load_secrets(Loading *loading, const Value *declared) {
    if (declared && declared->kind != VALUE_MAP)
        problem(loading, value_pos(declared), "secrets must be a map of names to references");
    for (size_t i = 0; i < map_count(declared); i++)
        load_secret(loading, declared->entries[i].key, declared->entries[i].value);
}
