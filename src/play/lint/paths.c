/* Checks what the paths hold, in the order that lets each file be seen in its true setting. */
#include "base/path.h"
#include "play/lint/project.h"
#include "plugin/finder.h"

/* A playbook in a subfolder is usually run with the project's roles on its path. */
static void offer_roles(Linter *linter, Subjects subjects) {
    StrList *folders = &linter->leniency.role_folders;
    for (size_t i = 0; i < subjects.count; i++)
        if (subjects.items[i].role && !subjects.items[i].is_named)
            strlist_add_new(linter->arena, folders,
                            str_from(path_parent(linter->arena, subjects.items[i].role)));
}

static void check_whole_role(Linter *linter, const char *role) {
    if (linter_first(linter, "role %s", role))
        check_role(linter, role, NULL);
}

/* What a run of the playbook needs although none of its tasks names it. */
static void list_uses_beside(Linter *linter, const char *playbook) {
    Arena *arena = linter->arena;
    list_vars_plugins(linter_site(linter));
    const char *folder = path_parent(arena, playbook);
    for (const char *const *part = WORDS("group_vars", "host_vars"); *part; part++) {
        StrList files = files_below(arena, path_join(arena, folder, *part));
        for (size_t i = 0; i < files.count; i++) {
            Subject subject = {.path = files.items[i].ptr};
            if (subject_classify(linter, &subject, folder) == FILE_VARIABLES &&
                !linter_has_file(linter, subject.path))
                check_variables_file(linter_site(linter), subject.path);
        }
    }
}

static void check_subject(Linter *linter, Subject subject) {
    if (linter_has_file(linter, subject.path))
        return;
    if (subject.kind == FILE_OF_ROLE) {
        if (subject.is_named && !str_is(subject.part, "meta"))
            check_role(linter, subject.role, subject.path);
        else
            check_whole_role(linter, subject.role);
    } else if (subject.kind == FILE_PLAYBOOK) {
        check_playbook(linter, subject.path);
        if (linter->lists_uses)
            list_uses_beside(linter, subject.path);
    } else if (subject.kind == FILE_TASKS) {
        check_task_file(linter, subject.path);
    } else {
        if (subject.role)
            plugin_add_project(subject.role);
        if (subject.kind == FILE_VARIABLES)
            check_variables_file(linter_site(linter), subject.path);
        else if (!subject.role || !strlist_has(linter->other_syntax, str_from(subject.role)))
            check_template_file(linter_site(linter), subject.path, NULL);
    }
}

static void check_subjects(Linter *linter, Subjects subjects, FileKind first, FileKind last) {
    for (FileKind kind = first; kind <= last; kind++)
        for (size_t i = 0; i < subjects.count; i++)
            if (subjects.items[i].kind == kind)
                check_subject(linter, subjects.items[i]);
}

/* Where a role chooses a file by a variable, any of its files may be the one. */
static void check_open_roles(Linter *linter) {
    for (size_t i = 0; i < linter->open_tasks.count; i++)
        check_whole_role(linter, linter->open_tasks.items[i].ptr);
    for (size_t i = 0; i < linter->open_templates.count; i++) {
        const char *role = linter->open_templates.items[i].ptr;
        StrList files = files_below(linter->arena, path_join(linter->arena, role, "templates"));
        for (size_t j = 0; j < files.count; j++) {
            Subject subject = {FILE_TEMPLATE, files.items[j].ptr, role};
            if (subject_is_template(subject))
                check_subject(linter, subject);
        }
    }
}

bool lint_paths(const Run *run, StrList paths, bool lists_uses, Verdict *out, Error *err) {
    Linter *linter = linter_new(run);
    linter->lists_uses = lists_uses;
    Subjects subjects = {0};
    for (size_t i = 0; i < paths.count; i++)
        if (!subjects_add_path(linter, &subjects, paths.items[i].ptr, err))
            return false;
    offer_roles(linter, subjects);
    plugin_add_playbook(path_absolute(linter->arena, "."));
    check_subjects(linter, subjects, FILE_PLAYBOOK, FILE_TASKS);
    check_open_roles(linter);
    check_subjects(linter, subjects, FILE_VARIABLES, FILE_TEMPLATE);
    *out = linter_finish(linter);
    return true;
}
