#include "module/files/rivals.h"

#include "base/interrupt.h"
#include "module/files/tree.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>

static const double TURN_SECONDS = 10, RETRY_SECONDS = 0.002;

int folder_take_turn(int start, const char *path) {
    SCRATCH(scratch);
    int fd = openat(start, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    double deadline = deadline_after(TURN_SECONDS);
    while (fd >= 0 && flock(fd, LOCK_EX | LOCK_NB) < 0)
        if (errno != EWOULDBLOCK || monotonic_seconds() > deadline ||
            !interruptible_sleep(RETRY_SECONDS, &(Error){.arena = scratch}))
            fd_close(&fd);
    return fd;
}

bool text_check_unchanged(Str now, Str read, const char *name, Error *err) {
    return str_equal(now, read) ||
           fail_as(err, ERROR_CONFLICT, (Pos){0}, "something else keeps changing %s", name);
}

bool file_check_unchanged(const FileState *file, Str read, Error *err) {
    if (!read.ptr)
        return true;
    SCRATCH(scratch);
    FileState now = *file;
    Str text;
    if (!file_refresh(&now, err))
        return false;
    /* A link that is replaced loses nothing of the file that it leads to. */
    return S_ISLNK(now.info.st_mode) || (file_text(scratch, &now, &text, err) &&
                                         text_check_unchanged(text, read, file->path, err));
}

bool file_remove_unchanged(Task *task, const char *path, Str read, Error *err) {
    FileState file;
    if (!file_observe(task->arena, path, LINK_TARGET, &file, err))
        return false;
    SCOPED(fd_close) UNUSED int turn = folder_take_turn(file.folder, ".");
    return file_check_unchanged(&file, read, err) && file_ensure_absent(task, path, err);
}
