/* Backslash escapes, as Python, Go and their kin write them. */
#pragma once

#include "base/buf.h"

/* These read what follows a backslash. Where they fail, they take nothing. */

/* From `fewest` to `most` digits that spell a code point. `base` is at most 16. */
MUST_USE bool escape_take_digits(Str *rest, int base, size_t fewest, size_t most, uint32_t *code);
/* "xHH", "uHHHH" or "UHHHHHHHH". */
MUST_USE bool escape_take_hex(Str *rest, uint32_t *code);
/* One of "abfnrtv", a backslash or a quote. */
MUST_USE bool escape_take_letter(Str *rest, uint32_t *code);
/* Adds what it means in a Python string, where an unknown escape stays as it is written. Fails
 * only for wrong hexadecimal digits. */
MUST_USE bool escape_take_python(Str *rest, Buf *out);

/* Adds the shortest of "\xHH", "\uHHHH" and "\UHHHHHHHH". */
void escape_add_hex(Buf *out, uint32_t code);
/* Adds a code point as Go writes it between two of `quote`. */
void escape_add_go(Buf *out, uint32_t code, char quote, bool only_ascii);
/* Adds `text` with its invalid bytes and its control characters, other than tab and newline,
 * written as "\u001b". */
void printable_add(Buf *out, Str text);
