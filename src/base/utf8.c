#include "base/utf8.h"

#include <utf8proc.h>

uint32_t utf8_next(Str *rest) {
    const uint8_t *bytes = (const uint8_t *)rest->ptr;
    int32_t code = bytes[0];
    utf8proc_ssize_t size =
        code < 0x80 ? 1 : utf8proc_iterate(bytes, (utf8proc_ssize_t)rest->len, &code);
    *rest = str_skip(*rest, size > 0 ? (size_t)size : 1);
    return size > 0 ? (uint32_t)code : 0xDC00U + bytes[0];
}

void utf8_add(Buf *out, uint32_t code) {
    if (code < 0x80 || utf8_is_stray_byte(code))
        buf_add_char(out, (char)(code & 0xFF));
    else
        out->len += (size_t)utf8proc_encode_char((int32_t)code, (uint8_t *)buf_reserve(out, 4));
}

void utf16_add_escape(Buf *out, uint32_t code) {
    if (code < 0x10000)
        buf_format(out, "\\u%04x", code);
    else
        buf_format(out, "\\u%04x\\u%04x", 0xD800 + ((code - 0x10000) >> 10),
                   0xDC00 + (code & 0x3FF));
}

size_t utf8_length(Str text) {
    size_t length = 0;
    for (; text.len; length++)
        utf8_next(&text);
    return length;
}

Str utf8_head(Str text, size_t size) {
    while (size && size < text.len && (text.ptr[size] & 0xC0) == 0x80)
        size--;
    return str_slice(text, 0, size);
}

bool utf8_is_valid(Str text) {
    while (text.len)
        if (utf8_is_stray_byte(utf8_next(&text)))
            return false;
    return true;
}

Str utf8_mended(Arena *arena, Str text) {
    Buf mended = {.arena = arena};
    while (text.len) {
        uint32_t code = utf8_next(&text);
        utf8_add(&mended, utf8_is_stray_byte(code) ? 0xFFFD : code);
    }
    return buf_str(&mended);
}

Str utf8_reversed(Arena *arena, Str text) {
    char *reversed = arena_alloc(arena, text.len + 1, 1);
    for (Str rest = text; rest.len;) {
        const char *start = rest.ptr;
        utf8_next(&rest);
        memcpy(reversed + rest.len, start, (size_t)(rest.ptr - start));
    }
    return (Str){reversed, text.len};
}

bool utf8_is_printable(uint32_t code) {
    if (code < 0x80)
        return code >= ' ' && code < 0x7F;
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    /* The separators and the "other" categories come last, but for the unassigned. */
    return category != UTF8PROC_CATEGORY_CN && category < UTF8PROC_CATEGORY_ZS;
}
