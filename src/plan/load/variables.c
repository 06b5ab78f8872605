/* A plan's variables: what it declares, which may be built from each other, under --var. */
#include "base/suggest.h"
#include "plan/load/load.h"
#include "plan/template.h"
#include "template/go/format.h"
#include "template/go/function.h"
#include "value/convert.h"
#include "value/yaml.h"

/* Stand in `variables` for one that is being worked out, and for one that could not be. */
static const Value in_progress = {VALUE_NULL}, broken = {VALUE_NULL};

/* A version 1.10 or a commit 0123456 must not turn into another number. */
static bool keep_spelling(void *context, const Value *scalar, const Value **out, Error *err) {
    Loading *loading = context;
    if (scalar->flags & VALUE_VAULT)
        return fail_at(err, value_pos(scalar), "a plan holds no vault: refer to it under secrets");
    const Value *spelled = yaml_spelling(loading->spellings, scalar);
    bool is_number = scalar->kind == VALUE_INT || scalar->kind == VALUE_FLOAT;
    *out = is_number && !str_equal(value_text(spelled), go_to_str(loading->arena, scalar)) ? spelled
                                                                                           : scalar;
    return true;
}

/* Text from --var takes the type of the declared value, so that `if` and sums still work. */
static bool convert_override(Loading *loading, const Value *declared, const Value *text,
                             const Value **out, Error *err) {
    bool flag;
    int64_t integer;
    *out = text;
    if (value_is(declared, VALUE_BOOL)) {
        if (!value_to_bool(text, &flag))
            return fail(err, "it must be true or false, not '%s'", text->text.ptr);
        *out = value_bool(flag);
    } else if (value_is(declared, VALUE_INT) && str_to_int(text->text, 10, &integer)) {
        const Value *number = value_int(loading->arena, integer);
        *out = str_equal(go_to_str(loading->arena, number), text->text) ? number : text;
    } else if (value_is(declared, VALUE_LIST) || value_is(declared, VALUE_MAP)) {
        if (!json_or_yaml_parse(loading->arena, text->text, (YamlSource){0}, out, err))
            return false;
        if ((*out)->kind != declared->kind)
            return fail(err, "it must be a %s in JSON or YAML", value_type_name(declared));
    }
    return true;
}

static bool work_out(Loading *loading, Str name, const Value **out, Error *err) {
    const Value *declared = map_get_str(loading->declared, name);
    const Value *given = map_get_str(loading->plan->source.overrides, name);
    if (given)
        return convert_override(loading, declared, given, out, err) ||
               fail_context(err, "--var %.*s", STR_ARG(name));
    return plan_map_scalars(loading->arena, declared, (ScalarMapper){keep_spelling, loading}, out,
                            err) &&
           render_static(loading, *out, out, err);
}

static bool check_depth(size_t depth, Error *err) {
    enum { LIMIT = 200 };
    return depth <= LIMIT || fail(err, "variables are built from each other over %d deep", LIMIT);
}

/* NULL if there is no such variable. */
static const Value *variable_named(Loading *loading, Str name) {
    const Value *value = map_get_str(loading->variables, name);
    const Value *declared = map_get_str(loading->declared, name);
    if (value || (value_is_none(declared) && !map_get_str(loading->plan->source.overrides, name)))
        return value;
    Error err = {.arena = loading->arena};
    map_set_str(loading->arena, loading->variables, name, &in_progress);
    if (!check_depth(++loading->variable_depth, &err) || !work_out(loading, name, &value, &err) ||
        !plan_add_size(value, &loading->variables_size, &err)) {
        problem_from(loading, &err, value_pos(declared));
        value = &broken;
    }
    loading->variable_depth--;
    map_set_str(loading->arena, loading->variables, name, value);
    return value;
}

static void fail_unknown(Loading *loading, const Value *holder, StrList path, Error *err) {
    Suggestion near = {.typed = path.items[path.count - 1]};
    const char *name = str_join(loading->arena, path, S(".")).ptr;
    if (map_get_str(holder, near.typed)) {
        error_set(err, ERROR_SYNTAX, (Pos){0}, "the variable '%s' has no value: give it by --var",
                  name);
        return;
    }
    for (size_t i = 0; i < map_count(holder); i++)
        suggestion_offer(&near, value_text(holder->entries[i].key));
    error_set(err, ERROR_SYNTAX, (Pos){0}, "unknown variable '%s'%s", name,
              suggestion_text(loading->arena, &near));
}

const Value *variable_read(Loading *loading, StrList path, bool is_tested, Error *err) {
    map_set_str(loading->arena, loading->variables_read, path.count ? path.items[0] : S(""),
                &value_true);
    if (path.count == 0)
        return loading->variables;
    const Value *holder = loading->declared, *value = variable_named(loading, path.items[0]);
    if (value == &in_progress) {
        error_set(err, ERROR_SYNTAX, (Pos){0}, "the variable '%.*s' is built from itself",
                  STR_ARG(path.items[0]));
        return NULL;
    }
    size_t depth = 1;
    for (; value && value != &broken && depth < path.count; depth++) {
        holder = value;
        value = map_get_str(holder, path.items[depth]);
    }
    if (value || is_tested)
        return value ? value : &value_null;
    fail_unknown(loading, holder, (StrList){path.items, depth}, err);
    return NULL;
}

/* Resuming would otherwise see a changed plan, and repeat what has finished. */
static bool check_repeatable(const GoTemplate *template, GoUses uses, Error *err) {
    for (size_t i = 0; i < uses.functions.count; i++) {
        GoFunctionUse use = uses.functions.items[i];
        if (use.function->flags & GO_IMPURE)
            return fail_at(
                err, go_position(template, use.offset),
                "'%.*s' would give another value at each apply: pass the value by --var, "
                "or make it the output of an action",
                STR_ARG(use.name));
    }
    return true;
}

static bool read_variables_only(void *context, const Value *scalar, const Value **out, Error *err) {
    Loading *loading = context;
    GoTemplate template;
    *out = scalar;
    if (!plan_is_template(scalar))
        return true;
    if (!plan_template_parse(loading->arena, scalar, &template, err))
        return false;
    GoUses uses = go_uses(loading->arena, &template);
    for (size_t i = 0; i < uses.references.count; i++) {
        const GoReference *reference = &uses.references.items[i];
        StrList path = reference->path;
        if (path.count && !str_is(path.items[0], "vars"))
            return fail_at(err, go_position(&template, reference->offset),
                           "this is needed before the run, so it can read only .vars, not .%.*s",
                           STR_ARG(path.items[0]));
        StrList inside = path.count ? (StrList){path.items + 1, path.count - 1} : path;
        if (!variable_read(loading, inside, reference->is_tested, err))
            return fail_located(err, go_position(&template, reference->offset));
    }
    return check_repeatable(&template, uses, err);
}

bool render_static(Loading *loading, const Value *raw, const Value **out, Error *err) {
    *out = raw;
    if (!plan_has_template(raw))
        return true;
    Value *root = map_new(loading->arena);
    map_set(loading->arena, root, "vars", loading->variables);
    return plan_map_scalars(loading->arena, raw, (ScalarMapper){read_variables_only, loading}, out,
                            err) &&
           plan_render_value(loading->arena, raw, root, out, err);
}

void load_variables(Loading *loading, const Value *declared) {
    const Value *overrides = loading->plan->source.overrides;
    if (declared && declared->kind != VALUE_MAP)
        problem(loading, value_pos(declared), "variables must be a map of names to values");
    loading->declared = declared;
    loading->plan->variables = loading->variables = map_new(loading->arena);
    for (size_t i = 0; i < map_count(overrides); i++)
        variable_named(loading, overrides->entries[i].key->text);
    for (size_t i = 0; i < map_count(declared); i++) {
        const Value *name = declared->entries[i].key;
        if (name->kind == VALUE_STRING)
            variable_named(loading, name->text);
        else
            problem(loading, value_pos(name), "a variable's name must be text: quote it");
    }
}

void check_overrides(Loading *loading) {
    const Value *overrides = loading->plan->source.overrides;
    for (size_t i = 0; i < map_count(overrides) && !map_get(loading->variables_read, ""); i++) {
        Suggestion near = {.typed = overrides->entries[i].key->text};
        if (map_get_str(loading->declared, near.typed) ||
            map_get_str(loading->variables_read, near.typed))
            continue;
        for (size_t j = 0; j < map_count(loading->declared); j++)
            suggestion_offer(&near, value_text(loading->declared->entries[j].key));
        problem(loading, value_pos(loading->declared),
                "--var %s: the plan neither declares nor reads that variable%s", near.typed.ptr,
                suggestion_text(loading->arena, &near));
    }
}
