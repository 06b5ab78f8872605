#include "server/identity/followed_file.h"

#include <sys/stat.h>

static FileVersion file_version(const char *path) {
    struct stat status;
    if (!path || stat(path, &status) < 0)
        return (FileVersion){0};
    return (FileVersion){(int64_t)status.st_ino, status.st_size, status.st_ctim.tv_sec,
                         status.st_ctim.tv_nsec};
}

bool followed_file_open(FollowedFile *file, Error *err) {
    pthread_mutex_init(&file->lock, NULL);
    file->version = file_version(file->path);
    return file->load(file, err);
}

void followed_file_refresh(FollowedFile *file) {
    if (!file->path)
        return;
    pthread_mutex_lock(&file->lock);
    FileVersion version = file_version(file->path);
    if (memcmp(&version, &file->version, sizeof version) != 0) {
        SCRATCH(scratch);
        Error err = {.arena = scratch};
        bool is_loaded = file->load(file, &err);
        if (!is_loaded)
            warning("the change to %s%s is ignored: %s", file->path,
                    err.pos.line ? str_format(scratch, ":%u", err.pos.line).ptr : "",
                    err.message.ptr);
        if (is_loaded || err.kind != ERROR_UNREACHABLE)
            file->version = version;
    }
    pthread_mutex_unlock(&file->lock);
}
