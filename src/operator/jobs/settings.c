#include "operator/jobs/settings.h"

#include "plan/executor.h"

static bool split_pair(const Value *item, Str *name, Str *value) {
    str_cut(value_text(item), S("="), name, value);
    *name = str_trim(*name);
    *value = str_trim(*value);
    return name->len && value->len;
}

static bool check_pairs(const Value *list, Error *err) {
    Str name, value;
    for (size_t i = 0; i < list_count(list); i++)
        if (!split_pair(list->items[i], &name, &value))
            return fail(err, "'%s' is not NAME=VALUE", list->items[i]->text.ptr);
    return true;
}

static bool check_images(const Value *list, Error *err) {
    Str name, image;
    for (size_t i = 0; i < list_count(list); i++)
        if (!split_pair(list->items[i], &name, &image) || !executor_find(name))
            return fail(err, "'%s' is not EXECUTOR=IMAGE", list->items[i]->text.ptr);
    return true;
}

Value *setting_pairs(Arena *arena, const Value *list) {
    Value *pairs = map_new(arena);
    Str name, value;
    for (size_t i = 0; i < list_count(list); i++)
        if (split_pair(list->items[i], &name, &value))
            map_set_str(arena, pairs, name, value_string(arena, value));
    return pairs;
}

static const Value *if_given(const Setting *setting) {
    return value_truthy(config_value(setting)) ? config_value(setting) : NULL;
}

SETTING(setting_jobs_image) = {
    .name = "JOBS_IMAGE",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_IMAGE"),
    .key = "jobs.image",
    .summary = "The image that `make image` built, in which Jobs run unless they have another.",
};

SETTING(setting_jobs_images) = {
    .name = "JOBS_IMAGES",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_JOBS_IMAGES"),
    .key = "jobs.images",
    .check = check_images,
    .summary = "Images for the Jobs of an executor, as in trivy=IMAGE.",
};

SETTING(setting_jobs_allowed_images) = {
    .name = "JOBS_ALLOWED_IMAGES",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_JOBS_ALLOWED_IMAGES"),
    .key = "jobs.allowed_images",
    .summary = "Patterns for the images that a plan may choose. Unset, it may choose any, or under "
               "allowed_commands none.",
};

SETTING(setting_jobs_pull_policy) = {
    .name = "JOBS_PULL_POLICY",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_PULL_POLICY"),
    .key = "jobs.pull_policy",
    .choices = WORDS("Always", "IfNotPresent", "Never"),
    .summary = "When a node pulls a Job's images. Unset, the cluster decides.",
};

SETTING(setting_jobs_pull_secrets) = {
    .name = "JOBS_PULL_SECRETS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_JOBS_PULL_SECRETS"),
    .key = "jobs.pull_secrets",
    .summary = "Secrets in a plan's namespace with which its Jobs' images are pulled.",
};

SETTING(setting_jobs_requests) = {
    .name = "JOBS_REQUESTS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_JOBS_REQUESTS"),
    .key = "jobs.requests",
    .fallback = "cpu=50m,memory=64Mi",
    .check = check_pairs,
    .summary = "What a Job's container requests, unless its plan says otherwise.",
};

SETTING(setting_jobs_limits) = {
    .name = "JOBS_LIMITS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_JOBS_LIMITS"),
    .key = "jobs.limits",
    .fallback = "cpu=2,memory=2Gi",
    .check = check_pairs,
    .summary = "What a Job's container may use, unless its plan says otherwise.",
};

SETTING(setting_jobs_runtime_class) = {
    .name = "JOBS_RUNTIME_CLASS",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_RUNTIME_CLASS"),
    .key = "jobs.runtime_class",
    .summary = "The RuntimeClass of every Job. Unset, a plan may choose one.",
};

SETTING(setting_jobs_user) = {
    .name = "JOBS_USER",
    .type = SETTING_INT,
    .env = WORDS("MUSTER_JOBS_USER"),
    .key = "jobs.user",
    .fallback = "65532",
    .summary = "The user and group number of a Job. 0 leaves them to the cluster and the image; "
               "root is refused.",
};

SETTING(setting_jobs_builder_level) = {
    .name = "JOBS_BUILDER_LEVEL",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_BUILDER_LEVEL"),
    .key = "jobs.builder_level",
    .fallback = "restricted",
    .choices = WORDS("restricted", "baseline", "privileged"),
    .summary = "The Pod Security level that the Jobs of image builders ask for.",
};

SETTING(setting_jobs_deadline) = {
    .name = "JOBS_DEADLINE",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_JOBS_DEADLINE"),
    .key = "jobs.deadline",
    .fallback = "6h",
    .summary = "How long a Job may last, whatever its action's timeout. 0 is no limit.",
};

SETTING(setting_jobs_start_timeout) = {
    .name = "JOBS_START_TIMEOUT",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_JOBS_START_TIMEOUT"),
    .key = "jobs.start_timeout",
    .fallback = "5m",
    .summary = "How long a Job's Pod may be held up by what could pass, such as a full cluster.",
};

SETTING(setting_jobs_observe_interval) = {
    .name = "JOBS_OBSERVE_INTERVAL",
    .type = SETTING_SECONDS,
    .env = WORDS("MUSTER_JOBS_OBSERVE_INTERVAL"),
    .key = "jobs.observe_interval",
    .fallback = "10m",
    .summary = "The least time between two Jobs that look for drift in one action.",
};

SETTING(setting_jobs_workspace_class) = {
    .name = "JOBS_WORKSPACE_CLASS",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_WORKSPACE_CLASS"),
    .key = "jobs.workspace_class",
    .summary = "The storage class of a plan's workspace. Unset, it is the cluster's default.",
};

SETTING(setting_jobs_workspace_size) = {
    .name = "JOBS_WORKSPACE_SIZE",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_WORKSPACE_SIZE"),
    .key = "jobs.workspace_size",
    .fallback = "1Gi",
    .summary = "The size of a plan's workspace.",
};

SETTING(setting_jobs_workspace_access) = {
    .name = "JOBS_WORKSPACE_ACCESS",
    .type = SETTING_STRING,
    .env = WORDS("MUSTER_JOBS_WORKSPACE_ACCESS"),
    .key = "jobs.workspace_access",
    .fallback = "ReadWriteOnce",
    .choices = WORDS("ReadWriteOnce", "ReadWriteMany"),
    .summary = "The access mode of a plan's workspace. With ReadWriteOnce, its Pods share a node.",
};

JobsSettings jobs_settings(void) {
    return (JobsSettings){
        .image = if_given(&setting_jobs_image),
        .images = if_given(&setting_jobs_images),
        .pull_policy = if_given(&setting_jobs_pull_policy),
        .pull_secrets = if_given(&setting_jobs_pull_secrets),
        .requests = if_given(&setting_jobs_requests),
        .limits = if_given(&setting_jobs_limits),
        .runtime_class = if_given(&setting_jobs_runtime_class),
        .user = if_given(&setting_jobs_user),
        .builder_level = if_given(&setting_jobs_builder_level),
        .workspace_class = if_given(&setting_jobs_workspace_class),
        .workspace_size = if_given(&setting_jobs_workspace_size),
        .workspace_access = if_given(&setting_jobs_workspace_access),
        .allowed_images = config_value(&setting_jobs_allowed_images),
        .deadline = config_int(&setting_jobs_deadline),
        .start_timeout = config_int(&setting_jobs_start_timeout),
        .observe_interval = config_int(&setting_jobs_observe_interval),
    };
}
