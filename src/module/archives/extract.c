/* The second reading of an archive. */
#include "base/draft.h"
#include "module/archives/unpack.h"
#include "module/files/tree.h"

#include <fcntl.h>
#include <unistd.h>

typedef struct {
    Unpacking *unpacking;
    ArchiveReader reader; /* opened when the first file is needed */
    size_t position;      /* of its next entry */
    char *buffer;
    Buf changes;
} Extraction;

/* Each member is handled as a small task of its own, so that memory stays flat. */
typedef bool (*Step)(Extraction *extraction, Task *task, const Member *member, FileState *file,
                     Error *err);

static bool seek_entry(Extraction *extraction, Arena *arena, const Member *member, Error *err) {
    if (!extraction->reader.handle &&
        !archive_open_file(&extraction->reader, extraction->unpacking->archive, err))
        return false;
    for (ArchiveEntry entry; extraction->position <= member->position; extraction->position++) {
        if (!archive_next(arena, &extraction->reader, &entry, err))
            return false;
        if (!entry.name)
            return fail(err, "it changed while it was being read");
    }
    return true;
}

static bool set_time(const Extraction *extraction, const Member *member, const FileState *file,
                     Error *err) {
    struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, member->entry.info.st_mtim};
    return extraction->unpacking->selection.own_time ||
           utimensat(file->folder, file->name, times, AT_SYMLINK_NOFOLLOW) == 0 ||
           fail_errno(err, "cannot set the time of %s", file->path);
}

/* Runs of zeros become holes, so that a sparse file stays one. */
static bool copy_content(Extraction *extraction, int fd, const char *path, Error *err) {
    size_t chunk = extraction->unpacking->chunk;
    for (Str bytes;
         archive_read_bytes(&extraction->reader, extraction->buffer, chunk, &bytes, err);) {
        if (!bytes.len)
            return ftruncate(fd, lseek(fd, 0, SEEK_CUR)) == 0 ||
                   fail_errno(err, "cannot write %s", path);
        if (bytes.len == chunk && !bytes.ptr[0] &&
            memcmp(bytes.ptr, bytes.ptr + 1, bytes.len - 1) == 0)
            lseek(fd, (off_t)chunk, SEEK_CUR);
        else if (!fd_write_all(fd, bytes, path, err))
            return false;
    }
    return false;
}

static bool write_file(Extraction *extraction, Task *task, const Member *member, FileState *file,
                       Error *err) {
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    if (!seek_entry(extraction, task->arena, member, err) ||
        !draft_open_in(&draft, file->folder, file->real, err))
        return false;
    draft.hurried = true;
    /* It inherits nothing from the file that it replaces. */
    FileState fresh = *file;
    fresh.info = (struct stat){0};
    return copy_content(extraction, draft.fd, file->path, err) &&
           file_dress_draft(task, &fresh, draft.fd, &member->attributes, err) &&
           draft_publish(&draft, err);
}

/* A folder stays private until it is complete. */
static bool write_node(const Member *member, const FileState *file, Error *err) {
    const struct stat *info = &member->entry.info;
    if (member_is_folder(member) && S_ISDIR(file->info.st_mode))
        return true;
    if (file->exists && unlinkat(file->folder, file->name, 0) < 0)
        return fail_errno(err, "cannot replace %s", file->path);
    return (member_is_folder(member)
                ? mkdirat(file->folder, file->name, S_IRWXU)
                : mknodat(file->folder, file->name, info->st_mode & S_IFMT, info->st_rdev)) == 0 ||
           fail_errno(err, "cannot create %s", file->path);
}

static bool write_member(Extraction *extraction, Task *task, const Member *member, FileState *file,
                         Error *err) {
    const ArchiveEntry *entry = &member->entry;
    FileState original;
    if (!file_may_change(file, err) || !file_make_parents(task, file, NULL, err))
        return false;
    if (entry->original)
        return unpack_observe(task->arena, extraction->unpacking, entry->original, false, &original,
                              err) &&
               file_ensure_hard_link(task, file, &original, err);
    bool written = S_ISREG(entry->info.st_mode)   ? write_file(extraction, task, member, file, err)
                   : S_ISLNK(entry->info.st_mode) ? file_ensure_link(task, file, entry->target, err)
                                                  : write_node(member, file, err);
    return written && set_time(extraction, member, file, err) && file_refresh(file, err);
}

static bool place_member(Extraction *extraction, Task *task, const Member *member, FileState *file,
                         Error *err) {
    if (member->stale) {
        task_changed(task);
        if (task_in_check_mode(task))
            return true;
        if (!write_member(extraction, task, member, file, err))
            return false;
    }
    return member_is_folder(member) || member->entry.original ||
           file_ensure_attributes(task, file, &member->attributes, err);
}

/* Writing in a folder changes its time, and its mode may forbid writing. */
static bool finish_folder(Extraction *extraction, Task *task, const Member *member, FileState *file,
                          Error *err) {
    if (member->stale && !member->implied && !task_in_check_mode(task) &&
        !set_time(extraction, member, file, err))
        return false;
    return member->stale ? file_init_attributes(task, file, &member->attributes, err)
                         : file_ensure_attributes(task, file, &member->attributes, err);
}

static bool take_step(Extraction *extraction, Step step, const Member *member, Error *err) {
    if (member->replaced || member->untouched)
        return true;
    SCRATCH(scratch);
    Task *whole = extraction->unpacking->task;
    Task part = {
        .arena = scratch, .is_for_check = task_in_check_mode(whole), .result = map_new(scratch)};
    FileState file;
    if (!unpack_observe(scratch, extraction->unpacking, member->path, member_is_folder(member),
                        &file, err))
        return false;
    bool done = step(extraction, &part, member, &file, err);
    if (task_has_changed(&part))
        task_changed(whole);
    if (task_has_changed(&part) && whole->diff_mode && (step == place_member || !member->stale))
        buf_format(&extraction->changes, "%s %s\n", member->stale ? "write" : "attributes",
                   member->path);
    return done;
}

static bool take_steps(Extraction *extraction, Error *err) {
    const Member *members = extraction->unpacking->members.items;
    size_t count = extraction->unpacking->members.count;
    for (size_t i = 0; i < count; i++)
        if (!members[i].implied && !take_step(extraction, place_member, &members[i], err))
            return false;
    for (size_t i = count; i-- > 0;)
        if (member_is_folder(&members[i]) &&
            !take_step(extraction, finish_folder, &members[i], err))
            return false;
    return true;
}

bool unpack_apply(Unpacking *unpacking, Error *err) {
    Task *task = unpacking->task;
    Extraction extraction = {.unpacking = unpacking,
                             .buffer = arena_bytes(task->arena, unpacking->chunk),
                             .changes = {.arena = task->arena}};
    bool done = take_steps(&extraction, err);
    archive_close(&extraction.reader);
    if (extraction.changes.len)
        task_diff_prepared(task, buf_str(&extraction.changes));
    return done;
}
