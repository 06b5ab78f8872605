#include "source/vault.h"
#include "fuzz.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    Buf vault = {.arena = arena};
    buf_add(&vault, S("$ANSIBLE_VAULT;1.1;AES256"));
    buf_add(&vault, text);
    if (vault_decrypt(arena, buf_str(&vault), S("password"), &text, err))
        abort();
    return true;
}
