/* Python's operations on Unicode text. Positions and widths count characters. */
#pragma once

#include "base/buf.h"

bool text_is_letter(uint32_t code);
bool text_is_decimal(uint32_t code);
bool text_is_digit(uint32_t code);
bool text_is_numeric(uint32_t code);
bool text_is_lower(uint32_t code);
bool text_is_upper(uint32_t code);
/* Whether it may stand in an identifier. */
bool text_is_word(uint32_t code);

/* These results are NUL-terminated. */
Str text_upper(Arena *arena, Str text);
Str text_lower(Arena *arena, Str text);
Str text_title(Arena *arena, Str text);
Str text_capitalize(Arena *arena, Str text);
Str text_swapcase(Arena *arena, Str text);
Str text_casefold(Arena *arena, Str text);
/* `align` is one of < > ^, or C for `str.center`, which leans the other way at odd widths. */
Str text_pad(Arena *arena, Str text, size_t width, char align, Str fill);

/* These results point into the text. */
Str text_slice(Str text, size_t from, size_t to);
StrList text_characters(Arena *arena, Str text);
StrList text_lines(Arena *arena, Str text, bool keep_ends);
/* An absent `characters` or `separator` stands for white space. */
Str text_strip_start(Str text, Str characters);
Str text_strip_end(Str text, Str characters);
Str text_strip(Str text, Str characters);
/* Each cuts at most `limit` times. The separator must not be empty. */
StrList text_split(Arena *arena, Str text, Str separator, size_t limit);
StrList text_split_from_end(Arena *arena, Str text, Str separator, size_t limit);
