/* Random texts that prove something, and the encoding that they and JSON Web Tokens use. */
#pragma once

#include "base/error.h"

/* `prefix` and 256 random bits, safe in a URL and a cookie. NUL-terminated. */
MUST_USE bool secret_new(Arena *arena, const char *prefix, Str *out, Error *err);
/* In a time that does not tell where they differ. */
bool secret_equal(Str first, Str second);
/* The SHA-256 of `purpose` and `secret`, in base64url. It does not give the secret away. */
Str secret_derive(Arena *arena, const char *purpose, Str secret);

/* Without padding, as RFC 7515 has it. */
Str base64url_encode(Arena *arena, Str data);
MUST_USE bool base64url_decode(Arena *arena, Str text, Str *data);
