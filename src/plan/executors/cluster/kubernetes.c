#include "base/file.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "plan/executors/cluster/objects.h"
#include "resource/object.h"

typedef struct {
    const Value *manifest;
    StrList path;
    bool create_namespace;
    ClusterArgs cluster;
} Kubernetes;

static bool kubernetes_prepare(Job *job, const void *given, Error *err) {
    const Kubernetes *args = given;
    Objects trial = {job};
    job->state = arena_one(job->arena, Objects);
    if (!args->manifest && !args->path.count)
        return fail(err, "it needs a manifest or a path");
    return !args->manifest || (objects_add(&trial, args->manifest, err) &&
                               (trial.objects.count || fail(err, "the manifest has no object")));
}

static bool read_manifests(Arena *arena, const char *path, bool may_be_folder, Value *documents,
                           Error *err) {
    StrList names;
    const Value *found;
    if (!may_be_folder || !file_is_folder(path)) {
        if (!manifests_read(arena, path, &found, err))
            return err->pos.file ? fail_context(err, "%s:%u", path, err->pos.line) : false;
        list_extend(arena, documents, found);
        return true;
    }
    if (!folder_list(arena, path, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++)
        if (str_is_one_of(str_from(path_extension(names.items[i].ptr)),
                          WORDS(".yaml", ".yml", ".json")) &&
            !read_manifests(arena, path_join(arena, path, names.items[i].ptr), false, documents,
                            err))
            return false;
    return true;
}

static bool add_files(Job *job, const Kubernetes *args, Value *documents, Error *err) {
    Value *found = list_new(job->arena);
    for (size_t i = 0; i < args->path.count; i++)
        if (!read_manifests(job->arena, job_path(job, args->path.items[i].ptr), true, found, err))
            return false;
    list_extend(job->arena, documents, found);
    return args->path.count == 0 || (found->count ? job_pin_content(job, "filesHash", found, err)
                                                  : fail(err, "its files have no object"));
}

static const Value *bare_namespace(Arena *arena, const char *name) {
    Value *object = map_new(arena);
    map_set(arena, object, "apiVersion", value_c_string(arena, "v1"));
    map_set(arena, object, "kind", value_c_string(arena, "Namespace"));
    return object_with(arena, object, WORDS("metadata", "name"), value_c_string(arena, name));
}

/* The context's namespace counts only if something goes there. */
static bool pin_namespace_if_used(Objects *objects, bool is_used, Error *err) {
    for (size_t i = 0; i < objects->objects.count && !is_used; i++) {
        Object *object = &objects->objects.items[i];
        if (!object_locate(objects, object, err))
            return false;
        is_used = object->is_located && object->target.kind.namespaced &&
                  !arg_is_given(kube_metadata(object->manifest, "namespace"));
    }
    return !is_used || objects_pin_namespace(objects, err);
}

static bool open_objects(Job *job, const Kubernetes *args, Error *err) {
    Objects *objects = job->state;
    if (!objects_connect(job, &args->cluster, objects, err) || !objects_pin_server(objects, err))
        return false;
    Value *documents = list_new(job->arena);
    if (args->create_namespace)
        list_push(job->arena, documents, bare_namespace(job->arena, kube_namespace(objects->kube)));
    list_extend(job->arena, documents, list_wrap(job->arena, args->manifest));
    return add_files(job, args, documents, err) && objects_add(objects, documents, err) &&
           pin_namespace_if_used(objects, args->create_namespace, err);
}

/* A newer plan may have taken an object over meanwhile, and then it is not ours that is ready. */
static bool await_ready(Job *job, Objects *objects, Error *err) {
    return job->is_healing || (objects_await(objects, err) && objects_claim(objects, err));
}

static void describe(Job *job, const Objects *objects) {
    Value *names = list_new(job->arena);
    for (size_t i = 0; i < objects->objects.count; i++)
        if (objects->objects.items[i].is_located)
            list_push(
                job->arena, names,
                value_c_string(job->arena,
                               kube_target_name(job->arena, &objects->objects.items[i].target)));
    job_set_output(job, "objects", names);
    job_set_output(job, "namespace", value_c_string(job->arena, kube_namespace(objects->kube)));
}

static bool kubernetes_observe(Job *job, const void *given, Error *err) {
    Objects *objects = job->state;
    if (!open_objects(job, given, err) || !objects_claim(objects, err) ||
        !objects_compare(objects, err))
        return false;
    describe(job, objects);
    job_set_message(job, "%s differs", objects_describe_differing(objects));
    if (job->differs || await_ready(job, objects, err))
        return true;
    return job->differs = err->kind == ERROR_NOT_FOUND;
}

/* A kind is served a moment after its definition was applied, and no event says when. */
static bool locate_soon(Objects *objects, Object *object, Error *err) {
    const double longest_pause = 2;
    for (double pause = 0.01; object_locate(objects, object, err); pause *= 2)
        if (object->is_located || pause > longest_pause || !interruptible_sleep(pause, err))
            break;
    return object->is_located;
}

static bool apply_object(Objects *objects, Object *object, Error *err) {
    SCRATCH(scratch);
    SCOPED(claim_release) Claim claim = CLAIM_NONE;
    if (!locate_soon(objects, object, err) || !object_claim(objects, object, &claim, err))
        return false;
    if (object->is_foreign || object->is_settled)
        return true;
    const char *name = object_name_in_cluster(scratch, object);
    if (!kube_write(scratch, objects->kube, &object->target,
                    &(KubeWrite){KUBE_APPLY, object->manifest, .force = true}, NULL, err))
        return fail_context(err, "%s", name);
    if (object->differs)
        job_log(objects->job, "applied %s", name);
    return true;
}

static bool kubernetes_act(Job *job, UNUSED const void *given, Error *err) {
    enum { DELETIONS_BORNE = 5 };
    Objects *objects = job->state;
    if (!objects_await_departures(objects, err))
        return false;
    for (int deletions = 0;; deletions++) {
        for (size_t i = 0; i < objects->objects.count; i++) {
            Object *object = &objects->objects.items[i];
            if ((object->differs || !job->is_healing) && !apply_object(objects, object, err))
                return false;
        }
        objects_publish(objects);
        if (await_ready(job, objects, err))
            break;
        if (err->kind != ERROR_NOT_FOUND || deletions == DELETIONS_BORNE)
            return false;
    }
    bool has_waited = !job->is_healing &&
                      (objects->args->healthy || objects->args->deployment_ready == MAYBE_YES);
    describe(job, objects);
    job_set_message(job, "%s %s%s", job->is_healing ? "restored" : "applied",
                    objects_describe_differing(objects), has_waited ? "; ready" : "");
    return true;
}

static bool kubernetes_watch(Job *job, const void *given, Error *err) {
    return open_objects(job, given, err) && objects_watch(job->state, err);
}

EXECUTOR(executor_kubernetes) = {
    .name = "kubernetes",
    .aliases = WORDS("kubernetes-apply"),
    .summary = "Apply Kubernetes objects server-side, and wait until they are ready",
    .notes = "It takes over the fields that it declares from any other manager, so leave out "
             "`replicas` where an autoscaler sets it. An object that is dropped from the manifest "
             "stays in the cluster. One that is being deleted is made again once it has gone. "
             "A Job that has gone is made again only for new inputs, and the cluster "
             "refuses to change one that is there, so put the version in its name. Healing does "
             "not wait for readiness.",
    .outputs = "objects, namespace, server",
    .args = ARGS(
        ARG_ANY(Kubernetes, manifest, .aliases = WORDS("manifests"),
                .help = "YAML text of one or more documents, an object, or a list of objects."),
        ARG_STRINGS(Kubernetes, path, .excludes = WORDS("manifest"),
                    .help = "Files or folders of manifests. They are not templates."),
        ARG_BOOL(Kubernetes, create_namespace, .fallback = "false",
                 .help = "Make the namespace if need be."),
        ARG_GROUP(Kubernetes, cluster, cluster_args)),
    .args_size = sizeof(Kubernetes),
    .quoted = QUOTED({"manifest", QUOTING_MANIFEST}),
    .files = WORDS("path"),
    .default_timeout = CLUSTER_TIMEOUT_SECONDS,
    .gives_way = true,
    .nature = NATURE_OBSERVED,
    .prepare = kubernetes_prepare,
    .observe = kubernetes_observe,
    .act = kubernetes_act,
    .watch = kubernetes_watch,
};
