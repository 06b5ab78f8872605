#include "base/argv.h"

#include "base/shell.h"

static void add_word(Argv *argv, const char *word) {
    vec_push(argv->arena, argv, word);
    vec_push(argv->arena, argv, NULL);
    argv->count--;
}

Argv argv_of_words(Arena *arena, const char *const *words) {
    Argv argv = {.arena = arena, .items = arena_one(arena, const char *), .capacity = 1};
    argv_add_words(&argv, words);
    return argv;
}

void argv_add_words(Argv *argv, const char *const *words) {
    for (; *words; words++)
        add_word(argv, *words);
}

void argv_add_list(Argv *argv, StrList words) {
    for (size_t i = 0; i < words.count; i++)
        add_word(argv, words.items[i].ptr);
}

bool argv_add_split(Argv *argv, const char *text, Error *err) {
    StrList words = {0};
    if (text && !shell_split(argv->arena, str_from(text), false, &words, err))
        return false;
    argv_add_list(argv, words);
    return true;
}

void argv_add_if(Argv *argv, bool wanted, const char *word) {
    if (wanted)
        add_word(argv, word);
}

void argv_add_option(Argv *argv, const char *option, const char *value) {
    if (value)
        argv_add(argv, option, value);
}

static StrList words_of(const Argv *argv) {
    StrList words = {0};
    for (size_t i = 0; i < argv->count; i++)
        vec_push(argv->arena, &words, str_from(argv->items[i]));
    return words;
}

void argv_add_joined(Argv *argv, const char *option, const char *value) {
    if (value && *value)
        argv_add(argv, str_format(argv->arena, "%s=%s", option, value).ptr);
}

Str argv_join(const Argv *argv) {
    return str_join(argv->arena, words_of(argv), S(" "));
}

Str argv_show(const Argv *argv) {
    return shell_join(argv->arena, words_of(argv));
}
