/* Actions on Jobs and CronJobs. */
#include "resource/builtin/builtin.h"

#include <time.h>

static bool is_finished(const Value *job) {
    const Value *conditions = object_get(job, "status.conditions");
    for (size_t i = 0; i < list_count(conditions); i++)
        if (condition_holds(conditions->items[i]) &&
            str_is_one_of(object_text(conditions->items[i], "type"),
                          WORDS("Complete", "Failed", "FailureTarget", "SuccessCriteriaMet")))
            return true;
    return false;
}

static Availability offered_if(bool condition) {
    return condition ? ACTION_OFFERED : ACTION_HIDDEN;
}

static Availability unless_suspended(const Value *object) {
    return offered_if(!object_flag(object, "spec.suspend") && !is_finished(object));
}

static bool suspend(Arena *arena, ActionRequest request, const Value **out, UNUSED Error *err) {
    *out = object_with(arena, request.object, WORDS("spec", "suspend"), &value_true);
    return true;
}

BUILTIN_ACTION(action_suspend) = {
    .kinds = WORDS("batch/CronJob", "batch/Job"),
    .name = "suspend",
    .icon = "pause",
    .availability = unless_suspended,
    .run = suspend,
};

static Availability if_suspended(const Value *object) {
    return offered_if(object_flag(object, "spec.suspend") && !is_finished(object));
}

static bool resume(Arena *arena, ActionRequest request, const Value **out, UNUSED Error *err) {
    *out = object_flag(request.object, "spec.suspend")
               ? object_with(arena, request.object, WORDS("spec", "suspend"), &value_false)
               : request.object;
    return true;
}

BUILTIN_ACTION(action_resume) = {
    .kinds = WORDS("batch/CronJob", "batch/Job"),
    .name = "resume",
    .icon = "play",
    .availability = if_suspended,
    .run = resume,
};

static Availability if_running(const Value *job) {
    return offered_if(object_get(job, "status") && !is_finished(job));
}

static bool terminate(Arena *arena, ActionRequest request, const Value **out, UNUSED Error *err) {
    *out = request.object;
    if (if_running(request.object) != ACTION_OFFERED)
        return true;
    Value *condition = map_new(arena);
    map_set(arena, condition, "type", value_c_string(arena, "FailureTarget"));
    map_set(arena, condition, "status", value_c_string(arena, "True"));
    map_set(arena, condition, "reason", value_c_string(arena, "ManuallyTerminated"));
    map_set(arena, condition, "message",
            value_c_string(arena, "Job was terminated explicitly through Argo CD"));
    map_set(arena, condition, "lastTransitionTime", resource_timestamp(arena));
    Value *conditions =
        list_clone(arena, list_wrap(arena, object_get(request.object, "status.conditions")));
    list_push(arena, conditions, condition);
    *out = object_with(arena, request.object, WORDS("status", "conditions"), conditions);
    return true;
}

BUILTIN_ACTION(action_terminate) = {
    .kinds = WORDS("batch/Job"),
    .name = "terminate",
    .icon = "stop",
    .availability = if_running,
    .run = terminate,
};

static void copy_field(Arena *arena, Value *map, const char *key, const Value *from,
                       const char *path) {
    const Value *value = object_get(from, path);
    if (value)
        map_set(arena, map, key, value);
}

static const Value *owner_references(Arena *arena, const Value *owner) {
    Value *reference = map_new(arena);
    copy_field(arena, reference, "apiVersion", owner, "apiVersion");
    copy_field(arena, reference, "kind", owner, "kind");
    copy_field(arena, reference, "name", owner, "metadata.name");
    copy_field(arena, reference, "uid", owner, "metadata.uid");
    map_set(arena, reference, "controller", &value_true);
    map_set(arena, reference, "blockOwnerDeletion", &value_true);
    return list_wrap(arena, reference);
}

static const Value *job_metadata(Arena *arena, const Value *cron_job) {
    char minute[sizeof "200601021504"];
    struct tm calendar;
    time_t now = resource_now();
    strftime(minute, sizeof minute, "%Y%m%d%H%M", gmtime_r(&now, &calendar));
    const Value *template = object_get(cron_job, "spec.jobTemplate.metadata");
    Value *metadata = map_count(template) ? map_clone(arena, template) : map_new(arena);
    map_set(
        arena, metadata, "name",
        value_format(arena, "%.*s-%s", STR_ARG(object_name(cron_job).name), minute + strlen("20")));
    map_remove_c(metadata, "namespace");
    copy_field(arena, metadata, "namespace", cron_job, "metadata.namespace");
    map_set(arena, metadata, "ownerReferences", owner_references(arena, cron_job));
    return object_with(arena, metadata, WORDS("annotations", "cronjob.kubernetes.io/instantiate"),
                       value_c_string(arena, "manual"));
}

static bool create_job(Arena *arena, ActionRequest request, const Value **out, Error *err) {
    const Value *spec = object_get(request.object, "spec.jobTemplate.spec");
    if (!spec)
        return fail(err, "spec.jobTemplate.spec is missing");
    Value *job = map_new(arena);
    map_set(arena, job, "apiVersion", value_c_string(arena, "batch/v1"));
    map_set(arena, job, "kind", value_c_string(arena, "Job"));
    map_set(arena, job, "metadata", job_metadata(arena, request.object));
    map_set(arena, job, "spec", spec);
    *out = job;
    return true;
}

BUILTIN_ACTION(action_create_job) = {
    .kinds = WORDS("batch/CronJob"),
    .name = "create-job",
    .icon = "plus",
    .display_name = "Create Job",
    .operation = OPERATION_CREATE,
    .run = create_job,
};
