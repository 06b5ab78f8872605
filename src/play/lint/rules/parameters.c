/* A task's arguments, held against the records that a run checks them by. A template may come to
 * anything, also to `omit`, so it neither lacks nor conflicts. */
#include "base/suggest.h"
#include "play/external/external.h"
#include "play/lint/rule.h"
#include "play/load/load.h"
#include "play/resolve.h"
#include "value/convert.h"

static void check_step(Site site);

RULE(rule_unknown_parameter) = {
    .name = "unknown-parameter",
    .summary = "A module has no parameter of that name.",
    .fix = "Correct or remove it. 'muster doc MODULE' lists the parameters.",
    .check_step = check_step,
};

RULE(rule_invalid_parameter) = {
    .name = "invalid-parameter",
    .summary = "A parameter has a wrong type or choice, excludes another, or is one that muster "
               "refuses.",
    .fix = "Correct or remove it. 'muster doc MODULE' says what it takes.",
};

RULE(rule_missing_parameter) = {
    .name = "missing-parameter",
    .summary = "A task lacks a parameter that its module requires.",
    .fix = "Add it.",
};

typedef struct {
    Site site;
    const char *module;
    const Value *args;
    VEC(ArgSpecList) tables; /* one for each module that may get them */
} Check;

static Str doc_hint(const Check *check, const char *advice) {
    return str_format(check->site.arena, "%s; see 'muster doc %s'.", advice, check->module);
}

static bool may_be_omitted(const Value *value) {
    return is_templated(value) && str_contains(value_text(value), S("omit"));
}

static void report_unknown(const Check *check, MapEntry given) {
    const Value *key = given.key;
    Arena *arena = check->site.arena;
    Suggestion near = {.typed = value_to_str(arena, key)};
    for (size_t i = 0; i < check->tables.count; i++)
        for (size_t j = 0; j < check->tables.items[i].count; j++)
            suggestion_offer(&near, str_from(check->tables.items[i].items[j].name));
    /* Roles pass on what older releases took, in case that a user sets it. */
    if (!near.best.ptr && may_be_omitted(given.value))
        return;
    Str fix = near.best.ptr ? str_format(arena, "Write '%s'.", near.best.ptr)
                            : doc_hint(check, "Correct or remove it");
    lint_report_fix(check->site, &rule_unknown_parameter, value_pos(key),
                    str_format(arena, "'%s' has no parameter '%s'%s", check->module, near.typed.ptr,
                               suggestion_text(arena, &near)),
                    fix);
}

static bool accepts(Arena *arena, const ArgSpec *spec, const Value *value, Error *err) {
    return value_is_none(value) || may_be_omitted(value) || is_templated(value) ||
           args_check_value(arena, spec, value, err);
}

static void check_argument(const Check *check, MapEntry given) {
    Site site = check->site;
    Error first = {.arena = site.arena}, other = {.arena = site.arena};
    const ArgSpec *known = NULL;
    for (size_t i = 0; i < check->tables.count; i++) {
        const ArgSpec *spec = args_find(check->tables.items[i], value_text(given.key));
        if (spec && accepts(site.arena, spec, given.value, known ? &other : &first))
            return;
        known = known ?: spec;
    }
    if (!known) {
        report_unknown(check, given);
        return;
    }
    Pos pos = value_pos(given.key);
    lint_report_fix(site, &rule_invalid_parameter, pos,
                    str_format(site.arena, "%s: %s", check->module, first.message.ptr),
                    doc_hint(check, "Correct or remove it"));
}

static const Value *given_for(const Check *check, const char *name) {
    const ArgSpec *spec = args_find(check->tables.items[0], str_from(name));
    return spec ? args_given(spec, check->args) : NULL;
}

static void check_companions(const Check *check, const ArgSpec *spec, bool is_partial) {
    Site site = check->site;
    const Value *value = args_given(spec, check->args);
    if (!value && spec->required && !is_partial)
        lint_report_fix(
            site, &rule_missing_parameter, (Pos){0},
            str_format(site.arena, "'%s' requires '%s'", check->module,
                       str_is(str_from(spec->name), "_raw_params") ? "a command line" : spec->name),
            doc_hint(check, "Add it"));
    Error err = {.arena = site.arena};
    if (!is_partial && !args_check_alternatives(check->tables.items[0], spec, check->args, &err))
        lint_report_fix(site, &rule_missing_parameter, (Pos){0},
                        str_format(site.arena, "%s: %s", check->module, err.message.ptr),
                        doc_hint(check, "Add one"));
    if (!value || is_templated(value))
        return;
    for (const char *const *other = spec->excludes; other && *other; other++)
        if (given_for(check, *other) && !is_templated(given_for(check, *other)))
            lint_report_fix(site, &rule_invalid_parameter, (Pos){0},
                            str_format(site.arena, "%s: '%s' and '%s' exclude each other",
                                       check->module, spec->name, *other),
                            S("Remove one of them."));
    for (const char *const *other = spec->needs; !is_partial && other && *other; other++) {
        const ArgSpec *needed = args_find(check->tables.items[0], str_from(*other));
        if (needed && !needed->fallback && !args_given(needed, check->args))
            lint_report_fix(site, &rule_missing_parameter, (Pos){0},
                            str_format(site.arena, "'%s' requires '%s' with '%s'", check->module,
                                       *other, spec->name),
                            doc_hint(check, "Add it"));
    }
}

static void add_tables(Check *check, const Resolution *found) {
    Arena *arena = check->site.arena;
    const Action *action = found->action;
    if (found->external) {
        if (found->external->manifest.args)
            vec_push(arena, &check->tables, args_flatten(arena, found->external->manifest.args));
    } else if (action && action->modules) {
        for (const char *const *name = action->modules; *name; name++)
            vec_push(arena, &check->tables,
                     args_flatten(arena, module_find(str_from(*name))->args));
    } else if ((action && action->args) || found->module) {
        const ArgSpec *specs = action && action->args ? action->args : found->module->args;
        vec_push(arena, &check->tables, args_flatten(arena, specs));
    }
}

/* An action that picks a module keeps these for itself. Without one of ours, nothing is known. */
static bool take_own_arguments(const Action *action, Value *args) {
    if (!action || !action->modules)
        return true;
    map_remove_c(args, "parallel");
    const Value *picked = map_remove_c(args, "use");
    return !picked || str_is(value_text(picked), "auto") || module_find(value_text(picked));
}

static bool takes_all(ArgSpecList table, const Value *args) {
    for (size_t i = 0; i < args->count; i++)
        if (!args_find(table, value_text(args->entries[i].key)))
            return false;
    return true;
}

static void check_step(Site site) {
    const Step *task = site.step;
    Resolution found;
    Error ignored = {.arena = site.arena};
    if (task->kind != STEP_TASK || is_templated(task->action) ||
        !task_resolve(task, task->action, &found, &ignored) || found.foreign || found.action_plugin)
        return;
    bool is_partial;
    Value *args = map_clone(site.arena, task_arguments(site, &is_partial));
    Check check = {site, found.name, args};
    if (map_get(args, "_raw_params") && !action_takes_raw_params(task->action)) {
        lint_report_fix(site, &rule_invalid_parameter, value_pos(map_remove_c(args, "_raw_params")),
                        str_format(site.arena, "'%s' takes no free-form text", found.name),
                        S("Write its arguments as key=value, or as a dictionary."));
        is_partial = true;
    }
    add_tables(&check, &found);
    if (!check.tables.count || !take_own_arguments(found.action, args))
        return;
    for (size_t i = 0; i < args->count; i++)
        if (!is_templated(args->entries[i].key))
            check_argument(&check, args->entries[i]);
    if (check.tables.count > 1 && !(found.module && takes_all(check.tables.items[0], args)))
        return;
    for (size_t i = 0; i < check.tables.items[0].count; i++)
        check_companions(&check, &check.tables.items[0].items[i], is_partial);
    /* The module alone needs neither, as its action may send it the file. */
    if (!is_partial && action_is(task->action, "copy") && !given_for(&check, "src") &&
        !given_for(&check, "content"))
        lint_report(site, &rule_missing_parameter, (Pos){0}, "'copy' requires 'src' or 'content'");
}
