#include "base/credentials.h"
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
    .summary = "The file or postgres:// URL that holds plans and the audit log; by default "
               "muster/state.db in "
               "$XDG_STATE_HOME or ~/.local/state.",
};

static const char *default_folder(Arena *arena) {
    const char *folder = getenv("XDG_STATE_HOME");
    return path_expand_home(
        arena, path_join(arena, folder && *folder ? folder : "~/.local/state", "muster"));
}

/* Every name of one file must lead to the same locks. */
static const char *settle(Arena *arena, const char *path) {
    return path_real(arena, path_absolute(arena, path));
}

static bool open_file(Arena *arena, Store *store, const char *path, StoreMode mode, bool *is_absent,
                      Error *err) {
    path =
        path ? path_expand_home(arena, path) : path_join(arena, default_folder(arena), "state.db");
    if (file_is_folder(path) || str_ends_with(str_from(path), S("/")))
        path = path_join(arena, path, "state.db");
    store->path = settle(arena, path);
    store->folder = str_format(arena, "%s.d", store->path).ptr;
    *is_absent = mode != STORE_CREATE && !file_exists(store->path);
    return *is_absent || sqlite_open_file(arena, store, mode, err);
}

static bool open_url(Arena *arena, Store *store, const char *url, StoreMode mode, bool *is_absent,
                     Error *err) {
    const Value *row = NULL;
    store->path = url_without_password(arena, str_from(url)).ptr;
    if (!postgres_open(arena, store, url, mode, is_absent, err) ||
        (!*is_absent &&
         !store_query_one(arena, store, SQL("SELECT identity FROM schema_version"), &row, err)))
        return false;
    store->folder = settle(arena, str_format(arena, "%s/postgres-%s.d", default_folder(arena),
                                             row ? row_text(row, 0).ptr : "")
                                      .ptr);
    /* Most plans need no folder, so the lack of a home is for those that do to report. */
    if (mode == STORE_CREATE)
        (void)!folder_make(store->folder, 0700, &(Error){.arena = arena});
    return true;
}

/* The programs that plans start may still learn where the state is. */
static void hide_password_from_children(Arena *arena) {
    char *url = getenv(setting_state.env[0]);
    Str shown = url_without_password(arena, str_from(url));
    if (url && store_is_url(url)) {
        memset(url, 0, strlen(url));
        memcpy(url, shown.ptr, shown.len + 1);
    }
}

int64_t store_random_id(void) {
    uint64_t bits;
    arc4random_buf(&bits, sizeof bits);
    return (int64_t)(bits >> 1 | 1);
}

bool store_is_url(const char *path) {
    Str text = str_from(path);
    return str_starts_with(text, S("postgres://")) || str_starts_with(text, S("postgresql://"));
}

bool store_open(Arena *arena, const char *path, StoreMode mode, Store **out, Error *err) {
    Store *store = *out = arena_one(arena, Store);
    bool is_absent;
    pthread_mutex_init(&store->locks.mutex, NULL);
    listeners_open(arena, &store->listeners);
    if (mode == STORE_MEMORY) {
        store->path = "memory";
        return folder_make_temporary(arena, &store->folder, err) &&
               sqlite_open_memory(arena, store, err);
    }
    path = path ? path : config_string(&setting_state);
    if (path && !store_is_url(path) && (!*path || strstr(path, "://")))
        return fail(err, "the state must be the path of a file, or a postgres:// URL");
    hide_password_from_children(arena);
    if (!(store_is_url(path) ? open_url : open_file)(arena, store, path, mode, &is_absent, err))
        return false;
    if (is_absent && mode == STORE_EXISTING)
        return fail_as(err, ERROR_NOT_FOUND, (Pos){0}, "there is no state at %s", store->path);
    return !is_absent || sqlite_open_memory(arena, store, err);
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
