/* INI files as Python's configparser reads them. */
#pragma once

#include "value/value.h"

typedef struct {
    const char *file;          /* for positions; must outlive the values; may be NULL */
    const char *first_section; /* takes the keys above the first header, which are else an error */
    bool inline_comments;      /* a ';' after white space starts a comment */
    bool bare_keys;            /* a key without '=' or ':' has the value null */
    bool keep_case;            /* keys are not made lower-case */
} IniSource;

/* A map of sections, each a map of untrusted strings. Errors are ERROR_SYNTAX. */
MUST_USE bool ini_parse(Arena *arena, Str text, IniSource source, const Value **out, Error *err);
/* The value in that section or else in [DEFAULT]; NULL if the key or the section is missing. */
const Value *ini_get(const Value *ini, Str section, Str key);
/* Fills in the "%(key)s" and "%%" of a value of `section`. */
MUST_USE bool ini_interpolate(Arena *arena, const Value *ini, Str section, const Value *value,
                              Str *out, Error *err);
