/* Filters that choose between values or change their type. */
#include "template/filters/support.h"

static bool default_apply(Call *call, const Value **out, Error *err) {
    bool keep = !is_undefined(call->input);
    if (keep && call_flag(call, 1, false) && !op_truth(call->templar, call->input, &keep, err))
        return false;
    if (keep)
        return op_give(out, call->input);
    return op_give(out, call->args[0] ? call->args[0] : value_borrow(call->arena, S("")));
}

FILTER(filter_default) = {
    .name = "default",
    .aliases = WORDS("d"),
    .params = WORDS("default_value", "boolean"),
    .flags = FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW,
    .apply = default_apply,
    .summary = "A stand-in for an undefined value, or with `boolean` for any false one.",
};

static bool mandatory_apply(Call *call, const Value **out, Error *err) {
    if (!is_undefined(call->input))
        return op_give(out, call->input);
    if (!value_is_none(call->args[0]))
        return fail(err, "%s", value_to_str(call->arena, call->args[0]).ptr);
    Str name = undefined_name(call->input);
    if (!name.len)
        return fail(err, "Mandatory variable not defined.");
    return fail(err, "Mandatory variable '%.*s' not defined.", STR_ARG(name));
}

FILTER(filter_mandatory) = {
    .name = "mandatory",
    .params = WORDS("msg"),
    .flags = FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW,
    .apply = mandatory_apply,
    .summary = "The value itself, or an error if it is undefined.",
};

static bool ternary_apply(Call *call, const Value **out, Error *err) {
    if (value_is_none(call->input) && !value_is_none(call->args[2]))
        return op_give(out, call->args[2]);
    bool truth;
    return op_truth(call->templar, call->input, &truth, err) &&
           op_give(out, call->args[truth ? 0 : 1]);
}

FILTER(filter_ternary) = {
    .name = "ternary",
    .params = WORDS("true_val", "false_val", "none_val"),
    .required = 2,
    .flags = FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW,
    .apply = ternary_apply,
    .summary = "One of two values, by whether the input is true.",
};

static bool bool_apply(Call *call, const Value **out, UNUSED Error *err) {
    static const char *const yes[] = {"true", "yes", "on", "1"};
    bool truth = value_equal(call->input, &value_true);
    for (size_t i = 0; i < COUNT_OF(yes) && !truth; i++)
        truth = str_equal_folded(value_text(call->input), str_from(yes[i]));
    return op_give(out, value_bool(truth));
}

FILTER(filter_bool) = {
    .name = "bool",
    .apply = bool_apply,
    .summary = "True for true, 1, \"1\", \"true\", \"yes\" and \"on\"; false for anything else.",
};

static bool string_apply(Call *call, const Value **out, UNUSED Error *err) {
    return op_give(out, as_string(call->arena, call->input));
}

FILTER(filter_string) = {
    .name = "string",
    .apply = string_apply,
    .summary = "A value as text.",
};

static bool list_apply(Call *call, const Value **out, Error *err) {
    const Value *items;
    if (!input_defined_items(call, &items, err))
        return false;
    return op_give(out, items->flags & VALUE_TUPLE ? list_clone(call->arena, items) : items);
}

FILTER(filter_list) = {
    .name = "list",
    .flags = FUNCTION_SHALLOW,
    .apply = list_apply,
    .summary = "The items of a list, the keys of a mapping or the characters of a string.",
};

static bool length_apply(Call *call, const Value **out, Error *err) {
    size_t length;
    return op_length(call->templar, call->input, &length, err) &&
           op_give(out, value_int(call->arena, (int64_t)length));
}

FILTER(filter_length) = {
    .name = "length",
    .aliases = WORDS("count"),
    .flags = FUNCTION_SHALLOW,
    .apply = length_apply,
    .summary = "How many items, keys or characters there are.",
};

static bool type_debug_apply(Call *call, const Value **out, UNUSED Error *err) {
    const char *name = value_type_name(call->input);
    if (is_undefined(call->input))
        name = "UndefinedMarker";
    else if (call->input->flags & VALUE_TIMESTAMP)
        name = str_has_byte(call->input->text, ':') ? "datetime" : "date";
    else if (call->input->flags & VALUE_MARKUP)
        name = "Markup";
    return give_text(call, out, str_from(name));
}

FILTER(filter_type_debug) = {
    .name = "type_debug",
    .flags = FUNCTION_TAKES_UNDEFINED | FUNCTION_SHALLOW,
    .apply = type_debug_apply,
    .summary = "Python's name for the type of a value.",
};

static bool attr_apply(Call *call, const Value **out, Error *err) {
    if (call->args[0]->kind != VALUE_STRING)
        return fail(err, "attribute name must be string, not '%s'", value_type_name(call->args[0]));
    /* An empty map has a map's methods and none of its keys. */
    const Value *owner = is_mapping(call->input) ? &value_empty_map : call->input;
    if (!op_attribute(call->templar, owner, call->args[0], out, err))
        return false;
    return is_undefined(*out) || op_attribute(call->templar, call->input, call->args[0], out, err);
}

FILTER(filter_attr) = {
    .name = "attr",
    .params = WORDS("name"),
    .required = 1,
    .flags = FUNCTION_SHALLOW,
    .apply = attr_apply,
    .summary = "An attribute of an object, never a key of a mapping.",
};
