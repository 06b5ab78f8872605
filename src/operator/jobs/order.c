#include "operator/jobs/order.h"

#include "config/config.h"
#include "resource/object.h"
#include "value/build.h"
#include "value/convert.h"
#include "value/json.h"

static const char *const *const shared_settings =
    WORDS("PLAN_ALLOWED_COMMANDS", "PLAN_EXECUTOR_BACKENDS");

static const Value *describe_settings(Arena *arena) {
    Value *settings = map_new(arena);
    for (const char *const *name = shared_settings; *name; name++) {
        const Setting *setting = config_find(str_from(*name));
        const Value *list = config_value(setting);
        if (!value_is_none(list))
            map_set(arena, settings, setting->key, list);
    }
    return settings;
}

bool order_write(Job *job, JobStep step, size_t shards, const char *workspace, Buf *out,
                 Error *err) {
    Arena *arena = out->arena;
    const JobInside *inside = job->inside;
    const PlanSource *source = &inside->host->plan->source;
    const Value *claims = &value_empty_map;
    if (inside->action->nature == NATURE_OBSERVED && !claims_foresee(arena, job, &claims, err))
        return false;
    /* The variables come from the plan's text again, since JSON would lose their types. */
    Value *inputs = map_clone(arena, inside->root);
    map_remove_c(inputs, "vars");
    map_remove_c(inputs, "secrets");
    const Value *order =
        MAP_OF(arena, {"file", value_c_string(arena, source->file)},
               {"plan", value_string(arena, source->text)}, {"overrides", source->overrides},
               {"settings", describe_settings(arena)},
               {"action", value_string(arena, inside->action->name)},
               {"acts", value_bool(step == JOB_ACT)}, {"isNew", value_bool(job->is_new)},
               {"isHealing", value_bool(job->is_healing)}, {"inputs", inputs},
               {"lastOutputs", job->last_outputs}, {"shards", value_int(arena, (int64_t)shards)},
               {"workspace", value_c_string(arena, workspace)}, {"claims", claims});
    return json_write(out, order, &(JsonStyle){.keep_unicode = true}, err);
}

static bool take_settings(const Value *settings, Error *err) {
    for (size_t i = 0; i < map_count(settings); i++)
        if (!config_override_list(settings->entries[i].key->text.ptr, "the operator",
                                  settings->entries[i].value, err))
            return false;
    return true;
}

/* The operator has checked it, and knows executors that this process does not. */
static bool load_plan(Arena *arena, const Value *order, JobHost *host, size_t *index, Error *err) {
    PlanSource source = {.file = object_text(order, "file").ptr,
                         .folder = WORKSPACE_FOLDER,
                         .text = object_text(order, "plan"),
                         .overrides = map_get(order, "overrides")};
    Plan *plan;
    if (!plan_load(arena, source, PLAN_TO_SHOW, &plan, &(Problems){0}))
        return fail(err, "the order holds no plan");
    host->plan = plan;
    return plan_find_action(plan, object_text(order, "action"), index, err) &&
           (plan->actions.items[*index].executor ||
            fail(err, "the Job's muster has no executor '%s'",
                 plan->actions.items[*index].executor_name.ptr));
}

bool order_read(Arena *arena, Str text, JobHost *host, Order *out, Error *err) {
    const Value *order;
    size_t index;
    int64_t shards;
    if (!json_parse(arena, text, (JsonSource){ORDER_FILE}, &order, err) ||
        !take_settings(map_get(order, "settings"), err) ||
        !load_plan(arena, order, host, &index, err))
        return false;
    Value *root = MAP_OF(arena, {"vars", host->plan->variables});
    map_update(arena, root, map_get(order, "inputs"));
    Job *job = job_new(arena, host, index, root);
    job->is_new = object_flag(order, "isNew");
    job->is_healing = object_flag(order, "isHealing");
    job->last_outputs = map_get(order, "lastOutputs");
    job->shard_count = value_to_int(map_get(order, "shards"), &shards) ? (size_t)shards : 0;
    *out = (Order){object_flag(order, "acts") ? JOB_ACT : JOB_OBSERVE,
                   object_text(order, "workspace"), map_get(order, "claims"), job};
    return true;
}
