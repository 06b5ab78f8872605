#include "operator/objects.h"
#include "operator/term/term.h"
#include "plan/control.h"
#include "plan/records.h"

#include <inttypes.h>

#define ACTOR S("kubernetes")

static Token annotation_token(const Value *object, const char *name) {
    Str value = value_text(object_follow(object, WORDS("metadata", "annotations", name)));
    return value.ptr ? token_of(value) : (Token){0};
}

static Requests requests_of(const Value *object) {
    return (Requests){annotation_token(object, OPERATOR_GROUP "/retry"),
                      annotation_token(object, OPERATOR_GROUP "/cancel")};
}

static bool is_deleted(const Value *object) {
    return !object || kube_metadata(object, "deletionTimestamp");
}

static Token wishes_of(const Value *object) {
    SCRATCH(scratch);
    Requests requests = requests_of(object);
    return token_of(str_format(scratch, "%s %" PRId64 " %d %s %s", kube_metadata(object, "uid"),
                               object_number(object, "metadata.generation"), is_deleted(object),
                               requests.retry.text, requests.cancel.text));
}

static void incarnate(Term *term, Tenant *tenant, const Value *object) {
    Arena *arena = arena_new();
    const char *uid = str_to_c(arena, str_from(kube_metadata(object, "uid")));
    const Value *ready = object_condition(object, "Ready", NULL);
    JobsOwner owner = {tenant->target.namespace, tenant->target.name, uid};
    tenant->object = (Incarnation){.arena = arena,
                                   .uid = uid,
                                   .jobs = jobs_open(arena, term->kube, owner),
                                   .version = {.arena = arena},
                                   .problems = {.arena = arena},
                                   .written = mirror_token(map_get(object, "status")),
                                   .is_ready = object_says(ready, "status", "True"),
                                   .ready_since = {.arena = arena}};
    buf_add(&tenant->object.ready_since, object_text(ready, "lastTransitionTime"));
    tenant->is_leaving = false;
}

static void set_text(Buf *buffer, Str text) {
    buffer->len = 0;
    buf_add(buffer, text);
}

static void set_problems(Tenant *tenant, Str problems) {
    set_text(&tenant->object.problems, problems);
    tenant->is_invalid = problems.len;
}

/* Starting anew could repeat what has been done, so a plan whose records are unreadable rests. */
static bool restore(const Transaction *transaction, Tenant *tenant, const Plan *plan,
                    const Value *object, Error *err) {
    Incarnation *known = &tenant->object;
    Str checkpoint = object_text(object, "status.resume");
    known->handled.retry = requests_of(object).retry;
    if (!checkpoint.len)
        return true;
    known->generation = object_number(object, "status.observedGeneration");
    tenant->is_invalid = object_says(object, "status.state", "Invalid");
    if (checkpoint_restore(transaction, plan, checkpoint, &known->handled, err))
        return true;
    known->is_unreadable = true;
    set_problems(tenant, err->message);
    return false;
}

/* A submission starts a plan that has ended, so one needs more cause than that a backup counts its
 * generations anew, or that a setting or an Executor has gone and come back. */
static bool is_new(const Tenant *tenant, const PlanRecord *record, const Plan *plan,
                   int64_t generation, bool is_invalid) {
    bool is_same = token_equal(record->submitted_digest, plan->digest);
    bool rests = plan_status_is_final(record->status) && !record->needs_upkeep;
    if (generation != tenant->object.generation && (tenant->object.is_stored || !is_same))
        return true;
    return tenant->is_invalid != is_invalid && !(rests && (is_same || is_invalid));
}

static bool submit_if_new(Term *term, Tenant *tenant, const Plan *plan, Str problems,
                          const Value *object, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    Incarnation *known = &tenant->object;
    PlanRecord record;
    int64_t generation = object_number(object, "metadata.generation");
    if (!transaction_begin(&transaction, term->store, err) ||
        (!known->is_stored && !restore(&transaction, tenant, plan, object, err)) ||
        !records_find(scratch, term->store, plan->name, &record, err))
        return false;
    if ((is_new(tenant, &record, plan, generation, problems.len) &&
         !plan_submit(&transaction, plan, (Submission){ACTOR}, err)) ||
        !plan_commit(&transaction, err))
        return false;
    known->is_stored = true;
    known->generation = generation;
    set_problems(tenant, problems);
    return true;
}

static bool is_new_request(Token request, Token handled) {
    return token_is_set(request) && !token_equal(request, handled);
}

/* While a submission waits to be taken up, this fails and is tried again. A cancellation wins. */
static bool retry_if_asked(Term *term, Tenant *tenant, const Plan *plan, Requests asked,
                           Error *err) {
    SCOPED(transaction_end) Transaction transaction = {0};
    bool is_asked = is_new_request(asked.retry, tenant->object.handled.retry) &&
                    !is_new_request(asked.cancel, tenant->object.handled.cancel);
    if (is_asked && !tenant->is_invalid &&
        !(transaction_begin(&transaction, term->store, err) &&
          plan_submit(&transaction, plan, (Submission){ACTOR, .retry = true}, err) &&
          plan_commit(&transaction, err)))
        return false;
    tenant->object.handled.retry = asked.retry;
    return true;
}

static bool take_up(Term *term, Tenant *tenant, const Value *object, Error *err) {
    SCRATCH(arena);
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    Incarnation *known = &locked->object;
    Buf problems = {.arena = arena};
    if (!known->arena)
        incarnate(term, tenant, object);
    /* A write of the status may have come since the object was read. */
    if (!known->version.len || known->is_unreadable)
        set_text(&known->version, str_from(kube_metadata(object, "resourceVersion")));
    const Plan *plan = admission_load(arena, object, &problems);
    if (!known->is_unreadable && submit_if_new(term, tenant, plan, buf_str(&problems), object, err))
        return retry_if_asked(term, tenant, plan, requests_of(object), err);
    if (known->is_unreadable)
        known->generation = object_number(object, "metadata.generation");
    return known->is_unreadable;
}

/* One that has ended already is as good as cancelled. */
static bool cancel(Term *term, const Tenant *tenant, Error *err) {
    return !tenant->object.is_stored || plan_cancel(term->store, tenant->key, ACTOR, err) ||
           err->kind == ERROR_CONFLICT;
}

/* Only a driver ends a Job, so what has none yet after a takeover is left for it to cancel. */
static bool cancel_with_jobs(Term *term, const Tenant *tenant, Error *err) {
    SCRATCH(scratch);
    SCOPED(transaction_end) Transaction transaction = {0};
    const Value *row;
    if (store_is_locked(term->store, records_lock_name(scratch, tenant->key)))
        return cancel(term, tenant, err);
    if (!transaction_begin(&transaction, term->store, err) ||
        !store_query_one(
            scratch, term->store,
            SQL("UPDATE plans SET cancelled_by = $2, submission = '', calls = calls + 1"
                " WHERE name = $1 AND finished_at = 0 AND id IN"
                " (SELECT plan_id FROM actions WHERE status = 'Running') RETURNING id",
                sql_text(tenant->key), sql_text(ACTOR)),
            &row, err))
        return false;
    if (row)
        return plan_commit_audited(
            &transaction,
            (AuditEntry){.actor = ACTOR, .event = S("CancelAsked"), .plan = tenant->key}, err);
    transaction_end(&transaction);
    return cancel(term, tenant, err);
}

/* Its jobs may need the tenant's lock in order to end. */
static bool cancel_if_asked(Term *term, Tenant *tenant, Token request, Error *err) {
    if (token_equal(request, tenant->object.handled.cancel))
        return true;
    if (token_is_set(request) && !cancel_with_jobs(term, tenant, err))
        return false;
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    locked->object.handled.cancel = request;
    return true;
}

static bool dismiss(Term *term, Tenant *tenant, Error *err) {
    tenant->is_leaving = true;
    if (!cancel(term, tenant, err) ||
        (tenant->object.is_stored && !plan_delete(term->store, tenant->key, ACTOR, err)))
        return false;
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    arena_free(locked->object.arena);
    locked->object = (Incarnation){0};
    locked->is_invalid = false;
    return true;
}

static bool follow_object(Term *term, Tenant *tenant, const Value *object, Error *err) {
    bool has_gone =
        tenant->object.arena &&
        (is_deleted(object) || !object_says(object, "metadata.uid", tenant->object.uid));
    if (has_gone && !dismiss(term, tenant, err))
        return false;
    if (is_deleted(object))
        return true;
    return take_up(term, tenant, object, err) &&
           cancel_if_asked(term, tenant, requests_of(object).cancel, err);
}

bool intake_read(Term *term, Tenant *tenant, Error *err) {
    SCRATCH(arena);
    const Value *object;
    return kube_find(arena, term->kube, &tenant->target, &object, err) &&
           follow_object(term, tenant, object, err);
}

/* The plans that a leader finds go straight into the store, as the supervisor must start with all
 * their claims. */
void intake_notice(Term *term, ObjectNews news, const Value *object) {
    SCRATCH(scratch);
    KubeTarget target = object_target(KIND_PLAN, object);
    SCOPED(tenant_release)
    Tenant *tenant = tenants_add(term->tenants, str_from(target.namespace), str_from(target.name));
    Token wishes = news != OBJECT_DELETED ? wishes_of(object) : (Token){0};
    if (news != OBJECT_DELETED && token_equal(wishes, tenant->wishes))
        return;
    tenant->wishes = wishes;
    if (news != OBJECT_FOUND || !follow_object(term, tenant, object, &(Error){.arena = scratch}))
        tenant->needs_reading = true;
    tenant_stir(tenant);
}
