/* Plays and modules run in a muster of their own, which reads the ansible.cfg and muster.yml of the
 * plan's folder and can be ended at any moment. */
#pragma once

#include "base/argv.h"
#include "plan/executor.h"

typedef struct {
    const Value *inventory;
    const char *limit, *user, *connection, *vault_password_file, *object;
    const Value *vars;
    Maybe become;
} HostsArgs;

extern const ArgSpec hosts_args[];

typedef struct {
    Argv argv;
    bool only_checks;
} Child;

/* `muster COMMAND` with the options for these arguments. */
Child child_command(Job *job, const char *command, const HostsArgs *args, bool only_checks);
/* The variables go by standard input, as data that is never a template. The grid of the run is
 * published, unless it is a check that follows an earlier success. */
MUST_USE bool child_run(Job *job, const Child *child, const char *const *env, const Value *vars,
                        JobOutput output, Outcome *outcome, Error *err);
/* Claims what the plan calls the object, or else `what` on these hosts, unless that is empty. */
MUST_USE bool child_claim(Job *job, const HostsArgs *args, Str what, Claim *claim, Error *err);
/* Absent if muster printed none. */
Str child_first_error(Str output);
/* For a run that ended before it reached any host. */
MUST_USE bool child_fail(Job *job, const Outcome *outcome, Error *err);
