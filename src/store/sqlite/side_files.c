#include "store/sqlite/side_files.h"

#include "base/file.h"
#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/inotify.h>
#include <sys/stat.h>
#include <unistd.h>

enum { RESERVE_BYTES = 2 << 20 };

typedef struct {
    int locks;
    int failure; /* why that is -1, which only matters to one who wants a lock */
} SideFiles;

static const char *side_path(Arena *arena, const Store *store, const char *name) {
    return path_join(arena, store->folder, name);
}

static int side_open(const Store *store, const char *name) {
    SCRATCH(scratch);
    return open(side_path(scratch, store, name), O_RDWR | O_CREAT | O_CLOEXEC, 0600);
}

static void side_files_close(void *resource) {
    SideFiles *files = resource;
    fd_close(&files->locks);
}

bool side_files_open(Arena *arena, Store *store, Error *err) {
    if (!folder_make(store->folder, 0700, err))
        return false;
    SideFiles *files = store->state = arena_one(arena, SideFiles);
    files->locks = side_open(store, "locks");
    files->failure = errno;
    arena_defer(arena, side_files_close, files);
    return true;
}

static bool drop_reserve(Store *store) {
    SCRATCH(scratch);
    return unlink(side_path(scratch, store, "reserve")) == 0;
}

void side_files_keep_reserve(Store *store) {
    SCOPED(fd_close) int fd = side_open(store, "reserve");
    if (fd >= 0 && posix_fallocate(fd, 0, RESERVE_BYTES) != 0)
        store_spend_reserve(store);
}

bool store_spend_reserve(Store *store) {
    return store->is_full && drop_reserve(store);
}

/* A change of the file's times needs no room on the disk. It is missing if nobody ever listened. */
void side_files_notify(Store *store, Channel channel) {
    SCRATCH(scratch);
    utimensat(AT_FDCWD, side_path(scratch, store, channel_names[channel]), NULL, 0);
}

bool side_files_listen(Store *store, Channel channel, int *fd, Error *err) {
    SCRATCH(scratch);
    SCOPED(fd_close) int file = side_open(store, channel_names[channel]);
    *fd = file < 0 ? -1 : inotify_init1(IN_CLOEXEC | IN_NONBLOCK);
    if (*fd >= 0 &&
        inotify_add_watch(*fd, side_path(scratch, store, channel_names[channel]), IN_ATTRIB) >= 0)
        return true;
    return fail_errno(err, "cannot watch the state %s", store->path);
}

/* A key stands for one byte of an empty file. */
static bool control_byte(const Store *store, int command, int64_t key, short *type) {
    const SideFiles *files = store->state;
    struct flock range = {.l_type = *type, .l_start = key, .l_len = 1};
    errno = files->failure;
    if (files->locks < 0 || fcntl(files->locks, command, &range) < 0)
        return false;
    *type = range.l_type;
    return true;
}

bool side_files_take_lock(Lock *lock, bool *taken, Error *err) {
    *taken = control_byte(lock->store, F_OFD_SETLK, lock->key, &(short){F_WRLCK});
    return *taken || errno == EAGAIN ||
           fail_errno(err, "cannot lock the state %s", lock->store->path);
}

void side_files_give_lock(Lock *lock) {
    control_byte(lock->store, F_OFD_SETLK, lock->key, &(short){F_UNLCK});
}

void side_files_find_locks(Store *store, const int64_t *keys, size_t count, bool *is_locked) {
    for (size_t i = 0; i < count; i++) {
        short type = F_WRLCK;
        if (!is_locked[i] && control_byte(store, F_OFD_GETLK, keys[i], &type))
            is_locked[i] = type != F_UNLCK;
    }
}
