#include "cli/resource/confirm.h"
#include "cli/resource/outcome.h"
#include "cli/resource/subject.h"

typedef struct {
    SubjectOptions subject;
    StrList parameters, definition_paths;
    ConfirmOptions confirm;
} RunActionOptions;

static bool parse_parameters(Arena *arena, StrList given, const Value **out, Error *err) {
    Value *parameters = map_new(arena);
    for (size_t i = 0; i < given.count; i++) {
        Str name, text;
        if (!str_cut(given.items[i], S("="), &name, &text))
            return fail_usage(err, "Invalid parameter format: %s", given.items[i].ptr);
        map_set_str(arena, parameters, name, value_string(arena, text));
    }
    *out = parameters;
    return true;
}

static bool run_offline(Arena *arena, const RunActionOptions *options, const Subject *subject,
                        ActionRequest request, const Value *definitions, Error *err) {
    /* With -o a program reads the output, and must not take this notice for an object. */
    if (!options->confirm.format &&
        !resource_has_actions(subject->customizations, subject->object)) {
        subject_say_unconfigured(arena, subject, "Actions are");
        return true;
    }
    Operations operations;
    if (!resource_run_action(arena, subject->customizations, request, &operations, err))
        return false;
    if (definitions && !resource_check_operations(definitions, request.object, operations, err))
        return fail_context(err, "action %.*s", STR_ARG(request.action));
    return outcome_print(arena, request, operations, options->confirm.format, err);
}

static bool run_action(Invocation *invocation, const RunActionOptions *options, Error *err) {
    ActionRequest request = {.action = invocation->operands.items[1]};
    Subject subject;
    const Value *definitions;
    if (!outcome_check_format(options->confirm.format, err) ||
        !parse_parameters(invocation->arena, options->parameters, &request.parameters, err) ||
        !subject_open(invocation, &options->subject, &subject, err) ||
        !resource_read_definitions(invocation->arena, options->definition_paths, &definitions, err))
        return false;
    request.object = subject.object;
    if (!subject.kube)
        return run_offline(invocation->arena, options, &subject, request, definitions, err);
    LiveAction action = {.kube = subject.kube,
                         .target = subject.target,
                         .object = subject.object,
                         .customizations = subject.customizations,
                         .definitions = definitions,
                         .action = request.action,
                         .parameters = request.parameters};
    return confirm_and_run(invocation->arena, action, options->confirm, err);
}

static bool run_action_run(Invocation *invocation, const void *given, Error *err) {
    const RunActionOptions *options = given;
    return run_action(invocation, options, err) ||
           subject_report(invocation, &options->subject, err);
}

static const Option run_action_options[] = {
    OPTION_LIST(RunActionOptions, parameters, "--param", "NAME=VALUE",
                "An entry of the script's actionParams"),
    OPTION_TEXT(RunActionOptions, confirm.format, "-o --output", "yaml|json|patch",
                "Print the whole result, or its JSON merge patch, instead of the changed fields"),
    OPTION_LIST(RunActionOptions, definition_paths, "--crd", "FILE",
                "CustomResourceDefinitions; writing a field that their schema lacks is an error"),
    OPTION_FLAG(RunActionOptions, confirm.skip_question, "-y --yes",
                "Change the cluster without asking"),
    OPTION_FLAG(RunActionOptions, confirm.dry_run, "--dry-run",
                "Show the cluster's dry run, and stop there"),
    OPTION_GROUP(RunActionOptions, subject, subject_options),
    {0},
};

COMMAND(command_resource_run_action) = {
    .name = "resource run-action",
    .operands = "FILE|KIND/NAME ACTION",
    .summary = "Run an action on a Kubernetes object and show what it changes",
    .example = "muster resource run-action deployment.yaml scale --param replicas=3",
    .options = run_action_options,
    .options_size = sizeof(RunActionOptions),
    .bad_line_status = EXIT_ERROR,
    .run = run_action_run,
};

COMMAND(command_resource_action) = {
    .name = "resource action",
    .operands = "FILE|KIND/NAME ACTION",
    .summary = "Another name for run-action",
    .example = "muster resource action deployment.yaml restart",
    .options = run_action_options,
    .options_size = sizeof(RunActionOptions),
    .bad_line_status = EXIT_ERROR,
    .run = run_action_run,
};
