#include "base/draft.h"

#include "base/path.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

void draft_pick_name(char name[static 32]) {
    uint64_t random;
    arc4random_buf(&random, sizeof random);
    snprintf(name, 32, ".muster-%016" PRIx64 "~", random);
}

/* Takes over the descriptor `folder`. */
static bool start(Draft *draft, int folder, const char *path, Error *err) {
    *draft = (Draft){.fd = -1, .folder = folder, .path = path};
    if (folder < 0)
        return fail_errno(err, "cannot write %s", path);
    /* A file without a name gets one through /proc, which a chroot may lack. */
    if (access("/proc/self/fd", X_OK) == 0)
        draft->fd = openat(folder, ".", O_TMPFILE | O_RDWR | O_CLOEXEC, 0600);
    if (draft->fd >= 0)
        return true;
    draft_pick_name(draft->temporary);
    draft->fd = openat(folder, draft->temporary, O_CREAT | O_EXCL | O_RDWR | O_CLOEXEC, 0600);
    if (draft->fd >= 0)
        return true;
    draft->temporary[0] = '\0';
    return fail_errno(err, "cannot write %s", path);
}

bool draft_open(Draft *draft, const char *path, Error *err) {
    SCRATCH(scratch);
    const char *parent = path_parent(scratch, path);
    return start(draft, open(*parent ? parent : ".", O_PATH | O_DIRECTORY | O_CLOEXEC), path, err);
}

bool draft_open_in(Draft *draft, int folder, const char *path, Error *err) {
    return start(draft, fcntl(folder, F_DUPFD_CLOEXEC, 0), path, err);
}

static bool link_as(const Draft *draft, const char *name) {
    char self[32];
    snprintf(self, sizeof self, "/proc/self/fd/%d", draft->fd);
    return linkat(AT_FDCWD, self, draft->folder, name, AT_SYMLINK_FOLLOW) == 0;
}

bool draft_sync(Draft *draft, Error *err) {
    if (!draft->hurried && fsync(draft->fd) < 0 && errno != EINVAL)
        return fail_errno(err, "cannot write %s", draft->path);
    draft->hurried = true;
    return true;
}

bool draft_publish(Draft *draft, Error *err) {
    const char *name = path_name(draft->path);
    bool nameless = !draft->temporary[0];
    if (nameless && link_as(draft, name))
        return true;
    /* The old content is given up only once the new is on the disk. */
    if (!draft_sync(draft, err))
        return false;
    if (nameless)
        draft_pick_name(draft->temporary);
    if ((nameless && !link_as(draft, draft->temporary)) ||
        renameat(draft->folder, draft->temporary, draft->folder, name) < 0)
        return fail_errno(err, "cannot replace %s", draft->path);
    draft->temporary[0] = '\0';
    return true;
}

void draft_discard(Draft *draft) {
    int code = errno;
    if (draft->temporary[0])
        unlinkat(draft->folder, draft->temporary, 0);
    draft->temporary[0] = '\0';
    fd_close(&draft->fd);
    fd_close(&draft->folder);
    errno = code;
}

bool file_publish(const char *path, Str text, mode_t mode, Error *err) {
    SCOPED(draft_discard) Draft draft = DRAFT_NONE;
    if (!draft_open(&draft, path, err) || !fd_write_all(draft.fd, text, path, err))
        return false;
    if (fchmod(draft.fd, mode) < 0)
        return fail_errno(err, "cannot set the mode of %s", path);
    return draft_publish(&draft, err);
}

bool fd_copy(int from, int to, const char *name, Error *err) {
    char block[64 * 1024];
    off_t offset = 0;
    for (ssize_t count; (count = pread(from, block, sizeof block, offset)) != 0;) {
        if (count < 0 && errno == EINTR)
            continue;
        if (count < 0)
            return fail_errno(err, "cannot read the content for %s", name);
        if (!fd_write_all(to, (Str){block, (size_t)count}, name, err))
            return false;
        offset += count;
    }
    return true;
}
