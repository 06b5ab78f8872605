/* Hexadecimal, Base64 and percent escapes. Results are NUL-terminated. */
#pragma once

#include "base/buf.h"

/* 0 to 15, or -1 for anything but a hexadecimal digit. */
int hex_digit_value(char digit);
Str hex_encode(Arena *arena, Str data);
MUST_USE bool hex_decode(Arena *arena, Str text, Str *data);
Str base64_encode(Arena *arena, Str data);
/* In lines of 76 digits, as MIME has them. */
Str base64_encode_lines(Arena *arena, Str data, const char *line_end);
/* Skips characters outside the alphabet, as Python does. False if the padding is wrong. */
MUST_USE bool base64_decode(Arena *arena, Str text, Str *data);
/* Escapes text for the path of a URL, or for a name or a value in its query. */
void percent_encode(Buf *out, Str text, bool in_query);
/* Adds to the query of a URL or a path, unless `value` is absent. */
void query_add(Buf *url, const char *name, Str value);
/* Escapes all but ASCII letters, digits, "_.-~" and the bytes of `kept`. */
void percent_encode_except(Buf *out, Str text, Str kept);
/* A malformed escape stays as it is written, and makes the result false. */
bool percent_decode(Buf *out, Str text);

enum { UUID_SIZE = 16 };

/* Spells UUID_SIZE bytes as a UUID of RFC 4122 with that version. */
Str uuid_encode(Arena *arena, const void *bytes, uint8_t version);
