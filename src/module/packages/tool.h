/* Running a package manager, which another program may have locked. */
#pragma once

#include "base/argv.h"
#include "module/module.h"

/* For the modules that have no `lock_timeout`. */
enum { PACKAGE_LOCK_SECONDS = 60 };

typedef struct {
    const char *name;
    const char *const *lock_signs; /* what it says when it fails for want of its lock */
} PackageTool;

/* apt's programs, dpkg and debconf. */
extern const PackageTool debian_tool;

/* Runs it without translations or questions, and again for up to `lock_seconds` while it is
 * locked. Any other status is left to the caller. */
MUST_USE bool tool_try(Task *task, const PackageTool *tool, int64_t lock_seconds, Program program,
                       Outcome *outcome, Error *err);
/* The same, for a run that must succeed. `outcome` may be NULL. */
MUST_USE bool tool_run(Task *task, const PackageTool *tool, Program program, Outcome *outcome,
                       Error *err);
/* Adds what it printed to the result's `stdout` and `stderr`. */
void tool_report(Task *task, const Outcome *outcome);
/* Reports a failed run, with its `rc`, and returns false. */
MUST_USE bool tool_fail(Task *task, const char *what, const Outcome *outcome, Error *err);

/* Under --diff, shows a list of texts that say what changes. */
void task_diff_lines(Task *task, const Value *lines);

/* The choices of `state` that most package modules have, and what each means. */
#define PACKAGE_STATES "present", "latest", "absent", "installed", "removed"
extern const char *const package_states[];
typedef enum { GOAL_PRESENT, GOAL_LATEST, GOAL_ABSENT } PackageGoal;
PackageGoal package_goal(int state);

/* Trimmed and NUL-terminated, without the empty ones. */
StrList package_names(Arena *arena, StrList given);
