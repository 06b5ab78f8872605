/* Unpacks an archive in two readings. The first checks all of it and compares it with the disk, so
 * a damaged or hostile archive changes nothing. The second writes what differs. */
#pragma once

#include "archive/reader.h"
#include "module/archives/selection.h"
#include "module/files/attributes.h"

enum { UNPACK_MEMBER_LIMIT = 2000000 };

typedef struct {
    ArchiveEntry entry; /* renamed; `original` is a safe path too */
    const char *path;   /* relative to the destination, without ".." */
    size_t position;    /* among all entries of the archive */
    FileAttributes attributes;
    bool implied;   /* a top folder that has no entry of its own */
    bool replaced;  /* a later entry has the same path */
    bool untouched; /* what is on the disk is to be left as it is */
    bool stale;     /* it must be written */
} Member;

typedef struct {
    Task *task;
    int archive;
    size_t chunk; /* bytes to read at a time */
    const FileState *destination;
    Selection selection;
    FileAttributes attributes;
    /* What the first reading finds. */
    Packing packing;
    VEC(Member) members;
    Value *index; /* from a path to the number of its last member */
} Unpacking;

/* Reads `listing` in place of the archive, unless it is NULL. */
MUST_USE bool unpack_survey(Unpacking *unpacking, const Value *listing, Error *err);
/* Otherwise at most attributes differ, and applying needs no archive. */
bool unpack_must_write(const Unpacking *unpacking);
/* Obeys check mode. Marks the task as changed, and lists what changes in its diff. */
MUST_USE bool unpack_apply(Unpacking *unpacking, Error *err);

/* Fails if a link on the disk leads the path out of the destination. Only where a folder belongs is
 * a link in the last part followed. */
MUST_USE bool unpack_observe(Arena *arena, const Unpacking *unpacking, const char *path,
                             bool is_folder, FileState *file, Error *err);

static inline bool member_is_folder(const Member *member) {
    return S_ISDIR(member->entry.info.st_mode);
}
