#include "template/function.h"

#include "base/builtin.h"
#include "base/rehearsal.h"
#include "base/suggest.h"
#include "template/evaluation.h"
#include "template/python/functions.h"
#include "template/rewrite.h"

RECORD_TABLE(filters, Function);
RECORD_TABLE(tests, Function);
RECORD_TABLE(lookups, Function);
RECORD_TABLE(globals, Function);

size_t function_count(FunctionKind kind) {
    const size_t counts[] = {RECORD_COUNT(filters), RECORD_COUNT(tests), RECORD_COUNT(lookups),
                             RECORD_COUNT(globals)};
    return counts[kind];
}

const Function *function_at(FunctionKind kind, size_t index) {
    const Function *const *const tables[] = {&RECORD_AT(filters, 0), &RECORD_AT(tests, 0),
                                             &RECORD_AT(lookups, 0), &RECORD_AT(globals, 0)};
    return tables[kind][index];
}

const Function *function_named(FunctionKind kind, Str name) {
    name = builtin_name(name);
    for (size_t i = 0, count = function_count(kind); i < count; i++) {
        const Function *function = function_at(kind, i);
        if (str_is(name, function->name) ||
            (function->aliases && str_is_one_of(name, function->aliases)))
            return function;
    }
    return NULL;
}

const char *function_kind_name(FunctionKind kind) {
    static const char *const names[] = {"filter", "test", "lookup", "function"};
    return names[kind];
}

const Function *function_search(FunctionKind kind, Str name) {
    return python_function_for(kind, name, function_named(kind, name));
}

bool function_fail_unknown(FunctionKind kind, Str name, Error *err) {
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < function_count(kind); i++)
        suggestion_offer(&near, str_from(function_at(kind, i)->name));
    const char *hint = suggestion_text(err->arena, &near);
    const char *problem = python_function_problem(kind, name);
    if (problem)
        hint = str_format(err->arena, "%s: %s", hint, problem).ptr;
    if (kind == FUNCTION_LOOKUP)
        return fail(err, "The lookup plugin '%.*s' was not found%s", STR_ARG(name),
                    *hint ? hint : ".");
    return fail(err, "No %s named '%.*s'%s", function_kind_name(kind), STR_ARG(name),
                *hint ? hint : ".");
}

bool function_find(FunctionKind kind, Str name, const Function **out, Error *err) {
    *out = function_search(kind, name);
    return *out || function_fail_unknown(kind, name, err);
}

bool function_exists(Templar *templar, FunctionKind kind, Str name, bool *exists, Error *err) {
    const Function *function = function_search(kind, name);
    *exists = function;
    return !function || !function_is_python(function) ||
           python_function_exists(templar, function, exists, err);
}

static bool bind_positional(Call *call, const Function *function, const Value *positional,
                            Error *err) {
    size_t given = list_count(positional), bound = 0;
    for (; bound < given && function->params && function->params[bound]; bound++)
        call->args[bound] = positional->items[bound];
    if (bound == given)
        return true;
    if (!(function->flags & FUNCTION_REST))
        return fail(err, "%s() takes at most %zu argument%s (%zu given)", function->name, bound,
                    bound == 1 ? "" : "s", given);
    Value *rest = list_new(call->arena);
    for (; bound < given; bound++)
        list_push(call->arena, rest, positional->items[bound]);
    call->rest = rest;
    return true;
}

static bool refuse_keyword(const Function *function, Str name, Error *err) {
    Suggestion near = {.typed = name};
    for (const char *const *param = function->params; param && *param; param++)
        suggestion_offer(&near, str_from(*param));
    return fail(err, "%s() got an unexpected keyword argument '%.*s'%s", function->name,
                STR_ARG(name), suggestion_text(err->arena, &near));
}

static bool bind_keywords(Call *call, const Function *function, const Value *keywords, Error *err) {
    Value *others = NULL;
    for (size_t i = 0; i < map_count(keywords); i++) {
        MapEntry entry = keywords->entries[i];
        Str name = value_text(entry.key);
        int index = function->params ? str_index_in(name, function->params) : -1;
        if (index >= 0 && call->args[index])
            return fail(err, "%s() got multiple values for argument '%.*s'", function->name,
                        STR_ARG(name));
        if (index >= 0) {
            call->args[index] = entry.value;
            continue;
        }
        if (!(function->flags & FUNCTION_KEYWORDS))
            return refuse_keyword(function, name, err);
        call->keywords = others = others ? others : map_new(call->arena);
        map_put(call->arena, others, entry.key, entry.value);
    }
    for (size_t i = 0; i < function->required; i++)
        if (!call->args[i])
            return fail(err, "%s() missing required argument: '%s'", function->name,
                        function->params[i]);
    return true;
}

/* Makes an argument what the function's flags promise. */
static bool prepare(Templar *templar, unsigned flags, const Value **value, Error *err) {
    if (!*value || !((*value)->flags & VALUE_HAS_OBJECT))
        return true;
    if (is_undefined(*value))
        return flags & FUNCTION_TAKES_UNDEFINED || fail_undefined(err, *value);
    return flags & FUNCTION_SHALLOW ||
           (flags & FUNCTION_MOVES_ITEMS ? rewrite_without_views : op_plain)(templar, *value, value,
                                                                             err);
}

/* The same for a list or a map of arguments. */
static bool prepare_all(Templar *templar, unsigned flags, const Value **values, Error *err) {
    if (!*values || !((*values)->flags & VALUE_HAS_OBJECT))
        return true;
    bool is_list = (*values)->kind == VALUE_LIST;
    Value *copy =
        is_list ? list_clone(templar->arena, *values) : map_clone(templar->arena, *values);
    *values = copy;
    for (size_t i = 0; i < copy->count; i++)
        if (!prepare(templar, flags, is_list ? &copy->items[i] : &copy->entries[i].value, err))
            return false;
    return true;
}

bool function_bind(Templar *templar, const Function *function, const Value *positional,
                   const Value *keywords, Call *call, Error *err) {
    *call = (Call){templar, templar->arena, function->variant, .rest = &value_empty_list,
                   .keywords = &value_empty_map};
    return prepare_all(templar, function->flags, &positional, err) &&
           prepare_all(templar, function->flags, &keywords, err) &&
           bind_positional(call, function, positional, err) &&
           bind_keywords(call, function, keywords, err);
}

static bool blame_undefined_item(const Call *call, Error *err) {
    const Value *plain;
    return op_plain(call->templar, call->input, &plain, err) &&
           op_plain(call->templar, call->rest, &plain, err);
}

bool function_apply(const Function *function, Call *call, const Value *input, const Value **out,
                    Error *err) {
    Templar *templar = call->templar;
    if (function->flags & FUNCTION_IMPURE && templar->env && template_env_is_sealed(templar->env))
        return op_give(out, undefined_new(templar->arena, "'%s' is not run", function->name));
    if (function->flags & FUNCTION_IMPURE && templar->evaluation)
        templar->evaluation->impure_calls++;
    if (input && input->kind == VALUE_OBJECT && is_deferred_failure(input) &&
        !(function->flags & FUNCTION_TAKES_FAILURE))
        return fail_undefined(err, input);
    call->input = input;
    bool may_act = function->flags & FUNCTION_IMPURE && !function->only_looks;
    bool applied = (!may_act || rehearsal_forbid(err)) &&
                   prepare(templar, function->flags, &call->input, err) &&
                   function->apply(call, out, err);
    if (may_act && !rehearsal_is_on())
        world_note_change();
    if (applied)
        return true;
    if (function->flags & FUNCTION_MOVES_ITEMS)
        blame_undefined_item(call, err);
    return undefined_catch(templar->arena, err, out);
}

bool function_call(Templar *templar, const Function *function, const Value *input,
                   const Value *positional, const Value *keywords, const Value **out, Error *err) {
    Call call;
    return function_bind(templar, function, positional, keywords, &call, err)
               ? function_apply(function, &call, input, out, err)
               : undefined_catch(templar->arena, err, out);
}

bool call_text(const Call *call, size_t index, Str *out, Error *err) {
    const Value *value = call->args[index];
    if (value_is(value, VALUE_STRING))
        *out = value->text;
    return value_is_none(value) || value->kind == VALUE_STRING ||
           fail(err, "argument %zu must be str, not %s", index + 1, value_type_name(value));
}

bool call_int(const Call *call, size_t index, int64_t *out, Error *err) {
    const Value *value = call->args[index];
    return value_is_none(value) || as_integer(value, out) ||
           fail(err, "'%s' object cannot be interpreted as an integer", value_type_name(value));
}
