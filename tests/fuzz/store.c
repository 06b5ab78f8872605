#include "base/credentials.h"
#include "base/utf8.h"
#include "fuzz.h"
#include "store/postgres/text.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, UNUSED Error *err) {
    Str stored = text_to_postgres(arena, text);
    if (!utf8_is_valid(stored) || str_has_byte(stored, '\0') ||
        !str_equal(text_from_postgres(arena, stored), text) ||
        url_without_password(arena, text).len > text.len)
        abort();
    return true;
}
