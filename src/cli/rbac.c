#include "access/policy.h"
#include "cli/cluster_options.h"
#include "report/display.h"

/* 1 is the answer "No". */
enum { EXIT_NO_ANSWER = 20 };

typedef struct {
    PolicyOptions policy;
    const char *policy_path, *use_built_in, *role;
    StrList groups;
    bool quiet;
    ClusterOptions cluster;
} RbacOptions;

/* The shorter names that Argo CD's command takes. */
static Str resource_named(Str name) {
    static const char *const names[][4] = {
        {"accounts", "account"},
        {"applications", "application", "app", "apps"},
        {"applicationsets", "applicationset", "appset", "appsets"},
        {"certificates", "certificate", "cert", "certs"},
        {"clusters", "cluster"},
        {"extensions", "extension"},
        {"gpgkeys", "gpgkey", "key", "keys"},
        {"logs", "log"},
        {"plans", "plan"},
        {"projects", "project", "proj", "projs"},
        {"repositories", "repository", "repo", "repos"},
        {"templates", "template"},
    };
    for (size_t i = 0; i < COUNT_OF(names); i++)
        if (str_is_one_of(name, WORDS(names[i][1], names[i][2], names[i][3])))
            return str_from(names[i][0]);
    return name;
}

static bool load_policy(Arena *arena, const RbacOptions *options, const AccessPolicy **out,
                        Error *err) {
    PolicyOptions settings = options->policy;
    settings.skip_built_in = str_is(str_from(options->use_built_in), "false");
    if (settings.match_mode &&
        !str_is_one_of(str_from(settings.match_mode), WORDS("glob", "regex")))
        return fail(err, "--match-mode is glob or regex, not '%s'", settings.match_mode);
    const char *namespace = options->cluster.kube.namespace;
    if (!options->policy_path == !namespace)
        return fail(
            err, "give either --policy-file, or --namespace to read the cluster's argocd-rbac-cm");
    if (options->policy_path)
        return policy_read(arena, options->policy_path, settings, out, err);
    Kube *kube;
    const Value *config_map;
    KubeTarget target = {KUBE_CONFIG_MAP, namespace, "argocd-rbac-cm"};
    return cluster_open(arena, &options->cluster, &kube, err) &&
           kube_get(arena, kube, &target, &config_map, err) &&
           policy_from_config_map(arena, config_map, settings, out, err);
}

static AccessRequest request_from(StrList operands, const RbacOptions *options) {
    AccessRequest request = {.user = operands.items[0],
                             .groups = options->groups,
                             .role = str_from(options->role),
                             .action = operands.items[1],
                             .resource = resource_named(operands.items[2]),
                             .object = operands.count > 3 ? operands.items[3] : S("")};
    /* These objects are PROJECT/NAME, so that is how "any" is spelled for them. */
    if (str_is_one_of(request.resource, WORDS("applications", "applicationsets", "logs", "exec")) &&
        str_is_one_of(request.object, WORDS("", "*")))
        request.object = S("*/*");
    request.is_for_server = policy_is_server_question(request.resource, request.object);
    request.is_from_provider = request.is_for_server && request.groups.count;
    return request;
}

static bool can_run(Invocation *invocation, const void *given, Error *err) {
    const RbacOptions *options = given;
    AccessRequest request = request_from(invocation->operands, options);
    const AccessPolicy *policy;
    bool allowed;
    if (!load_policy(invocation->arena, options, &policy, err) ||
        !policy_allows(policy, &request, &allowed, err)) {
        display_error(DISPLAY_ERR, err->message, err->pos);
        invocation->status = EXIT_NO_ANSWER;
        return true;
    }
    if (!options->quiet)
        display_line(DISPLAY_OUT, COLOR_NONE, allowed ? S("Yes") : S("No"));
    invocation->status = allowed ? EXIT_OK : EXIT_ERROR;
    return true;
}

COMMAND(command_rbac_can) = {
    .name = "rbac can",
    .operands = "SUBJECT ACTION RESOURCE [OBJECT]",
    .summary = "Say whether a policy allows something, in Argo CD or on muster's server",
    .example = "muster rbac can ann action/apps/Deployment/restart applications shop/web "
               "--policy-file policy.csv",
    .options = OPTIONS(
        OPTION_TEXT(RbacOptions, policy_path, "--policy-file --policy", "FILE",
                    "A policy.csv, or an argocd-rbac-cm ConfigMap"),
        OPTION_LIST(RbacOptions, groups, "--group", "NAME", "A group that the subject is in"),
        OPTION_TEXT(RbacOptions, role, "--role", "ROLE",
                    "The role of a subject that is token:NAME"),
        OPTION_TEXT(RbacOptions, policy.default_role, "--default-role", "ROLE",
                    "The role that everybody has, in place of policy.default"),
        OPTION_TEXT(RbacOptions, policy.match_mode, "--match-mode", "glob|regex",
                    "In place of policy.matchMode"),
        OPTION_SWITCH(RbacOptions, use_built_in, "--use-builtin-policy",
                      "Whether role:readonly, role:admin and admin exist; they do by default"),
        OPTION_FLAG(RbacOptions, quiet, "-q --quiet", "Answer only by the exit code"),
        OPTION_REFUSED("--strict", "a policy may name any resource and action"),
        OPTION_GROUP(RbacOptions, cluster, cluster_options)),
    .options_size = sizeof(RbacOptions),
    .run = can_run,
};
