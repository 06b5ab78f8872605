#include "plan/executors/cluster/objects.h"

#include "base/encoding.h"
#include "http/http.h"
#include "plan/job/job.h"
#include "resource/object.h"

const ArgSpec cluster_args[] = {
    ARG_STR(ClusterArgs, namespace,
            .help = "For objects that name none; by default the context's."),
    ARG_STR(ClusterArgs, kubeconfig,
            .help = "By default $KUBECONFIG, ~/.kube/config or the Pod's account."),
    ARG_STR(ClusterArgs, context, .help = "A context of the kubeconfig."),
    ARG_MAYBE(
        ClusterArgs, deployment_ready, .aliases = WORDS("wait"),
        .help = "Wait until its Deployments, StatefulSets, DaemonSets, Jobs and Pods are healthy."),
    ARG_BOOL(ClusterArgs, healthy, .fallback = "false",
             .help = "Wait for every object that has a health rule."),
    {0},
};

bool objects_connect(Job *job, const ClusterArgs *args, Objects *out, Error *err) {
    out->job = job;
    out->args = args;
    out->options =
        (KubeOptions){.kubeconfig = args->kubeconfig ? job_path(job, args->kubeconfig) : NULL,
                      .context = args->context,
                      .namespace = args->namespace};
    return out->kube || job_open_cluster(job->arena, job, &out->options, &out->kube, err);
}

static bool pin_place(Job *job, const char *name, const char *place, Error *err) {
    Str applied = value_text(map_get(job->last_outputs, name));
    job_set_output(job, name, value_c_string(job->arena, place));
    if (!applied.ptr || str_is(applied, place) || job->is_new)
        return true;
    if (job->is_healing)
        return fail(err, "it was applied to the %s %s, but the kubeconfig now leads to %s", name,
                    applied.ptr, place);
    job->differs = job->is_new = job->inside->has_edited_files = true;
    return true;
}

/* The operator has one cluster, which its leaders may know by different addresses. */
bool objects_pin_server(Objects *objects, Error *err) {
    Job *job = objects->job;
    return job->inside->host->plan->namespace.len ||
           pin_place(job, "server", http_public_url(job->arena, kube_server(objects->kube)), err);
}

bool objects_pin_namespace(Objects *objects, Error *err) {
    return pin_place(objects->job, "namespace", kube_namespace(objects->kube), err);
}

static bool comes_first(const Value *manifest) {
    return str_is_one_of(value_text(map_get(manifest, "kind")),
                         WORDS("Namespace", "CustomResourceDefinition"));
}

static bool flatten(Arena *arena, const Value *documents, Value *all, Error *err) {
    for (size_t i = 0; i < list_count(documents); i++) {
        const Value *document = documents->items[i];
        Str kind = value_text(map_get(document, "kind"));
        if (str_ends_with(kind, S("List")) && value_is(map_get(document, "items"), VALUE_LIST)) {
            if (!flatten(arena, map_get(document, "items"), all, err))
                return false;
        } else if (kind.len && value_text(map_get(document, "apiVersion")).len &&
                   arg_is_given(kube_metadata(document, "name"))) {
            list_push(arena, all, document);
        } else if (!value_is_none(document)) {
            return fail(err,
                        "document %zu needs an apiVersion, a kind and a metadata.name that is text",
                        i + 1);
        }
    }
    return true;
}

/* An apply does not remove a key that was dropped from stringData, as it does from data. */
static const Value *with_encoded_data(Arena *arena, const Value *secret) {
    const Value *plain = map_get(secret, "stringData"), *given = map_get(secret, "data");
    if (!map_count(plain) || !(value_is_none(given) || value_is(given, VALUE_MAP)))
        return secret;
    Value *data = map_count(given) ? map_clone(arena, given) : map_new(arena);
    for (size_t i = 0; i < plain->count; i++) {
        MapEntry entry = plain->entries[i];
        if (!value_is_none(entry.value) && entry.value->kind != VALUE_STRING)
            return secret;
        map_put(arena, data, entry.key,
                value_borrow(arena, base64_encode(arena, value_text(entry.value))));
    }
    return object_with(arena, object_with(arena, secret, WORDS("stringData"), NULL), WORDS("data"),
                       data);
}

static const Value *as_applied(Arena *arena, const Value *manifest) {
    /* The cluster fills these in, and would do so again after each apply. */
    if (object_says(manifest, "kind", "ClusterRole") && object_get(manifest, "aggregationRule"))
        return object_with(arena, manifest, WORDS("rules"), NULL);
    if (object_says(manifest, "kind", "Secret") && object_says(manifest, "apiVersion", "v1"))
        return with_encoded_data(arena, manifest);
    return manifest;
}

/* Of an object that is declared twice the later counts, as with kubectl. */
static void add_object(Objects *objects, Value *places, const Value *manifest) {
    Arena *arena = objects->job->arena;
    ObjectName name = object_name(manifest);
    if (!name.namespace.len && objects->kube)
        name.namespace = str_from(kube_namespace(objects->kube));
    Str key = str_format(arena, "%s %.*s %.*s", object_lookup_key(arena, manifest).ptr,
                         STR_ARG(name.namespace), STR_ARG(name.name));
    const Value *place = map_get_str(places, key);
    Object object = {as_applied(arena, manifest)};
    if (place) {
        objects->objects.items[place->integer] = object;
        return;
    }
    map_set_str(arena, places, key, value_int(arena, (int64_t)objects->objects.count));
    vec_push(arena, &objects->objects, object);
}

bool objects_add(Objects *objects, const Value *documents, Error *err) {
    Arena *arena = objects->job->arena;
    Value *all = list_new(arena), *places = map_new(arena);
    if (!flatten(arena, documents, all, err))
        return false;
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < all->count; i++)
            if (comes_first(all->items[i]) == (pass == 0))
                add_object(objects, places, all->items[i]);
    return true;
}

bool object_is_bare_namespace(const Object *object) {
    return object_says(object->manifest, "kind", "Namespace") &&
           map_count(map_get(object->manifest, "metadata")) == 1;
}

bool object_locate(Objects *objects, Object *object, Error *err) {
    object->is_located =
        object->is_located || kube_target_of(objects->job->arena, objects->kube, object->manifest,
                                             NULL, &object->target, err);
    return object->is_located || err->kind == ERROR_NOT_FOUND;
}

const char *object_name_in_cluster(Arena *arena, const Object *object) {
    if (!object->is_located)
        return object_describe(arena, object->manifest);
    const char *name = kube_target_name(arena, &object->target);
    return object->target.kind.namespaced
               ? str_format(arena, "%s in %s", name, object->target.namespace).ptr
               : name;
}

const Value *object_declared_part(Arena *arena, const Value *live) {
    Value *object = map_clone(arena, live), *metadata = map_clone(arena, map_get(live, "metadata"));
    for (const char *const *key =
             WORDS("managedFields", "resourceVersion", "generation", "uid", "creationTimestamp");
         *key; key++)
        map_remove_c(metadata, *key);
    map_set(arena, object, "metadata", metadata);
    map_remove_c(object, "status");
    return object;
}

/* The operator's leaders may know their one cluster by different addresses. */
Str object_claim_name(Arena *arena, const Objects *objects, const Object *object) {
    return str_format(arena, "%s on %s", object_name_in_cluster(arena, object),
                      objects->job->inside->cluster ? "this cluster" : kube_server(objects->kube));
}

bool object_claim(Objects *objects, Object *object, Claim *claim, Error *err) {
    Arena *arena = objects->job->arena;
    if (object_is_bare_namespace(object))
        return true;
    if (!job_claim(objects->job, object_claim_name(arena, objects, object), claim, err))
        return false;
    object->is_foreign = !claim->is_ours;
    objects->is_superseded |= claim->is_superseded;
    return true;
}

bool objects_claim(Objects *objects, Error *err) {
    for (size_t i = 0; i < objects->objects.count; i++) {
        SCOPED(claim_release) Claim claim = CLAIM_NONE;
        Object *object = &objects->objects.items[i];
        if (!object_locate(objects, object, err) ||
            (object->is_located && !object_claim(objects, object, &claim, err)))
            return false;
    }
    objects_publish(objects);
    return true;
}
