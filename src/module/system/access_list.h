/* POSIX access control lists, as the kernel keeps them in extended attributes. */
#pragma once

#include "module/files/state.h"

#include <linux/posix_acl.h>

typedef struct {
    unsigned tag; /* ACL_USER_OBJ and so on */
    uint32_t id;  /* of an ACL_USER or ACL_GROUP; otherwise 0 */
    unsigned rights;
} AccessEntry;

/* Kept in the kernel's order. */
typedef VEC(AccessEntry) AccessList;

/* A file with no list of its own has the three entries of its mode. A folder's `inherited` list,
 * which new files in it get, may be empty. */
MUST_USE bool access_list_read(Arena *arena, const FileState *file, bool inherited,
                               AccessList *list, Error *err);
MUST_USE bool access_list_write(Arena *arena, const FileState *file, bool inherited,
                                AccessList list, Error *err);

void access_list_put(Arena *arena, AccessList *list, AccessEntry entry);
void access_list_remove(AccessList *list, AccessEntry entry);
/* Adds the mask that named entries need. With `widen`, a mask becomes the sum of their rights. */
void access_list_mend_mask(Arena *arena, AccessList *list, bool widen);
bool access_list_equal(AccessList a, AccessList b);
/* Appends lines like getfacl's. */
void access_list_describe(Arena *arena, AccessList list, const char *prefix, StrList *lines);
