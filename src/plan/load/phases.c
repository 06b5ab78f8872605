/* Phases and their actions, as they are written. */
#include "base/suggest.h"
#include "base/utf8.h"
#include "config/config.h"
#include "plan/executors/outside/registration.h"
#include "plan/load/load.h"
#include "plan/template.h"

SETTING(setting_allowed_executors) = {
    .name = "PLAN_ALLOWED_EXECUTORS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_ALLOWED_EXECUTORS"),
    .key = "allowed_executors",
    .summary = "The only executors that a plan may name. Unset, it may name all.",
};

SETTING(setting_executor_backends) = {
    .name = "PLAN_EXECUTOR_BACKENDS",
    .type = SETTING_LIST,
    .env = WORDS("MUSTER_EXECUTOR_BACKENDS"),
    .key = "executor_backends",
    .summary = "Executors that stand in for others, as in kaniko=buildah.",
};

enum { NAME_LIMIT = 253 };

static bool is_usable_name(Str name) {
    for (Str rest = name; rest.len;) {
        uint32_t code = utf8_next(&rest);
        if (code == '/' || !utf8_is_printable(code))
            return false;
    }
    return name.len && name.len <= NAME_LIMIT;
}

static Str load_name(Loading *loading, const Value *holder, const char *what) {
    Str name = static_text(loading, holder, "name");
    if (!field_of(holder, "name"))
        problem(loading, value_pos(holder), "%s needs a name", what);
    else if (name.ptr && !is_usable_name(name))
        problem(loading, value_pos(map_get(holder, "name")),
                "%s needs a name of 1 to %d printable characters without '/'", what, NAME_LIMIT);
    return name.ptr ? name : str_format(loading->arena, "line %u", value_pos(holder).line);
}

static Str backend_for(Str name) {
    const Value *mappings = config_value(&setting_executor_backends);
    for (size_t i = 0; i < list_count(mappings); i++) {
        Str written, backend;
        if (str_cut(value_text(mappings->items[i]), S("="), &written, &backend) &&
            str_equal(str_trim(written), name))
            return str_trim(backend);
    }
    return name;
}

const Executor *load_find_executor(Loading *loading, Str name) {
    const Executor *executor = executor_find(backend_for(name));
    return executor ? executor
                    : custom_executor_find(loading->arena, loading->plan, backend_for(name));
}

static const Executor *load_executor(Loading *loading, const Value *source, Str name) {
    Pos pos = value_pos(field_of(source, "executor") ? map_get(source, "executor") : source);
    if (!field_of(source, "executor"))
        problem(loading, pos, "an action needs an executor");
    if (!name.ptr)
        return NULL;
    const Value *allowed = config_value(&setting_allowed_executors);
    Suggestion near = {.typed = backend_for(name)};
    const Executor *executor = load_find_executor(loading, name);
    if (!executor) {
        for (size_t i = 0; i < executor_count(); i++)
            suggestion_offer(&near, str_from(executor_at(i)->name));
        StrList registered = registration_names(loading->arena);
        for (size_t i = 0; i < registered.count; i++)
            suggestion_offer(&near, registered.items[i]);
        const char *advice = suggestion_text(loading->arena, &near);
        problem(loading, pos, "unknown executor '%.*s'%s", STR_ARG(near.typed),
                *advice ? advice : registration_advice());
    } else if (!value_is_none(allowed) && !list_has_string(allowed, name) &&
               !list_has_string(allowed, str_from(executor->name))) {
        problem(loading, pos, "the executor '%s' is not in allowed_executors", name.ptr);
    }
    return executor;
}

/* The braces of a condition may be left out. */
static const Value *load_when(Loading *loading, const Value *when) {
    if (!when || when->kind == VALUE_BOOL || plan_is_template(when))
        return when;
    if (when->kind != VALUE_STRING) {
        problem(loading, value_pos(when), "when must be true, false or a template in quotes");
        return NULL;
    }
    Value *template = value_format(loading->arena, "{{ %s }}", when->text.ptr);
    template->pos = when->pos;
    return template;
}

static void index_action(Loading *loading, const PlanAction *action) {
    Value *indexes = loading->plan->indexes;
    const Value *index = value_int(loading->arena, (int64_t)loading->plan->actions.count);
    if (map_get_str(indexes, action->name))
        problem(loading, action->pos, "the action '%s' is declared twice", action->name.ptr);
    map_set_str(loading->arena, indexes, action->name, index);
    map_set_str(loading->arena, indexes, action->own_name,
                map_get_str(indexes, action->own_name) ? &value_null : index);
}

static void load_action(Loading *loading, const Value *source, const Phase *phase, Policy outer) {
    Plan *plan = loading->plan;
    if (!check_fields(loading, source, "an action",
                      WORDS("name", "description", "executor", "state", "spec", "dependsOn", "when",
                            "timeout", "retryPolicy", "onFailure", "job")))
        return;
    PlanAction action = {.own_name = load_name(loading, source, "an action"),
                         .description = value_text(map_get(source, "description")),
                         .pos = value_pos(source),
                         .phase = plan->phases.count,
                         .executor_name = static_text(loading, source, "executor"),
                         .when = load_when(loading, field_of(source, "when")),
                         .remedy = NO_ACTION,
                         .has_own_remedy = value_is(map_get(source, "onFailure"), VALUE_MAP)};
    action.name = str_format(loading->arena, "%s/%s", phase->name.ptr, action.own_name.ptr);
    action.executor = load_executor(loading, source, action.executor_name);
    load_parameters(loading, &action, source);
    /* Policies that suit programs would hurry a person, or pass over a rejection. */
    if (action.nature == NATURE_APPROVAL) {
        outer.timeout = 0;
        if (!policy_stops_plan(&outer))
            outer.on_failure = FAILURE_STOP_PLAN;
        if (field_of(source, "retryPolicy"))
            problem(loading, value_pos(map_get(source, "retryPolicy")),
                    "an approval takes no retryPolicy: applying the plan again asks again");
    } else if (outer.timeout == 0 && action.executor) {
        outer.timeout = action.executor->default_timeout;
    }
    action.policy = load_policy(loading, source, outer);
    index_action(loading, &action);
    vec_push(loading->arena, &plan->actions, action);
    vec_push(loading->arena, &loading->depends_on, field_of(source, "dependsOn"));
}

static const Value *required_list(Loading *loading, const Value *holder, const char *key) {
    const Value *list = field_of(holder, key);
    if (list_count(list) == 0)
        problem(loading, value_pos(list ? list : holder), "%s must be a list of at least one", key);
    return list;
}

static void load_phase(Loading *loading, const Value *source, Policy outer, Value *names) {
    Plan *plan = loading->plan;
    if (!check_fields(
            loading, source, "a phase",
            WORDS("name", "description", "actions", "timeout", "retryPolicy", "onFailure", "job")))
        return;
    Phase phase = {.name = load_name(loading, source, "a phase"),
                   .description = value_text(map_get(source, "description")),
                   .first = plan->actions.count};
    if (map_get_str(names, phase.name))
        problem(loading, value_pos(source), "the phase '%s' is declared twice", phase.name.ptr);
    map_set_str(loading->arena, names, phase.name, &value_true);
    Policy policy = load_policy(loading, source, outer);
    const Value *actions = required_list(loading, source, "actions");
    if (plan->actions.count + list_count(actions) > PLAN_ACTION_LIMIT) {
        problem(loading, value_pos(actions), "a plan has at most %d actions", PLAN_ACTION_LIMIT);
        return;
    }
    for (size_t i = 0; i < list_count(actions); i++)
        load_action(loading, actions->items[i], &phase, policy);
    phase.end = plan->actions.count;
    vec_push(loading->arena, &plan->phases, phase);
}

void load_phases(Loading *loading, const Value *spec) {
    Policy policy = load_policy(loading, spec, default_policy);
    const Value *phases = required_list(loading, spec, "phases");
    Value *names = map_new(loading->arena);
    for (size_t i = 0; i < list_count(phases); i++)
        load_phase(loading, phases->items[i], policy, names);
}
