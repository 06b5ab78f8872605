#include "base/charset.h"
#include "fuzz.h"
#include "module/files/mode.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    const Value *text = value_string(arena, input);
    mode_t mode;
    unsigned flags;
    if (mode_apply(text, 0644, &mode, err) && mode > 07777)
        __builtin_trap();
    if (inode_flags_apply(text->text.ptr, 0, &flags, err))
        inode_flags_text(arena, flags);
    for (const char *const *name = WORDS("utf-16", "utf-32", "cp1252"); *name; name++) {
        const Charset *charset;
        Str decoded, encoded;
        if (charset_find(arena, *name, &charset, err) &&
            charset_decode(arena, charset, text->text, &decoded, err) &&
            !charset_encode(arena, charset, decoded, &encoded, err))
            __builtin_trap();
    }
    return true;
}
