#include "plan/show/graph.h"
#include "base/file.h"
#include "cli/plan/session.h"
#include "cli/print.h"

typedef struct {
    const char *format;
    StrList variables;
    ServiceOptions service;
} GraphOptions;

/* `state->plan` stays NULL for an invalid file, and `state->actions` for any file. */
static bool find_plan(Invocation *invocation, const GraphOptions *options, PlanState *state,
                      Error *err) {
    Str operand = invocation->operands.items[0];
    Service *service;
    if (!session_open(invocation->arena, &options->service, &service, err))
        return false;
    if (str_is(operand, "-") || str_has_byte(operand, '/') || file_is_regular(operand.ptr))
        return session_load_file(invocation, service, operand.ptr, options->variables, &state->plan,
                                 err);
    if (options->variables.count)
        return fail_usage(err, "--var needs a file, and %s is none", operand.ptr);
    return service->show(service, operand, state, err);
}

static bool graph_run(Invocation *invocation, const void *given, Error *err) {
    const GraphOptions *options = given;
    const GraphFormat *format = graph_format_find(str_from(options->format));
    PlanState state = {0};
    if (!format)
        return fail_usage(err, "--format is mermaid or dot, not '%s'", options->format);
    return find_plan(invocation, options, &state, err) &&
           (!state.plan || print_text(graph_draw(invocation->arena, format, &state), err));
}

COMMAND(command_plan_graph) = {
    .name = "plan graph",
    .operands = "FILE-OR-NAME",
    .summary = "Draw a plan's phases and dependencies; a stored plan's with their states",
    .example = "muster plan graph delivery.yaml --format dot | dot -Tsvg > delivery.svg",
    .options = OPTIONS(OPTION_TEXT(GraphOptions, format, "--format -o", "FORMAT",
                                   "mermaid, the default, or dot"),
                       OPTION_LIST(GraphOptions, variables, "--var", "NAME=VALUE",
                                   "Set one of the plan's variables"),
                       OPTION_GROUP(GraphOptions, service, folder_options),
                       OPTION_GROUP(GraphOptions, service, service_options)),
    .options_size = sizeof(GraphOptions),
    .run = graph_run,
};
