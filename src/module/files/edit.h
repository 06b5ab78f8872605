/* What the modules that edit a text file have in common. */
#pragma once

#include "base/charset.h"
#include "base/regex.h"
#include "module/files/content.h"

typedef struct {
    const char *path, *encoding;
    FileOptions options;
} EditArgs;

/* `path`, `encoding` and the file options, for ARG_GROUP. */
extern const ArgSpec edit_args[];

typedef struct {
    Task *task;
    const FileOptions *options;
    const Charset *charset; /* NULL for UTF-8 */
    FileState file;
    bool bare_header; /* its diff names the file without "(content)" */
    Str text;         /* empty if the file is missing */
    Str stored;       /* its bytes, before any decoding */
} Edit;

/* Reads the file. A missing one is no error, but a folder is. */
MUST_USE bool edit_open(Task *task, const EditArgs *args, LinkMeaning links, Edit *edit,
                        Error *err);
/* Makes every line end in "\n" alone, as Ansible does in most files that it edits. */
void edit_unify_line_ends(Edit *edit);
/* Fails as Ansible does for a missing file; `noun` starts the message. */
MUST_USE bool edit_fail_missing(const Edit *edit, const char *noun, Error *err);
/* Writes `text`, making missing folders. */
MUST_USE bool edit_write(Edit *edit, Str text, Error *err);
/* Writes `text` if it differs from what was read, and ensures the
 * attributes. `message` becomes the result's `msg` if the text changed. With no message, a missing
 * file is not created for an empty text. */
MUST_USE bool edit_save(Edit *edit, Str text, const char *message, Error *err);

/* A line without an end gets one if anything follows it. */
Str lines_join(Arena *arena, StrList lines);
/* The same, with `text` in place of `count` lines from number `at`. */
Str lines_splice(Arena *arena, StrList lines, size_t at, size_t count, Str text);
/* Without its "\n" or "\r\n". */
Str line_body(Str line);
