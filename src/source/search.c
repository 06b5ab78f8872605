#include "source/search.h"

#include "base/file.h"
#include "base/path.h"

static void add_candidate(Arena *arena, StrList *candidates, const char *folder, const char *name) {
    strlist_add_new(arena, candidates, str_from(path_join(arena, folder, name)));
}

/* The role that a folder of task files belongs to, or NULL. */
static const char *enclosing_role(Arena *arena, const char *folder) {
    if (strcmp(path_name(folder), "tasks") != 0)
        return NULL;
    const char *role = path_parent(arena, folder);
    const char *const *marks = WORDS("tasks/main.yml", "tasks/main.yaml", "tasks/main",
                                     "meta/main.yml", "meta/main.yaml", "meta/main");
    for (; *marks; marks++)
        if (file_exists(path_join(arena, role, *marks)))
            return role;
    return NULL;
}

/* The places where the file may be, in order. Each is NUL-terminated. */
static StrList search_candidates(Arena *arena, const Value *search_path, const char *subfolder,
                                 const char *name) {
    StrList candidates = {0};
    if (name[0] == '/' || name[0] == '~') {
        add_candidate(arena, &candidates, "", path_absolute(arena, path_expand(arena, name)));
        return candidates;
    }
    bool names_subfolder = str_is((Str){name, strcspn(name, "/")}, subfolder);
    for (size_t i = 0; i < list_count(search_path); i++) {
        const char *folder = value_text(search_path->items[i]).ptr;
        if (!folder)
            continue;
        folder = path_absolute(arena, folder);
        const char *role = enclosing_role(arena, folder);
        if (role)
            add_candidate(arena, &candidates, path_join(arena, role, subfolder), name);
        if (!names_subfolder)
            add_candidate(arena, &candidates, path_join(arena, folder, subfolder), name);
        add_candidate(arena, &candidates, folder, name);
    }
    return candidates;
}

bool search_file(Arena *arena, const Value *search_path, const char *subfolder, const char *name,
                 const char **path, Error *err) {
    StrList candidates = search_candidates(arena, search_path, subfolder, name);
    for (size_t i = 0; *name && i < candidates.count; i++) {
        if (file_exists(candidates.items[i].ptr)) {
            *path = candidates.items[i].ptr;
            return true;
        }
    }
    if (name[0] == '/')
        return fail(err, "Could not find or access '%s' on the Ansible Controller.", name);
    return fail(err, "Could not find or access '%s'\nSearched in:\n\t%s on the Ansible Controller.",
                name, str_join(arena, candidates, S("\n\t")).ptr);
}
