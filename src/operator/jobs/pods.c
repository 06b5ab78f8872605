/* Waits for a Job's Pod, and says what holds it up or has ended it. */
#include "base/interrupt.h"
#include "operator/jobs/run.h"
#include "operator/jobs/settings.h"
#include "value/build.h"

#include <ctype.h>

/* A lasting cause gets this long too, as a new namespace lacks its account for a moment. */
static const double FIRST_LOOK_SECONDS = 1.5, LONGEST_LOOK_SECONDS = 10;

typedef struct {
    Arena *arena;
    const Value *pod; /* as last seen */
    bool is_synced, is_deleted;
} Sighting;

KubeTarget pods_of_job(Arena *arena, const JobRun *run, const size_t *shard) {
    KubeTarget target = name_target(run->jobs, KUBE_POD, NULL);
    Buf labels = {.arena = arena};
    buf_format(&labels, "batch.kubernetes.io/controller-uid=%s", run->uid);
    if (shard && run->shards)
        buf_format(&labels, ",batch.kubernetes.io/job-completion-index=%zu", *shard);
    target.labels = buf_str(&labels).ptr;
    return target;
}

/* `list` is "containerStatuses" or "initContainerStatuses", to which a webhook may have added. */
static const Value *container_state(const Value *pod, const char *list, const char *name) {
    const Value *containers = map_get(map_get(pod, "status"), list);
    for (size_t i = 0; i < list_count(containers); i++)
        if (object_says(containers->items[i], "name", name))
            return map_get(containers->items[i], "state");
    return NULL;
}

static const Value *action_state(const Value *pod) {
    return container_state(pod, "containerStatuses", CONTAINER_NAME);
}

static const Value *carrier_state(const Value *pod) {
    return container_state(pod, "initContainerStatuses", CARRIER_NAME);
}

static Str explain_ending(Arena *arena, const Value *pod) {
    const Value *disruption = object_condition(pod, "DisruptionTarget", "True");
    const Value *exit = map_get(action_state(pod), "terminated");
    exit = exit ? exit : map_get(carrier_state(pod), "terminated");
    if (object_get(pod, "status.reason"))
        return object_explain(arena, map_get(pod, "status"));
    if (disruption)
        return object_explain(arena, disruption);
    if (kube_metadata(pod, "deletionTimestamp"))
        return S("it was deleted");
    if (object_says(exit, "reason", "OOMKilled"))
        return S("OOMKilled: it needs more memory than its limit");
    /* Any other message is one that the action could have written. */
    if (object_says(exit, "reason", "StartError"))
        return object_explain(arena, exit);
    return exit ? str_format(arena, "exit code %d", (int)object_number(exit, "exitCode")) : S("");
}

static PodState state_of(Arena *arena, const Value *pod) {
    const Value *state = action_state(pod);
    bool is_over = str_is_one_of(object_text(pod, "status.phase"), WORDS("Succeeded", "Failed"));
    return (PodState){.name = kube_metadata(pod, "name"),
                      .has_log =
                          map_get(state, "running") || object_get(state, "terminated.containerID"),
                      .has_ended = is_over || map_get(state, "terminated"),
                      .ending = explain_ending(arena, pod)};
}

static bool note_pod(void *context, Arena *arena, KubeChange change, const Value *pod) {
    Sighting *sighting = context;
    sighting->is_synced |= change == KUBE_SYNCED;
    if (change == KUBE_SYNCED)
        return true;
    sighting->pod = value_copy(sighting->arena, pod);
    sighting->is_deleted = change == KUBE_DELETED;
    PodState state = state_of(arena, pod);
    return !sighting->is_deleted && !state.has_log && !state.has_ended;
}

static Str warning_about(Arena *arena, const JobRun *run, KubeKind kind, const char *name,
                         const char *uid) {
    const Value *event = latest_event(arena, run->jobs, kind, name, uid);
    return object_says(event, "type", "Warning") ? object_explain(arena, event) : S("");
}

static Str explain_container_wait(Arena *arena, const Value *state) {
    const Value *waiting = map_get(state, "waiting");
    return map_get(waiting, "message") ? object_explain(arena, waiting) : S("");
}

/* Empty if all is going its way. */
static Str find_obstacle(Arena *arena, const JobRun *run, const Value *pod) {
    if (!pod)
        return warning_about(arena, run, KIND_JOB, NULL, run->uid);
    const Value *unplaced = object_condition(pod, "PodScheduled", "False");
    Str cause = S("");
    if (!object_get(pod, "spec.nodeName") && run->workspace.claim)
        cause = warning_about(arena, run, KIND_CLAIM, run->workspace.claim, NULL);
    if (unplaced)
        return cause.len ? cause : object_explain(arena, unplaced);
    cause = cause.len ? cause : explain_container_wait(arena, carrier_state(pod));
    cause = cause.len ? cause : explain_container_wait(arena, action_state(pod));
    return cause.len ? cause : warning_about(arena, run, KUBE_POD, NULL, kube_metadata(pod, "uid"));
}

/* The cluster says "requested: pods=1, used: pods=4, limited: pods=4". */
static bool is_quota_in_use(Str obstacle) {
    Str before, used;
    if (!str_cut(obstacle, S(", used: "), &before, &used))
        return false;
    str_cut(used, S(", limited: "), &used, &before);
    while (str_cut(used, S("="), &before, &used))
        if (!str_starts_with(used, S("0")))
            return true;
    return false;
}

static bool is_lasting(Arena *arena, Str obstacle) {
    Str text = str_ascii_lower(arena, obstacle);
    /* A Pod may be quicker than its order. */
    if (is_quota_in_use(text) || str_starts_with(text, S("failedmount")))
        return false;
    return str_contains_any(text, WORDS("not found", "is forbidden", "is invalid", "denied",
                                        "unauthorized", "manifest unknown", "no runtime for",
                                        "invalidimagename", "errimageneverpull",
                                        "createcontainerconfigerror"));
}

static void announce(JobRun *run, Str obstacle) {
    SCRATCH(arena);
    KubeTarget target = name_target(run->jobs, KIND_PLAN, run->jobs->owner.name);
    const Value *plan = object_with(arena, object_new_at(arena, &target), WORDS("metadata", "uid"),
                                    value_c_string(arena, run->jobs->owner.uid));
    Str message = str_format(arena, "%s waits for its Pod: %s", run->job->inside->action->name.ptr,
                             obstacle.ptr);
    logs_add(run, str_format(arena, "%s\n", message.ptr));
    UNUSED bool is_told =
        kube_record_event(run->jobs->kube, plan, &(KubeEvent){"PodWaiting", message.ptr, true},
                          &(Error){.arena = arena});
}

Str job_ending(Arena *arena, const JobRun *run) {
    const Value *job;
    KubeTarget target = name_target(run->jobs, KIND_JOB, run->name);
    if (!kube_find(arena, run->jobs->kube, &target, &job, &(Error){.arena = arena}))
        return S("");
    if (!str_is(str_from(kube_metadata(job, "uid")), run->uid))
        return S("its Job was deleted");
    const Value *failure = object_condition(job, "FailureTarget", "True");
    if (object_says(failure ? failure : object_condition(job, "Failed", "True"), "reason",
                    "DeadlineExceeded"))
        return str_format(arena, "its Job passed its deadline of %d seconds",
                          (int)object_number(job, "spec.activeDeadlineSeconds"));
    return object_condition(job, "Failed", "True") || object_condition(job, "Complete", "True")
               ? S("it was deleted")
               : S("");
}

typedef struct {
    double since; /* 0 while nothing is in the way */
    Token announced;
} Delay;

static bool bear_delay(JobRun *run, const Value *pod, Delay *delay, Error *err) {
    SCRATCH(arena);
    Str obstacle = find_obstacle(arena, run, pod);
    double now = monotonic_seconds(), before = delay->since;
    delay->since = !obstacle.len ? 0 : before > 0 ? before : now;
    if (!obstacle.len)
        return true;
    if (before > 0 &&
        (is_lasting(arena, obstacle) || now - before > (double)jobs_settings().start_timeout))
        return fail(err, "its Pod cannot start: %s", obstacle.ptr);
    Token reason = token_of(str_take_while(&(Str){obstacle.ptr, obstacle.len}, isalpha));
    if (!token_equal(delay->announced, reason))
        announce(run, obstacle);
    delay->announced = reason;
    return true;
}

bool pod_await(Arena *arena, JobRun *run, size_t shard, PodState *out, Error *err) {
    Delay delay = {0};
    for (double start = monotonic_seconds(), give_up = 0;;) {
        SCRATCH(scratch);
        Sighting sighting = {scratch};
        Error problem = {.arena = scratch};
        KubeTarget pods = pods_of_job(scratch, run, &shard);
        double wait =
            MIN(MAX((monotonic_seconds() - start) / 4, FIRST_LOOK_SECONDS), LONGEST_LOOK_SECONDS);
        if (kube_watch(run->jobs->kube, &pods,
                       &(KubeWatcher){note_pod, &sighting, deadline_after(wait)}, &problem)) {
            *out = sighting.is_deleted
                       ? (PodState){.has_ended = true, .ending = S("it was deleted")}
                       : state_of(arena, value_copy(arena, sighting.pod));
            return true;
        }
        if (problem.kind == ERROR_TIMEOUT)
            give_up = 0;
        else if (!refusal_is_waited_out(&give_up, &problem))
            return fail_as(err, problem.kind, (Pos){0}, "%s", problem.message.ptr);
        /* A watch that could not list has seen nothing, which is not that there is no Pod. */
        if (!sighting.is_synced)
            continue;
        Str ending = sighting.pod ? S("") : job_ending(scratch, run);
        if (ending.len) {
            *out = (PodState){.has_ended = true, .ending = str_copy(arena, ending)};
            return true;
        }
        if (!bear_delay(run, sighting.pod, &delay, err))
            return false;
    }
}
