/* A file that is written out of sight and then takes its name in one step, so that a reader, a
 * kill or a full disk finds the old file or the new one, whole. Until then it has mode 0600 and,
 * where the file system allows, no name at all. */
#pragma once

#include "base/file.h"

typedef struct {
    int fd; /* open for reading and writing */
    int folder;
    const char *path;   /* what it will be called; must outlive the draft */
    char temporary[32]; /* its name meanwhile, or "" */
    bool hurried;       /* do not wait for the disk before replacing a file */
} Draft;

/* `SCOPED(draft_discard) Draft draft = DRAFT_NONE;` */
#define DRAFT_NONE ((Draft){.fd = -1, .folder = -1})

MUST_USE bool draft_open(Draft *draft, const char *path, Error *err);
/* The same, where `folder` is an open descriptor of the folder of `path`. */
MUST_USE bool draft_open_in(Draft *draft, int folder, const char *path, Error *err);
/* Waits for the disk now, so that publishing need not. */
MUST_USE bool draft_sync(Draft *draft, Error *err);
/* Replaces whatever has that name; a link is replaced, not followed. After a failure errno says
 * why. */
MUST_USE bool draft_publish(Draft *draft, Error *err);
/* Closes the draft, and removes it if it was not published. */
void draft_discard(Draft *draft);

/* All of the above for a text. */
MUST_USE bool file_publish(const char *path, Str text, mode_t mode, Error *err);

/* Fills `name` with a hidden name that nobody can guess. */
void draft_pick_name(char name[static 32]);
/* Appends the whole of the file `from` to `to`, in constant memory. `name` is that of `to`. */
MUST_USE bool fd_copy(int from, int to, const char *name, Error *err);
