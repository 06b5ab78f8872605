/* Makes, adopts and ends a Job.
 *
 * Its Pod cannot start without the ConfigMap that holds its order, and that is made second and
 * removed last. So a Job alone has not begun, and an order alone means that its Job may have run.
 */
#include "base/hash.h"
#include "base/interrupt.h"
#include "operator/jobs/order.h"
#include "operator/jobs/run.h"
#include "value/build.h"

enum { ORDER_LIMIT = 1000 << 10, ENDING_MARGIN_SECONDS = 5 };

static const Value *labels_of(Arena *arena, const JobRun *run) {
    Value *labels = name_labels(arena, run->jobs, run->job->inside->action);
    if (run->step == JOB_ACT)
        field_set_text(arena, labels, LABEL_EFFORT, str_from(run->job->inside->effort.text));
    return labels;
}

static bool create_order(const JobRun *run, const Value *job, Str order, Error *err) {
    SCRATCH(arena);
    KubeTarget target = name_target(run->jobs, KUBE_CONFIG_MAP, run->name);
    const Value *data = MAP_OF(arena, {ORDER_FILE, value_borrow(arena, order)});
    const Value *object = owned_object(arena, run->jobs, &target, labels_of(arena, run),
                                       MAP_OF(arena, {"immutable", &value_true}, {"data", data}));
    /* An observation may be repeated, so its order need not outlive its Job. */
    const Value *owner = MAP_OF(
        arena, {"apiVersion", map_get(job, "apiVersion")}, {"kind", map_get(job, "kind")},
        {"name", object_get(job, "metadata.name")}, {"uid", object_get(job, "metadata.uid")});
    if (run->step == JOB_OBSERVE)
        object =
            object_with(arena, object, WORDS("metadata", "ownerReferences"), LIST_OF(arena, owner));
    return patient_create(arena, run->jobs->kube, target, object, &object, err);
}

static const Value *action_container(const Value *job) {
    const Value *containers = object_get(job, "spec.template.spec.containers");
    for (size_t i = 0; i < list_count(containers); i++)
        if (object_says(containers->items[i], "name", CONTAINER_NAME))
            return containers->items[i];
    return NULL;
}

/* An earlier leader's Job is replaced only if it waits for another order, since the Pod of a
 * deleted Job could still start with the same one. */
static bool create_job(Arena *arena, const JobRun *run, Str digest, const Value **made,
                       Error *err) {
    Kube *kube = run->jobs->kube;
    KubeTarget target = name_target(run->jobs, KIND_JOB, run->name);
    const Value *manifest = manifest_of_job(arena, run, labels_of(arena, run), digest);
    if (!patient_create(arena, kube, target, manifest, made, err))
        return false;
    return !run->job->is_rejoining ||
           list_has_string(map_get(action_container(*made), "command"), digest) ||
           (object_delete(kube, target, err) &&
            patient_create(arena, kube, target, manifest, made, err));
}

static bool create(JobRun *run, Error *err) {
    SCRATCH(arena);
    Job *job = run->job;
    Buf order = {.arena = arena};
    const Value *made;
    if (!image_choose(run, err) || !workspace_provide(run, err) ||
        !order_write(job, run->step, run->shards, run->workspace.name, &order, err))
        return false;
    if (order.len > ORDER_LIMIT)
        return fail(err,
                    "the plan and this action's inputs are over the %d KiB that a Job can be "
                    "given",
                    ORDER_LIMIT >> 10);
    Str digest = hash_text(arena, HASH_SHA256, buf_str(&order));
    if (!run->name)
        run->name = name_object(job->arena, run->jobs, job->inside->action->name, digest, "");
    if (!create_job(arena, run, digest, &made, err))
        return fail_context(err, "cannot create its Job");
    run->uid = str_to_c(job->arena, str_from(kube_metadata(made, "uid")));
    return create_order(run, made, buf_str(&order), err) ||
           fail_context(err, "cannot create its Job's ConfigMap");
}

static void adopt(JobRun *run, const Value *found) {
    const Value *volumes = object_get(found, "spec.template.spec.volumes");
    Arena *arena = run->job->arena;
    run->uid = str_to_c(arena, str_from(kube_metadata(found, "uid")));
    run->image = str_to_c(arena, object_text(action_container(found), "image"));
    for (size_t i = 0; i < list_count(volumes); i++) {
        Str claim = object_text(volumes->items[i], "persistentVolumeClaim.claimName");
        if (claim.len)
            run->workspace.claim = str_to_c(arena, claim);
    }
}

static bool has_finished(const Value *job) {
    return !object_number(job, "status.active") &&
           (object_number(job, "status.succeeded") || object_number(job, "status.failed"));
}

static bool rejoin(JobRun *run, Error *err) {
    SCRATCH(arena);
    Kube *kube = run->jobs->kube;
    const Value *found, *order;
    if (!insistent_find(arena, kube, name_target(run->jobs, KIND_JOB, run->name), &found, err) ||
        !insistent_find(arena, kube, name_target(run->jobs, KUBE_CONFIG_MAP, run->name), &order,
                        err))
        return false;
    if (found)
        adopt(run, found);
    if (job_is_abandoned(run->job) && !has_finished(found))
        return fail_as(err, ERROR_INTERRUPTED, (Pos){0}, "interrupted");
    if (order)
        return found || fail(err, "its Job %s was deleted, so its outcome is unknown", run->name);
    return create(run, err);
}

bool launch_job(JobRun *run, Error *err) {
    const JobInside *inside = run->job->inside;
    if (run->step == JOB_OBSERVE)
        return create(run, err);
    run->name = name_object(run->job->arena, run->jobs, inside->action->name,
                            str_from(inside->effort.text), "");
    tidy_note(run->jobs, run->name, inside->effort);
    return run->job->is_rejoining ? rejoin(run, err) : create(run, err);
}

typedef struct {
    Arena *arena;
    Value *running; /* a set of names */
    bool is_synced;
} Ending;

static bool note_pod(void *context, UNUSED Arena *arena, KubeChange change, const Value *pod) {
    Ending *ending = context;
    const char *name = kube_metadata(pod, "name");
    if (change == KUBE_SYNCED)
        ending->is_synced = true;
    else if (change == KUBE_DELETED ||
             str_is_one_of(object_text(pod, "status.phase"), WORDS("Succeeded", "Failed")))
        map_remove_c(ending->running, name);
    else
        map_set(ending->arena, ending->running, name, &value_true);
    return !ending->is_synced || ending->running->count;
}

void launch_end(JobRun *run) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    Ending ending = {arena, map_new(arena)};
    KubeTarget pods = pods_of_job(arena, run, NULL);
    KubeWatcher watcher = {note_pod, &ending,
                           deadline_after(GRACE_SECONDS + ENDING_MARGIN_SECONDS)};
    Stop *stop = stop_obey(NULL);
    if (!object_delete(run->jobs->kube, name_target(run->jobs, KIND_JOB, run->name), &err) ||
        !kube_watch(run->jobs->kube, &pods, &watcher, &err))
        job_log(run->job, "the Job %s may still be running: %s", run->name, err.message.ptr);
    stop_obey(stop);
}

bool launch_remove(PlanJobs *jobs, const char *name, Error *err) {
    return object_delete(jobs->kube, name_target(jobs, KIND_JOB, name), err) &&
           object_delete(jobs->kube, name_target(jobs, KUBE_CONFIG_MAP, name), err);
}
