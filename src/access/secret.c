#include "access/secret.h"

#include "base/encoding.h"
#include "base/hash.h"

#include <ctype.h>
#include <openssl/crypto.h>
#include <unistd.h>

enum { SECRET_BYTES = 32 };

bool secret_new(Arena *arena, const char *prefix, Str *out, Error *err) {
    char bytes[SECRET_BYTES];
    if (getentropy(bytes, sizeof bytes) < 0)
        return fail_errno(err, "cannot get random bytes");
    *out = str_format(arena, "%s%s", prefix, hex_encode(arena, (Str){bytes, sizeof bytes}).ptr);
    return true;
}

bool secret_equal(Str first, Str second) {
    return first.len == second.len && CRYPTO_memcmp(first.ptr, second.ptr, first.len) == 0;
}

Str secret_derive(Arena *arena, const char *purpose, Str secret) {
    Hasher *hasher = hasher_new(arena, HASH_SHA256);
    hasher_add(hasher, str_from(purpose));
    hasher_add(hasher, secret);
    return base64url_encode(arena, hasher_finish(hasher));
}

Str base64url_encode(Arena *arena, Str data) {
    Str text = str_replace(arena, base64_encode(arena, data), S("="), S(""));
    return str_replace(arena, str_replace(arena, text, S("+"), S("-")), S("/"), S("_"));
}

bool base64url_decode(Arena *arena, Str text, Str *data) {
    Buf usual = {.arena = arena};
    while (text.len) {
        char digit = str_take_byte(&text);
        if (digit == '-' || digit == '_')
            buf_add_char(&usual, digit == '-' ? '+' : '/');
        else if (isalnum((unsigned char)digit))
            buf_add_char(&usual, digit);
        else
            return false;
    }
    buf_add_c(&usual, "==");
    return base64_decode(arena, buf_str(&usual), data);
}
