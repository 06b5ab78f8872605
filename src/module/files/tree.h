/* Folders and links, and removing things. Functions that take the task obey check mode, mark it
 * as changed and add to its diff. `attributes` may be NULL. */
#pragma once

#include "module/files/attributes.h"

/* Like `mkdir -p`, for a folder that was observed to be missing. It, and each one above it that is
 * made, gets the attributes. */
MUST_USE bool file_make_folder(Task *task, FileState *folder, const FileAttributes *attributes,
                               Error *err);
/* Makes the folders above a file that is about to be written, if they are missing. */
MUST_USE bool file_make_parents(Task *task, FileState *file, const FileAttributes *attributes,
                                Error *err);

/* Makes `file`, observed as LINK_ITSELF, a symbolic link. It replaces in one step whatever is
 * there, except for a folder that is not empty. */
MUST_USE bool file_ensure_link(Task *task, FileState *file, const char *target, Error *err);
/* The same for a hard link to `original`. */
MUST_USE bool file_ensure_hard_link(Task *task, FileState *file, const FileState *original,
                                    Error *err);

/* Removes a file, a link itself, or a folder with all that it holds. */
MUST_USE bool file_ensure_absent(Task *task, const char *path, Error *err);
