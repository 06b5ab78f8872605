#include "access/signature.h"

#include "base/encoding.h"

#include <openssl/hmac.h>
#include <stdlib.h>

Str signature_compute(Arena *arena, Str secret, Str text) {
    unsigned char *digest = arena_bytes(arena, EVP_MAX_MD_SIZE);
    unsigned length;
    if (!HMAC(EVP_sha256(), secret.ptr, (int)secret.len, (const unsigned char *)text.ptr, text.len,
              digest, &length))
        abort(); /* out of memory */
    return (Str){(const char *)digest, length};
}

Str signature_of_body(Arena *arena, Str secret, Str body) {
    return str_format(arena, "sha256=%s",
                      hex_encode(arena, signature_compute(arena, secret, body)).ptr);
}
