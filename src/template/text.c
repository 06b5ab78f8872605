#include "template/text.h"

#include "base/space.h"
#include "base/utf8.h"

#include <utf8proc.h>

static bool in_categories(uint32_t code, utf8proc_category_t first, utf8proc_category_t last) {
    utf8proc_category_t category = utf8proc_category((int32_t)code);
    return category >= first && category <= last;
}

bool text_is_letter(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LO);
}

bool text_is_decimal(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_ND);
}

bool text_is_numeric(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_ND, UTF8PROC_CATEGORY_NO);
}

bool text_is_digit(uint32_t code) {
    int form = utf8proc_get_property((int32_t)code)->decomp_type;
    return text_is_decimal(code) || (text_is_numeric(code) && (form == UTF8PROC_DECOMP_TYPE_SUPER ||
                                                               form == UTF8PROC_DECOMP_TYPE_SUB));
}

bool text_is_lower(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_LL, UTF8PROC_CATEGORY_LL);
}

bool text_is_upper(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LU);
}

bool text_is_word(uint32_t code) {
    return code == '_' || in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_NL);
}

static bool is_cased(uint32_t code) {
    return in_categories(code, UTF8PROC_CATEGORY_LU, UTF8PROC_CATEGORY_LT);
}

typedef enum { TO_UPPER, TO_LOWER, TO_TITLE, TO_CAPITAL, TO_SWAPPED, TO_FOLDED } Casing;

enum { CAPITAL_SIGMA = 0x3A3, FINAL_SIGMA = 0x3C2, DOTTED_CAPITAL_I = 0x130 };

/* A letter such as a sharp s or a ligature has no capital of its own, and is spelled out. */
static void add_cased(Buf *out, uint32_t code, Casing casing) {
    int32_t letters[4] = {(int32_t)code};
    utf8proc_ssize_t count = 1;
    if (casing != TO_LOWER && (casing == TO_FOLDED || text_is_lower(code)))
        count = utf8proc_decompose_char(letters[0], letters, 4, UTF8PROC_CASEFOLD, NULL);
    for (utf8proc_ssize_t i = 0; i < count; i++) {
        int32_t letter = casing == TO_UPPER             ? utf8proc_toupper(letters[i])
                         : casing == TO_TITLE && i == 0 ? utf8proc_totitle(letters[i])
                                                        : utf8proc_tolower(letters[i]);
        utf8_add(out, (uint32_t)letter);
    }
    if (casing == TO_LOWER && code == DOTTED_CAPITAL_I)
        utf8_add(out, 0x307);
}

static bool starts_cased(Str text) {
    return text.len && is_cased(utf8_next(&text));
}

static Str change_case(Arena *arena, Str text, Casing casing) {
    Buf out = {.arena = arena};
    for (bool after_cased = false; text.len;) {
        uint32_t code = utf8_next(&text);
        Casing now = casing == TO_TITLE     ? (after_cased ? TO_LOWER : TO_TITLE)
                     : casing == TO_CAPITAL ? (out.len ? TO_LOWER : TO_TITLE)
                     : casing == TO_SWAPPED ? (text_is_upper(code) ? TO_LOWER : TO_UPPER)
                                            : casing;
        if (now == TO_LOWER && code == CAPITAL_SIGMA && after_cased && !starts_cased(text))
            utf8_add(&out, FINAL_SIGMA);
        else
            add_cased(&out, code, now);
        after_cased = is_cased(code);
    }
    return buf_str(&out);
}

static bool is_ascii(Str text) {
    uint8_t bits = 0;
    for (size_t i = 0; i < text.len; i++)
        bits |= (uint8_t)text.ptr[i];
    return bits < 0x80;
}

Str text_upper(Arena *arena, Str text) {
    return is_ascii(text) ? str_ascii_upper(arena, text) : change_case(arena, text, TO_UPPER);
}

Str text_lower(Arena *arena, Str text) {
    return is_ascii(text) ? str_ascii_lower(arena, text) : change_case(arena, text, TO_LOWER);
}

Str text_title(Arena *arena, Str text) {
    return change_case(arena, text, TO_TITLE);
}

Str text_capitalize(Arena *arena, Str text) {
    return change_case(arena, text, TO_CAPITAL);
}

Str text_swapcase(Arena *arena, Str text) {
    return change_case(arena, text, TO_SWAPPED);
}

Str text_casefold(Arena *arena, Str text) {
    return change_case(arena, text, TO_FOLDED);
}

Str text_pad(Arena *arena, Str text, size_t width, char align, Str fill) {
    size_t room = width - MIN(utf8_length(text), width);
    size_t before = align == '<' ? 0 : align == '>' ? room : room / 2;
    before += align == 'C' && room % 2 && width % 2;
    Buf out = {.arena = arena};
    for (size_t i = 0; i < before; i++)
        buf_add(&out, fill);
    buf_add(&out, text);
    for (size_t i = before; i < room; i++)
        buf_add(&out, fill);
    return buf_str(&out);
}

static Str skip_characters(Str text, size_t count) {
    for (; count && text.len; count--)
        utf8_next(&text);
    return text;
}

Str text_slice(Str text, size_t from, size_t to) {
    text = skip_characters(text, from);
    return str_slice(text, 0, text.len - skip_characters(text, to - MIN(from, to)).len);
}

StrList text_characters(Arena *arena, Str text) {
    StrList characters = {0};
    while (text.len) {
        Str character = text_slice(text, 0, 1);
        vec_push(arena, &characters, character);
        text = str_skip(text, character.len);
    }
    return characters;
}

static bool is_line_break(uint32_t code) {
    return (code >= '\n' && code <= '\r') || (code >= 0x1C && code <= 0x1E) || code == 0x85 ||
           code == 0x2028 || code == 0x2029;
}

StrList text_lines(Arena *arena, Str text, bool keep_ends) {
    StrList lines = {0};
    for (Str rest = text; rest.len;) {
        size_t length = text.len - rest.len;
        uint32_t code = utf8_next(&rest);
        if (!is_line_break(code))
            continue;
        if (code == '\r')
            str_take_prefix(&rest, S("\n"));
        vec_push(arena, &lines, str_slice(text, 0, keep_ends ? text.len - rest.len : length));
        text = rest;
    }
    if (text.len)
        vec_push(arena, &lines, text);
    return lines;
}

static bool is_among(uint32_t code, Str characters) {
    if (!characters.ptr)
        return unicode_is_space(code);
    while (characters.len)
        if (utf8_next(&characters) == code)
            return true;
    return false;
}

/* Takes one code point off the end of `*rest`, which must not be empty. */
static uint32_t take_last(Str *rest) {
    size_t start = rest->len - 1;
    while (start > 0 && rest->len - start < 4 && (rest->ptr[start] & 0xC0) == 0x80)
        start--;
    Str tail = str_skip(*rest, start);
    uint32_t code;
    do {
        start = (size_t)(tail.ptr - rest->ptr);
        code = utf8_next(&tail);
    } while (tail.len);
    rest->len = start;
    return code;
}

typedef uint32_t Take(Str *rest);

/* Drops characters from one end as long as their being among `characters` equals `wanted`. */
static Str drop_while(Str text, Take *take, Str characters, bool wanted) {
    for (Str rest = text; rest.len && is_among(take(&rest), characters) == wanted;)
        text = rest;
    return text;
}

Str text_strip_start(Str text, Str characters) {
    return drop_while(text, utf8_next, characters, true);
}

Str text_strip_end(Str text, Str characters) {
    return drop_while(text, take_last, characters, true);
}

Str text_strip(Str text, Str characters) {
    return text_strip_end(text_strip_start(text, characters), characters);
}

static StrList split_words(Arena *arena, Str text, size_t limit, Take *take) {
    StrList words = {0};
    while ((text = drop_while(text, take, (Str){0}, true)).len) {
        Str rest = words.count < limit ? drop_while(text, take, (Str){0}, false) : (Str){0};
        vec_push(arena, &words,
                 take == take_last ? str_skip(text, rest.len)
                                   : str_slice(text, 0, text.len - rest.len));
        text = rest;
    }
    return words;
}

StrList text_split(Arena *arena, Str text, Str separator, size_t limit) {
    if (!separator.ptr)
        return split_words(arena, text, limit, utf8_next);
    StrList parts = {0};
    for (size_t at; parts.count < limit && (at = str_find(text, separator)) != STR_NOT_FOUND;) {
        vec_push(arena, &parts, str_slice(text, 0, at));
        text = str_skip(text, at + separator.len);
    }
    vec_push(arena, &parts, text);
    return parts;
}

StrList text_split_from_end(Arena *arena, Str text, Str separator, size_t limit) {
    StrList parts = separator.ptr ? (StrList){0} : split_words(arena, text, limit, take_last);
    if (separator.ptr) {
        size_t at;
        while (parts.count < limit && (at = str_find_last(text, separator)) != STR_NOT_FOUND) {
            vec_push(arena, &parts, str_skip(text, at + separator.len));
            text.len = at;
        }
        vec_push(arena, &parts, text);
    }
    for (size_t i = 0; i < parts.count / 2; i++) {
        Str first = parts.items[i];
        parts.items[i] = parts.items[parts.count - 1 - i];
        parts.items[parts.count - 1 - i] = first;
    }
    return parts;
}
