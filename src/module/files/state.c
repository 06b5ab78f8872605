#include "module/files/state.h"

#include "base/accounts.h"
#include "base/interrupt.h"
#include "base/path.h"
#include "module/files/selinux.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

enum { LINK_LIMIT = 40 };

typedef struct {
    Arena *arena;
    FileState *file; /* what the walk has reached */
    int links_left;
} Walk;

static bool walk_path(Walk *walk, const char *path, LinkMeaning links, Error *err);

static bool is_trusted(uid_t owner) {
    return owner == 0 || owner == geteuid();
}

static bool could_be_planted(int folder, const struct stat *link) {
    struct stat info;
    return !is_trusted(link->st_uid) && (fstat(folder, &info) < 0 || !is_trusted(info.st_uid) ||
                                         (info.st_mode & (S_IWGRP | S_IWOTH)));
}

/* What is missing belongs to whoever owns its folder. */
static bool belongs_to(const FileState *file, uid_t owner) {
    struct stat info = file->info;
    return (file->exists || fstat(file->folder, &info) == 0) && info.st_uid == owner;
}

bool link_read(Arena *arena, int folder, const char *name, const char **target) {
    char text[PATH_MAX];
    ssize_t length = readlinkat(folder, name, text, sizeof text);
    if (length >= 0)
        *target = str_to_c(arena, (Str){text, (size_t)length});
    return length >= 0;
}

static bool follow_link(Walk *walk, Error *err) {
    FileState *file = walk->file;
    const char *link_path = file->real, *target;
    /* Its owner and its text must come from one and the same link. */
    SCOPED(fd_close) int link = openat(file->folder, file->name, O_PATH | O_NOFOLLOW | O_CLOEXEC);
    struct stat info;
    errno = ELOOP;
    if (walk->links_left-- == 0 || fstat(link, &info) < 0 ||
        !link_read(walk->arena, link, "", &target))
        return fail_errno(err, "cannot follow the link %s", link_path);
    bool suspect = could_be_planted(file->folder, &info);
    file->real = path_parent(walk->arena, link_path);
    if (!walk_path(walk, target, LINK_TARGET, err))
        return false;
    if (suspect && !belongs_to(file, info.st_uid))
        file->planted = link_path;
    return true;
}

static bool is_missing(int code) {
    return code == ENOENT || code == ENOTDIR;
}

static bool try_to_enter(FileState *file, const char *name) {
    int inner = openat(file->folder, name, O_PATH | O_NOFOLLOW | O_DIRECTORY | O_CLOEXEC);
    if (inner < 0)
        return false;
    fd_close(&file->folder);
    file->folder = inner;
    return true;
}

static bool enter(Walk *walk, const char *name, Error *err) {
    FileState *file = walk->file;
    if (try_to_enter(file, name))
        return true;
    if (!is_missing(errno))
        return fail_errno(err, "cannot look at %s", file->path);
    fd_close(&file->folder);
    return true;
}

static void name_next(Walk *walk, Str name) {
    FileState *file = walk->file;
    file->name = str_to_c(walk->arena, name);
    file->real = path_join(walk->arena, file->real, file->name);
    if (file->name[0] == '.')
        file->real = path_normalize(walk->arena, file->real);
}

static bool look(Walk *walk, LinkMeaning links, Error *err) {
    return file_refresh(walk->file, err) &&
           (links == LINK_ITSELF || !S_ISLNK(walk->file->info.st_mode) || follow_link(walk, err));
}

/* Most names on the way are plain folders, which need no look. */
static bool pass_through(Walk *walk, Error *err) {
    FileState *file = walk->file;
    return file->folder < 0 || try_to_enter(file, file->name) ||
           (look(walk, LINK_TARGET, err) && (file->folder < 0 || enter(walk, file->name, err)));
}

/* Starts in `file->folder`, whose path is `file->real`. */
static bool walk_path(Walk *walk, const char *path, LinkMeaning links, Error *err) {
    FileState *file = walk->file;
    if (path[0] == '/') {
        file->real = "/";
        if (!enter(walk, "/", err))
            return false;
    }
    for (;;) {
        path += strspn(path, "/");
        Str name = {path, strcspn(path, "/")};
        path += name.len;
        name_next(walk, name.len ? name : S("."));
        if (!path[strspn(path, "/")])
            return look(walk, links, err);
        if (!pass_through(walk, err))
            return false;
    }
}

bool file_observe(Arena *arena, const char *path, LinkMeaning links, FileState *file, Error *err) {
    *file = (FileState){.path = path, .real = path, .name = path, .folder = -1};
    if (!path[0])
        return true;
    if (path[0] != '/') {
        file->real = path_absolute(arena, ".");
        file->folder = open(".", O_PATH | O_CLOEXEC);
    }
    Walk walk = {.arena = arena, .file = file, .links_left = LINK_LIMIT};
    bool found = walk_path(&walk, path, links, err);
    int *folder = arena_one(arena, int);
    *folder = file->folder;
    fd_close_with(arena, folder);
    return found;
}

bool file_refresh(FileState *file, Error *err) {
    file->exists = file->folder >= 0 &&
                   fstatat(file->folder, file->name, &file->info, AT_SYMLINK_NOFOLLOW) == 0;
    if (file->exists)
        return true;
    file->info = (struct stat){0};
    return file->folder < 0 || is_missing(errno) ||
           fail_errno(err, "cannot look at %s", file->path);
}

int file_open(const FileState *file, int flags, Error *err) {
    /* Opening a device or a pipe can block, or start something. */
    if (file->exists && !S_ISREG(file->info.st_mode) && !S_ISDIR(file->info.st_mode)) {
        error_set(err, ERROR_GENERAL, (Pos){0}, "%s is not a regular file", file->path);
        return -1;
    }
    errno = ENOENT;
    int fd = file->folder < 0 ? -1
                              : openat(file->folder, file->name,
                                       flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    if (fd < 0)
        error_set_errno(err, "cannot open %s", file->path);
    return fd;
}

const char *file_pinned_path(Arena *arena, const FileState *file) {
    return str_format(arena, "/proc/self/fd/%d/%s", file->folder, file->name).ptr;
}

bool file_text(Arena *arena, const FileState *file, Str *text, Error *err) {
    *text = S("");
    if (!file->exists || strcmp(file->real, "/dev/null") == 0)
        return true;
    SCOPED(fd_close) int fd = file_open(file, O_RDONLY, err);
    return fd >= 0 && fd_read_all(arena, fd, file->path, text, err);
}

bool file_link_target(Arena *arena, const FileState *link, const char **target, Error *err) {
    return link_read(arena, link->folder, link->name, target) ||
           fail_errno(err, "cannot read the link %s", link->path);
}

bool file_may_change(const FileState *file, Error *err) {
    return !file->planted ||
           fail(err,
                "refusing to change %s: the link %s belongs to another user, and leads to "
                "something that is not theirs; name the real path if that is meant",
                file->path, file->planted);
}

bool folder_open(const FileState *state, Folder *folder, Error *err) {
    *folder = (Folder){.state = state, .fd = -1};
    if (S_ISDIR(state->info.st_mode))
        folder->fd = file_open(state, O_PATH | O_DIRECTORY, err);
    return folder->fd >= 0 || !S_ISDIR(state->info.st_mode);
}

void folder_close(Folder *folder) {
    fd_close(&folder->fd);
}

bool folder_names(Arena *arena, const Folder *folder, StrList *names, Error *err) {
    *names = (StrList){0};
    return folder->fd < 0 || folder_list_at(arena, folder->fd, ".", names, err) ||
           fail_errno(err, "cannot list %s", folder->state->path);
}

bool folder_child(Arena *arena, const Folder *folder, const char *name, FileState *child,
                  Error *err) {
    *child = (FileState){
        .path = path_join(arena, folder->state->path, name),
        .real = path_join(arena, folder->state->real, name),
        .folder = folder->fd,
        .name = name,
        .planted = folder->state->planted,
    };
    return file_refresh(child, err);
}

bool folder_visit(const FileState *state, FileVisitor visit, void *context, Error *err) {
    SCRATCH(scratch);
    SCOPED(folder_close) Folder folder = FOLDER_NONE;
    StrList names;
    if (!folder_open(state, &folder, err) || !folder_names(scratch, &folder, &names, err))
        return false;
    for (size_t i = 0; i < names.count; i++) {
        FileState child;
        if (!deadline_check(0, err) ||
            !folder_child(scratch, &folder, names.items[i].ptr, &child, err) ||
            (child.exists && !visit(context, &child, err)))
            return false;
    }
    return true;
}

const char *file_state_name(const FileState *file) {
    if (!file->exists)
        return "absent";
    if (S_ISLNK(file->info.st_mode))
        return "link";
    if (S_ISDIR(file->info.st_mode))
        return "directory";
    return file->info.st_nlink > 1 ? "hard" : "file";
}

void task_describe_file(Task *task, const char *path) {
    Arena *arena = task->arena;
    FileState file = {.exists = true};
    if (lstat(path, &file.info) < 0)
        return;
    const UserAccount *user = user_by_id(arena, file.info.st_uid);
    const GroupAccount *group = group_by_id(arena, file.info.st_gid);
    task_set_int(task, "uid", file.info.st_uid);
    task_set_int(task, "gid", file.info.st_gid);
    task_set_string(task, "owner",
                    user ? user->name : str_format(arena, "%u", file.info.st_uid).ptr);
    task_set_string(task, "group",
                    group ? group->name : str_format(arena, "%u", file.info.st_gid).ptr);
    task_set(task, "mode", value_format(arena, "0%03o", file.info.st_mode & ALLPERMS));
    task_set_string(task, "state", file_state_name(&file));
    task_set_int(task, "size", file.info.st_size);
    const char *label = selinux_label(arena, path);
    if (label)
        task_set_string(task, "secontext", label);
}
