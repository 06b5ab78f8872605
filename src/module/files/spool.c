/* Temporary files for content on its way. */
#include "base/path.h"
#include "module/files/content.h"

#include <fcntl.h>

#define SPOOL_NAME ".muster-spool"

bool file_open_spool(Task *task, const FileState *file, Draft *spool, Error *err) {
    Arena *arena = task->arena;
    const char *folder = S_ISDIR(file->info.st_mode) ? file->real : path_parent(arena, file->real);
    if (!task_in_check_mode(task) && !file->planted &&
        draft_open(spool, path_join(arena, folder, SPOOL_NAME), err))
        return true;
    draft_discard(spool);
    return draft_open(spool, path_join(arena, temporary_folder(), SPOOL_NAME), err);
}

bool file_receive(Task *task, size_t offer, const char *name, const char **path, Error *err) {
    const char *folder;
    if (!folder_make_temporary(task->arena, &folder, err))
        return false;
    *path = path_join(task->arena, folder, name);
    SCOPED(fd_close) int fd = open(*path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    return fd >= 0 ? task->courier->receive(task->courier, offer, fd, err)
                   : fail_errno(err, "cannot write %s", *path);
}
