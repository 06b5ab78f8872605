#include "source/vault.h"
#include "base/encoding.h"
#include "fuzz.h"

#include <stdlib.h>

static bool opens(Arena *arena, Str start, Str rest, Error *err) {
    Buf vault = {.arena = arena};
    buf_add(&vault, start);
    buf_add(&vault, rest);
    return vault_decrypt(arena, buf_str(&vault), S("password"), &rest, err);
}

static bool fuzz(Arena *arena, Str text, Error *err) {
    Str vault, plain;
    if (opens(arena, S("$ANSIBLE_VAULT;"), text, err) ||
        opens(arena, S("$ANSIBLE_VAULT;1.1;AES256\n"), hex_encode(arena, text), err))
        abort();
    if (!vault_encrypt(arena, text, (VaultSecret){.password = S("password")}, S("salt"), &vault,
                       err) ||
        !vault_decrypt(arena, vault, S("password"), &plain, err) || !str_equal(plain, text))
        abort();
    return true;
}
