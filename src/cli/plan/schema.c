#include "cli/plan/session.h"
#include "cli/print.h"

static bool schema_run(Invocation *invocation, const void *options, Error *err) {
    Service *service;
    const Value *schema;
    return session_open(invocation->arena, options, &service, err) &&
           service->schema(service, &schema, err) && print_data(schema, "json", err);
}

COMMAND(command_plan_schema) = {
    .name = "plan schema",
    .summary = "Print the JSON Schema of a plan, for an editor",
    .example = "muster plan schema > plan.schema.json",
    .options = service_options,
    .options_size = sizeof(ServiceOptions),
    .run = schema_run,
};
