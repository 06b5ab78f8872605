#include "base/file.h"
#include "base/path.h"
#include "config/config.h"
#include "store/internal.h"

#include <stdlib.h>

SETTING(setting_state) = {
    .name = "STATE",
    .type = SETTING_PATH,
    .env = WORDS("MUSTER_STATE"),
    .key = "state",
    .summary = "The file that holds plans and the audit log; by default muster/state.db in "
               "$XDG_STATE_HOME or ~/.local/state.",
};

static const char *choose_path(Arena *arena, const char *path) {
    path = path ? path : config_string(&setting_state);
    if (!path) {
        const char *folder = getenv("XDG_STATE_HOME");
        path = path_join(arena, folder && *folder ? folder : "~/.local/state", "muster/state.db");
    }
    path = path_expand_home(arena, path);
    if (file_is_folder(path) || str_ends_with(str_from(path), S("/")))
        path = path_join(arena, path, "state.db");
    /* Every name of one file must lead to the same locks. */
    return path_real(arena, path_absolute(arena, path));
}

bool store_open(Arena *arena, const char *path, StoreMode mode, Store **out, Error *err) {
    Store *store = *out = arena_one(arena, Store);
    pthread_mutex_init(&store->locks.mutex, NULL);
    listeners_open(arena, &store->listeners);
    if (mode == STORE_MEMORY) {
        store->path = "memory";
        return folder_make_temporary(arena, &store->folder, err) &&
               sqlite_open_memory(arena, store, err);
    }
    if (path && (!*path || strstr(path, "://")))
        return fail(err, "the state must be the path of a file");
    store->path = choose_path(arena, path);
    store->folder = str_format(arena, "%s.d", store->path).ptr;
    if (mode == STORE_CREATE || file_exists(store->path))
        return sqlite_open_file(arena, store, mode, err);
    if (mode == STORE_EXISTING)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no state at %s", store->path);
    return sqlite_open_memory(arena, store, err);
}

const char *store_path(const Store *store) {
    return store->path;
}

const char *store_folder(const Store *store) {
    return store->folder;
}

bool store_owns_file(const Store *store, const char *path) {
    SCRATCH(scratch);
    Str rest = str_from(path_real(scratch, path));
    return str_is(rest, store->folder) || (str_take_prefix(&rest, str_from(store->path)) &&
                                           str_is_one_of(rest, WORDS("", "-wal", "-shm")));
}
