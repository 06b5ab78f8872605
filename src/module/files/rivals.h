/* Two plays, or two hosts that delegate to one, may edit a file at once. The later one finds that
 * the text which it read is gone, and fails with ERROR_CONFLICT, on which its module starts again.
 */
#pragma once

#include "module/files/state.h"

/* Keeps other agents from that last look and write until the result is closed. Any user can lock a
 * folder, so after some seconds it gives -1 and the work goes on. */
int folder_take_turn(int start, const char *path);
MUST_USE bool text_check_unchanged(Str now, Str read, const char *name, Error *err);
/* Passes if `read` is absent. */
MUST_USE bool file_check_unchanged(const FileState *file, Str read, Error *err);
/* For an edit that leaves nothing of the file. */
MUST_USE bool file_remove_unchanged(Task *task, const char *path, Str read, Error *err);
