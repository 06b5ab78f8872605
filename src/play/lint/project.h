/* Tells what a path is, and what in a folder is worth checking. */
#pragma once

#include "play/lint/linter.h"

/* In the order in which they are checked: what a playbook reaches is seen in its true setting. */
typedef enum {
    FILE_PLAYBOOK,
    FILE_OF_ROLE,
    FILE_TASKS,
    FILE_VARIABLES,
    FILE_TEMPLATE,
    FILE_OTHER,
} FileKind;

typedef struct {
    FileKind kind;
    const char *path;
    const char *role;
    Str part;      /* the folder that gives it a meaning, such as `tasks` */
    bool is_named; /* by the user, and not just found in a folder */
} Subject;

typedef VEC(Subject) Subjects;

/* Adds the file, or what the folder holds. */
MUST_USE bool subjects_add_path(Linter *linter, Subjects *subjects, const char *given, Error *err);
/* Also finds its part and its role, below the folder `top`. */
FileKind subject_classify(Linter *linter, Subject *subject, const char *top);
bool subject_is_template(Subject subject);
