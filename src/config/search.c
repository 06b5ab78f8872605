/* Which ansible.cfg and muster.yml apply. */
#include "base/file.h"
#include "base/path.h"
#include "config/config.h"

#include <stdlib.h>
#include <unistd.h>

static const char *if_readable(const char *path) {
    return access(path, R_OK) == 0 ? path : NULL;
}

static const char *file_from_environment(Arena *arena) {
    const char *path = getenv("ANSIBLE_CONFIG");
    /* An empty path would be the current folder, whoever may write to it. */
    if (!path || !*path)
        return NULL;
    path = path_absolute(arena, path_expand(arena, path));
    return if_readable(file_is_folder(path) ? path_join(arena, path, "ansible.cfg") : path);
}

/* Anyone could have put a file in a world-writable folder, and a file can run commands. */
static const char *file_in_folder(Arena *arena, const char *folder, const char *name) {
    const char *path = path_join(arena, folder, name);
    if (!if_readable(path))
        return NULL;
    if (!folder_is_world_writable(folder))
        return path_absolute(arena, path);
    warning("Ansible is being run in a world writable directory (%s), ignoring it as %s "
            "%s source.",
            path_absolute(arena, folder), config_is_project_file(name) ? "a" : "an", name);
    return NULL;
}

static const char *find_ansible_file(Arena *arena) {
    const char *path = file_from_environment(arena);
    path = path ? path : file_in_folder(arena, ".", "ansible.cfg");
    path = path ? path : if_readable(path_expand_home(arena, "~/.ansible.cfg"));
    return path ? path : if_readable("/etc/ansible/ansible.cfg");
}

static ProjectFiles find_project_files(Arena *arena, const char *folder, const char *named) {
    ProjectFiles files = {0};
    named = named ? named : getenv("MUSTER_CONFIG");
    bool is_replaced = named && *named;
    const char *found = file_in_folder(arena, folder, "goherence.yml");
    if (found)
        vec_push(arena, &files, (ProjectFile){found, .is_replaced = is_replaced});
    if (is_replaced)
        vec_push(arena, &files,
                 (ProjectFile){path_absolute(arena, path_expand(arena, named)), .is_named = true});
    else if ((found = file_in_folder(arena, folder, "muster.yml")))
        vec_push(arena, &files, (ProjectFile){.path = found});
    return files;
}

bool config_load(Error *err) {
    SCRATCH(scratch);
    return config_load_files(find_ansible_file(scratch), find_project_files(scratch, ".", NULL),
                             err);
}

bool config_is_project_file(const char *path) {
    return path_is_yaml(path);
}

bool config_load_named(const char *path, Error *err) {
    SCRATCH(scratch);
    if (config_is_project_file(path))
        return config_load_files(find_ansible_file(scratch), find_project_files(scratch, ".", path),
                                 err);
    return config_load_files(path_absolute(scratch, path_expand(scratch, path)),
                             find_project_files(scratch, ".", NULL), err);
}

static bool has_settings(Arena *arena, const char *folder) {
    for (const char *const *name = WORDS("ansible.cfg", "muster.yml", "goherence.yml"); *name;
         name++)
        if (file_is_regular(path_join(arena, folder, *name)))
            return !folder_is_world_writable(folder);
    return false;
}

const char *config_project_folder(Arena *arena, const char *path) {
    const char *here = path_absolute(arena, ".");
    for (const char *folder = path_absolute(arena, path); strcmp(folder, here) != 0;
         folder = path_parent(arena, folder)) {
        if (has_settings(arena, folder))
            return folder;
        if (strcmp(folder, "/") == 0 || file_exists(path_join(arena, folder, ".git")))
            break;
    }
    return NULL;
}

bool config_load_project_of(const char *path, Error *err) {
    SCRATCH(scratch);
    const char *folder = config_project_file() ? NULL : config_project_folder(scratch, path);
    ProjectFiles files = folder ? find_project_files(scratch, folder, NULL) : (ProjectFiles){0};
    return !files.count || config_load_files(config_file(), files, err);
}
