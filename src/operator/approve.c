#include "operator/approve.h"

#include "base/interrupt.h"
#include "operator/objects.h"

enum { PATIENCE_SECONDS = 15, NAME_PREFIX_LIMIT = 50 };

static bool find_request(Arena *arena, const Value *plan, Str action, Str *request, Error *err) {
    const Value *waiting = object_get(plan, "status.waitingForApproval");
    StrList all = {0};
    size_t matches = 0;
    if (object_number(plan, "status.observedGeneration") !=
        object_number(plan, "metadata.generation"))
        return fail(err, "the operator has not yet seen the plan as it now is");
    for (size_t i = 0; i < list_count(waiting); i++) {
        Str name = object_text(waiting->items[i], "action"), phase, own_name;
        str_cut(name, S("/"), &phase, &own_name);
        vec_push(arena, &all, name);
        if (action.ptr && !str_equal(action, name) && !str_equal(action, own_name))
            continue;
        *request = object_text(waiting->items[i], "request");
        matches++;
    }
    if (!all.count)
        return fail(err, "nothing in %s waits for an approval", kube_metadata(plan, "name"));
    return matches == 1 ||
           fail(err, "name one of the actions that wait: %s", str_join(arena, all, S(", ")).ptr);
}

/* It goes when its Plan does. */
static const Value *approval_of(Arena *arena, const Value *plan, Str request, Decision decision) {
    Str name = object_text(plan, "metadata.name");
    Value *object = object_new_at(arena, &(KubeTarget){KIND_APPROVAL});
    Value *metadata = map_new(arena), *owner = map_new(arena), *spec = map_new(arena);
    field_set_text(arena, owner, "apiVersion", S(PLAN_API_VERSION));
    field_set_text(arena, owner, "kind", S("Plan"));
    field_set_text(arena, owner, "name", name);
    field_set_text(arena, owner, "uid", object_text(plan, "metadata.uid"));
    Str prefix = str_replace(arena, str_slice(name, 0, NAME_PREFIX_LIMIT), S("."), S("-"));
    map_set(arena, metadata, "generateName", value_format(arena, "%s-", prefix.ptr));
    map_set(arena, metadata, "ownerReferences", list_wrap(arena, owner));
    field_set_text(arena, spec, "plan", name);
    field_set_text(arena, spec, "request", request);
    map_set(arena, spec, "approved", value_bool(decision.approved));
    field_set_text(arena, spec, "approver", decision.actor);
    field_set_text(arena, spec, "comment", decision.comment);
    map_set(arena, object, "metadata", metadata);
    map_set(arena, object, "spec", spec);
    return object;
}

static bool await_verdict(Arena *arena, Kube *kube, const Value *approval, Str *outcome,
                          Error *err) {
    const double pause_seconds = 0.1;
    KubeTarget target = object_target(KIND_APPROVAL, approval);
    for (double deadline = deadline_after(PATIENCE_SECONDS);
         !object_get(approval, "status.state");) {
        if (monotonic_seconds() >= deadline) {
            *outcome = str_format(arena, "made the Approval %s, which no operator has read yet",
                                  target.name);
            return true;
        }
        if (!interruptible_sleep(pause_seconds, err) ||
            !kube_get(arena, kube, &target, &approval, err))
            return false;
    }
    *outcome = object_text(approval, "status.message");
    return object_says(approval, "status.state", "Accepted") ||
           fail(err, "the operator refuses: %.*s", STR_ARG(*outcome));
}

bool approve_in_cluster(Arena *arena, Kube *kube, Str name, Str action, Decision decision,
                        Str *outcome, Error *err) {
    KubeTarget target = {KIND_PLAN, kube_namespace(kube), str_to_c(arena, name)};
    const Value *plan, *approval;
    const char *user;
    Str request = {0};
    if (!kube_get(arena, kube, &target, &plan, err) ||
        !find_request(arena, plan, action, &request, err) ||
        !kube_who_am_i(arena, kube, &user, err))
        return false;
    decision.actor = str_from(user);
    return kube_write(arena, kube, &(KubeTarget){KIND_APPROVAL, target.namespace},
                      &(KubeWrite){KUBE_CREATE, approval_of(arena, plan, request, decision)},
                      &approval, err) &&
           await_verdict(arena, kube, approval, outcome, err);
}
