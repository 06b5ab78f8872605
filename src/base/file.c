#include "base/file.h"

#include "base/path.h"
#include "base/rehearsal.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

void fd_close(int *fd) {
    int code = errno;
    if (*fd >= 0)
        close(*fd);
    *fd = -1;
    errno = code;
}

static void close_deferred(void *fd) {
    fd_close(fd);
}

void fd_close_with(Arena *arena, int *fd) {
    arena_defer(arena, close_deferred, fd);
}

static bool fail_too_large(const char *name, Error *err) {
    errno = EFBIG;
    return fail(err, "cannot read %s: it is larger than %d MiB", name, FILE_READ_LIMIT >> 20);
}

bool fd_read_all(Arena *arena, int fd, const char *name, Str *text, Error *err) {
    struct stat info;
    size_t expected = fstat(fd, &info) == 0 && info.st_size > 0 ? (size_t)info.st_size : 4095;
    if (expected > FILE_READ_LIMIT)
        return fail_too_large(name, err);
    Buf all = {.arena = arena};
    buf_reserve(&all, expected + 1);
    while (all.len <= FILE_READ_LIMIT) {
        char *end = buf_reserve(&all, 1);
        ssize_t count = read(fd, end, all.capacity - all.len - 1);
        if (count == 0) {
            *text = buf_str(&all);
            return true;
        }
        if (count > 0)
            all.len += (size_t)count;
        else if (errno != EINTR)
            return fail_errno(err, "cannot read %s", name);
    }
    return fail_too_large(name, err);
}

bool file_read(Arena *arena, const char *path, Str *text, Error *err) {
    if (!rehearsal_forbid_reading(path, err))
        return false;
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (fd < 0)
        return fail_errno(err, "cannot read %s", path);
    return fd_read_all(arena, fd, path, text, err);
}

Str file_read_optional(Arena *arena, const char *path) {
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    Str text;
    return fd >= 0 && fd_read_all(arena, fd, path, &text, &(Error){.arena = arena}) ? text
                                                                                    : (Str){0};
}

static void unmap(void *mapping) {
    const Str *text = mapping;
    munmap((void *)text->ptr, text->len);
}

bool file_map(Arena *arena, const char *path, Str *text, Error *err) {
    SCOPED(fd_close) int fd = open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    struct stat info;
    if (fd < 0 || fstat(fd, &info) < 0)
        return fail_errno(err, "cannot read %s", path);
    *text = S("");
    if (info.st_size == 0)
        return true;
    Str *mapping = arena_one(arena, Str);
    mapping->len = (size_t)info.st_size;
    mapping->ptr = mmap(NULL, mapping->len, PROT_READ, MAP_PRIVATE, fd, 0);
    if (mapping->ptr == MAP_FAILED)
        return fail_errno(err, "cannot read %s", path);
    arena_defer(arena, unmap, mapping);
    *text = *mapping;
    return true;
}

bool fd_write_all(int fd, Str text, const char *name, Error *err) {
    while (text.len) {
        ssize_t count = write(fd, text.ptr, text.len);
        if (count >= 0)
            text = str_skip(text, (size_t)count);
        else if (errno != EINTR)
            return fail_errno(err, "cannot write %s", name);
    }
    return true;
}

static mode_t file_type(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 ? info.st_mode & S_IFMT : 0;
}

bool file_exists(const char *path) {
    return file_type(path) != 0;
}

bool file_is_regular(const char *path) {
    return file_type(path) == S_IFREG;
}

bool file_is_folder(const char *path) {
    return file_type(path) == S_IFDIR;
}

bool folder_is_world_writable(const char *path) {
    struct stat info;
    return stat(path, &info) == 0 && info.st_mode & S_IWOTH;
}

bool file_is_link(const char *path) {
    struct stat info;
    return lstat(path, &info) == 0 && S_ISLNK(info.st_mode);
}

bool folder_list(Arena *arena, const char *path, StrList *names, Error *err) {
    return folder_list_at(arena, AT_FDCWD, path, names, err);
}

bool folder_list_at(Arena *arena, int start, const char *path, StrList *names, Error *err) {
    int fd = openat(start, path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
    DIR *folder = fd < 0 ? NULL : fdopendir(fd);
    if (!folder) {
        fd_close(&fd);
        return fail_errno(err, "cannot list %s", path);
    }
    *names = (StrList){0};
    for (const struct dirent *entry; (entry = readdir(folder));) {
        Str name = str_from(entry->d_name);
        if (!str_is(name, ".") && !str_is(name, ".."))
            vec_push(arena, names, str_copy(arena, name));
    }
    closedir(folder);
    strlist_sort(*names);
    return true;
}

StrList folder_list_optional(Arena *arena, const char *path) {
    StrList names;
    return folder_list(arena, path, &names, &(Error){.arena = arena}) ? names : (StrList){0};
}

const char *temporary_folder(void) {
    const char *folder = getenv("TMPDIR");
    return folder && file_is_folder(folder) ? folder : "/tmp";
}

static int remove_entry(const char *path, UNUSED const struct stat *info, UNUSED int kind,
                        UNUSED struct FTW *place) {
    remove(path);
    return 0;
}

void folder_remove(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static void remove_temporary(void *path) {
    folder_remove(path);
}

bool folder_make_temporary(Arena *arena, const char **path, Error *err) {
    return folder_make_temporary_in(arena, temporary_folder(), path, err);
}

bool folder_make_temporary_in(Arena *arena, const char *parent, const char **path, Error *err) {
    char *name = (char *)str_format(arena, "%s/muster-XXXXXX", parent).ptr;
    if (!mkdtemp(name))
        return fail_errno(err, "cannot create the folder %s", name);
    arena_defer(arena, remove_temporary, name);
    *path = name;
    return true;
}

bool folder_make(const char *path, mode_t mode, Error *err) {
    if (file_is_folder(path))
        return true;
    SCRATCH(scratch);
    const char *parent = path_parent(scratch, path);
    if (*parent && strcmp(parent, path) != 0 && !folder_make(parent, mode, err))
        return false;
    if (mkdir(path, mode) < 0 && !(errno == EEXIST && file_is_folder(path)))
        return fail_errno(err, "cannot create the folder %s", path);
    return true;
}
