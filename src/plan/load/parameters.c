/* An action's `state` and `spec`, checked against its executor. */
#include "base/suggest.h"
#include "plan/job/job.h"
#include "plan/load/load.h"
#include "plan/template.h"
#include "plan/tenancy.h"
#include "value/convert.h"
#include "value/yaml.h"

typedef struct {
    const Value *spellings;
    bool as_text;
} Respelling;

static bool respell(void *context, const Value *scalar, const Value **out, Error *err) {
    const Respelling *respelling = context;
    *out = respelling->as_text ? yaml_spelling(respelling->spellings, scalar) : scalar;
    return !(scalar->flags & VALUE_VAULT) ||
           fail_at(err, value_pos(scalar), "a plan holds no vault: refer to it under secrets");
}

static bool takes_text(const Executor *executor, const ArgSpec *spec) {
    Quoting quoting = executor_quoting(executor, str_from(spec->name));
    return quoting == QUOTING_TEXT || quoting == QUOTING_OWN || spec->kind == ARG_KIND_STR ||
           spec->kind == ARG_KIND_PATH || spec->kind == ARG_KIND_TEXT ||
           spec->kind == ARG_KIND_STRINGS;
}

static void load_parameter(Loading *loading, const Executor *executor, ArgSpecList specs,
                           MapEntry entry, Value *parameters) {
    Suggestion near = {.typed = value_to_str(loading->arena, entry.key)};
    const ArgSpec *spec = args_find(specs, near.typed);
    if (!spec) {
        for (size_t i = 0; i < specs.count; i++)
            suggestion_offer(&near, str_from(specs.items[i].name));
        problem(loading, value_pos(entry.key), "unknown field '%s' for the executor %s%s",
                near.typed.ptr, executor->name, suggestion_text(loading->arena, &near));
        return;
    }
    if (map_get(parameters, spec->name))
        problem(loading, value_pos(entry.key), "the field '%s' is given twice", spec->name);
    Error err = {.arena = loading->arena};
    Respelling respelling = {loading->spellings, takes_text(executor, spec)};
    const Value *value = entry.value;
    if (!plan_map_scalars(loading->arena, value, (ScalarMapper){respell, &respelling}, &value,
                          &err) ||
        (!plan_has_template(value) && !value_is_none(value) &&
         !args_check_value(loading->arena, spec, value, &err)))
        problem_from(loading, &err, value_pos(entry.value));
    map_set(loading->arena, parameters, spec->name, value);
}

static bool render_if_static(void *loading, const Value *scalar, const Value **out, Error *err) {
    if (!render_static(loading, scalar, out, err))
        *out = scalar;
    return true;
}

/* A variable may say that a service is to be restarted, which must not pass for a state. */
static Nature choose_nature(Loading *loading, const PlanAction *action) {
    SCRATCH(scratch);
    if (!action->executor->nature_of)
        return action->executor->nature;
    Value *known = map_clone(scratch, action->parameters);
    for (size_t i = 0; i < known->count; i++) {
        MapEntry entry = known->entries[i];
        if (executor_quoting(action->executor, entry.key->text) == QUOTING_VALUE &&
            plan_has_template(entry.value) &&
            plan_map_scalars(scratch, entry.value, (ScalarMapper){render_if_static, loading},
                             &entry.value, &(Error){.arena = scratch}))
            map_put(scratch, known, entry.key, entry.value);
    }
    return action->executor->nature_of(known);
}

void load_parameters(Loading *loading, PlanAction *action, const Value *source) {
    SCRATCH(scratch);
    const Executor *executor = action->executor;
    Value *parameters = map_new(loading->arena);
    action->parameters = parameters;
    if (!executor)
        return;
    size_t known_problems = loading->problems->count;
    ArgSpecList specs = executor_parameters(scratch, executor);
    for (const char *const *part = WORDS("state", "spec"); *part; part++) {
        const Value *given = field_of(source, *part);
        if (given && given->kind != VALUE_MAP)
            problem(loading, value_pos(given), "%s must be a map, not %s", *part,
                    value_type_name(given));
        else if (given && executor->is_custom)
            load_parameter(loading, executor, specs,
                           (MapEntry){value_c_string(scratch, *part), given}, parameters);
        for (size_t i = 0; i < map_count(given) && !executor->is_custom; i++)
            load_parameter(loading, executor, specs, given->entries[i], parameters);
    }
    for (size_t i = 0; i < specs.count; i++)
        if (specs.items[i].required && !map_get(parameters, specs.items[i].name))
            problem(loading, action->pos, "the executor %s needs the field '%s'", executor->name,
                    specs.items[i].name);
    action->nature = choose_nature(loading, action);
    action->is_faulty = loading->problems->count > known_problems;
}

void rehearse_action(Loading *loading, size_t index) {
    const PlanAction *action = &loading->plan->actions.items[index];
    if (!action->executor || action->is_faulty ||
        (tenancy_get() && !tenancy_get()->may_prepare(action)))
        return;
    SCRATCH(scratch);
    Error err = {.arena = scratch};
    if (!job_rehearse(loading->plan, index, &err))
        problem_from(loading, &err, action->pos);
}
