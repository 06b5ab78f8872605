#include "base/interrupt.h"
#include "plan/executors/cluster/objects.h"
#include "resource/object.h"

typedef struct {
    Job *job;
    const Customizations *rules;
    const char *name;
    Arena *last; /* holds these three */
    const Value *live;
    Health health;
    bool is_gone, has_fault;
    Error *err;
} Waiting;

static bool is_awaited(const ClusterArgs *args, const Object *object) {
    bool is_workload =
        str_is_one_of(str_from(object->target.kind.kind),
                      WORDS("Deployment", "StatefulSet", "DaemonSet", "ReplicaSet", "Job", "Pod"));
    return object->is_located && !object->is_foreign && !object->is_settled &&
           (args->healthy || (args->deployment_ready == MAYBE_YES && is_workload));
}

static bool is_ready(const Waiting *waiting) {
    return waiting->live &&
           (!waiting->health.assessed || str_is(waiting->health.status, "Healthy"));
}

/* After a rollback, the verdict on the failed rollout stays for a moment. */
static bool has_outdated_verdict(const Value *deployment) {
    const Value *writers = object_get(deployment, "metadata.managedFields");
    Str judged_at =
        object_text(object_condition(deployment, "Progressing", NULL), "lastUpdateTime");
    for (size_t i = 0; i < list_count(writers); i++)
        if (!object_says(writers->items[i], "subresource", "status") &&
            str_compare(object_text(writers->items[i], "time"), judged_at) >= 0)
            return true;
    return false;
}

/* Other kinds may come back from Degraded by themselves. */
static bool is_hopeless(const Waiting *waiting) {
    Str kind = value_text(map_get(waiting->live, "kind"));
    bool has_failed = object_says(waiting->live, "status.phase", "Failed");
    return str_is(waiting->health.status, "Suspended") ||
           (str_is(waiting->health.status, "Degraded") &&
            (has_failed || str_is(kind, "Job") ||
             (str_is(kind, "Deployment") && !has_outdated_verdict(waiting->live))));
}

static bool follow(void *context, Arena *arena, KubeChange change, const Value *object) {
    Waiting *waiting = context;
    waiting->is_gone = change == KUBE_DELETED || (change == KUBE_SYNCED && !waiting->live);
    if (change != KUBE_PRESENT)
        return !waiting->is_gone;
    Str said = str_copy(arena, waiting->health.message);
    arena_reset(waiting->last);
    waiting->live = value_copy(waiting->last, object);
    waiting->has_fault = !resource_health(waiting->last, waiting->rules, waiting->live,
                                          &waiting->health, waiting->err);
    if (waiting->has_fault || is_ready(waiting))
        return false;
    if (!str_equal(said, waiting->health.message))
        job_log(waiting->job, "%s: %.*s", waiting->name, STR_ARG(waiting->health.message));
    return !is_hopeless(waiting) && !waiting->job->is_dry_run;
}

static bool await_one(Objects *objects, const Customizations *rules, Object *object, Error *err) {
    SCRATCH(last);
    Job *job = objects->job;
    Waiting waiting = {job, rules, object_name_in_cluster(job->arena, object), last, .err = err};
    bool watched =
        kube_watch(objects->kube, &object->target, &(KubeWatcher){follow, &waiting}, err);
    if (waiting.has_fault || (!watched && (err->kind != ERROR_INTERRUPTED || !waiting.live)))
        return fail_context(err, "%s", waiting.name);
    bool is_job = object_says(object->manifest, "kind", "Job");
    if (waiting.is_gone && is_job)
        return fail(err, "%s was deleted before its result was seen", waiting.name);
    if (waiting.is_gone)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "%s was deleted before it was ready",
                       waiting.name);
    if (is_ready(&waiting)) {
        object->is_settled = is_job;
        return true;
    }
    Str pods = pods_explain(objects, object, waiting.live);
    Str state = waiting.health.message.len ? waiting.health.message : waiting.health.status;
    job_set_message(job, "%s is not ready: %.*s%s%.*s", waiting.name, STR_ARG(state),
                    pods.len ? "; " : "", STR_ARG(pods));
    job->differs = true;
    return job->is_dry_run || fail(err, "%s", job->message.ptr);
}

bool objects_await(Objects *objects, Error *err) {
    const Customizations *rules;
    if (!customizations_load(objects->job->arena, (CustomizationSources){0}, &rules, err))
        return false;
    /* Those come first that the cluster clears away once they have ended. */
    for (int pass = 0; pass < 2; pass++)
        for (size_t i = 0; i < objects->objects.count; i++) {
            Object *object = &objects->objects.items[i];
            bool is_fleeting = object_get(object->manifest, "spec.ttlSecondsAfterFinished");
            if (is_fleeting == (pass == 0) && is_awaited(objects->args, object) &&
                !await_one(objects, rules, object, err))
                return false;
        }
    return true;
}

static bool is_still_leaving(void *context, UNUSED Arena *arena, KubeChange change,
                             const Value *object) {
    bool *is_leaving = context;
    if (change != KUBE_SYNCED)
        *is_leaving = change == KUBE_PRESENT && kube_metadata(object, "deletionTimestamp");
    return *is_leaving;
}

bool objects_await_departures(Objects *objects, Error *err) {
    for (size_t i = 0; i < objects->objects.count; i++) {
        const Object *object = &objects->objects.items[i];
        if (!object->is_leaving || object->is_settled)
            continue;
        const char *name = object_name_in_cluster(objects->job->arena, object);
        job_log(objects->job, "%s is being deleted, and is made again once it has gone", name);
        if (!kube_watch(objects->kube, &object->target,
                        &(KubeWatcher){is_still_leaving, &(bool){false}}, err))
            return err->kind == ERROR_INTERRUPTED
                       ? fail(err, "%s is still being deleted: see its finalizers", name)
                       : fail_context(err, "%s", name);
    }
    return true;
}
