/* A worker keeps the groups, limits and environment that `become` gave it. Once the files that
 * those come from have changed, only a new worker is what a new task must be. */
#include "agent/agent.h"

#include "base/file.h"
#include "base/path.h"

#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

static const char *const system_files[] = {"/etc/environment",
                                           "/etc/default/locale",
                                           "/etc/sudoers",
                                           "/etc/sudoers.d",
                                           "/etc/security/limits.conf",
                                           "/etc/security/limits.d",
                                           "/etc/profile",
                                           "/etc/profile.d",
                                           NULL};
/* For `sudo -i` and `su -`. */
static const char *const home_files[] = {".profile", ".bash_profile", ".bashrc", NULL};
/* Root needs no groups, and would start anew after each account that it makes. */
static const char *const account_files[] = {"/etc/passwd", "/etc/group", NULL};

/* Says whether it is a folder. */
static bool add_file(Buf *stamp, const char *path) {
    struct stat info = {0};
    stat(path, &info);
    const int64_t marks[] = {(int64_t)info.st_ino, info.st_size, info.st_mtim.tv_sec,
                             info.st_mtim.tv_nsec};
    buf_add(stamp, (Str){(const char *)marks, sizeof marks});
    return S_ISDIR(info.st_mode);
}

static void add_files(Buf *stamp, const char *folder, const char *const *names) {
    for (; *names; names++) {
        const char *path = path_join(stamp->arena, folder, *names);
        /* A folder's time does not tell of a file that is written in place. */
        StrList inside =
            add_file(stamp, path) ? folder_list_optional(stamp->arena, path) : (StrList){0};
        for (size_t i = 0; i < inside.count; i++)
            add_file(stamp, path_join(stamp->arena, path, inside.items[i].ptr));
    }
}

Str session_stamp(Arena *arena) {
    Buf stamp = {.arena = arena};
    const char *home = getenv("HOME");
    add_files(&stamp, "", system_files);
    if (home)
        add_files(&stamp, home, home_files);
    if (geteuid() != 0)
        add_files(&stamp, "", account_files);
    return buf_str(&stamp);
}
