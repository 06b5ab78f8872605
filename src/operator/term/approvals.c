/* An Approval object is judged once, and its status says what came of it. */
#include "operator/objects.h"
#include "operator/status/view.h"
#include "operator/term/term.h"
#include "plan/control.h"

static bool acts_as(Arena *arena, const Plan *plan, Str user) {
    for (size_t i = 0; i < plan->actions.count; i++)
        if (str_is(user, delegate_user(arena, plan, &plan->actions.items[i])))
            return true;
    return false;
}

static bool find_asking(Arena *arena, Term *term, Tenant *tenant, Str request, Str *action,
                        Decision *decision, Error *err) {
    SCOPED(tenant_unlock) Tenant *locked = tenant_lock(tenant);
    SCOPED(transaction_end) Transaction transaction = {0};
    PlanState state;
    if (!locked->object.is_stored ||
        !mirror_read_state(arena, term, tenant, &transaction, &state, err))
        return fail(err, "the plan is not running");
    if (acts_as(arena, state.plan, decision->actor))
        return fail(err, "a plan cannot be approved by a service account that it acts as");
    for (size_t i = 0; i < state.plan->actions.count; i++)
        if (request.len &&
            str_is(request, view_approval_request(&state, i, locked->object.uid).text)) {
            *action = state.plan->actions.items[i].name;
            decision->subject = state.actions[i].tried;
            return true;
        }
    return fail(err, "nothing waits for this request: see the Plan's status.waitingForApproval");
}

static bool decide(Arena *arena, Term *term, const Value *object, Str *message, Error *err) {
    Str name = object_text(object, "spec.plan"), action;
    Str key = tenancy_plan_name(arena, object_text(object, "metadata.namespace"), name);
    SCOPED(tenant_release) Tenant *tenant = tenants_find(term->tenants, key);
    Decision decision = {.approved = object_flag(object, "spec.approved"),
                         .actor = object_text(object, "spec.approver"),
                         .comment = object_text(object, "spec.comment")};
    if (!tenant)
        return fail(err, "there is no Plan '%.*s' in this namespace", STR_ARG(name));
    if (!find_asking(arena, term, tenant, object_text(object, "spec.request"), &action, &decision,
                     err) ||
        !plan_decide(arena, term->store, key, action, decision, &action, err))
        return false;
    *message = str_format(arena, "%s %s", decision.approved ? "approved" : "rejected", action.ptr);
    return mirror_persist(term, key, err);
}

void approvals_notice(Term *term, ObjectNews news, const Value *object) {
    SCRATCH(arena);
    Error err = {.arena = arena};
    Str message;
    if (news == OBJECT_DELETED || object_get(object, "status.state"))
        return;
    bool is_accepted = decide(arena, term, object, &message, &err);
    if (!is_accepted && interrupted())
        return;
    Value *status = map_new(arena);
    field_set_text(arena, status, "state", is_accepted ? S("Accepted") : S("Refused"));
    field_set_text(arena, status, "message", is_accepted ? message : err.message);
    duty_write_status(term, KIND_APPROVAL, object, status);
}
