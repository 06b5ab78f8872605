/* debug, fail and assert: actions that only say something. */
#include "play/run/execution.h"

typedef struct {
    const Value *msg, *var;
    int64_t verbosity;
} Debug;

static void warn_about(ActionCall *call, Str message) {
    action_set(call, "warnings", list_wrap(call->arena, value_string(call->arena, message)));
}

/* What is undefined is described in place of its value, with a warning. */
static bool evaluate_variable(ActionCall *call, const Value *written, const Value **out,
                              Error *err) {
    if (written->kind != VALUE_STRING)
        return fail(
            err, "`var` must be an expression: a %s is not a string and conversion is not allowed",
            value_type_name(written));
    if (template_expression(call->templar, written, out, err))
        return true;
    if (err->kind != ERROR_UNDEFINED)
        return false;
    warn_about(call, str_format(call->arena, "Encountered a template error: %s", err->message.ptr));
    return template_expression_lenient(call->templar, written, out, err);
}

static bool show_variable(ActionCall *call, const Value *written, const Value *name, Error *err) {
    const Value *value;
    if (!evaluate_variable(call, written, &value, err))
        return false;
    if (!value) {
        warn_about(call, S("The value of `var` is `omit`, but could not be omitted."));
        value = value_borrow(call->arena, S("<<Omit>>"));
    }
    map_set_str(call->arena, call->result,
                value_is(name, VALUE_STRING) ? name->text : written->text, value);
    return true;
}

static bool debug_run(ActionCall *call, const void *args, Error *err) {
    const Debug *debug = args;
    if (debug->verbosity > call->verbosity) {
        call->show_result = false;
        action_set(call, "skipped", &value_true);
        action_set_string(call, "skipped_reason", "Verbosity threshold not met.");
        return true;
    }
    const Value *name = template_resolve_lenient(call->templar, debug->var);
    if (name)
        return show_variable(call, debug->var, name, err);
    const Value *given = map_get(call->args, "msg");
    action_set(call, "msg", given ? given : value_borrow(call->arena, S("Hello world!")));
    return true;
}

ACTION(action_debug) = {
    .name = "debug",
    .summary = "Prints a message or a variable.",
    .flags = ACTION_CHECK | ACTION_SHOW_RESULT | ACTION_TRUSTED | ACTION_HARMLESS,
    .raw_arg = "var",
    .args = ARGS(ARG_ANY(Debug, msg, .excludes = WORDS("var"), .help = "What to print."),
                 ARG_ANY(Debug, var, .help = "An expression to print, without braces."),
                 ARG_INT(Debug, verbosity, .fallback = "0",
                         .help = "Print only with at least this many -v.")),
    .args_size = sizeof(Debug),
    .run = debug_run,
};

typedef struct {
    const Value *msg;
} Fail;

static bool fail_run(ActionCall *call, const void *args, UNUSED Error *err) {
    action_set(call, "failed", &value_true);
    action_set(call, "msg", ((const Fail *)args)->msg);
    return true;
}

ACTION(action_fail) = {
    .name = "fail",
    .summary = "Fails the task with a message.",
    .flags = ACTION_CHECK | ACTION_HARMLESS,
    .args = ARGS(ARG_ANY(Fail, msg, .fallback = "Failed as requested from task",
                         .help = "The reason to report.")),
    .args_size = sizeof(Fail),
    .run = fail_run,
};

typedef struct {
    const Value *that, *fail_msg, *success_msg;
    bool quiet;
} Assert;

/* `that: "{{ conditions }}"` may stand for a list of them. */
static const Value *listed_conditions(ActionCall *call, const Value *that) {
    const Value *resolved;
    Error ignored = {.arena = call->arena};
    if (that->kind == VALUE_STRING && that->flags & VALUE_UNRESOLVED &&
        template_resolve(call->templar, that, &resolved, &ignored) &&
        value_is(resolved, VALUE_LIST))
        return resolved;
    return list_wrap(call->arena, that);
}

static bool assert_run(ActionCall *call, const void *args, Error *err) {
    const Assert *assertion = args;
    const Value *unmet;
    if (!conditions_check(call->templar, conditions_of(listed_conditions(call, assertion->that)),
                          &unmet, err))
        return false;
    call->show_result = !assertion->quiet;
    action_set(call, "msg", unmet ? assertion->fail_msg : assertion->success_msg);
    if (unmet) {
        action_set(call, "failed", &value_true);
        action_set(call, "evaluated_to", &value_false);
        action_set(call, "assertion", value_as_data(call->arena, unmet));
    }
    return true;
}

ACTION(action_assert) = {
    .name = "assert",
    .summary = "Fails the task unless conditions hold.",
    .flags = ACTION_CHECK | ACTION_HARMLESS,
    .raw_arg = "that",
    .args = ARGS(ARG_ANY(Assert, that, .required = true, .help = "A condition, or a list of them."),
                 ARG_ANY(Assert, fail_msg, .aliases = WORDS("msg"), .fallback = "Assertion failed",
                         .help = "What to report if one does not hold."),
                 ARG_ANY(Assert, success_msg, .fallback = "All assertions passed",
                         .help = "What to report if all do."),
                 ARG_BOOL(Assert, quiet, .fallback = "no", .help = "Print no result on success.")),
    .args_size = sizeof(Assert),
    .run = assert_run,
};
