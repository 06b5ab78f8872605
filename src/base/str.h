/* A slice of bytes. It owns nothing and is not NUL-terminated unless its maker says so.
 * The zero Str means "absent" where that differs from empty; every function here accepts it. */
#pragma once

#include "base/vec.h"

#include <stdarg.h>
#include <string.h>

typedef struct {
    const char *ptr;
    size_t len;
} Str;

typedef VEC(Str) StrList;

#define S(literal) ((Str){"" literal, sizeof(literal) - 1})
/* For "%.*s". */
#define STR_ARG(text) (int)(text).len, (text).ptr ? (text).ptr : ""
#define STR_NOT_FOUND SIZE_MAX

/* NULL gives the absent Str. */
static inline Str str_from(const char *text) {
    return (Str){text, text ? strlen(text) : 0};
}

static inline bool str_equal(Str a, Str b) {
    return a.len == b.len && (a.len == 0 || memcmp(a.ptr, b.ptr, a.len) == 0);
}

static inline bool str_is(Str a, const char *b) {
    return str_equal(a, str_from(b));
}

/* Bytes [from, to), both clamped to the text. */
static inline Str str_slice(Str text, size_t from, size_t to) {
    to = MIN(to, text.len);
    from = MIN(from, to);
    return (Str){from ? text.ptr + from : text.ptr, to - from};
}

static inline Str str_skip(Str text, size_t count) {
    return str_slice(text, count, text.len);
}

static inline bool str_starts_with(Str text, Str prefix) {
    return str_equal(str_slice(text, 0, prefix.len), prefix);
}

static inline bool str_ends_with(Str text, Str suffix) {
    return text.len >= suffix.len && str_equal(str_skip(text, text.len - suffix.len), suffix);
}

int str_compare(Str a, Str b);
/* Ignores the case of ASCII letters. */
bool str_equal_folded(Str a, Str b);
uint64_t str_hash(Str text);
/* The index of `text` in a NULL-terminated list, or -1. */
int str_index_in(Str text, const char *const *words);

static inline bool str_is_one_of(Str text, const char *const *words) {
    return str_index_in(text, words) >= 0;
}

size_t str_find(Str text, Str needle);
size_t str_find_last(Str text, Str needle);
/* Without overlaps. The needle must not be empty. */
size_t str_count(Str text, Str needle);

static inline bool str_contains(Str text, Str needle) {
    return str_find(text, needle) != STR_NOT_FOUND;
}

/* `needles` ends in NULL. */
static inline bool str_contains_any(Str text, const char *const *needles) {
    while (*needles && !str_contains(text, str_from(*needles)))
        needles++;
    return *needles;
}

static inline bool str_has_byte(Str text, char byte) {
    return text.len && memchr(text.ptr, byte, text.len);
}

/* Takes the first byte off `*rest`, which must not be empty. */
static inline char str_take_byte(Str *rest) {
    rest->len--;
    return *rest->ptr++;
}

/* Takes `count` bytes off `*rest`, or all that it has. */
static inline Str str_take(Str *rest, size_t count) {
    Str taken = str_slice(*rest, 0, count);
    *rest = str_skip(*rest, count);
    return taken;
}

/* Each removes the affix from `*text` and says whether it was there. */
bool str_take_prefix(Str *text, Str prefix);
bool str_take_suffix(Str *text, Str suffix);
/* Takes the bytes at the start of `*rest` that pass a test such as `isdigit`. */
Str str_take_while(Str *rest, int (*accepts)(int byte));
/* Whether there are bytes, and all pass such a test. */
bool str_consists_of(Str text, int (*accepts)(int byte));
/* Such a test: an ASCII letter, a digit or an underscore. */
int is_word_byte(int byte);
/* Such bytes only, and no digit first. */
bool str_is_identifier(Str text);
/* Takes a "+" or a "-", if there is one, and says whether it was a "-". */
bool str_take_sign(Str *rest);
/* Splits around the first `separator`. Without one, `before` is all and `after` is absent. */
bool str_cut(Str text, Str separator, Str *before, Str *after);

/* These trim ASCII white space. */
Str str_trim(Str text);
Str str_trim_start(Str text);
Str str_trim_end(Str text);

/* Each takes the next piece off `*rest`, and returns false when none is left. */
bool str_next_line(Str *rest, Str *line); /* without its "\n" or "\r\n" */
bool str_next_word(Str *rest, Str *word); /* between runs of white space */
StrList str_split(Arena *arena, Str text, Str separator);
StrList str_words(Arena *arena, Str text);
/* Each line keeps its "\n"; only the last may lack one. */
StrList lines_split(Arena *arena, Str text);

/* All of `text` must be one number, with an optional sign, that fits. */
MUST_USE bool str_to_int(Str text, int base, int64_t *out);
/* Only decimal digits. */
MUST_USE bool str_to_unsigned(Str digits, uint64_t *number);
MUST_USE bool str_to_float(Str text, double *out);

/* These results are NUL-terminated. */
Str str_copy(Arena *arena, Str text);
PRINTF_LIKE(2) Str str_format(Arena *arena, const char *format, ...);
Str str_vformat(Arena *arena, const char *format, va_list arguments);
Str str_join(Arena *arena, StrList parts, Str separator);
Str str_replace(Arena *arena, Str text, Str old, Str replacement);
Str str_ascii_lower(Arena *arena, Str text);
Str str_ascii_upper(Arena *arena, Str text);

/* With asterisks in place of each secret. Text that holds none is not copied. */
Str str_mask(Arena *arena, Str text, StrList secrets);

static inline const char *str_to_c(Arena *arena, Str text) {
    return str_copy(arena, text).ptr;
}

void strlist_sort(StrList list);
bool strlist_has(StrList list, Str text);
/* Adds the text unless the list has it. */
void strlist_add_new(Arena *arena, StrList *list, Str text);
