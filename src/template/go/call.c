/* Calling a function: its arguments' count and types, and what becomes of missing keys. */
#include "base/rehearsal.h"
#include "template/go/run.h"

enum { LARGE_RESULT = 1 << 16 };

static size_t parameter_count(const GoFunction *function) {
    size_t count = 0;
    while (count < GO_MAX_PARAMS && function->params[count])
        count++;
    return count;
}

static GoType parameter_type(const GoFunction *function, size_t index) {
    return function->params[MIN(index, parameter_count(function) - 1)];
}

static bool check_count(const GoFunction *function, size_t given, Error *err) {
    bool is_variadic = function->flags & GO_VARIADIC;
    size_t needed = parameter_count(function) - is_variadic;
    return given == needed || (is_variadic && given > needed) ||
           fail(err, "wrong number of args for %s: want %s%zu got %zu", function->name,
                is_variadic ? "at least " : "", needed, given);
}

static bool is_container_type(GoType type) {
    return type == GO_MAP_OR_VIEW || (type >= GO_LIST && type <= GO_STRING_MAP);
}

/* A constant takes the parameter's type if that holds it. NULL if not. */
static const Value *number_as(Arena *arena, const GoNumber *number, GoType type,
                              const GoClass *class) {
    if (type == GO_FLOAT64)
        return number->is_real ? value_float(arena, number->real) : NULL;
    if (type == GO_OBJECT && class->is_integer && number->is_signed)
        return value_object(arena, &class->object, &value_int(arena, number->integer)->integer);
    if (type < GO_INT || type > GO_UINT64 ||
        !(type >= GO_UINT8 ? number->is_unsigned : number->is_signed))
        return NULL;
    int64_t integer = type == GO_INT32    ? (int32_t)number->integer
                      : type == GO_UINT8  ? (uint8_t)number->integer
                      : type == GO_UINT32 ? (uint32_t)number->integer
                                          : number->integer;
    return go_typed(value_int(arena, integer), type);
}

static bool evaluate_argument(GoRun *run, const GoFunction *function, GoType type,
                              const GoNode *node, const Value **out) {
    if (node->kind == GO_NODE_NIL)
        return op_give(out, &go_no_value);
    *out = node->number ? number_as(run->arena, node->number, type, function->object_class) : NULL;
    return *out || go_evaluate_operand(run, node, out);
}

static bool fits(const GoFunction *function, GoType type, const Value *value) {
    if (type == GO_OBJECT)
        return go_class_of(value) == function->object_class;
    return type == GO_ANY || go_type_of(value) == (type == GO_MAP_OR_VIEW ? GO_MAP : type);
}

/* The template's own view becomes a map where it stands, so that a change to it lasts. */
static bool open_argument(GoRun *run, const GoFunction *function, const Value **value) {
    Value *map;
    if (!go_open_view(run, *value, &map))
        return false;
    if (function->flags & GO_MUTATES)
        *go_changeable(*value) = *map;
    else
        *value = map;
    return true;
}

static bool convert_argument(GoRun *run, const GoFunction *function, size_t index,
                             const Value **value) {
    GoType type = parameter_type(function, index);
    const Value *given = *value;
    if (go_is_no_value(given) && is_container_type(type))
        *value =
            go_derived(run, go_nil_of(run->arena, type == GO_MAP_OR_VIEW ? GO_MAP : type), given);
    else if (go_is_no_value(given))
        *value = go_derived(run, &value_null, given);
    if (fits(function, type, *value))
        return type != GO_MAP || (*value)->kind == VALUE_MAP || open_argument(run, function, value);
    if (go_is_missing(given))
        return go_fail_missing(run, given);
    return fail(run->err, "wrong type for argument %zu of %s: expected %s; got %s", index + 1,
                function->name,
                type == GO_OBJECT ? function->object_class->object.name : go_name_of_type(type),
                go_type_name(given));
}

/* `and` and `or` give their last argument without looking at it. */
static bool is_tested(const GoCall *call, const GoFunction *function, size_t index) {
    return (function->flags & (GO_TESTS_MISSING | GO_TAKES_FAILURES)) == GO_TESTS_MISSING &&
           !(function->flags & (GO_STOPS_IF_FALSE | GO_STOPS_IF_TRUE) && index + 1 == call->count);
}

static bool decides(GoRun *run, const GoFunction *function, const Value *argument) {
    return function->flags & (GO_STOPS_IF_FALSE | GO_STOPS_IF_TRUE) &&
           function->flags &
               (go_truth(run->arena, argument) ? GO_STOPS_IF_TRUE : GO_STOPS_IF_FALSE);
}

static bool gather_arguments(GoCall *call, const GoFunction *function, GoArguments arguments,
                             const Value **values) {
    GoRun *run = call->run;
    size_t offset = run->offset;
    for (size_t i = 0; i < call->count; i++) {
        values[i] = arguments.piped;
        if (i < arguments.count && !evaluate_argument(run, function, parameter_type(function, i),
                                                      arguments.nodes[i], &values[i]))
            return false;
        run->offset = offset;
        if (!convert_argument(run, function, i, &values[i]))
            return false;
        if (is_tested(call, function, i) && !go_check_testable(run, values[i]))
            return false;
        if (decides(run, function, values[i]))
            call->count = i + 1;
    }
    return true;
}

static bool find_missing(GoCall *call, const GoFunction *function, const Value **values,
                         const Value **missing) {
    bool is_shallow = function->flags & (GO_TESTS_MISSING | GO_MOVES_ITEMS);
    for (size_t i = 0; i < call->count; i++) {
        if (!*missing && go_is_missing(values[i]))
            *missing = values[i];
        if (!is_shallow && values[i]->kind >= VALUE_LIST &&
            parameter_type(function, i) != GO_MAP_OR_VIEW &&
            !go_inspect(call->run, &values[i], !(function->flags & GO_MUTATES), missing))
            return false;
    }
    return true;
}

/* A container that merely holds a missing item is sound apart from that item. */
static bool spoils_result(const GoCall *call, const GoFunction *function, const Value *result) {
    if (function->flags & GO_TESTS_MISSING)
        return false;
    if (!(function->flags & GO_MOVES_ITEMS) || (result->kind != VALUE_LIST && !is_mapping(result)))
        return true;
    for (size_t i = 0; i < call->count; i++)
        if (go_is_missing(call->args[i]) &&
            (call->args[i]->kind >= VALUE_LIST || parameter_type(function, i) != GO_ANY))
            return true;
    return false;
}

/* One call can take seconds, as making a key does, so an interrupt is looked for after each. */
static bool check_result(GoRun *run, const Value *result) {
    bool is_text = result->kind == VALUE_STRING;
    size_t size = is_text ? result->text.len : result->count;
    return (size < LARGE_RESULT || (is_text ? op_check_size : op_check_count)(size, run->err)) &&
           evaluation_check_limits(run->templar->evaluation, run->err);
}

static bool apply(GoCall *call, const GoFunction *function, const Value **out) {
    const Templar *templar = call->templar;
    bool is_impure = function->flags & GO_IMPURE;
    if (is_impure && templar->env && template_env_is_sealed(templar->env))
        return op_give(out, undefined_new(call->arena, "'%s' is not run", function->name));
    templar->evaluation->impure_calls += is_impure;
    return (!is_impure || rehearsal_forbid(call->run->err)) &&
           function->apply(call, out, call->run->err);
}

static bool explain_failure(GoRun *run, const GoFunction *function, const Value *missing) {
    if (run->err->kind == ERROR_UNDEFINED || run->templar->evaluation->is_spent)
        return false;
    return missing && !(function->flags & GO_TAKES_FAILURES)
               ? go_fail_missing(run, missing)
               : fail_context(run->err, "error calling %s", function->name);
}

bool go_call(GoRun *run, const GoFunction *function, const Value *self, GoArguments arguments,
             const Value **out) {
    size_t count = arguments.count + (arguments.piped != NULL);
    const Value *few[GO_MAX_PARAMS];
    const Value **values =
        count <= COUNT_OF(few) ? few : arena_array(run->arena, const Value *, count);
    GoCall call = {run->templar, run->arena, function->variant, self, values, count, run};
    const Value *missing = self && go_is_missing(self) ? self : NULL;
    if (!check_count(function, count, run->err) ||
        !gather_arguments(&call, function, arguments, values) ||
        !find_missing(&call, function, values, &missing))
        return false;
    if (!apply(&call, function, out))
        return explain_failure(run, function, missing);
    *out = go_admit(run, *out);
    if (missing && spoils_result(&call, function, *out))
        *out = go_derived(run, *out, missing);
    return check_result(run, *out);
}
