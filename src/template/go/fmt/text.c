/* The verbs of strings and characters. */
#include "template/text.h"
#include "base/escape.h"
#include "base/utf8.h"
#include "template/go/fmt/verb.h"

#include <inttypes.h>

void verb_pad(Buf *out, size_t start, Verb verb) {
    size_t written = out->len - start;
    size_t length = verb.width && written ? utf8_length((Str){out->ptr + start, written}) : 0;
    if (length >= (size_t)verb.width)
        return;
    size_t padding = (size_t)verb.width - length;
    buf_repeat(out, ' ', padding);
    if (verb.minus)
        return;
    memmove(out->ptr + start + padding, out->ptr + start, written);
    memset(out->ptr + start, verb.zero ? '0' : ' ', padding);
}

static void write_quoted(Buf *out, Str text, bool only_ascii) {
    buf_add_char(out, '"');
    while (text.len)
        escape_add_go(out, utf8_next(&text), '"', only_ascii);
    buf_add_char(out, '"');
}

void go_write_quoted(Buf *out, Str text) {
    write_quoted(out, text, false);
}

static bool fits_backquotes(Str text) {
    while (text.len) {
        uint32_t code = utf8_next(&text);
        if ((code < ' ' && code != '\t') || code == '`' || code == 0x7F || code == 0xFEFF ||
            utf8_is_stray_byte(code))
            return false;
    }
    return true;
}

static void write_hex(Buf *out, Verb verb, Str bytes) {
    for (size_t i = 0; i < bytes.len; i++) {
        if (i && verb.space)
            buf_add_char(out, ' ');
        if (verb.sharp && (i == 0 || verb.space))
            buf_format(out, "0%c", (char)verb.letter);
        buf_format(out, verb.letter == 'x' ? "%02x" : "%02X", (uint8_t)bytes.ptr[i]);
    }
}

bool verb_write_text(Buf *out, Verb verb, Str text) {
    if (!verb_is(verb, "vsqxX"))
        return false;
    size_t start = out->len;
    bool is_hex = verb_is(verb, "xX");
    if (verb.precision != VERB_UNSET)
        text = (is_hex ? str_slice : text_slice)(text, 0, (size_t)verb.precision);
    if (is_hex)
        write_hex(out, verb, text);
    else if (verb.letter == 'q' && verb.sharp && fits_backquotes(text))
        buf_format(out, "`%.*s`", STR_ARG(text));
    else if (verb.letter == 'q' || verb.as_source)
        write_quoted(out, text, verb.plus);
    else
        buf_add(out, text);
    verb_pad(out, start, verb);
    return true;
}

static void write_code_point(Buf *out, Verb verb, uint64_t code) {
    buf_format(out, "U+%0*" PRIX64, MAX(verb.precision, 4), code);
    if (verb.sharp && go_valid_rune(code) == code && utf8_is_printable((uint32_t)code)) {
        buf_add(out, S(" '"));
        utf8_add(out, (uint32_t)code);
        buf_add_char(out, '\'');
    }
}

bool verb_write_character(Buf *out, Verb verb, uint64_t code) {
    size_t start = out->len;
    if (verb.letter == 'c') {
        utf8_add(out, go_valid_rune(code));
    } else if (verb.letter == 'q') {
        buf_add_char(out, '\'');
        escape_add_go(out, go_valid_rune(code), '\'', verb.plus);
        buf_add_char(out, '\'');
    } else if (verb.letter == 'U') {
        write_code_point(out, verb, code);
        verb.zero = false;
    } else {
        return false;
    }
    verb_pad(out, start, verb);
    return true;
}
