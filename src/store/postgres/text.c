#include "store/postgres/text.h"

#include "base/utf8.h"

enum { FIRST_ESCAPE = 0xF700, LAST_ESCAPE = 0xF7FF };

static bool is_escape(uint32_t code) {
    return code >= FIRST_ESCAPE && code <= LAST_ESCAPE;
}

static bool may_have_escapes(Str text) {
    return str_has_byte(text, '\xEF');
}

Str text_to_postgres(Arena *arena, Str text) {
    if (!may_have_escapes(text) && !str_has_byte(text, '\0') && utf8_is_valid(text))
        return text;
    Buf out = {.arena = arena};
    while (text.len) {
        Str character = text;
        uint32_t code = utf8_next(&text);
        character.len -= text.len;
        if (code && !is_escape(code) && !utf8_is_stray_byte(code))
            buf_add(&out, character);
        else
            while (character.len)
                utf8_add(&out, FIRST_ESCAPE + (uint8_t)str_take_byte(&character));
    }
    return buf_str(&out);
}

Str text_from_postgres(Arena *arena, Str text) {
    if (!may_have_escapes(text))
        return text;
    Buf out = {.arena = arena};
    while (text.len) {
        uint32_t code = utf8_next(&text);
        if (is_escape(code))
            buf_add_char(&out, (char)(code - FIRST_ESCAPE));
        else
            utf8_add(&out, code);
    }
    return buf_str(&out);
}
