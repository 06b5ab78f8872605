#include "http/fence.h"
#include "operator/settings.h"
#include "operator/status/budget.h"
#include "operator/term/term.h"
#include "plan/control.h"

#define REQUEST_FIELDS "url", "method", "headers", "params", "insecureSkipVerify"

/* What is known to run no program and to read no file. Any other executor or field, also a future
 * one, makes the action a Job. */
static const struct {
    const char *executor;
    const char *const *fields;
} harmless[] = {
    {"kubernetes", WORDS("manifest", "namespace", "createNamespace", "deploymentReady", "healthy")},
    {"http", WORDS(REQUEST_FIELDS, "body", "statusCode", "bodyContains")},
    {"http-query", WORDS(REQUEST_FIELDS, "query", "jsonPath", "metricValue", "allowWarnings")},
    {"pause", WORDS("approved", "message", "approvalUrl")},
    {"webhook-wait", WORDS("approved", "message", "approvalUrl", "token", "signingSecret")},
};

/* The first field that keeps a harmless executor's action out of this process, or NULL. */
static const char *field_beyond(const PlanAction *action, const char *const *fields) {
    for (size_t i = 0; i < map_count(action->parameters); i++)
        if (!str_is_one_of(action->parameters->entries[i].key->text, fields))
            return action->parameters->entries[i].key->text.ptr;
    return NULL;
}

static const char *const *harmless_fields(const PlanAction *action) {
    for (size_t i = 0; i < COUNT_OF(harmless); i++)
        if (strcmp(action->executor->name, harmless[i].executor) == 0)
            return harmless[i].fields;
    return NULL;
}

static bool runs_here(const PlanAction *action) {
    const char *const *fields = harmless_fields(action);
    return action->executor->is_custom ||
           (fields && !field_beyond(action, fields) && !action_image(action).len);
}

bool delegate_check(const PlanAction *action, Error *err) {
    if (!action->executor || runs_here(action))
        return true;
    if (action->nature != NATURE_APPROVAL)
        return jobs_check(action, err);
    const char *const *fields = harmless_fields(action);
    return fail_at(err, action->pos, "the operator cannot use '%s' for an approval",
                   fields ? field_beyond(action, fields) : action->executor->name);
}

/* A shell action's checks are of its text alone, and include the allowed commands. */
static bool may_prepare(const PlanAction *action) {
    return runs_here(action) || strcmp(action->executor->name, "shell") == 0;
}

const char *delegate_account(const PlanAction *action) {
    return action->account.len ? action->account.ptr : operator_settings().account;
}

const char *delegate_user(Arena *arena, const Plan *plan, const PlanAction *action) {
    return str_format(arena, "system:serviceaccount:%.*s:%s", STR_ARG(plan->namespace),
                      delegate_account(action))
        .ptr;
}

/* A client that acts as the action's service account. */
static Kube *delegate_cluster(Arena *arena, const Term *term, const Plan *plan,
                              const PlanAction *action) {
    return kube_impersonate(arena, kube_vary(arena, term->kube, plan->namespace.ptr, 0),
                            delegate_user(arena, plan, action));
}

static bool perform_here(Job *job, JobStep step, Error *err) {
    HttpFence fence = {
        operator_settings().allows_local_addresses
            ? NULL
            : "a plan may not reach the operator's loopback or link-local addresses, "
              "unless it runs with --allow-local-addresses"};
    const HttpFence *earlier = http_fence(&fence);
    bool is_done = job_perform(job, step, err);
    http_fence(earlier);
    return is_done;
}

/* An incarnation lasts until all its jobs have ended. */
static bool perform_as_job(Term *term, Job *job, JobStep step, Error *err) {
    const JobInside *inside = job->inside;
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, inside->host->plan->name);
    return jobs_perform(tenant->object.jobs,
                        (JobsAccount){delegate_account(inside->action), inside->cluster}, job, step,
                        err);
}

/* The intent to act must outlast this process before anything is done. */
static bool await_turn(Term *term, Job *job, JobStep step, Error *err) {
    return step == JOB_ACT && !job->is_rejoining && !job_is_abandoned(job)
               ? mirror_persist(term, job->inside->host->plan->name, err)
               : lease_await(term->lease, err);
}

static void begin_own_one_shot(Term *term, const Plan *plan) {
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, plan->name);
    tenant->has_own_one_shots = true;
    term->own_one_shots++;
}

static Term *term_of(Delegate *delegate) {
    return (Term *)((char *)delegate - offsetof(Term, delegate));
}

static bool perform(Delegate *delegate, Job *job, JobStep step, Error *err) {
    Term *term = term_of(delegate);
    JobInside *inside = job->inside;
    const PlanAction *action = inside->action;
    bool is_here = runs_here(action),
         is_own_one_shot = is_here && action->nature == NATURE_ONE_SHOT;
    if (!inside->cluster)
        inside->cluster = kube_outlast_outages(
            job->arena, delegate_cluster(job->arena, term, inside->host->plan, action));
    if (is_own_one_shot)
        begin_own_one_shot(term, inside->host->plan);
    bool is_done = await_turn(term, job, step, err) &&
                   (is_here ? perform_here(job, step, err) : perform_as_job(term, job, step, err));
    term->own_one_shots -= is_own_one_shot;
    if (!(is_done && step == JOB_OBSERVE && job->differs))
        budget_trim_outputs(job);
    return is_done;
}

static bool detaches(UNUSED Delegate *delegate, const PlanAction *action) {
    return !runs_here(action);
}

static bool persist(Tenancy *tenancy, const Plan *plan, Error *err) {
    return mirror_persist((Term *)tenancy, plan->name, err);
}

static void warn(Tenancy *tenancy, const Job *job, Str message) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    const JobHost *host = job->inside->host;
    Error err = {.arena = scratch};
    AuditEntry entry = {.actor = host->actor,
                        .event = S("Troubled"),
                        .plan = host->plan->name,
                        .action = job->inside->action->name,
                        .detail = job_sanitize(job, scratch, message)};
    (void)!(transaction_begin(&transaction, ((Term *)tenancy)->store, &err) &&
            plan_commit_audited(&transaction, entry, &err));
}

static Kube *open_cluster(Tenancy *tenancy, Arena *arena, const Plan *plan,
                          const PlanAction *action) {
    return delegate_cluster(arena, (Term *)tenancy, plan, action);
}

void delegate_install(Term *term) {
    term->delegate = (Delegate){perform, detaches};
    term->tenancy.persist = persist;
    term->tenancy.warn = warn;
    term->tenancy.open_cluster = open_cluster;
    term->tenancy.may_prepare = may_prepare;
    term->tenancy.check = admission_check;
}
