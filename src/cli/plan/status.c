/* The commands that show what is recorded about plans. */
#include "cli/plan/session.h"
#include "cli/plan/tree.h"
#include "cli/print.h"
#include "cli/table.h"
#include "plan/show/describe.h"

#include <inttypes.h>

typedef struct {
    bool details;
    ShowOptions show;
} StatusOptions;

static void show_state(Arena *arena, const PlanState *state) {
    const PlanRecord *plan = &state->record;
    display_line(DISPLAY_OUT, plan_status_color(plan->status),
                 str_format(arena, "%s: %s%s%s\n\n", plan->name.ptr,
                            plan_status_names[plan->status], plan->message.len ? ": " : "",
                            plan->message.ptr));
    Table table = {arena};
    table_add(&table, COLOR_NONE, S("ACTION"), S("STATUS"), S("ATTEMPTS"), S("STARTED"), S("TOOK"),
              S("MESSAGE"));
    size_t open_phase = plan_open_phase(state);
    for (size_t i = 0; i < state->plan->actions.count; i++) {
        const ActionRecord *record = &state->actions[i];
        table_add(&table, plan_status_color(record->status), state->plan->actions.items[i].name,
                  str_from(plan_status_names[record->status]),
                  str_format(arena, "%" PRId64, record->attempts),
                  time_for_people(arena, record->started_at), action_elapsed(arena, record),
                  plan_explain_action(arena, state, open_phase, i));
    }
    table_show(&table);
}

static bool status_run(Invocation *invocation, const void *given, Error *err) {
    const StatusOptions *options = given;
    Arena *arena = invocation->arena;
    Service *service;
    PlanState state;
    if (!session_open(arena, &options->show.service, &service, err) ||
        !service->show(service, invocation->operands.items[0], &state, err))
        return false;
    Description description = options->details ? DESCRIBE_WITH_TIMES : DESCRIBE_BRIEFLY;
    if (options->show.json || options->details)
        return print_data(describe_state(arena, &state, description), "json", err);
    show_state(arena, &state);
    return true;
}

COMMAND(command_plan_status) = {
    .name = "plan status",
    .operands = "NAME",
    .summary = "Show each action's state, times, attempts and message, and what it waits for",
    .example = "muster plan status user-service --json",
    .options = OPTIONS(OPTION_FLAG(StatusOptions, details, "--details",
                                   "Print JSON with times and outputs too"),
                       OPTION_GROUP(StatusOptions, show, show_options)),
    .options_size = sizeof(StatusOptions),
    .run = status_run,
};

static bool list_run(Invocation *invocation, const void *given, Error *err) {
    const ShowOptions *options = given;
    Arena *arena = invocation->arena;
    Service *service;
    PlanRecords plans;
    if (!session_open(arena, &options->service, &service, err) ||
        !service->list(service, &plans, err))
        return false;
    if (options->json) {
        Value *list = list_new(arena);
        for (size_t i = 0; i < plans.count; i++)
            list_push(arena, list, describe_record(arena, &plans.items[i], DESCRIBE_WITH_TIMES));
        return print_data(list, "json", err);
    }
    Table table = {arena};
    table_add(&table, COLOR_NONE, S("NAME"), S("STATUS"), S("STARTED"), S("FINISHED"),
              S("MESSAGE"));
    for (size_t i = 0; i < plans.count; i++) {
        const PlanRecord *plan = &plans.items[i];
        table_add(&table, plan_status_color(plan->status), plan->name,
                  str_from(plan_status_names[plan->status]),
                  time_for_people(arena, plan->started_at),
                  time_for_people(arena, plan->finished_at), plan->message);
    }
    table_show(&table);
    return true;
}

COMMAND(command_plan_list) = {
    .name = "plan list",
    .summary = "List the stored plans",
    .example = "muster plan list",
    .options = show_options,
    .options_size = sizeof(ShowOptions),
    .run = list_run,
};
