/* What `play` and `adhoc` share: their options, and a run from its opening to its exit code. */
#pragma once

#include "cli/project_options.h"
#include "cli/workspace.h"
#include "play/run.h"

typedef struct {
    ProjectOptions project;
    const char *serial, *max_fails, *gather_facts, *grid;
    int port;
} OwnRunningOptions;

typedef struct {
    WorkspaceOptions workspace;
    OwnRunningOptions own;
    int verbosity, forks, timeout;
    bool check, diff, list_hosts, profile;
    const char *output, *junit;
    const char *connection, *user, *private_key, *ssh_common_args, *ssh_extra_args;
    bool ask_password, ask_become_password;
    const char *password_file, *become_password_file;
    const char *become, *become_user, *become_method;
    StrList module_paths;
} RunningOptions;

extern const Option running_options[];

typedef struct {
    RunOptions run;       /* what only the one command has; the rest comes from RunningOptions */
    ReportOptions report; /* likewise */
    const char *playbook_folder;
    Str pattern;
    bool is_dry; /* no task will run, so no password is asked for and nothing is reported */
    /* Does the command's work, and sets the outcome if it runs a playbook. */
    bool (*work)(Run *run, const Invocation *invocation, const void *context, RunOutcome *outcome,
                 Error *err);
    const void *context;
} Running;

MUST_USE bool running_perform(Invocation *invocation, const RunningOptions *options,
                              Running running, Error *err);
