/* What a Job's Pod tells the operator, through its container's log. The action's own lines stand
 * there as they are. A note is a line of JSON behind a mark, and that mark appears nowhere else,
 * not even within a line, so no output can pass for a note wherever a reader starts. */
#pragma once

#include "value/value.h"

/* `lines` are whole. */
void report_add_log(Buf *out, Str lines);
/* `note` is a map with one of the keys log, publish, claim and result. */
void report_add_note(Buf *out, const Value *note);
/* NULL for a line of the log. */
const Value *report_read_note(Arena *arena, Str line);
