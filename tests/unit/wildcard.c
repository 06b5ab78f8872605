#include "unit.h"

#include "base/wildcard.h"

#include <stdlib.h>

static Str random_text(Arena *arena, const char *letters, unsigned *seed) {
    Buf text = {.arena = arena};
    for (int length = rand_r(seed) % 6; length > 0; length--)
        buf_add_char(&text, letters[rand_r(seed) % strlen(letters)]);
    return buf_str(&text);
}

/* Empty braces match nothing more, but keep a pattern from counting as plain. */
UNIT(wildcard_matches_plain_patterns_as_any_other) {
    unsigned seed = 1;
    for (int round = 0; round < 20000; round++) {
        Str pattern = random_text(arena, "aab*{,}", &seed),
            text = random_text(arena, "aab,", &seed);
        Str general = str_format(arena, "{}%s", pattern.ptr);
        assert_int_equal(wildcard_match(pattern, text), wildcard_match(general, text));
    }
}
