/* The Job that the cluster is given. */
#include "operator/jobs/order.h"
#include "operator/jobs/run.h"
#include "operator/jobs/settings.h"
#include "value/build.h"

#include <math.h>

/* Where `make image` puts muster with its loader and libraries, and the only place they work in. */
#define MUSTER_FOLDER "/.muster"
#define CARRIED_FOLDER "/carried"

static const char program[] = MUSTER_FOLDER "/muster", content[] = MUSTER_FOLDER "/.";

enum { DEADLINE_MARGIN_SECONDS = 30, OBSERVATION_LIFE_SECONDS = 300 };

#define TEXT(text) value_c_string(arena, text)

static const Value *texts(Arena *arena, const char *const *words) {
    Value *list = list_new(arena);
    for (; *words; words++)
        list_push(arena, list, TEXT(*words));
    return list;
}

static const Value *pod_security(Arena *arena, Str level) {
    const Value *user = jobs_settings().user;
    bool is_root = !str_is(level, "restricted");
    const Value *number = is_root ? value_int(arena, 0) : user;
    const char *filter = str_is(level, "privileged") ? "Unconfined" : "RuntimeDefault";
    return MAP_OF(arena, {"runAsNonRoot", value_bool(!is_root)}, {"runAsUser", number},
                  {"runAsGroup", number}, {"fsGroup", user},
                  {"fsGroupChangePolicy", TEXT("OnRootMismatch")},
                  {"seccompProfile", MAP_OF(arena, {"type", TEXT(filter)})});
}

static const Value *container_security(Arena *arena, const JobRun *run) {
    Str level = image_security_level(run);
    if (str_is(level, "privileged"))
        return MAP_OF(arena,
                      {"capabilities", MAP_OF(arena, {"add", texts(arena, WORDS("SYS_ADMIN"))})},
                      {"appArmorProfile", MAP_OF(arena, {"type", TEXT("Unconfined")})});
    if (str_is(level, "baseline"))
        return MAP_OF(arena, {"allowPrivilegeEscalation", &value_false});
    return MAP_OF(arena, {"allowPrivilegeEscalation", &value_false},
                  {"readOnlyRootFilesystem", value_bool(!image_is_foreign(run))},
                  {"capabilities", MAP_OF(arena, {"drop", texts(arena, WORDS("ALL"))})});
}

/* A usual request could be above the plan's own limit, and a usual limit below its request. */
static const Value *amounts(Arena *arena, const Value *usual, const Value *own,
                            const Value *opposite) {
    Value *amounts = setting_pairs(arena, usual);
    for (size_t i = 0; i < map_count(opposite); i++)
        if (map_lookup(amounts, opposite->entries[i].key))
            map_put(arena, amounts, opposite->entries[i].key, opposite->entries[i].value);
    map_update(arena, amounts, own ? own : &value_empty_map);
    return amounts;
}

static const Value *resources(Arena *arena, const JobRun *run) {
    const Value *own = map_get(run->job->inside->action->policy.job, "resources");
    const Value *requests = map_get(own, "requests"), *limits = map_get(own, "limits");
    return MAP_OF(arena, {"requests", amounts(arena, jobs_settings().requests, requests, limits)},
                  {"limits", amounts(arena, jobs_settings().limits, limits, requests)});
}

static const Value *mount(Arena *arena, const char *volume, const char *path, bool is_read_only) {
    return MAP_OF(arena, {"name", TEXT(volume)}, {"mountPath", TEXT(path)},
                  {"readOnly", value_bool(is_read_only)});
}

static Value *container(Arena *arena, const JobRun *run, const char *name, const char *image,
                        const char *const *command, const Value *mounts) {
    /* It starts outside the workspace, so that no muster.yml there is taken for its own. */
    return MAP_OF(arena, {"name", TEXT(name)}, {"image", TEXT(image)},
                  {"imagePullPolicy", jobs_settings().pull_policy},
                  {"command", texts(arena, command)}, {"workingDir", TEXT(ORDER_FOLDER)},
                  {"resources", resources(arena, run)}, {"volumeMounts", mounts},
                  {"securityContext", container_security(arena, run)});
}

static const Value *variable(Arena *arena, const char *name, const char *value) {
    return MAP_OF(arena, {"name", TEXT(name)}, {"value", TEXT(value)});
}

static const Value *action_container(Arena *arena, const JobRun *run, Str digest) {
    const Value *mounts = LIST_OF(
        arena, mount(arena, "order", ORDER_FOLDER, true), mount(arena, "temporary", "/tmp", false),
        mount(arena, "workspace", WORKSPACE_FOLDER, false),
        image_is_foreign(run) ? mount(arena, "muster", MUSTER_FOLDER, true) : NULL);
    Value *action = container(arena, run, CONTAINER_NAME, run->image,
                              WORDS(program, "job", ORDER_FILE, digest.ptr), mounts);
    /* Neither needs a right that a container lacks by default. */
    bool is_buildah = str_is(str_from(run->job->inside->action->executor->name), "buildah");
    map_set(arena, action, "env",
            LIST_OF(arena, variable(arena, "HOME", "/tmp"),
                    is_buildah ? variable(arena, "BUILDAH_ISOLATION", "chroot") : NULL,
                    is_buildah ? variable(arena, "STORAGE_DRIVER", "vfs") : NULL));
    return action;
}

static const Value *carrier(Arena *arena, const JobRun *run) {
    return container(arena, run, CARRIER_NAME, value_text(jobs_settings().image).ptr,
                     WORDS("cp", "-R", content, CARRIED_FOLDER),
                     LIST_OF(arena, mount(arena, "order", ORDER_FOLDER, true),
                             mount(arena, "muster", CARRIED_FOLDER, false)));
}

static const Value *volume(Arena *arena, const char *name, const char *type, const Value *source) {
    return MAP_OF(arena, {"name", TEXT(name)}, {type, source});
}

static const Value *volumes(Arena *arena, const JobRun *run) {
    const char *claim = run->workspace.claim;
    return LIST_OF(
        arena, volume(arena, "order", "configMap", MAP_OF(arena, {"name", TEXT(run->name)})),
        volume(arena, "temporary", "emptyDir", &value_empty_map),
        claim ? volume(arena, "workspace", "persistentVolumeClaim",
                       MAP_OF(arena, {"claimName", TEXT(claim)}))
              : volume(arena, "workspace", "emptyDir", &value_empty_map),
        image_is_foreign(run) ? volume(arena, "muster", "emptyDir", &value_empty_map) : NULL);
}

static const Value *on_one_node(Arena *arena, const Value *labels) {
    const Value *same_plan = MAP_OF(arena, {LABEL_PLAN_UID, map_get(labels, LABEL_PLAN_UID)});
    const Value *term = MAP_OF(arena, {"topologyKey", TEXT("kubernetes.io/hostname")},
                               {"labelSelector", MAP_OF(arena, {"matchLabels", same_plan})});
    return object_with(arena, NULL,
                       WORDS("podAffinity", "requiredDuringSchedulingIgnoredDuringExecution"),
                       LIST_OF(arena, term));
}

static const Value *pull_secrets(Arena *arena, const Value *declared) {
    Value *names = list_clone(arena, list_wrap(arena, jobs_settings().pull_secrets));
    Value *references = list_new(arena);
    list_extend(arena, names, list_wrap(arena, map_get(declared, "imagePullSecrets")));
    for (size_t i = 0; i < names->count; i++)
        list_push(arena, references, MAP_OF(arena, {"name", names->items[i]}));
    return references;
}

static const Value *pod_spec(Arena *arena, const JobRun *run, const Value *labels, Str digest) {
    const Value *declared = run->job->inside->action->policy.job;
    const Value *runtime = jobs_settings().runtime_class;
    return MAP_OF(
        arena, {"restartPolicy", TEXT("Never")}, {"serviceAccountName", TEXT(run->account.name)},
        /* By this, helm knows a revision that an earlier attempt left unfinished. */
        {"hostname", TEXT(name_object(arena, run->jobs, S(""), S(""), ""))},
        /* The Pod's first process then collects those that the action orphans. */
        {"shareProcessNamespace", &value_true}, {"enableServiceLinks", &value_false},
        {"terminationGracePeriodSeconds", value_int(arena, GRACE_SECONDS)},
        {"runtimeClassName", runtime ? runtime : map_get(declared, "runtimeClass")},
        {"imagePullSecrets", pull_secrets(arena, declared)},
        {"affinity", run->workspace.ties_to_node ? on_one_node(arena, labels) : NULL},
        {"securityContext", pod_security(arena, image_security_level(run))},
        {"initContainers", image_is_foreign(run) ? LIST_OF(arena, carrier(arena, run)) : NULL},
        {"containers", LIST_OF(arena, action_container(arena, run, digest))},
        {"volumes", volumes(arena, run)});
}

/* The operator ends a Job at its action's timeout. This holds while there is no operator. */
static const Value *deadline(Arena *arena, const PlanAction *action) {
    int64_t limit = jobs_settings().deadline;
    int64_t own = (int64_t)ceil(action->policy.timeout) + DEADLINE_MARGIN_SECONDS;
    if (action->policy.timeout > 0 && (limit <= 0 || own < limit))
        limit = own;
    return limit > 0 ? value_int(arena, limit) : NULL;
}

const Value *manifest_of_job(Arena *arena, const JobRun *run, const Value *labels, Str digest) {
    const Value *none = value_int(arena, 0), *shards = value_int(arena, (int64_t)run->shards);
    const Value *template = MAP_OF(arena, {"metadata", MAP_OF(arena, {"labels", labels})},
                                   {"spec", pod_spec(arena, run, labels, digest)});
    Value *spec =
        MAP_OF(arena, {run->shards ? "backoffLimitPerIndex" : "backoffLimit", none},
               {"podReplacementPolicy", TEXT("Failed")},
               {"activeDeadlineSeconds", deadline(arena, run->job->inside->action)},
               {"ttlSecondsAfterFinished",
                run->step == JOB_OBSERVE ? value_int(arena, OBSERVATION_LIFE_SECONDS) : NULL},
               {"template", template});
    if (run->shards)
        map_update(arena, spec,
                   MAP_OF(arena, {"completionMode", TEXT("Indexed")}, {"completions", shards},
                          {"parallelism", shards}));
    KubeTarget target = name_target(run->jobs, KIND_JOB, run->name);
    return owned_object(arena, run->jobs, &target, labels, MAP_OF(arena, {"spec", spec}));
}
