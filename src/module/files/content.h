/* What a file holds. These functions obey check mode, mark the task as changed and add to its
 * diff. A file is replaced in one step, and keeps its owner, mode and extended attributes.
 * `options` may be NULL. A backup's path is returned as `backup_file`. */
#pragma once

#include "base/draft.h"
#include "module/files/attributes.h"

typedef struct {
    FileAttributes attributes;
    bool backup;
    const char *validate;
    bool in_bulk; /* one of many: the draft does not wait for the disk */
} FileOptions;

/* The common file parameters with `backup` and `validate`, for ARG_GROUP. */
extern const ArgSpec file_option_args[];

typedef enum { CONTENT_TEXT, CONTENT_FILE, CONTENT_OFFER } ContentKind;

typedef struct {
    ContentKind kind;
    Str text;
    int fd;       /* CONTENT_FILE: an open regular file, read from its start */
    size_t offer; /* CONTENT_OFFER: its number in the request; it needs the next two */
    int64_t size;
    Str checksum;      /* SHA-1 in hexadecimal */
    bool trust_size;   /* an offer that arrives with that size is not hashed again */
    const char *label; /* what the diff calls it; NULL for the file's own path */
    Str basis;         /* for an edit: the file's bytes that it was made from; see rivals.h */
} Content;

/* The whole job for a text: observes `path`, following links, and ensures its content. */
MUST_USE bool file_ensure_text(Task *task, const char *path, Str text, const FileOptions *options,
                               Error *err);
/* Replaces the file if its content differs, and ensures its attributes. */
MUST_USE bool file_ensure_content(Task *task, FileState *file, Content *content,
                                  const FileOptions *options, Error *err);

/* The steps of the above, for a module that needs them apart. The first fills in the content's
 * size and checksum. */
MUST_USE bool content_measure(Arena *arena, Content *content, Error *err);
MUST_USE bool file_has_content(Arena *arena, const FileState *file, const Content *content,
                               bool *same, Error *err);
/* An offer that it had to fetch becomes a text. */
MUST_USE bool file_diff_content(Task *task, const FileState *file, Content *content, Error *err);
MUST_USE bool file_replace(Task *task, FileState *file, const Content *content,
                           const FileOptions *options, Error *err);

/* A draft that is never published, for content that may go to `file`. It is on that file's disk if
 * it can be, since the temporary folder is often small. */
MUST_USE bool file_open_spool(Task *task, const FileState *file, Draft *spool, Error *err);
/* Fetches an offer into a file called `name`, which is removed when the task ends. */
MUST_USE bool file_receive(Task *task, size_t offer, const char *name, const char **path,
                           Error *err);

/* Contents above this size are left out of a diff. */
enum { CONTENT_DIFF_LIMIT = 104448 };
