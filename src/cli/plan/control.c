/* The commands that ask something of a stored plan. */
#include "cli/plan/session.h"
#include "operator/approve.h"
#include "report/display.h"

typedef struct {
    const char *comment;
    KubeOptions cluster;
    ServiceOptions service;
} DecideOptions;

static const Option decide_options[] = {
    OPTION_TEXT(DecideOptions, comment, "-m --comment --reason", "TEXT", "Why, for the audit log"),
    OPTION_TEXT(DecideOptions, cluster.namespace, "-n --namespace", "NAME",
                "The plan is a Plan object in this namespace of a cluster"),
    OPTION_TEXT(DecideOptions, cluster.kubeconfig, "--kubeconfig", "FILE",
                "The same, in this kubeconfig's cluster"),
    OPTION_TEXT(DecideOptions, cluster.context, "--context", "NAME", "The same, in this context"),
    OPTION_GROUP(DecideOptions, service, service_options),
    {0},
};

static bool say_done(Invocation *invocation, const char *done) {
    display_line(DISPLAY_OUT, COLOR_NONE,
                 str_format(invocation->arena, "%s: %s", invocation->operands.items[0].ptr, done));
    return true;
}

static bool decide_in_cluster(Invocation *invocation, const DecideOptions *options, Str action,
                              Decision decision, Error *err) {
    Kube *kube;
    Str outcome;
    if (options->service.state || options->service.remote.url)
        return fail_usage(err, "a Plan object has no --state and no --server");
    return kube_open(invocation->arena, &options->cluster, &kube, err) &&
           approve_in_cluster(invocation->arena, kube, invocation->operands.items[0], action,
                              decision, &outcome, err) &&
           say_done(invocation, outcome.ptr);
}

static bool decide(Invocation *invocation, const DecideOptions *options, bool approved,
                   Error *err) {
    Arena *arena = invocation->arena;
    StrList operands = invocation->operands;
    Decision decision = {.approved = approved, .comment = str_from(options->comment)};
    Service *service;
    Str name = operands.items[0];
    Str action = operands.count > 1 ? operands.items[1] : (Str){0};
    Decided decided;
    if (options->cluster.namespace || options->cluster.kubeconfig || options->cluster.context)
        return decide_in_cluster(invocation, options, action, decision, err);
    if (!session_open(arena, &options->service, &service, err) ||
        !service->decide(service, name, action, decision, &decided, err))
        return false;
    display_line(
        DISPLAY_OUT, COLOR_NONE,
        str_format(
            arena, "%s: %s %s%s", name.ptr, approved ? "approved" : "rejected", decided.action.ptr,
            decided.is_driven ? "" : "; nothing is running the plan, so apply it again to go on"));
    return true;
}

static bool approve_run(Invocation *invocation, const void *options, Error *err) {
    return decide(invocation, options, true, err);
}

static bool reject_run(Invocation *invocation, const void *options, Error *err) {
    return decide(invocation, options, false, err);
}

COMMAND(command_plan_approve) = {
    .name = "plan approve",
    .operands = "NAME [ACTION]",
    .summary = "Let a plan that waits for approval go on, as it now is",
    .example = "muster plan approve user-service --comment 'staging looks good'",
    .options = decide_options,
    .options_size = sizeof(DecideOptions),
    .run = approve_run,
};

COMMAND(command_plan_reject) = {
    .name = "plan reject",
    .operands = "NAME [ACTION]",
    .summary = "Fail an action that waits for approval",
    .example = "muster plan reject user-service --comment 'not on a Friday'",
    .options = decide_options,
    .options_size = sizeof(DecideOptions),
    .run = reject_run,
};

static bool cancel_run(Invocation *invocation, const void *options, Error *err) {
    Service *service;
    return session_open(invocation->arena, options, &service, err) &&
           service->cancel(service, invocation->operands.items[0], err) &&
           say_done(invocation, "cancelled");
}

static bool delete_run(Invocation *invocation, const void *options, Error *err) {
    Service *service;
    return session_open(invocation->arena, options, &service, err) &&
           service->forget(service, invocation->operands.items[0], err) &&
           say_done(invocation, "deleted");
}

COMMAND(command_plan_cancel) = {
    .name = "plan cancel",
    .operands = "NAME",
    .summary = "End a plan's running actions, and start no more",
    .example = "muster plan cancel user-service",
    .options = service_options,
    .options_size = sizeof(ServiceOptions),
    .run = cancel_run,
};

COMMAND(command_plan_delete) = {
    .name = "plan delete",
    .operands = "NAME",
    .summary = "Forget a plan and its logs; what it deployed stays, and so does the audit log",
    .example = "muster plan delete user-service",
    .options = service_options,
    .options_size = sizeof(ServiceOptions),
    .run = delete_run,
};
