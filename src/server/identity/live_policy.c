#include "server/identity/live_policy.h"

#include "config/config.h"
#include "plan/tenancy.h"
#include "server/identity/followed_file.h"

#include <pthread.h>

SETTING(setting_policy) = {
    .name = "SERVER_POLICY",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_POLICY"),
    .key = "server.policy",
    .summary = "Who may do what on the server: a policy.csv, or an argocd-rbac-cm ConfigMap.",
};

SETTING(setting_default_role) = {
    .name = "SERVER_DEFAULT_ROLE",
    .env = WORDS("MUSTER_DEFAULT_ROLE"),
    .key = "server.default_role",
    .summary = "The role of everybody who is signed in or has a token, in place of policy.default.",
};

struct LivePolicy {
    FollowedFile file;
    pthread_rwlock_t lock; /* guards the rest */
    Arena *arena;
    const AccessPolicy *current;
};

bool policy_read_configured(Arena *arena, const AccessPolicy **out, Error *err) {
    const char *path = config_string(&setting_policy);
    PolicyOptions options = {.default_role = config_string(&setting_default_role)};
    return path ? policy_read(arena, path, options, out, err)
                : policy_from_csv(arena, S(""), NULL, options, out, err);
}

static bool load(FollowedFile *file, Error *err) {
    LivePolicy *policy = (LivePolicy *)file;
    Arena *arena = arena_new();
    const AccessPolicy *fresh;
    if (!policy_read_configured(arena, &fresh, err)) {
        if (err->pos.file)
            err->pos.file = file->path;
        arena_free(arena);
        return false;
    }
    policy_warn_of_idle_rules(fresh, tenancy_get() != NULL);
    pthread_rwlock_wrlock(&policy->lock);
    arena_free(policy->arena);
    policy->arena = arena;
    policy->current = fresh;
    pthread_rwlock_unlock(&policy->lock);
    return true;
}

static void release(void *given) {
    LivePolicy *policy = given;
    arena_free(policy->arena);
}

bool live_policy_open(Arena *arena, LivePolicy **out, Error *err) {
    LivePolicy *policy = *out = arena_one(arena, LivePolicy);
    *policy = (LivePolicy){{config_string(&setting_policy), load}, PTHREAD_RWLOCK_INITIALIZER};
    arena_defer(arena, release, policy);
    return followed_file_open(&policy->file, err);
}

void live_policy_refresh(LivePolicy *policy) {
    followed_file_refresh(&policy->file);
}

bool live_policy_allows(LivePolicy *policy, const AccessRequest *request) {
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    bool allowed;
    pthread_rwlock_rdlock(&policy->lock);
    bool is_decided = policy_allows(policy->current, request, &allowed, &err);
    pthread_rwlock_unlock(&policy->lock);
    return is_decided && allowed;
}
