#include "module/system/access_list.h"

#include "base/accounts.h"

#include <endian.h>
#include <errno.h>
#include <linux/limits.h>
#include <linux/posix_acl_xattr.h>
#include <sys/xattr.h>

typedef struct posix_acl_xattr_header StoredHeader;
typedef struct posix_acl_xattr_entry StoredEntry;

static const char *attribute_name(bool inherited) {
    return inherited ? "system.posix_acl_default" : "system.posix_acl_access";
}

static bool is_named(unsigned tag) {
    return tag == ACL_USER || tag == ACL_GROUP;
}

bool access_list_read(Arena *arena, const FileState *file, bool inherited, AccessList *list,
                      Error *err) {
    *list = (AccessList){0};
    char data[XATTR_SIZE_MAX];
    ssize_t size =
        lgetxattr(file_pinned_path(arena, file), attribute_name(inherited), data, sizeof data);
    if (size < 0 && errno != ENODATA && errno != EOPNOTSUPP)
        return fail_errno(err, "cannot read the ACL of %s", file->path);
    StoredEntry stored;
    for (size_t at = sizeof(StoredHeader); (ssize_t)(at + sizeof stored) <= size;
         at += sizeof stored) {
        memcpy(&stored, data + at, sizeof stored);
        unsigned tag = le16toh(stored.e_tag);
        vec_push(
            arena, list,
            (AccessEntry){tag, is_named(tag) ? le32toh(stored.e_id) : 0, le16toh(stored.e_perm)});
    }
    if (list->count || inherited)
        return true;
    mode_t mode = file->info.st_mode;
    vec_push(arena, list, (AccessEntry){ACL_USER_OBJ, .rights = (mode & S_IRWXU) >> 6});
    vec_push(arena, list, (AccessEntry){ACL_GROUP_OBJ, .rights = (mode & S_IRWXG) >> 3});
    vec_push(arena, list, (AccessEntry){ACL_OTHER, .rights = mode & S_IRWXO});
    return true;
}

bool access_list_write(Arena *arena, const FileState *file, bool inherited, AccessList list,
                       Error *err) {
    Buf data = {.arena = arena};
    StoredHeader header = {htole32(POSIX_ACL_XATTR_VERSION)};
    buf_add(&data, (Str){(const char *)&header, sizeof header});
    for (size_t i = 0; i < list.count; i++) {
        AccessEntry entry = list.items[i];
        StoredEntry stored = {htole16((uint16_t)entry.tag), htole16((uint16_t)entry.rights),
                              htole32(entry.id)};
        buf_add(&data, (Str){(const char *)&stored, sizeof stored});
    }
    return lsetxattr(file_pinned_path(arena, file), attribute_name(inherited), data.ptr, data.len,
                     0) == 0 ||
           fail_errno(err, "cannot set the ACL of %s", file->path);
}

static AccessEntry *access_list_find(AccessList list, unsigned tag, uint32_t id) {
    for (size_t i = 0; i < list.count; i++)
        if (list.items[i].tag == tag && list.items[i].id == id)
            return &list.items[i];
    return NULL;
}

void access_list_remove(AccessList *list, AccessEntry entry) {
    size_t kept = 0;
    for (size_t i = 0; i < list->count; i++)
        if (list->items[i].tag != entry.tag || list->items[i].id != entry.id)
            list->items[kept++] = list->items[i];
    list->count = kept;
}

static bool comes_before(AccessEntry a, AccessEntry b) {
    return a.tag != b.tag ? a.tag < b.tag : a.id < b.id;
}

void access_list_put(Arena *arena, AccessList *list, AccessEntry entry) {
    access_list_remove(list, entry);
    size_t at = list->count;
    vec_push(arena, list, entry);
    for (; at && comes_before(entry, list->items[at - 1]); at--)
        list->items[at] = list->items[at - 1];
    list->items[at] = entry;
}

void access_list_mend_mask(Arena *arena, AccessList *list, bool widen) {
    bool has_mask = access_list_find(*list, ACL_MASK, 0), needs_mask = false;
    AccessEntry mask = {.tag = ACL_MASK};
    for (size_t i = 0; i < list->count; i++) {
        AccessEntry entry = list->items[i];
        needs_mask |= is_named(entry.tag);
        if (entry.tag == ACL_GROUP_OBJ || (widen && is_named(entry.tag)))
            mask.rights |= entry.rights;
    }
    if (has_mask ? widen : needs_mask)
        access_list_put(arena, list, mask);
}

bool access_list_equal(AccessList a, AccessList b) {
    return a.count == b.count &&
           (!a.count || memcmp(a.items, b.items, a.count * sizeof *a.items) == 0);
}

static const char *holder_name(Arena *arena, AccessEntry entry) {
    const UserAccount *user = entry.tag == ACL_USER ? user_by_id(arena, entry.id) : NULL;
    const GroupAccount *group = entry.tag == ACL_GROUP ? group_by_id(arena, entry.id) : NULL;
    if (user || group)
        return user ? user->name : group->name;
    return is_named(entry.tag) ? str_format(arena, "%u", entry.id).ptr : "";
}

static const char *tag_name(unsigned tag) {
    if (tag & (ACL_USER_OBJ | ACL_USER))
        return "user";
    if (tag & (ACL_GROUP_OBJ | ACL_GROUP))
        return "group";
    return tag == ACL_MASK ? "mask" : "other";
}

void access_list_describe(Arena *arena, AccessList list, const char *prefix, StrList *lines) {
    static const char *const letters[] = {"---", "--x", "-w-", "-wx", "r--", "r-x", "rw-", "rwx"};
    const AccessEntry *mask = access_list_find(list, ACL_MASK, 0);
    for (size_t i = 0; i < list.count; i++) {
        AccessEntry entry = list.items[i];
        unsigned rights = entry.rights % COUNT_OF(letters), effective = rights;
        if (mask && (is_named(entry.tag) || entry.tag == ACL_GROUP_OBJ))
            effective &= mask->rights;
        vec_push(arena, lines,
                 str_format(arena, "%s%s:%s:%s%s%s", prefix, tag_name(entry.tag),
                            holder_name(arena, entry), letters[rights],
                            effective == rights ? "" : "\t#effective:",
                            effective == rights ? "" : letters[effective]));
    }
}
