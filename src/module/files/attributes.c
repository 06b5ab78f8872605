#include "module/files/attributes.h"

#include "base/accounts.h"
#include "module/files/mode.h"
#include "module/files/selinux.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/fs.h>
#include <linux/limits.h>
#include <sys/ioctl.h>
#include <sys/xattr.h>
#include <unistd.h>

const ArgSpec file_attribute_args[] = {
    ARG_ANY(FileAttributes, mode, .help = "Permissions, in octal (`'0644'`) or as in `u=rw,g+r`."),
    ARG_STR(FileAttributes, owner, .help = "The user who owns it, by name or number."),
    ARG_STR(FileAttributes, group, .help = "Its group, by name or number."),
    ARG_STR(FileAttributes, attributes, .aliases = WORDS("attr"),
            .help = "Flags as chattr takes them, such as `+i`."),
    ARG_STR(FileAttributes, seuser, .help = "The user in its SELinux label, or `_default`."),
    ARG_STR(FileAttributes, serole, .help = "The role in its SELinux label, or `_default`."),
    ARG_STR(FileAttributes, setype, .help = "The type in its SELinux label, or `_default`."),
    ARG_STR(FileAttributes, selevel, .help = "The level in its SELinux label, or `_default`."),
    ARG_MAYBE(FileAttributes, unsafe_writes,
              .help = "Write in place if the file cannot be replaced in one step."),
    {0},
};

enum { LOCKING_FLAGS = FS_IMMUTABLE_FL | FS_APPEND_FL };

/* In check mode, an account that an earlier task would have made. */
#define FUTURE_ID ((uid_t)-1)

typedef struct {
    uid_t uid;
    gid_t gid;
    mode_t mode;
    unsigned flags;    /* read only where they matter */
    const char *label; /* likewise */
} Metadata;

static bool resolve_id(Task *task, const char *name, bool is_group, uid_t *id, Error *err) {
    int64_t number;
    if (!name)
        return true;
    if (str_to_int(str_from(name), 10, &number) && number >= 0 && number < FUTURE_ID) {
        *id = (uid_t)number;
        return true;
    }
    const UserAccount *user = is_group ? NULL : user_by_name(task->arena, name);
    const GroupAccount *group = is_group ? group_by_name(task->arena, name) : NULL;
    *id = user ? user->uid : group ? group->gid : FUTURE_ID;
    if (user || group)
        return true;
    const char *kind = is_group ? "group" : "user";
    if (!task_in_check_mode(task))
        return fail(err, "%s failed: failed to look up %s %s", is_group ? "chgrp" : "chown", kind,
                    name);
    task_warn(task, "failed to look up %s %s. Create %s up to this point in real play", kind, name,
              kind);
    return true;
}

static bool resolve_name(Task *task, const char **name, bool is_group, Error *err) {
    uid_t id = FUTURE_ID;
    if (!resolve_id(task, *name, is_group, &id, err))
        return false;
    if (id != FUTURE_ID)
        *name = str_format(task->arena, "%u", id).ptr;
    return true;
}

bool file_attributes_resolve(Task *task, FileAttributes *attributes, Error *err) {
    return resolve_name(task, &attributes->owner, false, err) &&
           resolve_name(task, &attributes->group, true, err);
}

bool file_mode_resolve(Task *task, const Value *mode, mode_t current, mode_t *out, Error *err) {
    if (mode_apply(mode, current, out, err))
        return true;
    Str text = value_text(mode);
    if (text.ptr)
        task_set(task, "details",
                 value_format(task->arena, "bad symbolic permission for mode: %s", text.ptr));
    return false;
}

static bool can_have_flags(const FileState *file) {
    return S_ISREG(file->info.st_mode) || S_ISDIR(file->info.st_mode);
}

static unsigned flags_of(int fd) {
    unsigned flags = 0;
    return ioctl(fd, FS_IOC_GETFLAGS, &flags) == 0 ? flags : 0;
}

static bool observe(Arena *arena, const FileState *file, const FileAttributes *attributes,
                    Metadata *now, Error *err) {
    *now = (Metadata){file->info.st_uid, file->info.st_gid, file->info.st_mode & ALLPERMS};
    if (attributes->seuser || attributes->serole || attributes->setype || attributes->selevel)
        now->label = selinux_label(arena, file->real);
    if (!attributes->attributes || !can_have_flags(file))
        return true;
    SCOPED(fd_close) int fd = file_open(file, O_RDONLY, err);
    now->flags = flags_of(fd);
    return fd >= 0;
}

/* Changes `metadata` from what the file has to what it should have. */
static bool decide(Task *task, const FileState *file, const FileAttributes *attributes,
                   Metadata *metadata, Error *err) {
    Metadata old = *metadata;
    if (!resolve_id(task, attributes->owner, false, &metadata->uid, err) ||
        !resolve_id(task, attributes->group, true, &metadata->gid, err))
        return false;
    mode_t type = file->info.st_mode & S_IFMT;
    /* The kernel takes these from a file that changes hands. */
    if ((metadata->uid != old.uid || metadata->gid != old.gid) && !S_ISDIR(type))
        metadata->mode &= ~(mode_t)(old.mode & S_IXGRP ? S_ISUID | S_ISGID : S_ISUID);
    if (attributes->mode &&
        !file_mode_resolve(task, attributes->mode, type | metadata->mode, &metadata->mode, err))
        return false;
    if (S_ISLNK(type))
        metadata->mode = old.mode;
    if (old.label)
        metadata->label = selinux_relabel(
            task->arena, file->real, old.label,
            WORDS(attributes->seuser, attributes->serole, attributes->setype, attributes->selevel));
    return !attributes->attributes || (file->exists && !can_have_flags(file)) ||
           inode_flags_apply(attributes->attributes, old.flags, &metadata->flags, err);
}

static bool same_label(const Metadata *a, const Metadata *b) {
    return str_equal(str_from(a->label), str_from(b->label));
}

static bool same_owners(const Metadata *a, const Metadata *b) {
    return a->uid == b->uid && a->gid == b->gid;
}

static bool same_metadata(const Metadata *a, const Metadata *b) {
    return same_owners(a, b) && a->mode == b->mode && a->flags == b->flags && same_label(a, b);
}

static Value *new_diff_side(Arena *arena, const char *path) {
    Value *side = map_new(arena);
    map_set(arena, side, "path", value_c_string(arena, path));
    return side;
}

Value *file_diff_entry(Arena *arena, const char *path, const char *field, const Value *before,
                       const Value *after) {
    Value *old = new_diff_side(arena, path), *new = new_diff_side(arena, path);
    map_set(arena, old, field, before);
    map_set(arena, new, field, after);
    return diff_entry_new(arena, old, new);
}

void task_change_file(Task *task, const char *path, const char *field, const char *before,
                      const char *after) {
    task_changed(task);
    if (task->diff_mode)
        task_diff_entry(task, file_diff_entry(task->arena, path, field,
                                              value_c_string(task->arena, before),
                                              value_c_string(task->arena, after)));
}

/* The fields in which `shown` differs from `other`. */
static const Value *diff_side(Arena *arena, const char *path, const FileAttributes *attributes,
                              const Metadata *shown, const Metadata *other) {
    Value *side = new_diff_side(arena, path);
    if (shown->uid != other->uid)
        map_set(arena, side, "owner",
                shown->uid == FUTURE_ID ? value_c_string(arena, attributes->owner)
                                        : value_int(arena, shown->uid));
    if (shown->gid != other->gid)
        map_set(arena, side, "group",
                shown->gid == FUTURE_ID ? value_c_string(arena, attributes->group)
                                        : value_int(arena, shown->gid));
    if (shown->mode != other->mode)
        map_set(arena, side, "mode", value_format(arena, "0%03o", shown->mode));
    if (shown->flags != other->flags)
        map_set(arena, side, "attributes",
                value_borrow(arena, inode_flags_text(arena, shown->flags)));
    if (!same_label(shown, other))
        map_set(arena, side, "secontext", value_c_string(arena, shown->label));
    return side;
}

static void show_change(Task *task, const char *path, const FileAttributes *attributes,
                        const Metadata *now, const Metadata *wanted) {
    if (!task->diff_mode || same_metadata(now, wanted))
        return;
    const Value *before = diff_side(task->arena, path, attributes, now, wanted);
    const Value *after = diff_side(task->arena, path, attributes, wanted, now);
    task_diff_entry(task, diff_entry_new(task->arena, before, after));
}

static bool set_flags(const FileState *file, unsigned flags, Error *err) {
    SCOPED(fd_close) int fd = file_open(file, O_RDONLY, err);
    return fd >= 0 && (ioctl(fd, FS_IOC_SETFLAGS, &flags) == 0 ||
                       fail_errno(err, "chattr failed: %s", file->path));
}

static bool set_mode(const FileState *file, mode_t mode, Error *err) {
    if (fchmodat(file->folder, file->name, mode, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    /* The C library needs /proc for that call. */
    SCOPED(fd_close) int fd = errno == EOPNOTSUPP ? file_open(file, O_RDONLY, err) : -1;
    return (fd >= 0 && fchmod(fd, mode) == 0) || fail_errno(err, "chmod failed: %s", file->path);
}

static bool set_owners(const FileState *file, const Metadata *now, const Metadata *wanted,
                       Error *err) {
    uid_t uid = wanted->uid == now->uid ? (uid_t)-1 : wanted->uid;
    /* The new owners never get permissions that only the old ones had. */
    if ((now->mode & ~wanted->mode) && !set_mode(file, now->mode & wanted->mode, err))
        return false;
    return fchownat(file->folder, file->name, uid, wanted->gid, AT_SYMLINK_NOFOLLOW) == 0 ||
           fail_errno(err, "%s failed: %s", wanted->uid == now->uid ? "chgrp" : "chown",
                      file->path);
}

static bool set_label(Arena *arena, const FileState *file, const char *label, Error *err) {
    const char *pinned = file_pinned_path(arena, file);
    /* A file system that is labelled as a whole when it is mounted cannot do it. */
    return lsetxattr(pinned, SELINUX_ATTRIBUTE, label, strlen(label) + 1, 0) == 0 ||
           errno == EOPNOTSUPP || fail_errno(err, "invalid selinux context %s", label);
}

static bool act(Arena *arena, const FileState *file, const Metadata *now, const Metadata *wanted,
                Error *err) {
    bool flags_differ = now->flags != wanted->flags, locking = wanted->flags & LOCKING_FLAGS;
    bool owners_differ = !same_owners(now, wanted);
    if (flags_differ && !locking && !set_flags(file, wanted->flags, err))
        return false;
    if (!same_label(now, wanted) && !set_label(arena, file, wanted->label, err))
        return false;
    if (owners_differ && !set_owners(file, now, wanted, err))
        return false;
    if ((now->mode != wanted->mode || (owners_differ && (wanted->mode & (S_ISUID | S_ISGID)))) &&
        !set_mode(file, wanted->mode, err))
        return false;
    return !(flags_differ && locking) || set_flags(file, wanted->flags, err);
}

static bool ensure(Task *task, FileState *file, const FileAttributes *attributes, bool with_diff,
                   Error *err) {
    if (!attributes || !file->exists)
        return true;
    Metadata now;
    if (!observe(task->arena, file, attributes, &now, err))
        return false;
    Metadata wanted = now;
    if (!decide(task, file, attributes, &wanted, err))
        return false;
    if (same_metadata(&now, &wanted))
        return true;
    if (!file_may_change(file, err) ||
        (!task_in_check_mode(task) &&
         !(act(task->arena, file, &now, &wanted, err) && file_refresh(file, err))))
        return false;
    if (with_diff)
        show_change(task, file->path, attributes, &now, &wanted);
    task_changed(task);
    return true;
}

bool file_ensure_attributes(Task *task, FileState *file, const FileAttributes *attributes,
                            Error *err) {
    return ensure(task, file, attributes, true, err);
}

bool file_init_attributes(Task *task, FileState *file, const FileAttributes *attributes,
                          Error *err) {
    return task_in_check_mode(task) || ensure(task, file, attributes, false, err);
}

static bool copy_extended_attributes(const FileState *file, int from, int to, Error *err) {
    char names[XATTR_LIST_MAX], data[XATTR_SIZE_MAX];
    /* The draft may have inherited one from its folder that the old file does not have. */
    fremovexattr(to, "system.posix_acl_access");
    ssize_t length = flistxattr(from, names, sizeof names);
    for (const char *name = names; name - names < length; name += strlen(name) + 1) {
        /* These two vouch for the old content. */
        if (str_is_one_of(str_from(name), WORDS("security.ima", "security.evm")))
            continue;
        ssize_t size = fgetxattr(from, name, data, sizeof data);
        if (size >= 0 && fsetxattr(to, name, data, (size_t)size, 0) < 0 && errno != EPERM &&
            errno != EACCES && errno != EOPNOTSUPP)
            return fail_errno(err, "cannot keep the attribute %s of %s", name, file->path);
    }
    return true;
}

/* What a user may not read or set is not kept, as with any editor. */
static bool keep_extras(const FileState *file, int draft, Error *err) {
    Error ignored = {.arena = err->arena};
    SCOPED(fd_close) int old = file_open(file, O_RDONLY, &ignored);
    if (old < 0)
        return true;
    unsigned has = flags_of(draft), kept = flags_of(old) & FS_FL_USER_MODIFIABLE & ~LOCKING_FLAGS;
    if (kept & ~has)
        ioctl(draft, FS_IOC_SETFLAGS, &(unsigned){has | kept});
    return copy_extended_attributes(file, old, draft, err);
}

static bool dress(const FileState *file, int fd, const FileAttributes *attributes,
                  const Metadata *wanted, Error *err) {
    /* Only root can keep another user's file theirs. */
    if (fchown(fd, wanted->uid, wanted->gid) < 0) {
        if (attributes->owner && wanted->uid != geteuid())
            return fail_errno(err, "chown failed: %s", file->path);
        if (fchown(fd, (uid_t)-1, wanted->gid) < 0 && attributes->group)
            return fail_errno(err, "chgrp failed: %s", file->path);
    }
    if (S_ISREG(file->info.st_mode) && !keep_extras(file, fd, err))
        return false;
    if (wanted->label &&
        fsetxattr(fd, SELINUX_ATTRIBUTE, wanted->label, strlen(wanted->label) + 1, 0) < 0 &&
        errno == EINVAL)
        return fail_errno(err, "invalid selinux context %s", wanted->label);
    return fchmod(fd, wanted->mode) == 0 || (errno == EPERM && !attributes->mode) ||
           fail_errno(err, "chmod failed: %s", file->path);
}

bool file_dress_draft(Task *task, const FileState *file, int fd, const FileAttributes *attributes,
                      Error *err) {
    static const FileAttributes no_demands;
    attributes = attributes ? attributes : &no_demands;
    bool is_new = !S_ISREG(file->info.st_mode);
    FileState model = *file;
    Metadata now = {.mode = DEFFILEMODE & ~mode_umask()};
    if (is_new) {
        model.exists = false;
        if (!task_in_check_mode(task) && fstat(fd, &model.info) < 0)
            return fail_errno(err, "cannot write %s", file->path);
        model.info.st_mode = 0;
        now.uid = model.info.st_uid;
        now.gid = model.info.st_gid;
        now.label = selinux_default_label(task->arena, file->real);
    } else if (!observe(task->arena, file, attributes, &now, err)) {
        return false;
    }
    Metadata wanted = now;
    if (!decide(task, &model, attributes, &wanted, err))
        return false;
    if (!is_new)
        show_change(task, file->path, attributes, &now, &wanted);
    return task_in_check_mode(task) || dress(&model, fd, attributes, &wanted, err);
}
