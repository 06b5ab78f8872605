#include "base/space.h"

#include "base/utf8.h"

#include <utf8proc.h>

bool unicode_is_space(uint32_t code) {
    if (code < 0x80)
        return (code >= '\t' && code <= '\r') || (code >= 0x1C && code <= ' ');
    utf8proc_category_t category = utf8proc_category((utf8proc_int32_t)code);
    return code == 0x85 || (category >= UTF8PROC_CATEGORY_ZS && category <= UTF8PROC_CATEGORY_ZP);
}

Str unicode_trim_start(Str text) {
    for (Str rest = text; rest.len && unicode_is_space(utf8_next(&rest));)
        text = rest;
    return text;
}

Str unicode_trim_end(Str text) {
    while (text.len) {
        size_t last = text.len - 1;
        while (last && (text.ptr[last] & 0xC0) == 0x80)
            last--;
        if (unicode_trim_start(str_skip(text, last)).len)
            break;
        text.len = last;
    }
    return text;
}

Str unicode_trim(Str text) {
    return unicode_trim_end(unicode_trim_start(text));
}

bool next_saved_line(Str *rest, Str *line) {
    size_t end = 0;
    while (end < rest->len && rest->ptr[end] != '\n' && rest->ptr[end] != '\r')
        end++;
    bool any = rest->len > 0;
    *line = str_take(rest, end);
    str_take_prefix(rest, S("\r"));
    str_take_prefix(rest, S("\n"));
    return any;
}
