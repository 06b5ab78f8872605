/* Finds, with no host, what breaks the guardrails and what would fail in the middle of a run. */
#pragma once

#include "play/run.h"

typedef struct Rule Rule;

typedef struct {
    const Rule *rule;
    Pos pos;
    Str reason, fix;
    bool is_warning;
} Finding;

typedef VEC(Finding) Findings;

typedef enum {
    RUNS_NATIVELY,
    RUNS_EXTERNALLY, /* a module in any language but Python */
    RUNS_BRIDGED,
    RUNS_NOT,
    RUNS_KINDS,
} Runs;

/* One place that needs a module, a filter or the like. */
typedef struct {
    Runs runs;
    const char *kind; /* "module", "filter" */
    Str name;
    Str problem; /* why it cannot run */
    Pos pos;
} Use;

typedef VEC(Use) Uses;

typedef struct {
    Findings findings; /* by file and line, without the waived ones */
    Uses uses;         /* if they were asked for */
    size_t errors, warnings, files;
} Verdict;

/* By file, line and column. */
int pos_compare(Pos a, Pos b);

/* Each path is a playbook, a role, a file of tasks, variables or a template, or a folder of those.
 * False is for a path that cannot be checked at all. The verdict lives in the run's arena. */
MUST_USE bool lint_paths(const Run *run, StrList paths, bool lists_uses, Verdict *out, Error *err);

/* Makes the run one shard, as `shard_parse` reads `text`, unless the playbooks cannot be split. */
MUST_USE bool shard_adopt(Run *run, Str text, StrList playbooks, Error *err);

/* Checks the playbooks as the `guardrails` setting says. It shows the findings, and fails if they
 * forbid the run. */
MUST_USE bool guardrails_apply(const Run *run, StrList playbooks, Error *err);
