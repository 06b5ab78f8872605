/* The state of one check, and the walks that feed the rules. */
#pragma once

#include "play/lint/rule.h"
#include "template/go/go.h"

typedef VEC(Survey *) Surveys;

struct Linter {
    Arena *arena;
    Run run; /* a lenient copy */
    Leniency leniency;
    Verdict verdict;
    Value *seen;         /* a key for each thing that has been checked or reported */
    Value *files;        /* a key for each file that has been checked */
    Value *real_folders; /* from a folder to the same without links */
    Value *sources;      /* from a path to its lines, for the files that have findings */
    Value *waivers;      /* whether a step waives a rule */
    Surveys surveys;
    Value *incomplete; /* a key for the place of each play that lost a role or a handler */
    /* The folders of roles that name a task file, or a template, by a variable. */
    StrList open_tasks, open_templates;
    StrList other_syntax; /* of the latter, those that may not use the default delimiters */
    StrList projects;     /* the folders whose roles and playbooks may belong together */
    bool lists_uses;
    bool is_quiet;    /* what is being loaded is only the setting of what is checked */
    bool is_fragment; /* what is being loaded has no playbook */
};

Linter *linter_new(const Run *run);
/* Runs the last hooks, and sorts and counts the findings. */
Verdict linter_finish(Linter *linter);

static inline Site linter_site(Linter *linter) {
    return (Site){.linter = linter, .arena = linter->arena};
}

/* "FILE:LINE:COLUMN" */
Str pos_key(Arena *arena, Pos pos);
/* False if the map has that key already. */
bool add_new_key(Arena *arena, Value *keys, Str key);
/* True only the first time that it is asked about that key. */
PRINTF_LIKE(2) bool linter_first(Linter *linter, const char *format, ...);
/* The same for a file, under whatever name. */
bool linter_first_file(Linter *linter, const char *path);
bool linter_has_file(Linter *linter, const char *path);
/* A file's lines, as strings in a list; empty if it cannot be read. */
const Value *linter_lines(Linter *linter, const char *path);

/* Whether a `# noqa` comment waives the rule there. */
bool is_waived(Site site, const Rule *rule, Pos pos);
bool line_waives(Str line, const Rule *rule);

void check_playbook(Linter *linter, const char *name);
/* A role outside any playbook: all its files of tasks and handlers, or only the one at `only`. */
void check_role(Linter *linter, const char *folder, const char *only);
/* A file of tasks or handlers outside any role. */
void check_task_file(Linter *linter, const char *path);

/* Leaves unknown filters and tests to the rules. */
MUST_USE bool jinja_parse(Arena *arena, Str text, SourceKind kind, Syntax syntax, const Node **root,
                          Error *err);
/* Shows the text and each of its nodes to the rules. */
void check_text(const Text *text);
void check_go_text(Site site, GoSource source);
/* The templates, conditions and expressions that are written on the site's step. */
void check_step_texts(Site site);
/* The templates in a value, at any depth. */
void check_value_texts(Site site, const Value *value);
void check_variables_file(Site site, const char *path);
/* `options` are the arguments of the task that renders it, or NULL. */
void check_template_file(Site site, const char *path, const Value *options);

/* The files below a folder, but for hidden ones and those of installed software. */
StrList files_below(Arena *arena, const char *folder);
