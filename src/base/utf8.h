/* Stepping through UTF-8. Text may hold any bytes: as in Python's "surrogateescape", an invalid
 * byte reads as U+DC80..U+DCFF and is written back as that byte. */
#pragma once

#include "base/buf.h"

/* Takes one code point off `*rest`, which must not be empty. */
uint32_t utf8_next(Str *rest);
void utf8_add(Buf *out, uint32_t code);
/* Adds "\uXXXX", or two of them for a code point that needs a surrogate pair. */
void utf16_add_escape(Buf *out, uint32_t code);
size_t utf8_length(Str text);
/* The first `size` bytes, without a character that they would cut in two. */
Str utf8_head(Str text, size_t size);
/* NUL-terminated. */
Str utf8_reversed(Arena *arena, Str text);
bool utf8_is_valid(Str text);
/* With U+FFFD in place of each invalid byte. NUL-terminated. */
Str utf8_mended(Arena *arena, Str text);
/* Python's str.isprintable(), for one code point. */
bool utf8_is_printable(uint32_t code);

static inline bool utf8_is_stray_byte(uint32_t code) {
    return code >= 0xDC80 && code <= 0xDCFF;
}

static inline Str utf8_skip_bom(Str text) {
    str_take_prefix(&text, S("\xEF\xBB\xBF"));
    return text;
}
