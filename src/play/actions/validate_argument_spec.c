/* Checks variables against a specification that an author wrote, such as a role's. */
#include "base/regex.h"
#include "play/action.h"
#include "value/convert.h"

typedef struct {
    const Value *argument_spec, *provided_arguments, *validate_args_context;
} Validate;

typedef struct {
    Arena *arena;
    StrList errors;
    StrList path; /* of the dictionary being checked */
} Checker;

static const char *found_in(const Checker *checker) {
    Str path = str_join(checker->arena, checker->path, S(" -> "));
    return path.len ? str_format(checker->arena, " found in %s", path.ptr).ptr : "";
}

#define complain(checker, ...)                                                                     \
    vec_push((checker)->arena, &(checker)->errors, str_format((checker)->arena, __VA_ARGS__))

static const char *join_values(Arena *arena, const Value *list, const char *separator) {
    StrList parts = {0};
    for (size_t i = 0; i < list_count(list); i++)
        vec_push(arena, &parts, value_to_str(arena, list->items[i]));
    return str_join(arena, parts, str_from(separator)).ptr;
}

static bool is_size(Arena *arena, const Value *value) {
    const Regex *size;
    bool found;
    Error err = {.arena = arena};
    return regex_compile(arena,
                         S("\\s*[0-9]*\\.?[0-9]+\\s*([KMGTPEZY]?(b|[a-z]*(byte|bit)s?)?)\\s*"),
                         REGEX_IGNORE_CASE, &size, &err) &&
           regex_test(size, value_to_str(arena, value), REGEX_WHOLE, &found, &err) && found;
}

/* NULL if the value cannot be read as that type. */
static const Value *convert(Arena *arena, Str type, const Value *value) {
    bool flag;
    int64_t integer;
    double real;
    if (str_is_one_of(type, WORDS("str", "path")))
        return value_borrow(arena, value_to_str(arena, value));
    if (str_is(type, "list"))
        return args_to_list(arena, value);
    if (str_is(type, "dict"))
        return args_to_map(arena, value);
    if (str_is(type, "bool"))
        return value_to_bool(value, &flag) ? value_bool(flag) : NULL;
    if (str_is(type, "int"))
        return value_to_int(value, &integer) ? value_int(arena, integer) : NULL;
    if (str_is(type, "float"))
        return value_to_float(value, &real) ? value_float(arena, real) : NULL;
    if (str_is_one_of(type, WORDS("json", "jsonarg")))
        return value->kind >= VALUE_STRING ? value : NULL;
    if (str_is_one_of(type, WORDS("bytes", "bits")))
        return is_size(arena, value) ? value : NULL;
    return str_is(type, "raw") ? value : NULL;
}

static const Value *check_type(Checker *checker, const char *what, Str type, const Value *value) {
    const Value *converted =
        value_is_none(value) && !str_is(type, "raw") ? NULL : convert(checker->arena, type, value);
    if (!converted)
        complain(checker, "%s is of type %s%s and we were unable to convert to %s", what,
                 value_type_name(value), found_in(checker), type.ptr);
    return converted;
}

static void check_choices(Checker *checker, const char *name, const Value *spec,
                          const Value *value) {
    Arena *arena = checker->arena;
    const Value *choices = map_get(spec, "choices"), *values = list_wrap(arena, value);
    Value *strangers = list_new(arena);
    for (size_t i = 0; list_count(choices) && i < values->count; i++) {
        Str text = value_text(values->items[i]);
        bool meaning, known = list_has(choices, values->items[i]);
        /* YAML reads an unquoted `yes` as a boolean, which stands for the choice that means it. */
        for (size_t j = 0; str_is_one_of(text, WORDS("True", "False")) && j < choices->count; j++)
            known |= value_to_bool(choices->items[j], &meaning) && meaning == str_is(text, "True");
        if (!known)
            list_push(arena, strangers, values->items[i]);
    }
    if (strangers->count == 0)
        return;
    const char *got =
        value_truthy(map_get(spec, "no_log")) ? "********" : join_values(arena, strangers, ", ");
    if (value->kind == VALUE_LIST)
        complain(checker, "value of %s must be one or more of: %s. Got no match for: %s%s", name,
                 join_values(arena, choices, ", "), got, found_in(checker));
    else
        complain(checker, "value of %s must be one of: %s, got: %s%s", name,
                 join_values(arena, choices, ", "), got, found_in(checker));
}

static void check_options(Checker *checker, const Value *options, const Value *given);

static size_t count_given(const Value *names, const Value *given) {
    size_t count = 0;
    for (size_t i = 0; i < list_count(names); i++)
        count += map_lookup(given, names->items[i]) != NULL;
    return count;
}

/* The rules between the options of one dictionary. */
static void check_relations(Checker *checker, const Value *spec, const Value *given) {
    Arena *arena = checker->arena;
    const Value *sets = map_get(spec, "mutually_exclusive");
    for (size_t i = 0; i < list_count(sets); i++)
        if (count_given(sets->items[i], given) > 1)
            complain(checker, "parameters are mutually exclusive: %s%s",
                     join_values(arena, sets->items[i], "|"), found_in(checker));
    sets = map_get(spec, "required_one_of");
    for (size_t i = 0; i < list_count(sets); i++)
        if (count_given(sets->items[i], given) == 0)
            complain(checker, "one of the following is required: %s%s",
                     join_values(arena, sets->items[i], ", "), found_in(checker));
    sets = map_get(spec, "required_together");
    for (size_t i = 0; i < list_count(sets); i++)
        if (count_given(sets->items[i], given) % MAX(list_count(sets->items[i]), (size_t)1))
            complain(checker, "parameters are required together: %s%s",
                     join_values(arena, sets->items[i], ", "), found_in(checker));
    sets = map_get(spec, "required_by");
    for (size_t i = 0; i < map_count(sets); i++) {
        const Value *needed = list_wrap(arena, sets->entries[i].value);
        if (map_lookup(given, sets->entries[i].key) && count_given(needed, given) < needed->count)
            complain(checker, "missing parameter(s) required by '%s': %s%s",
                     value_to_str(arena, sets->entries[i].key).ptr,
                     join_values(arena, needed, ", "), found_in(checker));
    }
    sets = map_get(spec, "required_if");
    for (size_t i = 0; i < list_count(sets); i++) {
        const Value *rule = sets->items[i];
        if (list_count(rule) < 3 || !value_equal(map_lookup(given, rule->items[0]), rule->items[1]))
            continue;
        bool any = rule->count > 3 && value_truthy(rule->items[3]);
        if (count_given(rule->items[2], given) < (any ? 1 : list_count(rule->items[2])))
            complain(checker, "%s is %s but %s of the following are missing: %s%s",
                     value_to_str(arena, rule->items[0]).ptr,
                     value_to_str(arena, rule->items[1]).ptr, any ? "any" : "all",
                     join_values(arena, rule->items[2], ", "), found_in(checker));
    }
}

static void check_option(Checker *checker, Str name, const Value *spec, const Value *value) {
    Arena *arena = checker->arena;
    Str type = value_text(map_get(spec, "type")), element = value_text(map_get(spec, "elements"));
    if (!type.ptr && value_is_none(value))
        return;
    value = check_type(checker, str_format(arena, "argument '%s'", name.ptr).ptr,
                       type.ptr ? type : S("str"), value);
    if (value_is(value, VALUE_LIST) && element.ptr) {
        Value *converted = list_new(arena);
        const char *what = str_format(arena, "Elements value for option '%s'", name.ptr).ptr;
        for (size_t i = 0; i < value->count; i++) {
            const Value *item = check_type(checker, what, element, value->items[i]);
            if (item)
                list_push(arena, converted, item);
        }
        value = converted;
    }
    if (!value)
        return;
    check_choices(checker, name.ptr, spec, value);
    const Value *options = map_get(spec, "options"), *items = list_wrap(arena, value);
    vec_push(arena, &checker->path, name);
    for (size_t i = 0; map_count(options) && i < items->count; i++) {
        if (items->items[i]->kind == VALUE_MAP) {
            check_options(checker, options, items->items[i]);
            check_relations(checker, spec, items->items[i]);
        }
    }
    checker->path.count--;
}

static const Value *take_given(Arena *arena, Value *given, MapEntry option) {
    const Value *value = map_remove(given, option.key);
    const Value *aliases = list_wrap(arena, map_get(option.value, "aliases"));
    for (size_t i = 0; i < aliases->count; i++) {
        const Value *aliased = map_remove(given, aliases->items[i]);
        value = aliased ? aliased : value;
    }
    return value;
}

static void check_options(Checker *checker, const Value *options, const Value *given) {
    Arena *arena = checker->arena;
    Value *unknown = map_clone(arena, given);
    StrList missing = {0}, names = {0}, strangers = {0};
    for (size_t i = 0; i < options->count; i++) {
        const Value *spec = options->entries[i].value;
        Str name = value_to_str(arena, options->entries[i].key);
        const Value *value = take_given(arena, unknown, options->entries[i]);
        bool required = value_truthy(map_get(spec, "required"));
        vec_push(arena, &names, name);
        if (!value && required)
            vec_push(arena, &missing, name);
        /* Null stands for "not given", unless the option must have a value. */
        if (value &&
            (value->kind != VALUE_NULL || required || !value_is_none(map_get(spec, "default"))))
            check_option(checker, name, spec, value);
    }
    strlist_sort(missing);
    if (missing.count)
        complain(checker, "missing required arguments: %s%s", str_join(arena, missing, S(", ")).ptr,
                 found_in(checker));
    Str prefix = str_join(arena, checker->path, S("."));
    for (size_t i = 0; i < unknown->count; i++)
        vec_push(arena, &strangers,
                 str_format(arena, "%s%s%s", prefix.ptr, prefix.len ? "." : "",
                            value_to_str(arena, unknown->entries[i].key).ptr));
    strlist_sort(strangers);
    strlist_sort(names);
    if (strangers.count)
        complain(checker, "%s. Supported parameters include: %s.",
                 str_join(arena, strangers, S(", ")).ptr, str_join(arena, names, S(", ")).ptr);
}

static bool validate_run(ActionCall *call, const void *args, Error *err) {
    const Validate *validate = args;
    Arena *arena = call->arena;
    const Value *options = validate->argument_spec;
    Value *given = map_new(arena);
    for (size_t i = 0; i < options->count; i++) {
        const Value *value, *name = options->entries[i].key;
        if (!template_variable(call->templar, value_to_str(arena, name).ptr, &value, err))
            return false;
        if (value)
            map_put(arena, given, name, value);
    }
    map_update(arena, given, validate->provided_arguments);
    Checker checker = {.arena = arena};
    check_options(&checker, options, given);

    action_set(call, "validate_args_context",
               validate->validate_args_context ? validate->validate_args_context
                                               : &value_empty_map);
    if (checker.errors.count == 0) {
        action_set_string(call, "msg", "The arg spec validation passed");
        return true;
    }
    action_set(call, "argument_errors", list_of_strings(arena, checker.errors));
    action_set(call, "argument_spec_data", options);
    return fail(err, "Validation of arguments failed:\n%s",
                str_join(arena, checker.errors, S("\n")).ptr);
}

ACTION(action_validate_argument_spec) = {
    .name = "validate_argument_spec",
    .summary = "Checks variables against a specification, as a role with one does when it starts.",
    .flags = ACTION_CHECK | ACTION_HARMLESS,
    .args = ARGS(
        ARG_MAP(Validate, argument_spec, .required = true, .help = "Each option's type and rules."),
        ARG_MAP(Validate, provided_arguments, .help = "Values to check in place of the variables."),
        ARG_MAP(Validate, validate_args_context, .help = "Returned as it is, to say who asked.")),
    .args_size = sizeof(Validate),
    .run = validate_run,
};
