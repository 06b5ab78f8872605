/* Lookups that read variables: the play's, the environment's and the configuration's. */
#include "base/regex.h"
#include "config/config.h"
#include "template/lookups/support.h"
#include "template/operations.h"

#include <stdlib.h>

enum { DEFAULT };
static const char *const default_param[] = {"default", NULL};

/* Like `lookup_each_term`, for a lookup whose default may be undefined. */
static bool apply_with_default(Call *call, const Value **out, Error *err) {
    return op_plain(call->templar, call->input, &call->input, err) &&
           lookup_each_term(call, out, err);
}

static bool add_environment(Call *call, const Value *term, Value *results, UNUSED Error *err) {
    Str rest = term->text, name;
    str_next_word(&rest, &name);
    const char *text = getenv(str_to_c(call->arena, name));
    const Value *value = call->args[DEFAULT];
    if (text || !value)
        value = value_string(call->arena, str_from(text));
    else if (is_undefined(value))
        value = undefined_new(call->arena, "The environment variable '%.*s' is not set.",
                              STR_ARG(name));
    list_push(call->arena, results, value);
    return true;
}

LOOKUP(lookup_env) = {
    .name = "env",
    .only_looks = true,
    .params = default_param,
    .flags = FUNCTION_IMPURE | FUNCTION_TAKES_UNDEFINED,
    .apply = apply_with_default,
    .variant = &(const TermLookup){add_environment},
    .summary = "The values of the controller's environment variables.",
};

static bool add_variable(Call *call, const Value *term, Value *results, Error *err) {
    const Vars *vars = call->templar->vars;
    const Value *value = call->args[DEFAULT];
    if (vars->get(vars, call->arena, term->text)) {
        if (!op_variable(call->templar, term->text, &value, err))
            return false;
    } else if (value_is_none(value)) {
        value = undefined_new(call->arena, "No variable named '%s' was found.", term->text.ptr);
    }
    list_push(call->arena, results, value);
    return true;
}

static bool apply_vars(Call *call, const Value **out, Error *err) {
    for (size_t i = 0; i < call->input->count; i++) {
        const Value *term = call->input->items[i];
        if (term->kind != VALUE_STRING && !is_undefined(term))
            return fail(err, "Variable name must be 'str' not '%s'.", value_type_name(term));
    }
    return apply_with_default(call, out, err);
}

LOOKUP(lookup_vars) = {
    .name = "vars",
    .only_looks = true,
    .params = default_param,
    .flags = FUNCTION_IMPURE | FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW,
    .apply = apply_vars,
    .variant = &(const TermLookup){add_variable},
    .summary = "The values of the variables that the terms name.",
};

static bool add_variable_names(Call *call, const Value *term, Value *results, Error *err) {
    const Regex *pattern;
    if (!regex_compile(call->arena, term->text, 0, &pattern, err))
        return fail_context(err, "Unable to use '%s' as a search parameter", term->text.ptr);
    Value *names = map_new(call->arena);
    call->templar->vars->list(call->templar->vars, call->arena, names);
    for (size_t i = 0; i < names->count; i++) {
        Str name = value_text(names->entries[i].key);
        bool found;
        if (!regex_test(pattern, name, REGEX_ANYWHERE, &found, err))
            return false;
        if (found)
            list_push(call->arena, results, value_string(call->arena, name));
    }
    return true;
}

TERM_LOOKUP(lookup_varnames, add_variable_names, .name = "varnames", .only_looks = true,
            .summary = "The names of the variables that fit a regular expression.");

enum { ON_MISSING, PLUGIN_TYPE, PLUGIN_NAME, SHOW_ORIGIN };
static const char *const config_params[] = {"on_missing", "plugin_type", "plugin_name",
                                            "show_origin", NULL};

/* `plugin` is absent for a general setting. */
static const ConfigEntry *find_entry(Str plugin, Str name) {
    for (size_t i = 0; i < config_count(); i++) {
        const ConfigEntry *entry = config_at(i);
        if (str_is(name, entry->setting->name) && str_is(plugin, entry->setting->plugin))
            return entry;
    }
    return NULL;
}

static bool report_missing(const Call *call, const Value *name, Error *err) {
    Str action = lookup_text(call, ON_MISSING, "error");
    if (str_is(action, "error"))
        return fail(err, "No config definition exists for '%s'.", name->text.ptr);
    if (str_is(action, "warn"))
        warning("Skipping, did not find setting '%s'.", name->text.ptr);
    else if (!str_is(action, "skip"))
        return fail(err, "Invalid value '%s' for on_missing: use error, warn or skip", action.ptr);
    return true;
}

static const Value *with_origin(Arena *arena, const ConfigEntry *entry) {
    Value *pair = list_new(arena);
    list_push(arena, pair, entry->value);
    list_push(arena, pair,
              entry->variable
                  ? value_format(arena, "env: %s", entry->variable)
                  : value_c_string(arena, entry->pos.file ? entry->pos.file : "default"));
    return pair;
}

static bool add_setting(Call *call, const Value *term, Value *results, Error *err) {
    Str type = lookup_text(call, PLUGIN_TYPE, NULL), plugin = lookup_text(call, PLUGIN_NAME, NULL);
    bool show_origin = false;
    if (!lookup_bool(call, config_params, SHOW_ORIGIN, &show_origin, err))
        return false;
    if (!type.len != !plugin.len)
        return fail(err, "Both plugin_type and plugin_name are required, cannot use one without "
                         "the other");
    str_take_prefix(&plugin, S("ansible.builtin."));
    if (plugin.len)
        plugin = str_format(call->arena, "%s.%s", type.ptr, plugin.ptr);
    const ConfigEntry *entry = find_entry(plugin, term->text);
    if (!entry)
        return report_missing(call, term, err);
    list_push(call->arena, results, show_origin ? with_origin(call->arena, entry) : entry->value);
    return true;
}

TERM_LOOKUP(
    lookup_config, add_setting, .name = "config", .only_looks = true, .params = config_params,
    .summary = "The values of settings, from ansible.cfg, the environment or the defaults.");
