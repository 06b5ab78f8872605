/* Requests on which an action's outcome must not hang just because the API server restarts. */
#include "base/interrupt.h"
#include "operator/jobs/run.h"

/* Pauses and is true if the failure may pass. Otherwise `err` stays, or tells of the interrupt. */
static bool outage_is_waited_out(Error *err) {
    return (err->kind == ERROR_UNREACHABLE || err->kind == ERROR_TIMEOUT) &&
           interruptible_sleep(OUTAGE_PAUSE_SECONDS, err);
}

bool refusal_is_waited_out(double *give_up, Error *err) {
    const double patience_seconds = 60;
    *give_up = *give_up > 0 ? *give_up : deadline_after(patience_seconds);
    return err->kind != ERROR_INTERRUPTED && monotonic_seconds() < *give_up &&
           interruptible_sleep(OUTAGE_PAUSE_SECONDS, err);
}

/* Each attempt's error would otherwise stay in the caller's arena. */
static bool request(Arena *arena, Kube *kube, KubeTarget target, const Value *creation,
                    bool bears_refusals, const Value **out, Error *err) {
    for (double give_up = 0;;) {
        SCRATCH(scratch);
        Error problem = {.arena = scratch};
        KubeTarget collection = {target.kind, target.namespace};
        bool done = creation && kube_write(scratch, kube, &collection,
                                           &(KubeWrite){KUBE_CREATE, creation}, out, &problem);
        if (!creation || (!done && problem.kind == ERROR_CONFLICT))
            done = kube_find(scratch, kube, &target, out, &problem);
        if (done && (*out || !creation)) {
            *out = *out ? value_copy(arena, *out) : NULL;
            return true;
        }
        if (done || outage_is_waited_out(&problem))
            give_up = 0;
        else if (!bears_refusals || !refusal_is_waited_out(&give_up, &problem))
            return fail_as(err, problem.kind, (Pos){0}, "%s", problem.message.ptr);
    }
}

bool patient_find(Arena *arena, Kube *kube, KubeTarget target, const Value **out, Error *err) {
    return request(arena, kube, target, NULL, false, out, err);
}

bool insistent_find(Arena *arena, Kube *kube, KubeTarget target, const Value **out, Error *err) {
    return request(arena, kube, target, NULL, true, out, err);
}

bool patient_create(Arena *arena, Kube *kube, KubeTarget target, const Value *object,
                    const Value **out, Error *err) {
    return request(arena, kube, target, object, false, out, err);
}

bool object_delete(Kube *kube, KubeTarget target, Error *err) {
    SCRATCH(scratch);
    Error problem = {.arena = scratch};
    return kube_write(scratch, kube, &target, &(KubeWrite){KUBE_DELETE}, NULL, &problem) ||
           problem.kind == ERROR_NOT_FOUND ||
           fail_as(err, problem.kind, (Pos){0}, "%s", problem.message.ptr);
}

const Value *latest_event(Arena *arena, const PlanJobs *jobs, KubeKind kind, const char *name,
                          const char *uid) {
    KubeTarget target = name_target(jobs, KUBE_EVENT, NULL);
    target.fields =
        uid ? str_format(arena, "involvedObject.uid=%s", uid).ptr
            : str_format(arena, "involvedObject.kind=%s,involvedObject.name=%s", kind.kind, name)
                  .ptr;
    const Value *events, *latest = NULL;
    if (!kube_list(arena, jobs->kube, &target, &events, &(Error){.arena = arena}))
        return NULL;
    for (size_t i = 0; i < events->count; i++)
        if (str_compare(object_text(events->items[i], "lastTimestamp"),
                        object_text(latest, "lastTimestamp")) >= 0)
            latest = events->items[i];
    return latest;
}
