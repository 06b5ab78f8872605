#include "base/encoding.h"

#include <ctype.h>

#include "base/buf.h"

static const char base64_alphabet[] =
    "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";

int hex_digit_value(char digit) {
    if (digit >= '0' && digit <= '9')
        return digit - '0';
    if (digit >= 'a' && digit <= 'f')
        return digit - 'a' + 10;
    return digit >= 'A' && digit <= 'F' ? digit - 'A' + 10 : -1;
}

Str hex_encode(Arena *arena, Str data) {
    static const char digits[] = "0123456789abcdef";
    char *text = arena_bytes(arena, data.len * 2 + 1);
    for (size_t i = 0; i < data.len; i++) {
        text[2 * i] = digits[(uint8_t)data.ptr[i] >> 4];
        text[2 * i + 1] = digits[data.ptr[i] & 0xF];
    }
    text[data.len * 2] = '\0';
    return (Str){text, data.len * 2};
}

bool hex_decode(Arena *arena, Str text, Str *data) {
    if (text.len % 2 != 0)
        return false;
    size_t size = text.len / 2;
    char *bytes = arena_bytes(arena, size + 1);
    for (size_t i = 0; i < size; i++) {
        int high = hex_digit_value(text.ptr[2 * i]), low = hex_digit_value(text.ptr[2 * i + 1]);
        if (high < 0 || low < 0)
            return false;
        bytes[i] = (char)(high << 4 | low);
    }
    bytes[size] = '\0';
    *data = (Str){bytes, size};
    return true;
}

Str base64_encode(Arena *arena, Str data) {
    Buf out = {.arena = arena};
    buf_reserve(&out, (data.len + 2) / 3 * 4);
    for (size_t at = 0; at < data.len; at += 3) {
        size_t present = MIN(data.len - at, 3);
        uint32_t bits = 0;
        for (size_t i = 0; i < present; i++)
            bits |= (uint32_t)(uint8_t)data.ptr[at + i] << (16 - 8 * i);
        for (size_t i = 0; i <= present; i++)
            buf_add_char(&out, base64_alphabet[bits >> (18 - 6 * i) & 0x3F]);
        if (present < 3)
            buf_repeat(&out, '=', 3 - present);
    }
    return buf_str(&out);
}

Str base64_encode_lines(Arena *arena, Str data, const char *line_end) {
    enum { BYTES_PER_LINE = 57 };
    Buf lines = {.arena = arena};
    while (data.len)
        buf_format(&lines, "%s%s", base64_encode(arena, str_take(&data, BYTES_PER_LINE)).ptr,
                   line_end);
    return buf_str(&lines);
}

static int base64_digit_value(char digit) {
    if (digit >= 'A' && digit <= 'Z')
        return digit - 'A';
    if (digit >= 'a' && digit <= 'z')
        return digit - 'a' + 26;
    if (digit >= '0' && digit <= '9')
        return digit - '0' + 52;
    if (digit == '+')
        return 62;
    return digit == '/' ? 63 : -1;
}

bool base64_decode(Arena *arena, Str text, Str *data) {
    Buf out = {.arena = arena};
    buf_reserve(&out, text.len / 4 * 3 + 2);
    uint32_t bits = 0;
    unsigned digits = 0, padding = 0; /* in the current group of four */
    for (size_t i = 0; i < text.len && digits + padding < 4; i++) {
        if (text.ptr[i] == '=' && digits >= 2)
            padding++;
        int value = base64_digit_value(text.ptr[i]);
        if (value < 0)
            continue;
        padding = 0;
        bits = bits << 6 | (uint32_t)value;
        if (digits > 0)
            buf_add_char(&out, (char)(bits >> (6 - 2 * digits)));
        digits = (digits + 1) % 4;
    }
    *data = buf_str(&out);
    return (digits + padding) % 4 == 0;
}

void percent_encode_except(Buf *out, Str text, Str kept) {
    while (text.len) {
        char byte = str_take_byte(&text);
        if (isalnum((unsigned char)byte) || str_has_byte(S("_.-~"), byte) ||
            str_has_byte(kept, byte))
            buf_add_char(out, byte);
        else
            buf_format(out, "%%%02X", (uint8_t)byte);
    }
}

void percent_encode(Buf *out, Str text, bool in_query) {
    size_t start = out->len;
    percent_encode_except(out, text, in_query ? S(" ") : S("/"));
    for (size_t i = start; i < out->len; i++)
        if (out->ptr[i] == ' ')
            out->ptr[i] = '+';
}

void query_add(Buf *url, const char *name, Str value) {
    if (!value.ptr)
        return;
    buf_format(url, "%c%s=", str_has_byte(buf_str(url), '?') ? '&' : '?', name);
    percent_encode_except(url, value, S(""));
}

bool percent_decode(Buf *out, Str text) {
    bool well_formed = true;
    while (text.len) {
        char byte = str_take_byte(&text);
        if (byte == '%' && text.len >= 2 && isxdigit((unsigned char)text.ptr[0]) &&
            isxdigit((unsigned char)text.ptr[1])) {
            byte = (char)(hex_digit_value(text.ptr[0]) * 16 + hex_digit_value(text.ptr[1]));
            text = str_skip(text, 2);
        } else if (byte == '%') {
            well_formed = false;
        }
        buf_add_char(out, byte);
    }
    return well_formed;
}

Str uuid_encode(Arena *arena, const void *bytes, uint8_t version) {
    uint8_t uuid[UUID_SIZE];
    memcpy(uuid, bytes, sizeof uuid);
    uuid[6] = (uint8_t)((uuid[6] & 0x0F) | version << 4);
    uuid[8] = (uuid[8] & 0x3F) | 0x80; /* the variant */
    const char *hex = hex_encode(arena, (Str){(const char *)uuid, sizeof uuid}).ptr;
    return str_format(arena, "%.8s-%.4s-%.4s-%.4s-%s", hex, hex + 8, hex + 12, hex + 16, hex + 20);
}
