/* Gives an existing account the home that useradd would have made. */
#include "base/draft.h"
#include "base/path.h"
#include "module/accounts/user.h"

#include <fcntl.h>
#include <limits.h>
#include <sys/stat.h>
#include <unistd.h>

static bool login_setting(Str settings, const char *key, int64_t *octal) {
    for (Str line, name, value; str_next_line(&settings, &line);)
        if (str_next_word(&line, &name) && str_is(name, key) && str_next_word(&line, &value))
            return str_to_int(value, 8, octal);
    return false;
}

static mode_t home_mode(Arena *arena) {
    Str settings = file_read_optional(arena, "/etc/login.defs");
    int64_t bits;
    if (login_setting(settings, "HOME_MODE", &bits))
        return (mode_t)bits & 07777;
    return login_setting(settings, "UMASK", &bits) ? 0777 & ~(mode_t)bits : 0755;
}

static bool hand_over(int fd, const UserAccount *owner, mode_t mode, const char *name, Error *err) {
    return (fchown(fd, owner->uid, owner->gid) == 0 && fchmod(fd, mode & 07777) == 0) ||
           fail_errno(err, "cannot give %s to %s", name, owner->name);
}

static bool copy_link(const char *source, int folder, const UserAccount *owner, Error *err) {
    char target[PATH_MAX] = "";
    const char *name = path_name(source);
    return (readlink(source, target, sizeof target - 1) > 0 &&
            symlinkat(target, folder, name) == 0 &&
            fchownat(folder, name, owner->uid, owner->gid, AT_SYMLINK_NOFOLLOW) == 0) ||
           fail_errno(err, "cannot copy %s", source);
}

static bool copy_file(const char *source, mode_t mode, int folder, const UserAccount *owner,
                      Error *err) {
    SCOPED(fd_close) int from = open(source, O_RDONLY | O_CLOEXEC);
    SCOPED(fd_close)
    int to = openat(folder, path_name(source), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (from < 0 || to < 0)
        return fail_errno(err, "cannot copy %s", source);
    return fd_copy(from, to, source, err) && hand_over(to, owner, mode, source, err);
}

/* The user gets each folder only once it is full, and so cannot plant a link in the way. */
static bool copy_folder(Arena *arena, const char *source, mode_t mode, int parent, const char *name,
                        const UserAccount *owner, Error *err) {
    if (mkdirat(parent, name, 0700) < 0)
        return fail_errno(err, "cannot create the folder %s", name);
    SCOPED(fd_close) int folder = openat(parent, name, O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder < 0)
        return fail_errno(err, "cannot open the folder %s", name);
    StrList names = folder_list_optional(arena, source);
    for (size_t i = 0; i < names.count; i++) {
        const char *entry = names.items[i].ptr, *path = path_join(arena, source, entry);
        struct stat info;
        if (lstat(path, &info) < 0)
            return fail_errno(err, "cannot copy %s", path);
        if ((S_ISDIR(info.st_mode) &&
             !copy_folder(arena, path, info.st_mode, folder, entry, owner, err)) ||
            (S_ISLNK(info.st_mode) && !copy_link(path, folder, owner, err)) ||
            (S_ISREG(info.st_mode) && !copy_file(path, info.st_mode, folder, owner, err)))
            return false;
    }
    return hand_over(folder, owner, mode, name, err);
}

bool user_ensure_home(Task *task, const User *user, const UserAccount *account, Error *err) {
    Arena *arena = task->arena;
    const char *home = path_normalize(arena, user->home ? user->home : account->home);
    bool would_move = user->move_home && strcmp(home, account->home) != 0 &&
                      file_exists(account->home) && task_in_check_mode(task);
    if (home[0] != '/' || would_move || file_exists(home))
        return true;
    task_diff_field(task, "home_exists", &value_false, &value_true);
    task_changed(task);
    const char *skeleton = user->skeleton ? user->skeleton : "/etc/skel";
    return task_in_check_mode(task) ||
           (folder_make(path_parent(arena, home), 0777, err) &&
            copy_folder(arena, skeleton, home_mode(arena), AT_FDCWD, home, account, err));
}
