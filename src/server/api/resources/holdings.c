#include "server/api/resources/holdings.h"

#include "plan/tenancy.h"
#include "server/api/resources/scripts.h"

enum { CLUSTER_PATIENCE_SECONDS = 10 };

static const char *text_at(const Value *map, const char *key) {
    return value_text(map_get(map, key)).ptr;
}

static bool is_same_text(const char *a, const char *b) {
    return str_is(str_from(a), b);
}

static Cluster *find_cluster(Arena *arena, Holdings *holdings, const Plan *plan,
                             const PlanAction *action, const Value *published) {
    Cluster wanted = {arena,
                      plan,
                      action,
                      text_at(published, "kubeconfig"),
                      text_at(published, "context"),
                      text_at(published, "server"),
                      .fault = {.arena = arena}};
    for (size_t i = 0; i < holdings->clusters.count; i++) {
        Cluster *known = holdings->clusters.items[i];
        if (is_same_text(known->kubeconfig, wanted.kubeconfig) &&
            is_same_text(known->context, wanted.context) &&
            is_same_text(known->server, wanted.server) &&
            str_equal(known->action->account, action->account))
            return known;
    }
    Cluster *cluster = arena_one(arena, Cluster);
    *cluster = wanted;
    vec_push(arena, &holdings->clusters, cluster);
    return cluster;
}

static KubeTarget target_of(const Value *item) {
    const char *namespace = text_at(item, "namespace");
    KubeKind kind = {text_at(item, "group"), text_at(item, "version"), text_at(item, "kind"),
                     text_at(item, "plural"), .namespaced = arg_is_given(namespace)};
    return (KubeTarget){kind, namespace, text_at(item, "name")};
}

static void add_objects(Arena *arena, Holdings *holdings, const Plan *plan,
                        const PlanAction *action, const Value *published, const Value *owners) {
    const Value *items = map_get(published, "items");
    for (size_t i = 0; i < list_count(items); i++) {
        const Value *item = items->items[i];
        Str title = value_text(map_get(item, "claim"));
        if (str_equal(value_text(map_get_str(owners, tenancy_claim_name(arena, plan, title))),
                      action->name))
            vec_push(arena, &holdings->objects,
                     ((Held){find_cluster(arena, holdings, plan, action, published), action,
                             target_of(item), title, map_get(item, "sets")}));
    }
}

bool holdings_read(Arena *arena, Store *store, const PlanState *state, Holdings *out, Error *err) {
    const Plan *plan = state->plan;
    Value *owners = map_new(arena), *owning = map_new(arena);
    const Value *claims, *published;
    *out = (Holdings){0};
    if (!store_query(
            arena, store,
            SQL("SELECT object, action FROM claims WHERE plan_id = $1", sql_int(state->record.id)),
            &claims, err))
        return false;
    for (size_t i = 0; i < claims->count; i++) {
        map_put(arena, owners, claims->items[i]->items[0], claims->items[i]->items[1]);
        map_put(arena, owning, claims->items[i]->items[1], &value_true);
    }
    for (size_t i = 0; i < plan->actions.count; i++) {
        const PlanAction *action = &plan->actions.items[i];
        if (!map_get_str(owning, action->name))
            continue;
        if (!records_published(arena, store, state->record.id, action->name, &published, err))
            return false;
        add_objects(arena, out, plan, action, map_get(published, "objects"), owners);
    }
    return true;
}

bool holdings_read_path(Request *request, Str *plan, UNUSED Error *err) {
    Value *parameters = map_clone(request->arena, request->parameters);
    for (const char *const *name = WORDS("group", "namespace"); *name; name++)
        if (str_is(request_parameter(request, *name), "-"))
            map_set_text(request->arena, parameters, *name, S(""));
    request->parameters = parameters;
    *plan = request_parameter(request, "plan");
    return true;
}

static bool is_in_path(const Request *request, const KubeTarget *target) {
    return str_is(request_parameter(request, "group"), target->kind.group) &&
           str_is(request_parameter(request, "kind"), target->kind.kind) &&
           str_is(request_parameter(request, "namespace"), target->namespace) &&
           str_is(request_parameter(request, "name"), target->name);
}

bool holdings_find(Request *request, Str plan_action, PlanState *state, Held *out, Error *err) {
    Holdings holdings;
    size_t found = 0;
    if (!request_state(request, request->arena, state, err) ||
        !holdings_read(request->arena, request->store, state, &holdings, err))
        return false;
    for (size_t i = 0; i < holdings.objects.count; i++) {
        const Held *held = &holdings.objects.items[i];
        if (is_in_path(request, &held->target) &&
            (!plan_action.len || str_equal(plan_action, held->action->name))) {
            *out = *held;
            found++;
        }
    }
    if (found == 0)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "the plan %s holds no such object",
                       state->record.name.ptr);
    return found == 1 ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "the plan has such an object on several clusters: give planAction");
}

bool cluster_reach(Arena *arena, const Cluster *cluster, Kube **out, Error *err) {
    Tenancy *tenancy = tenancy_get();
    KubeOptions options = {.kubeconfig = cluster->kubeconfig, .context = cluster->context};
    if (tenancy)
        *out = tenancy->open_cluster(tenancy, arena, cluster->plan, cluster->action);
    else if (!kube_open(arena, &options, out, err))
        return false;
    return tenancy || is_same_text(kube_server(*out), cluster->server) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0},
                   "the plan was applied to %s, but its kubeconfig now leads to %s",
                   cluster->server, kube_server(*out));
}

static bool repeat_fault(const Cluster *cluster, Error *err) {
    return fail_as(err, cluster->fault.kind, (Pos){0}, "%s", cluster->fault.message.ptr);
}

static bool cluster_connect(Cluster *cluster, Error *err) {
    Arena *arena = cluster->arena;
    Kube *kube;
    if (!cluster->kube && !cluster->fault.message.len &&
        cluster_reach(arena, cluster, &kube, &cluster->fault)) {
        cluster->kube = kube_vary(arena, kube, NULL, CLUSTER_PATIENCE_SECONDS);
        if (scripts_load(arena, cluster->kube, &cluster->scripts, &cluster->fault))
            cluster->fault.message = (Str){0};
    }
    return !cluster->fault.message.len || repeat_fault(cluster, err);
}

bool held_fetch(Arena *arena, const Held *held, const Value **live, Error *err) {
    Cluster *cluster = held->cluster;
    if (!cluster_connect(cluster, err))
        return false;
    if (kube_find(arena, cluster->kube, &held->target, live, err))
        return true;
    if (err->kind == ERROR_UNREACHABLE || err->kind == ERROR_TIMEOUT)
        error_set(&cluster->fault, err->kind, (Pos){0}, "%s", err->message.ptr);
    return false;
}
