#include "base/str.h"

#include "base/buf.h"

#include <ctype.h>
#include <errno.h>
#include <stdlib.h>

#define XXH_INLINE_ALL
#include <xxhash.h>

int str_compare(Str a, Str b) {
    size_t shared = MIN(a.len, b.len);
    int order = shared ? memcmp(a.ptr, b.ptr, shared) : 0;
    return order ? order : (a.len > b.len) - (a.len < b.len);
}

bool str_equal_folded(Str a, Str b) {
    if (a.len != b.len)
        return false;
    for (size_t i = 0; i < a.len; i++)
        if (tolower((unsigned char)a.ptr[i]) != tolower((unsigned char)b.ptr[i]))
            return false;
    return true;
}

uint64_t str_hash(Str text) {
    /* An address that changes with each run keeps a host from choosing keys that collide. */
    static const char seed = 0;
    return XXH3_64bits_withSeed(text.ptr, text.len, (uintptr_t)&seed);
}

int str_index_in(Str text, const char *const *words) {
    for (int i = 0; words && words[i]; i++)
        if (str_is(text, words[i]))
            return i;
    return -1;
}

size_t str_find(Str text, Str needle) {
    if (needle.len == 0)
        return 0;
    const char *found = text.len ? memmem(text.ptr, text.len, needle.ptr, needle.len) : NULL;
    return found ? (size_t)(found - text.ptr) : STR_NOT_FOUND;
}

size_t str_find_last(Str text, Str needle) {
    for (size_t end = text.len + 1; end-- > needle.len;)
        if (str_equal(str_slice(text, end - needle.len, end), needle))
            return end - needle.len;
    return STR_NOT_FOUND;
}

size_t str_count(Str text, Str needle) {
    size_t count = 0;
    for (Str before; str_cut(text, needle, &before, &text);)
        count++;
    return count;
}

bool str_take_prefix(Str *text, Str prefix) {
    if (!str_starts_with(*text, prefix))
        return false;
    *text = str_skip(*text, prefix.len);
    return true;
}

bool str_take_suffix(Str *text, Str suffix) {
    if (!str_ends_with(*text, suffix))
        return false;
    text->len -= suffix.len;
    return true;
}

Str str_take_while(Str *rest, int (*accepts)(int byte)) {
    size_t length = 0;
    while (length < rest->len && accepts((unsigned char)rest->ptr[length]))
        length++;
    return str_take(rest, length);
}

bool str_consists_of(Str text, int (*accepts)(int byte)) {
    return str_take_while(&text, accepts).len && !text.len;
}

int is_word_byte(int byte) {
    return isalnum(byte) || byte == '_';
}

bool str_is_identifier(Str text) {
    return str_consists_of(text, is_word_byte) && !isdigit((unsigned char)text.ptr[0]);
}

bool str_take_sign(Str *rest) {
    return !str_take_prefix(rest, S("+")) && str_take_prefix(rest, S("-"));
}

bool str_cut(Str text, Str separator, Str *before, Str *after) {
    size_t at = str_find(text, separator);
    *before = str_slice(text, 0, at);
    *after = at == STR_NOT_FOUND ? (Str){0} : str_skip(text, at + separator.len);
    return at != STR_NOT_FOUND;
}

Str str_trim_start(Str text) {
    while (text.len && isspace((unsigned char)text.ptr[0]))
        text = str_skip(text, 1);
    return text;
}

Str str_trim_end(Str text) {
    while (text.len && isspace((unsigned char)text.ptr[text.len - 1]))
        text.len--;
    return text;
}

Str str_trim(Str text) {
    return str_trim_end(str_trim_start(text));
}

bool str_next_line(Str *rest, Str *line) {
    if (rest->len == 0)
        return false;
    if (str_cut(*rest, S("\n"), line, rest))
        str_take_suffix(line, S("\r"));
    return true;
}

bool str_next_word(Str *rest, Str *word) {
    Str text = str_trim_start(*rest);
    size_t end = 0;
    while (end < text.len && !isspace((unsigned char)text.ptr[end]))
        end++;
    *word = str_slice(text, 0, end);
    *rest = str_skip(text, end);
    return end > 0;
}

StrList str_split(Arena *arena, Str text, Str separator) {
    StrList parts = {0};
    Str part;
    while (separator.len && str_find(text, separator) != STR_NOT_FOUND) {
        str_cut(text, separator, &part, &text);
        vec_push(arena, &parts, part);
    }
    vec_push(arena, &parts, text);
    return parts;
}

StrList str_words(Arena *arena, Str text) {
    StrList words = {0};
    for (Str word; str_next_word(&text, &word);)
        vec_push(arena, &words, word);
    return words;
}

StrList lines_split(Arena *arena, Str text) {
    StrList lines = {0};
    while (text.len) {
        const char *end = memchr(text.ptr, '\n', text.len);
        size_t length = end ? (size_t)(end - text.ptr) + 1 : text.len;
        vec_push(arena, &lines, str_slice(text, 0, length));
        text = str_skip(text, length);
    }
    return lines;
}

enum { LONGEST_NUMBER = 1024 };

static bool terminate_number(Str text, char copy[static LONGEST_NUMBER]) {
    if (text.len == 0 || text.len >= LONGEST_NUMBER || isspace((unsigned char)text.ptr[0]))
        return false;
    memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return true;
}

bool str_to_int(Str text, int base, int64_t *out) {
    char copy[LONGEST_NUMBER], *end;
    if (!terminate_number(text, copy))
        return false;
    errno = 0;
    int64_t number = strtoll(copy, &end, base);
    if (errno || end != copy + text.len)
        return false;
    *out = number;
    return true;
}

bool str_to_unsigned(Str digits, uint64_t *number) {
    *number = 0;
    for (size_t i = 0; i < digits.len; i++)
        if (!isdigit((unsigned char)digits.ptr[i]) || __builtin_mul_overflow(*number, 10, number) ||
            __builtin_add_overflow(*number, digits.ptr[i] - '0', number))
            return false;
    return digits.len > 0;
}

bool str_to_float(Str text, double *out) {
    char copy[LONGEST_NUMBER], *end;
    /* No format that muster reads has C's hexadecimal floats or "nan(...)". */
    if (!terminate_number(text, copy) || strpbrk(copy, "xX("))
        return false;
    double number = strtod(copy, &end);
    if (end != copy + text.len)
        return false;
    *out = number;
    return true;
}

static char *copy_bytes(Arena *arena, Str text) {
    char *copy = arena_bytes(arena, text.len + 1);
    if (text.len)
        memcpy(copy, text.ptr, text.len);
    copy[text.len] = '\0';
    return copy;
}

Str str_copy(Arena *arena, Str text) {
    return (Str){copy_bytes(arena, text), text.len};
}

Str str_vformat(Arena *arena, const char *format, va_list arguments) {
    Buf out = {.arena = arena};
    buf_vformat(&out, format, arguments);
    return buf_str(&out);
}

Str str_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Str text = str_vformat(arena, format, arguments);
    va_end(arguments);
    return text;
}

Str str_join(Arena *arena, StrList parts, Str separator) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < parts.count; i++) {
        if (i)
            buf_add(&out, separator);
        buf_add(&out, parts.items[i]);
    }
    return buf_str(&out);
}

Str str_replace(Arena *arena, Str text, Str old, Str replacement) {
    return str_join(arena, str_split(arena, text, old), replacement);
}

static int longer_first(const void *a, const void *b) {
    size_t first = ((const Str *)a)->len, second = ((const Str *)b)->len;
    return (first < second) - (first > second);
}

Str str_mask(Arena *arena, Str text, StrList secrets) {
    StrList present = {0};
    for (size_t i = 0; i < secrets.count; i++)
        if (str_contains(text, secrets.items[i]))
            vec_push(arena, &present, secrets.items[i]);
    /* A secret that holds another would otherwise be masked only in part. */
    if (present.count)
        qsort(present.items, present.count, sizeof(Str), longer_first);
    for (size_t i = 0; i < present.count; i++)
        text = str_replace(arena, text, present.items[i], S("********"));
    return text;
}

static Str map_bytes(Arena *arena, Str text, int (*convert)(int)) {
    char *copy = copy_bytes(arena, text);
    for (size_t i = 0; i < text.len; i++)
        copy[i] = (char)convert((unsigned char)copy[i]);
    return (Str){copy, text.len};
}

Str str_ascii_lower(Arena *arena, Str text) {
    return map_bytes(arena, text, tolower);
}

Str str_ascii_upper(Arena *arena, Str text) {
    return map_bytes(arena, text, toupper);
}

static int compare_items(const void *a, const void *b) {
    return str_compare(*(const Str *)a, *(const Str *)b);
}

void strlist_sort(StrList list) {
    if (list.count)
        qsort(list.items, list.count, sizeof(Str), compare_items);
}

bool strlist_has(StrList list, Str text) {
    for (size_t i = 0; i < list.count; i++)
        if (str_equal(list.items[i], text))
            return true;
    return false;
}

void strlist_add_new(Arena *arena, StrList *list, Str text) {
    if (!strlist_has(*list, text))
        vec_push(arena, list, text);
}
