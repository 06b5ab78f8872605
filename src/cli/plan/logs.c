#include "cli/plan/session.h"
#include "plan/show/describe.h"
#include "report/display.h"

#include <inttypes.h>

typedef struct {
    bool follow, timestamps;
    ServiceOptions service;
} LogsOptions;

typedef struct {
    bool shows_times, shows_actions;
} LogStyle;

static void show_entry(const LogStyle *style, const LogEntry *entry) {
    SCRATCH(scratch);
    Buf prefix = {.arena = scratch};
    if (style->shows_times)
        buf_format(&prefix, "%.*s ", STR_ARG(value_text(describe_time(scratch, entry->at))));
    if (style->shows_actions && entry->attempt > 1)
        buf_format(&prefix, "%s #%" PRId64 " | ", entry->action.ptr, entry->attempt);
    else if (style->shows_actions)
        buf_format(&prefix, "%s | ", entry->action.ptr);
    show_prefixed(buf_str(&prefix).ptr, entry->text);
}

static void show_page(void *style, LogEntries page) {
    for (size_t i = 0; i < page.count; i++)
        show_entry(style, &page.items[i]);
    display_flush();
}

static bool logs_run(Invocation *invocation, const void *given, Error *err) {
    const LogsOptions *options = given;
    StrList operands = invocation->operands;
    LogStyle style = {options->timestamps, operands.count == 1};
    LogQuery query = {operands.items[0], operands.count > 1 ? operands.items[1] : (Str){0},
                      options->follow, show_page, &style};
    Service *service;
    display_hold(true);
    return session_open(invocation->arena, &options->service, &service, err) &&
           service->read_log(service, &query, err);
}

COMMAND(command_plan_logs) = {
    .name = "plan logs",
    .operands = "NAME [ACTION]",
    .summary = "Print what a plan's actions wrote",
    .example = "muster plan logs -f user-service build-image",
    .options = OPTIONS(OPTION_FLAG(LogsOptions, follow, "-f --follow",
                                   "Go on for as long as the plan is being run"),
                       OPTION_FLAG(LogsOptions, timestamps, "-t --timestamps",
                                   "Start each line with its time"),
                       OPTION_GROUP(LogsOptions, service, service_options)),
    .options_size = sizeof(LogsOptions),
    .run = logs_run,
};
