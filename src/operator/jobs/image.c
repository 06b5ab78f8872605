/* Which image an action runs in, and with what rights. */
#include "operator/jobs/run.h"
#include "operator/jobs/settings.h"

#include <fnmatch.h>

static bool are_commands_restricted(void) {
    return !value_is_none(config_value(config_find(S("PLAN_ALLOWED_COMMANDS"))));
}

static bool is_allowed(const char *image) {
    const Value *patterns = jobs_settings().allowed_images;
    /* In an image of the plan's choice, an allowed command could be anything. */
    if (value_is_none(patterns))
        return !are_commands_restricted();
    for (size_t i = 0; i < list_count(patterns); i++)
        if (fnmatch(patterns->items[i]->text.ptr, image, 0) == 0)
            return true;
    return false;
}

static const char *configured_image(Arena *arena, const PlanAction *action) {
    const Value *images = setting_pairs(arena, jobs_settings().images);
    for (size_t i = 0; i < images->count; i++)
        if (executor_find(images->entries[i].key->text) == action->executor)
            return images->entries[i].value->text.ptr;
    return value_text(jobs_settings().image).ptr;
}

bool jobs_check(const PlanAction *action, Error *err) {
    const char *chosen = action_image(action).ptr;
    const Value *runtime = map_get(action->policy.job, "runtimeClass"),
                *imposed = jobs_settings().runtime_class;
    if (runtime && imposed && !value_equal(runtime, imposed))
        return fail_at(err, action->pos, "the operator runs every Job in the runtime class %s",
                       imposed->text.ptr);
    if (map_get(action->parameters, "kubeconfig") && are_commands_restricted())
        return fail_at(err, action->pos,
                       "allowed_commands is set, and a kubeconfig could run any command");
    return !chosen || is_allowed(chosen) ||
           fail_at(err, action->pos, "the image %s is not in jobs.allowed_images", chosen);
}

/* A plan pulls only with what its account may read. */
static bool check_pull_secrets(const JobRun *run, Error *err) {
    SCRATCH(scratch);
    const Value *names = map_get(run->job->inside->action->policy.job, "imagePullSecrets"), *found;
    for (size_t i = 0; i < list_count(names); i++) {
        KubeTarget secret = name_target(run->jobs, KUBE_SECRET, names->items[i]->text.ptr);
        if (!patient_find(scratch, run->account.kube, secret, &found, err))
            return fail_context(err, "imagePullSecrets");
    }
    return true;
}

bool image_choose(JobRun *run, Error *err) {
    const PlanAction *action = run->job->inside->action;
    const char *chosen = action_image(action).ptr;
    run->image = chosen ? chosen : configured_image(run->job->arena, action);
    return jobs_settings().image ? check_pull_secrets(run, err)
                                 : fail(err, "the operator has no image for Jobs: set jobs.image");
}

bool image_is_foreign(const JobRun *run) {
    return strcmp(run->image, value_text(jobs_settings().image).ptr) != 0;
}

static bool builds_images(const JobRun *run) {
    return str_is_one_of(str_from(run->job->inside->action->executor->name),
                         WORDS("buildah", "kaniko"));
}

Str image_security_level(const JobRun *run) {
    return builds_images(run) && !action_image(run->job->inside->action).len
               ? value_text(jobs_settings().builder_level)
               : S("restricted");
}

Str image_advice(const JobRun *run, Str failure) {
    const char *executor = run->job->inside->action->executor->name;
    if (str_contains(failure, S("cannot run ")) && str_contains(failure, S("No such file")))
        return str_format(run->job->arena,
                          "the image is %s; `job.image` or the operator's "
                          "`jobs.images: [%s=IMAGE]` chooses another",
                          run->image, executor);
    if (builds_images(run) && !str_is(image_security_level(run), "privileged") &&
        str_contains(failure, S("exited with")))
        return str_format(run->job->arena,
                          "its Pod was `%s`; the operator's jobs.builder_level can allow more",
                          image_security_level(run).ptr);
    return S("");
}
