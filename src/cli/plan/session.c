#include "cli/plan/session.h"

#include "config/config.h"
#include "report/display.h"
#include "template/time/calendar.h"

#include <inttypes.h>

const Option state_options[] = {
    OPTION_TEXT(StateOptions, state, "--state", "PATH",
                "The file or postgres:// URL of plans and the audit log; by default "
                " ~/.local/state/muster/state.db"),
    OPTION_TEXT(StateOptions, config, "-c --config", "FILE", "Read this in place of muster.yml"),
    {0},
};

const Option show_options[] = {
    OPTION_FLAG(ShowOptions, json, "--json", "Print JSON"),
    OPTION_GROUP(ShowOptions, state, state_options),
    {0},
};

bool session_configure(const StateOptions *options, Error *err) {
    return !options->config || config_load_named(options->config, err);
}

bool session_open(Arena *arena, const StateOptions *options, StoreMode mode, Store **out,
                  Error *err) {
    return session_configure(options, err) && store_open(arena, options->state, mode, out, err);
}

static void show_problem(Invocation *invocation, const Error *problem) {
    Buf line = {.arena = invocation->arena};
    if (problem->pos.file && problem->pos.line)
        buf_format(&line, "%s:%u: ", problem->pos.file, problem->pos.line);
    else if (problem->pos.file)
        buf_format(&line, "%s: ", problem->pos.file);
    buf_add(&line, problem->message);
    display_line(DISPLAY_ERR, COLOR_ERROR, buf_str(&line));
    invocation->status = EXIT_INVALID_PLAN;
}

const Plan *session_load(Invocation *invocation, PlanSource source) {
    Plan *plan;
    Problems problems;
    if (plan_load(invocation->arena, source, PLAN_TO_RUN, &plan, &problems))
        return plan;
    for (size_t i = 0; i < MIN(problems.count, PLAN_PROBLEM_LIMIT); i++)
        show_problem(invocation, &problems.items[i]);
    display_line(DISPLAY_ERR, COLOR_NONE,
                 str_format(invocation->arena, "the plan is invalid: %s%zu problem%s",
                            problems.count >= PLAN_PROBLEM_LIMIT ? "at least " : "", problems.count,
                            problems.count == 1 ? "" : "s"));
    return NULL;
}

const Plan *session_load_file(Invocation *invocation, const char *path, StrList assignments) {
    Error err = {.arena = invocation->arena};
    PlanSource source;
    if (plan_source_read(invocation->arena, path, assignments, &source, &err))
        return session_load(invocation, source);
    show_problem(invocation, &err);
    return NULL;
}

const Value *time_value(Arena *arena, int64_t milliseconds) {
    if (!milliseconds)
        return &value_null;
    DateTime time = datetime_at(milliseconds * 1000, (Zone){.known = true});
    return value_format(arena, "%s.%03dZ", datetime_format(arena, time, S("%Y-%m-%dT%H:%M:%S")).ptr,
                        (int)(milliseconds % 1000));
}

Str time_for_people(Arena *arena, int64_t milliseconds) {
    if (!milliseconds)
        return S("-");
    return datetime_format(arena, datetime_at(milliseconds * 1000, (Zone){0}),
                           S("%Y-%m-%d %H:%M:%S"));
}

Str elapsed_for_people(Arena *arena, int64_t milliseconds) {
    int64_t seconds = milliseconds / 1000, minutes = seconds / 60;
    if (seconds < 1)
        return str_format(arena, "%" PRId64 "ms", MAX(milliseconds, 0));
    if (minutes < 1)
        return str_format(arena, "%.1fs", (double)milliseconds / 1000);
    if (minutes < 60)
        return str_format(arena, "%" PRId64 "m%02" PRId64 "s", minutes, seconds % 60);
    return str_format(arena, "%" PRId64 "h%02" PRId64 "m", minutes / 60, minutes % 60);
}

void show_prefixed(const char *prefix, Str text) {
    SCRATCH(scratch);
    for (Str line; str_next_line(&text, &line);)
        display_line(DISPLAY_OUT, COLOR_NONE, str_format(scratch, "%s%.*s", prefix, STR_ARG(line)));
}
