#include "base/escape.h"

#include "base/encoding.h"
#include "base/utf8.h"

enum { LAST_CODE_POINT = 0x10FFFF };

#define LETTERS S("abfnrtv\\'\"")
#define MEANINGS S("\a\b\f\n\r\t\v\\'\"")

bool escape_take_digits(Str *rest, int base, size_t fewest, size_t most, uint32_t *code) {
    size_t count = 0;
    for (*code = 0; count < MIN(most, rest->len) && *code <= LAST_CODE_POINT; count++) {
        int digit = hex_digit_value(rest->ptr[count]);
        if (digit < 0 || digit >= base)
            break;
        *code = *code * (uint32_t)base + (uint32_t)digit;
    }
    if (count < fewest || *code > LAST_CODE_POINT)
        return false;
    *rest = str_skip(*rest, count);
    return true;
}

/* How many digits the letter at the start of `text` calls for. */
static size_t hex_width(Str text) {
    int letter = text.len ? text.ptr[0] : 0;
    return letter == 'x' ? 2 : letter == 'u' ? 4 : letter == 'U' ? 8 : 0;
}

bool escape_take_hex(Str *rest, uint32_t *code) {
    size_t width = hex_width(*rest);
    Str digits = str_skip(*rest, 1);
    if (!width || !escape_take_digits(&digits, 16, width, width, code))
        return false;
    *rest = digits;
    return true;
}

bool escape_take_letter(Str *rest, uint32_t *code) {
    size_t index = rest->len ? str_find(LETTERS, str_slice(*rest, 0, 1)) : STR_NOT_FOUND;
    if (index == STR_NOT_FOUND)
        return false;
    str_take_byte(rest);
    *code = (uint32_t)MEANINGS.ptr[index];
    return true;
}

bool escape_take_python(Str *rest, Buf *out) {
    uint32_t code;
    if (escape_take_letter(rest, &code) || escape_take_hex(rest, &code) ||
        escape_take_digits(rest, 8, 1, 3, &code))
        utf8_add(out, code);
    else if (hex_width(*rest))
        return false;
    else if (!str_take_prefix(rest, S("\n")))
        buf_add_char(out, '\\');
    return true;
}

void escape_add_hex(Buf *out, uint32_t code) {
    buf_format(out, code < 0x100 ? "\\x%02x" : code < 0x10000 ? "\\u%04x" : "\\U%08x", code);
}

void escape_add_go(Buf *out, uint32_t code, char quote, bool only_ascii) {
    if (code == (uint32_t)quote || code == '\\')
        buf_format(out, "\\%c", (char)code);
    else if (utf8_is_printable(code) && !(only_ascii && code >= 0x80))
        utf8_add(out, code);
    else if (code >= '\a' && code <= '\r')
        buf_format(out, "\\%c", LETTERS.ptr[str_find(MEANINGS, (Str){&(char){(char)code}, 1})]);
    else if (code < 0x80 || utf8_is_stray_byte(code))
        escape_add_hex(out, code & 0xFF);
    else
        buf_format(out, code < 0x10000 ? "\\u%04x" : "\\U%08x", code);
}

static bool is_plain(char byte) {
    return (byte >= ' ' && byte <= '~') || byte == '\n' || byte == '\t';
}

void printable_add(Buf *out, Str text) {
    enum { LAST_CONTROL = 0x9F };
    while (text.len) {
        size_t plain = 0;
        while (plain < text.len && is_plain(text.ptr[plain]))
            plain++;
        buf_add(out, str_slice(text, 0, plain));
        text = str_skip(text, plain);
        if (!text.len)
            return;
        uint32_t code = utf8_next(&text);
        if (code > LAST_CONTROL && !utf8_is_stray_byte(code))
            utf8_add(out, code);
        else if (code != '\r' || !str_starts_with(text, S("\n")))
            buf_format(out, "\\u%04x", code);
    }
}
