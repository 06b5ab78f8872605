#include "cli/plan/session.h"

#include "base/shell.h"
#include "config/config.h"
#include "report/display.h"
#include "template/time/calendar.h"

#include <inttypes.h>
#include <stdlib.h>

const Option state_options[] = {
    OPTION_TEXT(ServiceOptions, state, "--state", "PATH",
                "The file or postgres:// URL of plans and the audit log; by default "
                "~/.local/state/muster/state.db"),
    OPTION_TEXT(ServiceOptions, config, "-c --config", "FILE", "Read this in place of muster.yml"),
    {0},
};

const Option service_options[] = {
    OPTION_GROUP(ServiceOptions, state, state_options),
    OPTION_TEXT(ServiceOptions, remote.url, "--server", "URL",
                "Ask this `muster serve` in place of the state; by default MUSTER_SERVER"),
    OPTION_TEXT(ServiceOptions, remote.token_file, "--token-file", "FILE",
                "Holds the token for the server; by default it is MUSTER_TOKEN"),
    OPTION_TEXT(ServiceOptions, remote.ca_file, "--ca-file", "FILE",
                "The authority of the server's certificate; by default MUSTER_CA_FILE"),
    OPTION_REFUSED("--token", "others could read it there: set MUSTER_TOKEN, or use --token-file"),
    {0},
};

const Option folder_options[] = {
    OPTION_TEXT(ServiceOptions, remote.folder, "--folder", "PATH",
                "On the server, where relative paths count from; '' for a workspace of its own"),
    {0},
};

const Option show_options[] = {
    OPTION_FLAG(ShowOptions, json, "--json", "Print JSON"),
    OPTION_GROUP(ShowOptions, service, service_options),
    {0},
};

bool session_configure(const ServiceOptions *options, Error *err) {
    return !options->config || config_load_named(options->config, err);
}

static const char *given_or_set(const char *given, const char *variable) {
    const char *set = getenv(variable);
    return given ? given : set && *set ? set : NULL;
}

bool session_is_remote(const ServiceOptions *options) {
    return options->remote.url || (!options->state && given_or_set(NULL, "MUSTER_SERVER"));
}

static bool open_remote(Arena *arena, const ServiceOptions *options, Service **out, Error *err) {
    RemoteOptions remote = options->remote;
    if (options->state || options->config)
        return fail_usage(err, "%s excludes %s: a server has its own",
                          remote.url ? "--server" : "MUSTER_SERVER",
                          options->state ? "--state" : "--config");
    remote.url = given_or_set(remote.url, "MUSTER_SERVER");
    remote.ca_file = given_or_set(remote.ca_file, "MUSTER_CA_FILE");
    return remote_service(arena, &remote, out, err);
}

bool session_open(Arena *arena, const ServiceOptions *options, Service **out, Error *err) {
    const RemoteOptions *remote = &options->remote;
    const char *misplaced = remote->token_file ? "--token-file"
                            : remote->ca_file  ? "--ca-file"
                            : remote->folder   ? "--folder"
                                               : NULL;
    if (session_is_remote(options))
        return open_remote(arena, options, out, err);
    if (misplaced)
        return fail_usage(err, "%s needs --server", misplaced);
    *out = local_service(arena, options->state);
    /* It may name the state. */
    if (options->config && !options->state)
        (*out)->options =
            str_format(arena, " --config %s", shell_quote(arena, str_from(options->config)).ptr);
    return session_configure(options, err);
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

bool session_report_problems(Invocation *invocation, Service *service) {
    Problems problems = service->problems;
    service->problems = (Problems){0};
    if (problems.count == 0)
        return false;
    for (size_t i = 0; i < MIN(problems.count, PLAN_PROBLEM_LIMIT); i++)
        show_problem(invocation, &problems.items[i]);
    display_line(DISPLAY_ERR, COLOR_NONE, problems_summarize(invocation->arena, problems));
    return true;
}

bool session_load_file(Invocation *invocation, Service *service, const char *path,
                       StrList assignments, const Plan **out, Error *err) {
    PlanSource source;
    bool is_read = plan_source_read(invocation->arena, path, assignments, &source, err);
    if (is_read && service->load(service, source, out, err))
        return true;
    *out = NULL;
    if (!is_read)
        show_problem(invocation, err);
    return !is_read || session_report_problems(invocation, service);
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
