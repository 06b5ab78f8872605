/* Python's regular expressions, on PCRE2. Offsets are in bytes. A Regex may be shared by threads.
 */
#pragma once

#include "base/error.h"

typedef struct Regex Regex;

enum {
    REGEX_IGNORE_CASE = 1,
    REGEX_MULTILINE = 2,
    REGEX_DOT_ALL = 4,
    /* Python's bytes patterns: `.` is one byte and classes are ASCII. Text that is not valid UTF-8
     * is always matched in this way. */
    REGEX_BYTES = 8,
    /* The pattern is in PCRE2's own syntax, and classes such as \w are ASCII. */
    REGEX_NATIVE = 16,
};

typedef enum {
    REGEX_ANYWHERE, /* re.search */
    REGEX_AT_START, /* re.match */
    REGEX_WHOLE,    /* re.fullmatch */
} RegexAnchor;

typedef struct {
    bool found;
    size_t start, end;
    size_t group_count; /* with group 0 */
    Str *groups;        /* slices of the text; absent where a group took no part */
    bool as_bytes;      /* how the text was read, so that `regex_next` inspects it only once */
} Match;

/* The result is valid at least as long as `arena`. */
MUST_USE bool regex_compile(Arena *arena, Str pattern, unsigned flags, const Regex **out,
                            Error *err);
/* These fail only when matching passes its work limit. */
MUST_USE bool regex_test(const Regex *regex, Str text, RegexAnchor anchor, bool *found, Error *err);
MUST_USE bool regex_find(Arena *arena, const Regex *regex, Str text, RegexAnchor anchor,
                         Match *match, Error *err);
/* Steps through the matches as re.finditer does. Start with a zeroed Match. Each step reuses
 * its `groups`. */
MUST_USE bool regex_next(Arena *arena, const Regex *regex, Str text, Match *match, Error *err);
/* The same, but the next match is the first that starts at or after `offset`, even an empty one. */
MUST_USE bool regex_next_from(Arena *arena, const Regex *regex, Str text, size_t offset,
                              Match *match, Error *err);

/* The number of a named group, or -1. */
int regex_group_number(const Regex *regex, Str name);
/* Appends a replacement with its \1, \g<name> and escapes filled in from `match`. */
MUST_USE bool regex_expand(Buf *out, const Regex *regex, const Match *match, Str replacement,
                           Error *err);
/* re.subn. A `limit` of 0 replaces every match; `count` may be NULL. */
MUST_USE bool regex_replace(Arena *arena, const Regex *regex, Str text, Str replacement,
                            size_t limit, Str *out, size_t *count, Error *err);
Str regex_escape(Arena *arena, Str text);
/* Puts a backslash before each of the `special` bytes. */
Str regex_escape_only(Arena *arena, Str text, Str special);
