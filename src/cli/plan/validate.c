#include "cli/plan/session.h"
#include "report/display.h"

typedef struct {
    StrList variables;
    ServiceOptions service;
} ValidateOptions;

static bool validate_run(Invocation *invocation, const void *given, Error *err) {
    const ValidateOptions *options = given;
    Service *service;
    if (!session_open(invocation->arena, &options->service, &service, err))
        return false;
    for (size_t i = 0; i < invocation->operands.count; i++) {
        const char *path = invocation->operands.items[i].ptr;
        const Plan *plan;
        if (!session_load_file(invocation, service, path, options->variables, &plan, err))
            return false;
        if (plan)
            display_line(
                DISPLAY_OUT, COLOR_OK,
                str_format(invocation->arena, "%s: the plan %s is valid", path, plan->name.ptr));
    }
    return true;
}

COMMAND(command_plan_validate) = {
    .name = "plan validate",
    .operands = "FILE...",
    .summary = "Report every problem of a plan, and run nothing",
    .example = "muster plan validate delivery.yaml --var version=1.5.0",
    .options = OPTIONS(OPTION_LIST(ValidateOptions, variables, "--var", "NAME=VALUE",
                                   "Set one of the plan's variables"),
                       OPTION_GROUP(ValidateOptions, service, folder_options),
                       OPTION_GROUP(ValidateOptions, service, service_options)),
    .options_size = sizeof(ValidateOptions),
    .run = validate_run,
};
