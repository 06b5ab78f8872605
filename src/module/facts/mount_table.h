/* The tables that list mounts: fstab, /proc/mounts and /proc/self/mountinfo. */
#pragma once

#include "base/str.h"

/* The columns of fstab and /proc/mounts. */
enum {
    MOUNT_DEVICE,
    MOUNT_POINT,
    MOUNT_TYPE,
    MOUNT_OPTIONS,
    MOUNT_DUMP,
    MOUNT_PASS,
    MOUNT_COLUMNS
};

/* A table writes a space as \040. The result is NUL-terminated. */
Str mount_unescape(Arena *arena, Str field);

typedef struct {
    Str device, point;
    Str root; /* the folder of the file system that shows there */
} ActiveMount;

typedef VEC(ActiveMount) ActiveMountList;

/* In the order of mounting, so the last one at a point is the one that shows. */
ActiveMountList active_mounts(Arena *arena);
