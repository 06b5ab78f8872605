/* A command line under construction: `Argv argv = argv_new(arena, "useradd");` */
#pragma once

#include "base/error.h"

typedef struct {
    Arena *arena;
    const char **items; /* always ends in NULL, so it is a Program's `argv` */
    size_t count, capacity;
} Argv;

/* These take words up to the first NULL, and do not copy them. */
#define argv_new(arena, ...) argv_of_words(arena, WORDS(__VA_ARGS__))
#define argv_add(argv, ...) argv_add_words(argv, WORDS(__VA_ARGS__))
Argv argv_of_words(Arena *arena, const char *const *words);
void argv_add_words(Argv *argv, const char *const *words);
/* The strings must be NUL-terminated. */
void argv_add_list(Argv *argv, StrList words);
/* Adds the words of `text` as a shell would split it. NULL has none. */
MUST_USE bool argv_add_split(Argv *argv, const char *text, Error *err);

void argv_add_if(Argv *argv, bool wanted, const char *word);
/* Adds both words, or neither if `value` is NULL. */
void argv_add_option(Argv *argv, const char *option, const char *value);
/* Adds OPTION=VALUE, so that a value cannot pass for an option. Nothing if it is NULL or empty. */
void argv_add_joined(Argv *argv, const char *option, const char *value);
/* The words with spaces between them and no quotes, for people to read. */
Str argv_join(const Argv *argv);
/* The command as a person would type it into a shell. */
Str argv_show(const Argv *argv);
