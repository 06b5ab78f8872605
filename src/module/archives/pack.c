#include "module/archives/pack.h"

#include "base/accounts.h"
#include "base/interrupt.h"
#include "library/libarchive.h"
#include "module/files/state.h"

#include <fcntl.h>
#include <unistd.h>

enum { CHUNK = 128 << 10 };

typedef struct {
    Arena *arena;
    struct archive *handle;
    char *buffer;
    /* Those of the last file, which the next usually shares. */
    const UserAccount *user;
    const GroupAccount *group;
} Writer;

static void writer_close(Writer *writer) {
    if (writer->handle)
        libarchive.write_free(writer->handle);
}

static void header_free(struct archive_entry **header) {
    libarchive.entry_free(*header);
}

static bool check(const Writer *writer, la_ssize_t status, Error *err) {
    if (status >= 0 || status == ARCHIVE_WARN)
        return deadline_check(0, err);
    const char *cause = libarchive.error_string(writer->handle);
    /* This is all that it says of a failed write(). */
    if (str_is(str_from(cause), "Write error"))
        return fail_errno(err, "cannot write the archive");
    return fail(err, "cannot write the archive: %s", cause ? cause : "libarchive gives no reason");
}

static bool writer_open(Writer *writer, Packing packing, bool bare, int fd, Error *err) {
    if (!libarchive_load(err))
        return false;
    struct archive *handle = writer->handle = libarchive.write_new();
    if (!handle)
        return fail(err, "cannot start libarchive");
    if (packing == PACKING_ZIP)
        libarchive.write_set_format_zip(handle);
    else if (bare)
        libarchive.write_set_format_raw(handle);
    else
        libarchive.write_set_format_pax_restricted(handle);
    if (packing == PACKING_GZIP) {
        libarchive.write_add_filter_gzip(handle);
        libarchive.write_set_options(handle, "gzip:!timestamp");
    } else if (packing == PACKING_BZIP2) {
        libarchive.write_add_filter_bzip2(handle);
    } else if (packing == PACKING_XZ) {
        libarchive.write_add_filter_xz(handle);
    }
    return check(writer, libarchive.write_open_fd(handle, fd), err);
}

static bool write_header(Writer *writer, const PackedFile *file, Error *err) {
    SCOPED(header_free) struct archive_entry *header = libarchive.entry_new();
    const char *target;
    libarchive.entry_copy_stat(header, &file->info);
    libarchive.entry_unset_atime(header);
    libarchive.entry_unset_ctime(header);
    libarchive.entry_copy_pathname(header, file->name);
    if (S_ISLNK(file->info.st_mode)) {
        if (!link_read(writer->arena, AT_FDCWD, file->path, &target))
            return fail_errno(err, "cannot read the link %s", file->path);
        libarchive.entry_copy_symlink(header, target);
    }
    if (!writer->user || writer->user->uid != file->info.st_uid)
        writer->user = user_by_id(writer->arena, file->info.st_uid);
    if (!writer->group || writer->group->gid != file->info.st_gid)
        writer->group = group_by_id(writer->arena, file->info.st_gid);
    libarchive.entry_copy_uname(header, writer->user ? writer->user->name : NULL);
    libarchive.entry_copy_gname(header, writer->group ? writer->group->name : NULL);
    return check(writer, libarchive.write_header(writer->handle, header), err);
}

static bool write_content(Writer *writer, const PackedFile *file, Error *err) {
    SCOPED(fd_close) int fd = open(file->path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    struct stat opened;
    if (fd < 0 || fstat(fd, &opened) < 0)
        return fail_errno(err, "cannot read %s", file->path);
    if (!file_is_same(&opened, &file->info))
        return fail(err, "%s was replaced while the archive was being made", file->path);
    for (off_t left = file->info.st_size; left > 0;) {
        ssize_t count = read(fd, writer->buffer, (size_t)MIN(left, CHUNK));
        if (count < 0)
            return fail_errno(err, "cannot read %s", file->path);
        if (count == 0)
            return fail(err, "%s shrank while it was being read", file->path);
        if (!check(writer, libarchive.write_data(writer->handle, writer->buffer, (size_t)count),
                   err))
            return false;
        left -= count;
    }
    return true;
}

bool pack_files(PackedFiles files, Packing packing, bool bare, int fd, Error *err) {
    SCRATCH(scratch);
    SCOPED(writer_close) Writer writer = {.arena = scratch, .buffer = arena_bytes(scratch, CHUNK)};
    if (!writer_open(&writer, packing, bare, fd, err))
        return false;
    for (size_t i = 0; i < files.count; i++) {
        const PackedFile *file = &files.items[i];
        if (!write_header(&writer, file, err) ||
            (S_ISREG(file->info.st_mode) && !write_content(&writer, file, err)))
            return false;
    }
    return check(&writer, libarchive.write_close(writer.handle), err);
}
