/* The `environment` keyword. */
#include "config/project.h"
#include "play/run/execution.h"
#include "template/go/format.h"
#include "value/convert.h"

/* A play's environment often uses the facts that its first task is gathering. That task gets the
 * variables that do not. */
static bool resolve_environment(Attempt *attempt, const Value *raw, const Value **out, Error *err) {
    if (template_resolve(&attempt->templar, raw, out, err))
        return true;
    if (err->kind != ERROR_UNDEFINED || !(action_is(attempt->action_name, "gather_facts") ||
                                          action_is(attempt->action_name, "setup")))
        return false;
    Arena *arena = attempt->call.arena;
    Value *known = map_new(arena);
    for (size_t i = 0; i < map_count(raw); i++) {
        const Value *value;
        if (template_resolve(&attempt->templar, raw->entries[i].value, &value, err) && value)
            map_put(arena, known, raw->entries[i].key, value);
    }
    *out = known;
    return true;
}

static Str environment_text(Arena *arena, const Value *value) {
    bool as_go = (value->kind == VALUE_BOOL || value->kind == VALUE_FLOAT) && config_is_goherence();
    return (as_go ? go_to_str : value_to_str)(arena, value);
}

bool attempt_environment(Attempt *attempt, const Value **out, Error *err) {
    Arena *arena = attempt->call.arena;
    ValueList levels = step_gather(arena, attempt->scope.step, KEY_ENVIRONMENT);
    Value *environment = map_new(arena);
    for (size_t i = 0; i < levels.count; i++) {
        const Value *level;
        if (!resolve_environment(attempt, levels.items[i], &level, err))
            return fail_context(err, "Error processing keyword 'environment'");
        const Value *maps = list_wrap(arena, level);
        for (size_t j = 0; j < maps->count; j++) {
            const Value *map = maps->items[j];
            if (value_truthy(map) && map->kind != VALUE_MAP)
                return fail_at(err, value_pos(levels.items[i]),
                               "environment must be a dictionary, not %s", value_type_name(map));
            for (size_t k = 0; k < map_count(map); k++)
                map_set_str(arena, environment, value_to_str(arena, map->entries[k].key),
                            value_borrow(arena, environment_text(arena, map->entries[k].value)));
        }
    }
    *out = environment->count ? environment : NULL;
    return true;
}
