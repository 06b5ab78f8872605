/* The folder and environment that a request's module runs in. */
#include "agent/agent.h"

#include "base/file.h"
#include "value/convert.h"

#include <stdlib.h>
#include <unistd.h>

typedef struct {
    const char *name, *value;
} SavedVariable;

static void variable_restore(void *context) {
    const SavedVariable *saved = context;
    if (saved->value)
        setenv(saved->name, saved->value, true);
    else
        unsetenv(saved->name);
}

/* Until the arena ends. */
static bool variable_set(Arena *arena, const char *name, const char *value, Error *err) {
    SavedVariable *saved = arena_one(arena, SavedVariable);
    const char *old = getenv(name);
    *saved = (SavedVariable){name, old ? str_to_c(arena, str_from(old)) : NULL};
    if (setenv(name, value, true) < 0)
        return fail_errno(err, "cannot set the environment variable '%s'", name);
    arena_defer(arena, variable_restore, saved);
    return true;
}

/* Python does this for the programs that Ansible's modules start, and playbooks depend on it: a
 * database, for one, takes its encoding from here. */
static bool prefer_utf8(Arena *arena, Error *err) {
    Str own = str_from(getenv("LC_CTYPE")), locale = own.len ? own : str_from(getenv("LANG"));
    if (str_from(getenv("LC_ALL")).len ||
        (locale.len && !str_is_one_of(locale, WORDS("C", "POSIX"))))
        return true;
    bool installed =
        file_exists("/usr/lib/locale/C.utf8") || file_exists("/usr/lib/locale/C.UTF-8");
    return !installed || variable_set(arena, "LC_CTYPE", "C.UTF-8", err);
}

bool request_enter_surroundings(Arena *arena, const Value *request, Error *err) {
    const char *folder = value_text(map_get(request, "folder")).ptr;
    /* A user that we became may have no access to it, and then stays where it is. */
    if (folder && chdir(folder) == 0 && !variable_set(arena, "PWD", folder, err))
        return false;
    const Value *environment = map_get(request, "environment");
    for (size_t i = 0; i < map_count(environment); i++) {
        MapEntry entry = environment->entries[i];
        if (!variable_set(arena, value_to_str(arena, entry.key).ptr,
                          value_to_str(arena, entry.value).ptr, err))
            return false;
    }
    return prefer_utf8(arena, err);
}
