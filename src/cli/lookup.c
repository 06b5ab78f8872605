#include "cli/lookup.h"

#include "base/suggest.h"
#include "cli/options.h"

RECORD_TABLE(commands, Command);

/* Options may come before a command's name, so each command reads the line in its own way. */
typedef struct {
    const Command *command;
    StrList name;  /* the operands that spell the start of its name */
    Str wanted;    /* the next word of its name; absent if that is whole */
    Str typed;     /* the operand in that place, or absent */
    bool is_valid; /* it knows all the options */
} Reading;

typedef VEC(Reading) Readings;

static Reading read_as(Arena *arena, const Command *command, StrList words) {
    Error ignored = {.arena = arena};
    CommandLine line;
    Reading reading = {.command = command,
                       .is_valid = options_parse(arena, command, words, &line, &ignored)};
    reading.name.items = line.operands.items;
    Str rest = str_from(command->name);
    for (Str word; str_next_word(&rest, &word); reading.name.count++) {
        size_t at = reading.name.count;
        Str typed = at < line.operands.count ? line.operands.items[at] : (Str){0};
        if (!str_equal(word, typed)) {
            reading.wanted = word;
            reading.typed = typed;
            break;
        }
    }
    return reading;
}

/* A whole name ranks first, above all if the line parses for it. Then a longer start of one. */
static size_t rank(const Reading *reading) {
    return reading->wanted.ptr ? reading->name.count : SIZE_MAX - !reading->is_valid;
}

/* An option in the place of a command, which none of these commands has. */
static Str mistyped_option(Arena *arena, Readings family, Str word) {
    Str name, value;
    str_cut(word, S("="), &name, &value);
    Suggestion near = {.typed = name};
    for (size_t i = 0; i < family.count; i++)
        if (options_offer(family.items[i].command, &near))
            return (Str){0};
    return str_format(arena, "unrecognized arguments: %.*s%s", STR_ARG(name),
                      suggestion_text(arena, &near));
}

/* "apply" for "plan apply", "playbook" for "play", "inv" for "inventory", and Ansible's names. */
static Str other_wording(Arena *arena, const Reading *reading, Str typed) {
    enum { SHORTEST_START = 3 };
    const Command *command = reading->command;
    Str name = str_from(command->name);
    if (str_starts_with(typed, reading->wanted) ||
        (typed.len >= SHORTEST_START && str_starts_with(reading->wanted, typed)) ||
        (!reading->name.count && command->compat_name && str_is(typed, command->compat_name)))
        return reading->wanted;
    Str ending = str_format(arena, " %.*s", STR_ARG(typed));
    return !reading->name.count && str_ends_with(name, ending) ? name : (Str){0};
}

static Str mistyped_command(Arena *arena, Readings family) {
    Suggestion best = {0};
    for (size_t i = 0; i < family.count; i++) {
        const Reading *reading = &family.items[i];
        Suggestion near = {.typed = reading->typed};
        suggestion_offer(&near, reading->wanted);
        if (near.best.ptr ? !best.best.ptr || near.distance < best.distance
                          : !best.best.ptr && (!i || reading->is_valid))
            best = near;
    }
    if (!best.typed.ptr)
        return (Str){0};
    StrList meant = {0};
    for (size_t i = 0; i < family.count && !best.best.ptr; i++) {
        Str wording = other_wording(arena, &family.items[i], best.typed);
        if (wording.ptr)
            strlist_add_new(arena, &meant, wording);
    }
    if (meant.count)
        best.best = str_join(arena, meant, S("' or '"));
    if (str_is(best.typed, "version"))
        best.best = S("--version");
    return str_format(arena, "'%s' is not a command%s", best.typed.ptr,
                      suggestion_text(arena, &best));
}

/* Only a command whose first word is on the line can be the one, so only those read it here. */
static Reading best_reading(Arena *arena, StrList words) {
    Reading best = {.wanted = S("")};
    for (size_t i = 0; i < RECORD_COUNT(commands); i++) {
        if (!strlist_has(words, command_family(RECORD_AT(commands, i))))
            continue;
        Reading reading = read_as(arena, RECORD_AT(commands, i), words);
        if (rank(&reading) > rank(&best))
            best = reading;
    }
    return best;
}

Lookup command_lookup(Arena *arena, StrList words) {
    Reading best = best_reading(arena, words);
    if (!best.wanted.ptr)
        return (Lookup){best.command, best.name};

    Lookup found = {.name = best.name};
    Commands listed = commands_listed(arena);
    Readings family = {0};
    for (size_t i = 0; i < listed.count; i++) {
        Reading reading = read_as(arena, &listed.items[i], words);
        if (reading.name.count == found.name.count)
            vec_push(arena, &family, reading);
    }
    Str next = found.name.count < words.count ? words.items[found.name.count] : (Str){0};
    if (str_starts_with(next, S("--")))
        found.mistake = mistyped_option(arena, family, next);
    if (!found.mistake.ptr)
        found.mistake = mistyped_command(arena, family);
    return found;
}
