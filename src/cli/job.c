#include "cli/command.h"
#include "operator/jobs/runner.h"

static bool job_run_order(Invocation *invocation, UNUSED const void *options, Error *err) {
    const Str *operands = invocation->operands.items;
    bool succeeded;
    if (!runner_run(invocation->arena, operands[0].ptr, operands[1], &succeeded, err))
        return false;
    invocation->status = succeeded ? EXIT_OK : EXIT_ERROR;
    return true;
}

COMMAND(command_job) = {
    .name = "job",
    .operands = "ORDER DIGEST",
    .summary = "Carry out one step of a plan, in a Pod that the operator has made",
    .example = "muster job order.json \"$ORDER_DIGEST\"",
    .options = (const Option[]){{0}},
    .is_hidden = true,
    .run = job_run_order,
};
