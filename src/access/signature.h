/* Bodies that are signed with a shared secret. */
#pragma once

#include "base/str.h"

#define SIGNATURE_HEADER "X-Hub-Signature-256"

/* The HMAC-SHA256, as bytes. */
Str signature_compute(Arena *arena, Str secret, Str text);
/* The value of SIGNATURE_HEADER: "sha256=" and that in hexadecimal. */
Str signature_of_body(Arena *arena, Str secret, Str body);
