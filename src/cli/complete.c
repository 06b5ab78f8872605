/* What the shells' completions in deploy/package ask for. */
#include "cli/options.h"
#include "cli/print.h"

static void offer(Arena *arena, Value *offers, Str typed, Str word, const char *meaning) {
    if (str_starts_with(word, typed))
        map_set_str(arena, offers, word,
                    value_c_string(arena, map_get_str(offers, word) ? "" : meaning));
}

static void offer_options(Arena *arena, Value *offers, Str typed, const Command *command) {
    OptionList options = options_listed(arena, command);
    for (size_t i = 0; i < options.count; i++) {
        Str names = str_from(options.items[i]->names);
        for (Str name; str_next_word(&names, &name);)
            offer(arena, offers, typed, name, options.items[i]->help);
    }
}

static void offer_for(Arena *arena, Value *offers, StrList words, const Command *command) {
    Str rest = str_from(command->name), typed = words.items[words.count - 1], word;
    for (size_t at = 0; str_next_word(&rest, &word); at++) {
        if (at == words.count - 1)
            offer(arena, offers, typed, word, str_trim(rest).len ? "" : command->summary);
        if (at == words.count - 1 || !str_equal(word, words.items[at]))
            return;
    }
    if (str_starts_with(typed, S("-")))
        offer_options(arena, offers, typed, command);
}

static bool complete_run(Invocation *invocation, UNUSED const void *options, Error *err) {
    Arena *arena = invocation->arena;
    Commands commands = commands_listed(arena);
    Value *offers = map_new(arena);
    Buf out = {.arena = arena};
    for (size_t i = 0; i < commands.count; i++)
        offer_for(arena, offers, invocation->operands, &commands.items[i]);
    for (size_t i = 0; i < offers->count; i++)
        buf_format(&out, "%s\t%s\n", offers->entries[i].key->text.ptr,
                   offers->entries[i].value->text.ptr);
    return print_text(buf_str(&out), err);
}

COMMAND(command_complete) = {
    .name = "complete",
    .operands = "WORD...",
    .summary =
        "Print what the last word may become, and what that means; nothing stands for a file",
    .example = "muster complete -- plan apply --d",
    .is_hidden = true,
    .run = complete_run,
};
