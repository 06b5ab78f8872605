#include "plan/executors/outside/masks.h"

#include "access/signature.h"
#include "base/cipher.h"
#include "base/encoding.h"

/* It is its own inverse. A key encrypts one text, so the counter may start at zero. */
static Str apply_cipher(Arena *arena, Str key, Str text) {
    static const uint8_t counter[CIPHER_BLOCK_SIZE];
    Buf out = {.arena = arena};
    cipher_apply(&out, (const uint8_t *)signature_compute(arena, key, S("masks")).ptr, counter,
                 text);
    return buf_str(&out);
}

static void collect(Arena *arena, Secrets *secrets, const Value *value, StrList *found) {
    for (size_t i = 0; i < list_count(value); i++)
        collect(arena, secrets, value->items[i], found);
    for (size_t i = 0; i < map_count(value); i++) {
        collect(arena, secrets, value->entries[i].key, found);
        collect(arena, secrets, value->entries[i].value, found);
    }
    secrets_find(secrets, arena, value_text(value), found);
}

Str masks_seal(Arena *arena, Secrets *secrets, const Value *given, Str key) {
    StrList found = {0};
    collect(arena, secrets, given, &found);
    for (size_t i = 0; i < found.count; i++)
        found.items[i] = base64_encode(arena, found.items[i]);
    return found.count
               ? base64_encode(arena, apply_cipher(arena, key, str_join(arena, found, S(" "))))
               : S("");
}

void masks_open(Secrets *secrets, Str sealed, Str key) {
    SCRATCH(scratch);
    Str bytes, secret;
    secrets_hide(secrets, key);
    if (!sealed.len || !base64_decode(scratch, sealed, &bytes))
        return;
    for (Str rest = apply_cipher(scratch, key, bytes), word; str_next_word(&rest, &word);)
        if (base64_decode(scratch, word, &secret))
            secrets_hide(secrets, secret);
}
