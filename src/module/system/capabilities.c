#include "module/system/settings_file.h"

#include <endian.h>
#include <errno.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <sys/xattr.h>

#define ATTRIBUTE "security.capability"

/* In the order of the kernel's numbers. */
static const char *const names[] = {"chown",
                                    "dac_override",
                                    "dac_read_search",
                                    "fowner",
                                    "fsetid",
                                    "kill",
                                    "setgid",
                                    "setuid",
                                    "setpcap",
                                    "linux_immutable",
                                    "net_bind_service",
                                    "net_broadcast",
                                    "net_admin",
                                    "net_raw",
                                    "ipc_lock",
                                    "ipc_owner",
                                    "sys_module",
                                    "sys_rawio",
                                    "sys_chroot",
                                    "sys_ptrace",
                                    "sys_pacct",
                                    "sys_admin",
                                    "sys_boot",
                                    "sys_nice",
                                    "sys_resource",
                                    "sys_time",
                                    "sys_tty_config",
                                    "mknod",
                                    "lease",
                                    "audit_write",
                                    "audit_control",
                                    "setfcap",
                                    "mac_override",
                                    "mac_admin",
                                    "syslog",
                                    "wake_alarm",
                                    "block_suspend",
                                    "audit_read",
                                    "perfmon",
                                    "bpf",
                                    "checkpoint_restore",
                                    NULL};

enum { NAME_COUNT = COUNT_OF(names) - 1, WORD_BITS = 32 };

typedef struct {
    const char *path, *capability;
    int state;
} Capabilities;

/* One bit for each capability. */
typedef struct {
    uint64_t effective, inheritable, permitted;
} Sets;

static bool read_names(Arena *arena, Str text, uint64_t *chosen, Error *err) {
    StrList list = str_split(arena, str_ascii_lower(arena, text), S(","));
    for (size_t i = 0; i < list.count; i++) {
        Str name = list.items[i];
        int number = str_take_prefix(&name, S("cap_")) ? str_index_in(name, names) : -1;
        if (number < 0 && !str_is(list.items[i], "all"))
            return fail(err, "'%.*s' is not a capability", STR_ARG(list.items[i]));
        *chosen |= number < 0 ? (UINT64_C(1) << NAME_COUNT) - 1 : UINT64_C(1) << number;
    }
    return true;
}

/* Applies text such as "+ep" or "=eip-i". */
static bool apply_flags(const char *flags, uint64_t chosen, Sets *sets, Error *err) {
    bool raise = true;
    for (const char *at = flags; *at; at++) {
        uint64_t *set = *at == 'e'   ? &sets->effective
                        : *at == 'i' ? &sets->inheritable
                        : *at == 'p' ? &sets->permitted
                                     : NULL;
        if (set)
            *set = raise ? *set | chosen : *set & ~chosen;
        else if (strchr("=+-", *at))
            raise = *at != '-';
        else
            return fail(err, "'%s' is not an operator with some of the flags e, i and p", flags);
    }
    return true;
}

/* The named capabilities get just the given flags; the others stay as they are. */
static bool decide(Arena *arena, const Capabilities *wanted, Sets *sets, Error *err) {
    const char *text = str_to_c(arena, str_trim(str_from(wanted->capability)));
    const char *flags = text + strcspn(text, "=+-");
    uint64_t chosen = 0;
    if (!read_names(arena, (Str){text, (size_t)(flags - text)}, &chosen, err))
        return false;
    *sets =
        (Sets){sets->effective & ~chosen, sets->inheritable & ~chosen, sets->permitted & ~chosen};
    if (wanted->state == STATE_ABSENT)
        return true;
    if (!*flags)
        return fail(err, "Couldn't find operator (one of: ('=', '-', '+'))");
    return apply_flags(flags, chosen, sets, err) &&
           (!sets->effective || sets->effective == (sets->permitted | sets->inheritable) ||
            fail(err,
                 "Unable to set capabilities of %s: either all of a file's capabilities have "
                 "the flag e, each with p or i, or none has",
                 wanted->path));
}

static bool read_sets(int fd, const char *path, Sets *sets, Error *err) {
    struct vfs_ns_cap_data stored = {0};
    if (fgetxattr(fd, ATTRIBUTE, &stored, sizeof stored) < 0 && errno != ENODATA)
        return fail_errno(err, "Unable to get capabilities of %s", path);
    *sets = (Sets){0};
    for (size_t i = 0; i < COUNT_OF(stored.data); i++) {
        sets->permitted |= (uint64_t)le32toh(stored.data[i].permitted) << (i * WORD_BITS);
        sets->inheritable |= (uint64_t)le32toh(stored.data[i].inheritable) << (i * WORD_BITS);
    }
    if (le32toh(stored.magic_etc) & VFS_CAP_FLAGS_EFFECTIVE)
        sets->effective = sets->permitted | sets->inheritable;
    return true;
}

static bool write_sets(int fd, const char *path, Sets sets, Error *err) {
    struct vfs_cap_data stored = {
        .magic_etc = htole32(VFS_CAP_REVISION_2 | (sets.effective ? VFS_CAP_FLAGS_EFFECTIVE : 0))};
    for (size_t i = 0; i < COUNT_OF(stored.data); i++) {
        stored.data[i].permitted = htole32((uint32_t)(sets.permitted >> (i * WORD_BITS)));
        stored.data[i].inheritable = htole32((uint32_t)(sets.inheritable >> (i * WORD_BITS)));
    }
    int status = sets.permitted || sets.inheritable
                     ? fsetxattr(fd, ATTRIBUTE, &stored, sizeof stored, 0)
                     : fremovexattr(fd, ATTRIBUTE);
    return status == 0 || fail_errno(err, "Unable to set capabilities of %s", path);
}

static Str describe(Arena *arena, Sets sets) {
    Buf text = {.arena = arena};
    for (size_t i = 0; i < NAME_COUNT; i++)
        if ((sets.permitted | sets.inheritable) >> i & 1)
            buf_format(&text, "cap_%s=%s%s%s\n", names[i], sets.effective ? "e" : "",
                       sets.inheritable >> i & 1 ? "i" : "", sets.permitted >> i & 1 ? "p" : "");
    return buf_str(&text);
}

static bool capabilities_apply(Task *task, const void *args, Error *err) {
    const Capabilities *wanted = args;
    Arena *arena = task->arena;
    FileState file;
    if (!file_observe(arena, wanted->path, LINK_ITSELF, &file, err))
        return false;
    SCOPED(fd_close) int fd = file_open(&file, O_RDONLY, err);
    if (fd < 0)
        return fail_context(err, "Unable to get capabilities");
    Sets old;
    if (!read_sets(fd, wanted->path, &old, err))
        return false;
    Sets sets = old;
    if (!decide(arena, wanted, &sets, err))
        return false;
    task_set_string(task, "state", presence_name(wanted->state));
    if (memcmp(&old, &sets, sizeof sets) == 0)
        return true;
    if (!file_may_change(&file, err) ||
        (!task_in_check_mode(task) && !write_sets(fd, wanted->path, sets, err)))
        return false;
    task_diff_text(task, wanted->path, describe(arena, old), describe(arena, sets));
    task_set_string(task, "msg", "capabilities changed");
    task_set_string(task, "stdout", "");
    task_changed(task);
    return true;
}

MODULE(module_capabilities) = {
    .name = "community.general.capabilities",
    .summary = "Gives a program a Linux capability, or takes it away.",
    .notes = "The host needs no setcap. As with that tool, `path` cannot be a link.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STR(Capabilities, path, .required = true, .aliases = WORDS("key"),
                         .help = "The program's file."),
                 ARG_STR(Capabilities, capability, .required = true, .aliases = WORDS("cap"),
                         .help = "Such as cap_net_raw+ep; to remove one, its name is enough."),
                 ARG_PRESENCE(Capabilities, "Whether the file has it.")),
    .args_size = sizeof(Capabilities),
    .apply = capabilities_apply,
};
