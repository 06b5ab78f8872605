#include "play/lint/project.h"

#include "base/file.h"
#include "base/path.h"
#include "config/project.h"

static bool has_entry(Arena *arena, const char *folder, const char *const *names) {
    for (; *names; names++)
        if (file_exists(path_join(arena, folder, *names)))
            return true;
    return false;
}

static bool is_foreign_folder(Arena *arena, const char *path) {
    return str_is_one_of(str_from(path_name(path)),
                         WORDS("ansible_collections", "node_modules", "molecule")) ||
           has_entry(arena, path, WORDS("pyvenv.cfg"));
}

/* What a link to a folder leads to is either elsewhere in the tree, or not the project's. */
static void add_files(Arena *arena, const char *folder, StrList *paths) {
    StrList names = folder_list_optional(arena, folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, folder, names.items[i].ptr);
        if (names.items[i].ptr[0] == '.')
            continue;
        if (file_is_regular(path))
            vec_push(arena, paths, str_from(path));
        else if (!file_is_link(path) && !is_foreign_folder(arena, path))
            add_files(arena, path, paths);
    }
}

StrList files_below(Arena *arena, const char *folder) {
    StrList paths = {0};
    add_files(arena, folder, &paths);
    return paths;
}

static bool is_role(Arena *arena, const char *folder) {
    return str_is(str_from(path_name(path_parent(arena, folder))), "roles")
               ? has_entry(arena, folder, WORDS("tasks", "handlers", "defaults", "vars", "meta"))
               : has_entry(
                     arena, folder,
                     WORDS("tasks/main.yml", "tasks/main.yaml", "meta/main.yml", "meta/main.yaml"));
}

/* The outermost part counts, from the file up to its role or to `top`. */
static void find_part(Arena *arena, Subject *subject, const char *top) {
    for (const char *folder = path_parent(arena, subject->path);
         strcmp(folder, "/") != 0 && strcmp(folder, top) != 0;
         folder = path_parent(arena, folder)) {
        Str name = str_from(path_name(folder));
        if (!str_is_one_of(name, WORDS("tasks", "handlers", "defaults", "vars", "meta", "templates",
                                       "files", "group_vars", "host_vars")))
            continue;
        subject->part = name;
        if (is_role(arena, path_parent(arena, folder))) {
            subject->role = path_parent(arena, folder);
            break;
        }
    }
}

static bool has_key(const Value *list, bool (*is_wanted)(const Value *key)) {
    for (size_t i = 0; i < list_count(list); i++)
        for (size_t j = 0; j < map_count(list->items[i]); j++)
            if (is_wanted(list->items[i]->entries[j].key))
                return true;
    return false;
}

static bool marks_play(const Value *key) {
    return str_is(value_text(key), "hosts") || action_is(key, "import_playbook");
}

static bool marks_sections(const Value *key) {
    return str_is_one_of(value_text(key), WORDS("tasks", "pre_tasks", "post_tasks", "roles"));
}

/* Names such as `file` and `user` are as likely in a list of data. */
static bool marks_task(const Value *key) {
    return str_starts_with(value_text(key), S("ansible.builtin.")) ||
           str_is_one_of(value_text(key), WORDS("block", "when", "register", "notify", "set_fact",
                                                "include_tasks", "import_tasks"));
}

/* A file that does not parse is taken for a playbook if a line of it could start a play. */
static bool reads_like_playbook(Linter *linter, const char *path) {
    const Value *lines = linter_lines(linter, path);
    for (size_t i = 0; i < lines->count; i++)
        if (str_starts_with(lines->items[i]->text, S("- hosts:")) ||
            (str_starts_with(lines->items[i]->text, S("  hosts:")) &&
             str_starts_with(lines->items[i ? i - 1 : 0]->text, S("- "))))
            return true;
    return false;
}

static FileKind kind_by_content(Linter *linter, Subject subject, bool in_tasks) {
    const Value *data;
    Error err = {.arena = linter->arena};
    if (!loader_data(linter->run.loader, subject.path, &data, &err))
        return subject.is_named || in_tasks || reads_like_playbook(linter, subject.path)
                   ? FILE_VARIABLES
                   : FILE_OTHER;
    if (has_key(data, marks_play) || (subject.is_named && has_key(data, marks_sections)))
        return FILE_PLAYBOOK;
    if (value_is(data, VALUE_LIST))
        return subject.is_named || in_tasks || has_key(data, marks_task) ? FILE_TASKS : FILE_OTHER;
    if (!subject.is_named)
        return FILE_OTHER;
    /* A play that lacks its dash. */
    return map_get(data, "hosts") && (map_get(data, "tasks") || map_get(data, "roles"))
               ? FILE_PLAYBOOK
               : FILE_VARIABLES;
}

bool subject_is_template(Subject subject) {
    return path_has_extension(subject.path, ".j2") || path_has_extension(subject.path, ".jinja2") ||
           (path_has_extension(subject.path, ".tmpl") &&
            (subject.is_named || config_is_goherence()));
}

FileKind subject_classify(Linter *linter, Subject *subject, const char *top) {
    find_part(linter->arena, subject, top);
    Str part = subject->part;
    bool in_tasks = str_is_one_of(part, WORDS("tasks", "handlers"));
    bool is_yaml = path_is_yaml(subject->path);
    if (str_is(part, "files") && !subject->is_named)
        return FILE_OTHER;
    if (subject_is_template(*subject))
        return subject->is_named || !str_is(part, "meta") ? FILE_TEMPLATE : FILE_OTHER;
    if (str_is(part, "templates"))
        return subject->is_named ? FILE_TEMPLATE : FILE_OTHER;
    if (str_is_one_of(part, WORDS("defaults", "vars", "group_vars", "host_vars")) &&
        (is_yaml || !*path_extension(subject->path)))
        return FILE_VARIABLES;
    if (!is_yaml && !subject->is_named)
        return FILE_OTHER;
    if (subject->role && (in_tasks || str_is(part, "meta")))
        return FILE_OF_ROLE;
    return kind_by_content(linter, *subject, in_tasks);
}

static void add_subject(Linter *linter, Subjects *subjects, Subject subject, const char *top) {
    subject.kind = subject_classify(linter, &subject, top);
    if (subject.kind != FILE_OTHER)
        vec_push(linter->arena, subjects, subject);
}

bool subjects_add_path(Linter *linter, Subjects *subjects, const char *given, Error *err) {
    Arena *arena = linter->arena;
    const char *path = path_absolute(arena, given), *here = path_absolute(arena, ".");
    if (!file_exists(path))
        return fail(err, "%s could not be found", given);
    if (!file_is_folder(path)) {
        add_subject(linter, subjects, (Subject){.path = path, .is_named = true},
                    path_parent(arena, here));
        return true;
    }
    size_t count = subjects->count;
    StrList files = files_below(arena, path);
    for (size_t i = 0; i < files.count; i++)
        add_subject(linter, subjects, (Subject){.path = files.items[i].ptr},
                    path_parent(arena, path));
    if (subjects->count == count)
        warning("%s holds no playbook, role or template.", given);
    return true;
}
