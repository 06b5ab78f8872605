/* White space and line ends in the files that people save. Text from a web page brings no-break
 * spaces, which Python and Go trim, and some spreadsheets end a line with a lone CR. */
#pragma once

#include "base/str.h"

/* Python's str.isspace(), for one code point. */
bool unicode_is_space(uint32_t code);
Str unicode_trim(Str text);
Str unicode_trim_start(Str text);
Str unicode_trim_end(Str text);
/* Like `str_next_line`, but a lone CR also ends a line. */
bool next_saved_line(Str *rest, Str *line);
