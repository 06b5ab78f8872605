/* Reading files and folders, and writing to descriptors. */
#pragma once

#include "base/error.h"

#include <sys/types.h>

enum { FILE_READ_LIMIT = 1 << 30 };

/* For `SCOPED(fd_close) int fd = ...`. Ignores -1, leaves -1 and keeps errno. */
void fd_close(int *fd);
/* Closes `*fd` when the arena ends. */
void fd_close_with(Arena *arena, int *fd);

/* The text is NUL-terminated. After a failure errno says why. */
MUST_USE bool file_read(Arena *arena, const char *path, Str *text, Error *err);
/* The same, but absent if the file cannot be read. */
Str file_read_optional(Arena *arena, const char *path);
/* Shows a large file without copying it, until `arena` ends. The text is not NUL-terminated.
 * Only for files that their writers replace and never truncate. */
MUST_USE bool file_map(Arena *arena, const char *path, Str *text, Error *err);
MUST_USE bool fd_read_all(Arena *arena, int fd, const char *name, Str *text, Error *err);
MUST_USE bool fd_write_all(int fd, Str text, const char *name, Error *err);

/* These follow links. */
bool file_exists(const char *path);
bool file_is_regular(const char *path);
bool file_is_folder(const char *path);
bool folder_is_world_writable(const char *path);

bool file_is_link(const char *path);

/* The NUL-terminated names in a folder, sorted, without "." and "..". */
MUST_USE bool folder_list(Arena *arena, const char *path, StrList *names, Error *err);
/* The same, but empty if the folder cannot be read. */
StrList folder_list_optional(Arena *arena, const char *path);
/* $TMPDIR, or /tmp. */
const char *temporary_folder(void);
/* With all in it, as far as that is possible. It follows no link and enters no mount. */
void folder_remove(const char *path);
/* A new private folder, which is removed with all in it when `arena` ends. */
MUST_USE bool folder_make_temporary(Arena *arena, const char **path, Error *err);
MUST_USE bool folder_make_temporary_in(Arena *arena, const char *parent, const char **path,
                                       Error *err);
MUST_USE bool folder_list_at(Arena *arena, int start, const char *path, StrList *names, Error *err);
/* Like `mkdir -p`. */
MUST_USE bool folder_make(const char *path, mode_t mode, Error *err);
