#include "module/files/stat.h"

#include "base/accounts.h"
#include "base/hash.h"
#include "base/path.h"
#include "module/files/mode.h"
#include "module/files/selinux.h"
#include "module/files/state.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <unistd.h>

typedef struct {
    const char *path;
    bool follow, get_checksum, get_mime, get_attributes, get_selinux_context;
    int checksum_algorithm;
} Stat;

static const struct {
    const char *key;
    mode_t type;
    const char *mime;
} types[] = {
    {"isdir", S_IFDIR, "inode/directory"},   {"ischr", S_IFCHR, "inode/chardevice"},
    {"isblk", S_IFBLK, "inode/blockdevice"}, {"isreg", S_IFREG, "inode/x-empty"},
    {"isfifo", S_IFIFO, "inode/fifo"},       {"islnk", S_IFLNK, "inode/symlink"},
    {"issock", S_IFSOCK, "inode/socket"},
};

static const struct {
    const char *key;
    mode_t bit;
} permissions[] = {
    {"wusr", S_IWUSR}, {"rusr", S_IRUSR},  {"xusr", S_IXUSR},  {"wgrp", S_IWGRP},
    {"rgrp", S_IRGRP}, {"xgrp", S_IXGRP},  {"woth", S_IWOTH},  {"roth", S_IROTH},
    {"xoth", S_IXOTH}, {"isuid", S_ISUID}, {"isgid", S_ISGID},
};

Value *stat_describe(Arena *arena, const char *path, const struct stat *info) {
    Value *facts = map_new(arena);
    map_set(arena, facts, "path", value_c_string(arena, path));
    map_set(arena, facts, "mode", value_format(arena, "%04o", info->st_mode & ALLPERMS));
    for (size_t i = 0; i < COUNT_OF(types); i++)
        map_set(arena, facts, types[i].key, value_bool((info->st_mode & S_IFMT) == types[i].type));
    map_set(arena, facts, "uid", value_int(arena, info->st_uid));
    map_set(arena, facts, "gid", value_int(arena, info->st_gid));
    map_set(arena, facts, "size", value_int(arena, info->st_size));
    map_set(arena, facts, "inode", value_int(arena, (int64_t)info->st_ino));
    map_set(arena, facts, "dev", value_int(arena, (int64_t)info->st_dev));
    map_set(arena, facts, "nlink", value_int(arena, (int64_t)info->st_nlink));
    map_set(arena, facts, "atime", value_float(arena, timespec_seconds(info->st_atim)));
    map_set(arena, facts, "mtime", value_float(arena, timespec_seconds(info->st_mtim)));
    map_set(arena, facts, "ctime", value_float(arena, timespec_seconds(info->st_ctim)));
    for (size_t i = 0; i < COUNT_OF(permissions); i++)
        map_set(arena, facts, permissions[i].key, value_bool(info->st_mode & permissions[i].bit));
    return facts;
}

static void add_access(Arena *arena, Value *facts, const char *path, const struct stat *info) {
    map_set(arena, facts, "readable", value_bool(access(path, R_OK) == 0));
    map_set(arena, facts, "writeable", value_bool(access(path, W_OK) == 0));
    map_set(arena, facts, "executable", value_bool(access(path, X_OK) == 0));
    const UserAccount *user = user_by_id(arena, info->st_uid);
    if (user)
        map_set(arena, facts, "pw_name", value_c_string(arena, user->name));
    const GroupAccount *group = group_by_id(arena, info->st_gid);
    if (group)
        map_set(arena, facts, "gr_name", value_c_string(arena, group->name));
}

/* Only the content of a regular file needs the tool itself. */
static void add_mime(Arena *arena, Value *facts, const char *path) {
    Str type = S("unknown"), charset = type;
    const char *tool = process_find(arena, "file");
    struct stat info;
    Error ignored = {.arena = arena};
    Outcome said;
    if (tool && lstat(path, &info) == 0 && (!S_ISREG(info.st_mode) || !info.st_size)) {
        for (size_t i = 0; i < COUNT_OF(types); i++)
            if ((info.st_mode & S_IFMT) == types[i].type)
                type = str_from(types[i].mime);
        charset = S("binary");
    } else if (tool &&
               process_run(arena, &(Program){.argv = WORDS(tool, "--brief", "--mime", "--", path)},
                           &said, &ignored) &&
               str_contains(said.out, S("; charset="))) {
        str_cut(str_trim(said.out), S("; charset="), &type, &charset);
    }
    map_set(arena, facts, "mimetype", value_string(arena, type));
    map_set(arena, facts, "charset", value_string(arena, charset));
}

static void add_flags(Arena *arena, Value *facts, int fd) {
    unsigned long version = 0;
    unsigned flags = 0;
    bool known =
        ioctl(fd, FS_IOC_GETVERSION, &version) == 0 && ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0;
    Value *names = list_new(arena);
    for (const InodeFlag *flag = inode_flags; flag->letter; flag++)
        if ((flags & flag->bit) && flag->name)
            list_push(arena, names, value_c_string(arena, flag->name));
    map_set(arena, facts, "version", known ? value_format(arena, "%lu", version) : &value_null);
    map_set(arena, facts, "attributes", names);
    map_set(arena, facts, "attr_flags", value_borrow(arena, inode_flags_text(arena, flags)));
}

static void add_label(Arena *arena, Value *facts, const char *path) {
    const char *parts[LABEL_PARTS];
    selinux_split(arena, selinux_label(arena, path), parts);
    Value *list = list_new(arena);
    for (int i = 0; i < LABEL_PARTS; i++)
        list_push(arena, list, value_c_string(arena, parts[i]));
    map_set(arena, facts, "selinux_context", list);
}

static bool add_details(Arena *arena, Value *facts, const Stat *args, const struct stat *info,
                        Error *err) {
    const char *path = args->path, *target;
    map_update(arena, facts, stat_describe(arena, path, info));
    map_set(arena, facts, "blocks", value_int(arena, info->st_blocks));
    map_set(arena, facts, "block_size", value_int(arena, info->st_blksize));
    map_set(arena, facts, "device_type", value_int(arena, (int64_t)info->st_rdev));
    add_access(arena, facts, path, info);
    if (S_ISLNK(info->st_mode) && link_read(arena, AT_FDCWD, path, &target)) {
        map_set(arena, facts, "lnk_source", value_c_string(arena, path_real(arena, path)));
        map_set(arena, facts, "lnk_target", value_c_string(arena, target));
    }
    SCOPED(fd_close)
    int fd = S_ISREG(info->st_mode) || S_ISDIR(info->st_mode)
                 ? open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC)
                 : -1;
    if (args->get_checksum && S_ISREG(info->st_mode) && fd >= 0) {
        Str checksum;
        if (!hash_file(arena, args->checksum_algorithm, fd, path, &checksum, err))
            return false;
        map_set(arena, facts, "checksum", value_borrow(arena, checksum));
    }
    if (args->get_mime)
        add_mime(arena, facts, path);
    if (args->get_attributes)
        add_flags(arena, facts, fd);
    if (args->get_selinux_context)
        add_label(arena, facts, args->follow ? path_real(arena, path) : path);
    return true;
}

static bool stat_apply(Task *task, const void *parsed, Error *err) {
    const Stat *args = parsed;
    struct stat info;
    bool exists = fstatat(AT_FDCWD, args->path, &info, args->follow ? 0 : AT_SYMLINK_NOFOLLOW) == 0;
    if (!exists && errno != ENOENT)
        return fail(err, "%s", strerror(errno));
    Value *facts = map_new(task->arena);
    map_set(task->arena, facts, "exists", value_bool(exists));
    if (exists && !add_details(task->arena, facts, args, &info, err))
        return false;
    task_set(task, "stat", facts);
    return true;
}

MODULE(module_stat) = {
    .name = "stat",
    .summary = "Reports on a file, as `stat`.",
    .notes = "Where `file` is installed, it is started for the `mimetype` of a regular file that "
             "is not empty. With `get_mime: no`, no process ever starts.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(Stat, path, .required = true, .aliases = WORDS("dest", "name"),
                 .help = "The file."),
        ARG_BOOL(Stat, follow, .fallback = "no", .help = "Report on what a link leads to."),
        ARG_BOOL(Stat, get_checksum, .fallback = "yes", .help = "Give a regular file's checksum."),
        ARG_CHOICE(Stat, checksum_algorithm, .aliases = WORDS("checksum", "checksum_algo"),
                   .choices = hash_names, .fallback = "sha1", .help = "The kind of checksum."),
        ARG_BOOL(Stat, get_mime, .aliases = WORDS("mime", "mime_type", "mime-type"),
                 .fallback = "yes",
                 .help = "Give `mimetype` and `charset`, if `file` is installed."),
        ARG_BOOL(Stat, get_attributes, .aliases = WORDS("attr", "attributes"), .fallback = "yes",
                 .help = "Give the flags that lsattr shows."),
        ARG_BOOL(Stat, get_selinux_context, .fallback = "no",
                 .help = "Give the parts of its SELinux label.")),
    .args_size = sizeof(Stat),
    .apply = stat_apply,
};
