/* A task's arguments, from module_defaults, `args` and the task itself. */
#include "play/external/external.h"
#include "play/load/load.h"
#include "play/run/execution.h"
#include "template/go/format.h"
#include "value/convert.h"

/* A key means what it would as the name of a task in the same place. */
static bool names_module(const Step *step, const Value *key, Str name) {
    SCRATCH(scratch);
    Resolution found;
    return key->kind == VALUE_STRING && !str_starts_with(key->text, S("group/")) &&
           task_resolve(step, key, &found, &(Error){.arena = scratch}) &&
           (str_is(name, found.name) || (found.module && str_is(name, found.module->name)));
}

static bool names_group(Arena *arena, const Value *key, Str name) {
    Str group = value_text(key);
    return str_take_prefix(&group, S("group/")) &&
           collection_group_has(group, str_has_byte(name, '.')
                                           ? name
                                           : str_format(arena, "ansible.builtin.%s", name.ptr));
}

static bool add_defaults(Attempt *attempt, Str name, const Value *raw, Value *defaults,
                         Error *err) {
    const Value *resolved = NULL;
    if (raw && !template_resolve(&attempt->templar, raw, &resolved, err))
        return fail_context(err, "Error processing keyword 'module_defaults'");
    if (!value_is_none(resolved) && resolved->kind != VALUE_MAP)
        return fail_at(err, value_pos(raw), "the defaults of '%s' must be a dictionary", name.ptr);
    map_update(attempt->call.arena, defaults, resolved);
    return true;
}

/* An inner entry replaces an outer one, and a module's own entry wins over those of its groups. */
bool attempt_defaults(Attempt *attempt, Str name, Value **defaults, Error *err) {
    Arena *arena = attempt->call.arena;
    const Step *step = attempt->scope.step;
    ValueList levels = step_gather(arena, step, KEY_MODULE_DEFAULTS);
    const Value *own = NULL;
    Value *groups = levels.count ? map_new(arena) : NULL;
    for (size_t i = 0; i < levels.count; i++) {
        const Value *level = levels.items[i];
        if (level->kind != VALUE_MAP)
            return fail_at(err, value_pos(level),
                           "module_defaults must be a dictionary of modules, or a list of those");
        for (size_t j = 0; j < level->count; j++) {
            MapEntry entry = level->entries[j];
            if (names_group(arena, entry.key, name))
                map_put(arena, groups, entry.key, entry.value);
            else if (names_module(step, entry.key, name))
                own = entry.value;
        }
    }
    *defaults = map_new(arena);
    for (size_t i = 0; i < map_count(groups); i++)
        if (!add_defaults(attempt, name, groups->entries[i].value, *defaults, err))
            return false;
    return add_defaults(attempt, name, own, *defaults, err);
}

static bool is_left_raw(const Attempt *attempt, const Value *key) {
    if (step_is_include(attempt->scope.step))
        return str_is(value_text(key), "apply");
    return attempt->resolution.action && attempt->resolution.action->raw_arg &&
           str_is(value_text(key), attempt->resolution.action->raw_arg);
}

static bool takes_text(const Attempt *attempt, Str name) {
    const Resolution *found = &attempt->resolution;
    const ArgSpec *specs = found->external ? found->external->manifest.args
                           : found->module ? found->module->args
                           : found->action ? found->action->args
                                           : NULL;
    const ArgSpec *spec = args_find(args_flatten(attempt->call.arena, specs), name);
    /* `content` takes a list or a mapping too. */
    return spec ? spec->kind == ARG_KIND_STR || spec->kind == ARG_KIND_TEXT ||
                      spec->kind == ARG_KIND_PATH || (!found->external && str_is(name, "content"))
                : str_is(name, "_raw_params");
}

/* A parameter would spell a Go template's `false` and `1` as Python's `False` and `1.0`. */
static bool resolve_argument(Attempt *attempt, MapEntry *entry, Error *err) {
    Arena *arena = attempt->call.arena;
    bool is_go = entry->value->flags & VALUE_GO_TEMPLATE;
    if (!template_resolve(&attempt->templar, entry->value, &entry->value, err))
        return false;
    if (is_go && (value_is(entry->value, VALUE_BOOL) || value_is(entry->value, VALUE_FLOAT)) &&
        takes_text(attempt, value_text(entry->key)))
        entry->value = value_string(arena, go_to_str(arena, entry->value));
    return true;
}

static bool add_arguments(Attempt *attempt, const Value *given, Value *args, Error *err) {
    Pos pos = value_pos(given);
    bool is_template = given->kind != VALUE_MAP;
    if (is_template && !template_resolve(&attempt->templar, given, &given, err))
        return false;
    if (given && given->kind != VALUE_MAP)
        return fail_at(err, pos, "the arguments must be a dictionary, not %s",
                       value_type_name(given));
    for (size_t i = 0; i < map_count(given); i++) {
        MapEntry entry = given->entries[i];
        if (!is_template && !is_left_raw(attempt, entry.key) &&
            !resolve_argument(attempt, &entry, err))
            return fail_context(err, "Error while resolving value for '%s'",
                                value_to_str(err->arena, entry.key).ptr);
        if (entry.value)
            map_put(attempt->call.arena, args, entry.key, entry.value);
        else
            map_remove(args, entry.key); /* `omit` also undoes a default */
    }
    return true;
}

bool attempt_arguments(Attempt *attempt, const Value **out, Error *err) {
    const Step *step = attempt->scope.step;
    const Value *action = attempt->action_name;
    Value *args;
    const char *resolved_name = attempt->resolution.name;
    if (!attempt_defaults(attempt, resolved_name ? str_from(resolved_name) : action->text, &args,
                          err))
        return false;
    bool resolved = true;
    for (size_t i = 0; resolved && i < step->args_before.count; i++)
        resolved = add_arguments(attempt, step->args_before.items[i], args, err);
    if (!resolved || !add_arguments(attempt, step->args, args, err))
        return fail_context(err, "Finalization of task args for '%s%s' failed",
                            str_contains(action->text, S(".")) ? "" : "ansible.builtin.",
                            action->text.ptr);
    *out = args;
    const Value *loose = map_get(args, "_raw_params");
    if (loose && !action_takes_raw_params(action))
        return fail_at(err, step->pos,
                       "Action '%s' does not support raw params: write its arguments as key=value",
                       action->text.ptr);
    return true;
}
