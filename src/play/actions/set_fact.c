/* set_fact and set_stats. */
#include "play/run/execution.h"
#include "template/operations.h"
#include "value/convert.h"

/* The names of variables may be templates too. */
static bool resolve_names(ActionCall *call, const Value *given, Value **out, Error *err) {
    *out = map_new(call->arena);
    for (size_t i = 0; i < map_count(given); i++) {
        const Value *name;
        if (!template_resolve(call->templar, given->entries[i].key, &name, err) ||
            !variable_name_check(name ? name : &value_null, err))
            return false;
        map_put(call->arena, *out, name, given->entries[i].value);
    }
    return true;
}

static bool set_fact_run(ActionCall *call, UNUSED const void *args, Error *err) {
    Value *facts;
    if (!resolve_names(call, call->args, &facts, err))
        return false;
    bool cacheable = false;
    const Value *asked = map_remove_c(facts, "cacheable");
    if (asked && !value_to_bool(asked, &cacheable))
        return fail(err, "'cacheable' must be true or false");
    for (size_t i = 0; i < facts->count; i++)
        if (str_starts_with(facts->entries[i].key->text, S("_ansible_")))
            warning("The variable name '%s' is reserved for internal use only.",
                    facts->entries[i].key->text.ptr);
    if (facts->count == 0)
        return fail(err, "No key/value pairs provided, at least one is required for this action to "
                         "succeed");
    action_set(call, "ansible_facts", facts);
    return attempt_set_vars(call->attempt, STORED_SET, facts, err) &&
           (!cacheable || attempt_set_vars(call->attempt, STORED_FACTS, facts, err));
}

ACTION(action_set_fact) = {
    .name = "set_fact",
    .summary = "Sets variables on the host for the rest of the run.",
    .notes = "Each argument is a variable. With `cacheable: true` they are facts too, and go into "
             "the fact cache.",
    .flags = ACTION_CHECK | ACTION_TRUSTED | ACTION_REHEARSED,
    .run = set_fact_run,
};

typedef struct {
    const Value *data, *per_host, *aggregate;
} SetStats;

static bool add_statistic(ActionCall *call, const Value *old, const Value **value, Error *err) {
    if (!old || old->kind != (*value)->kind)
        return true;
    if (old->kind != VALUE_MAP)
        return op_binary(call->templar, OP_ADD, old, *value, value, err);
    *value = map_merge_deep(call->arena, old, *value);
    return true;
}

/* As in Ansible, anything that is no boolean counts as false here. */
static bool is_true(const Value *value) {
    bool flag;
    return value_to_bool(value, &flag) && flag;
}

static bool set_stats_run(ActionCall *call, const void *args, Error *err) {
    const SetStats *stats = args;
    Arena *arena = call->arena;
    Value *data;
    if (stats->data->kind != VALUE_MAP)
        return fail(err, "The 'data' option needs to be a dictionary/hash");
    if (!resolve_names(call, stats->data, &data, err))
        return false;
    const Execution *execution = call->attempt->execution;
    VarStore *store = &execution->task->run->statistics;
    const Value *owner =
        is_true(stats->per_host) ? execution->host->host->name : value_borrow(arena, S("_run"));
    Value *totals = map_clone(arena, map_lookup(store->map, owner));
    for (size_t i = 0; i < data->count; i++) {
        MapEntry entry = data->entries[i];
        if (is_true(stats->aggregate) &&
            !add_statistic(call, map_lookup(totals, entry.key), &entry.value, err))
            return false;
        map_put(arena, totals, entry.key, entry.value);
    }
    store_put(store, owner, totals);
    store_compact(store);

    Value *echo = map_new(arena);
    map_set(arena, echo, "data", data);
    map_set(arena, echo, "per_host", value_bool(is_true(stats->per_host)));
    map_set(arena, echo, "aggregate", value_bool(is_true(stats->aggregate)));
    action_set(call, "ansible_stats", echo);
    return true;
}

ACTION(action_set_stats) = {
    .name = "set_stats",
    .summary = "Records figures for the run's recap.",
    .flags = ACTION_CHECK | ACTION_SERIAL,
    .args = ARGS(
        ARG_ANY(SetStats, data, .required = true, .help = "Names and their values."),
        ARG_ANY(SetStats, per_host, .fallback = "no", .help = "Keep them apart for each host."),
        ARG_ANY(SetStats, aggregate, .fallback = "yes", .help = "Add to the values so far.")),
    .args_size = sizeof(SetStats),
    .run = set_stats_run,
};
