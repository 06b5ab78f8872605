/* The volume that a plan's Jobs share. */
#include "base/interrupt.h"
#include "operator/jobs/run.h"
#include "operator/jobs/settings.h"
#include "value/build.h"

static const double BINDING_SECONDS = 5, BINDING_PAUSE_SECONDS = 0.02;

static const Value *choice(const Value *declared, const char *field, const Value *usual) {
    return map_get(declared, field) ? map_get(declared, field) : usual;
}

static const Value *claim_manifest(Arena *arena, const JobRun *run, const KubeTarget *target,
                                   const Value *declared) {
    const Value *size =
        MAP_OF(arena, {"storage", choice(declared, "size", jobs_settings().workspace_size)});
    const Value *spec = MAP_OF(
        arena,
        {"storageClassName", choice(declared, "storageClass", jobs_settings().workspace_class)},
        {"accessModes",
         LIST_OF(arena, choice(declared, "accessMode", jobs_settings().workspace_access))},
        {"resources", MAP_OF(arena, {"requests", size})});
    return owned_object(arena, run->jobs, target, name_labels(arena, run->jobs, NULL),
                        MAP_OF(arena, {"spec", spec}));
}

static bool can_be_bound(const Value *claim) {
    return object_text(claim, "spec.volumeName").len ||
           object_text(claim, "spec.storageClassName").len;
}

/* With no class, only a volume that is there already can serve, which the cluster soon says. */
static bool await_verdict(Arena *arena, const JobRun *run, KubeTarget target, const Value **claim,
                          Error *err) {
    const Value *event = NULL;
    for (double end = deadline_after(BINDING_SECONDS);
         *claim && !can_be_bound(*claim) && !event && monotonic_seconds() < end;) {
        event = latest_event(arena, run->jobs, KIND_CLAIM, NULL, kube_metadata(*claim, "uid"));
        if (!event && !(interruptible_sleep(BINDING_PAUSE_SECONDS, err) &&
                        patient_find(arena, run->jobs->kube, target, claim, err)))
            return false;
    }
    return true;
}

static bool find_own(Arena *arena, const JobRun *run, const Value *declared, const Value **claim,
                     Error *err) {
    KubeTarget target = name_target(run->jobs, KIND_CLAIM, run->workspace.name);
    if (!patient_find(arena, run->jobs->kube, target, claim, err))
        return false;
    if (!*claim && !patient_create(arena, run->jobs->kube, target,
                                   claim_manifest(arena, run, &target, declared), claim, err))
        return false;
    if (!await_verdict(arena, run, target, claim, err))
        return false;
    if (can_be_bound(*claim))
        return true;
    *claim = NULL;
    return !declared ||
           fail(err, "the cluster has no default storage class, and no free volume that fits: give "
                     "the workspace a storageClass or a claim");
}

/* A plan mounts only what its account may see. */
static bool find_existing(Arena *arena, const JobRun *run, const Value **claim, Error *err) {
    return patient_find(arena, run->account.kube,
                        name_target(run->jobs, KIND_CLAIM, run->workspace.name), claim, err) &&
           (*claim || fail(err, "there is no PersistentVolumeClaim %s in %s", run->workspace.name,
                           run->jobs->owner.namespace));
}

bool workspace_provide(JobRun *run, Error *err) {
    SCRATCH(scratch);
    const Value *declared = map_get(run->job->inside->action->policy.job, "workspace"), *claim;
    const char *existing = object_text(declared, "claim").ptr;
    Workspace *workspace = &run->workspace;
    workspace->name =
        existing ? existing : name_object(run->job->arena, run->jobs, S(""), S(""), "-workspace");
    if (existing ? !find_existing(scratch, run, &claim, err)
                 : !find_own(scratch, run, declared, &claim, err))
        return fail_context(err, "cannot provide the workspace");
    workspace->claim = claim ? workspace->name : NULL;
    workspace->ties_to_node =
        claim && !list_has_string(object_get(claim, "spec.accessModes"), S("ReadWriteMany"));
    return true;
}
