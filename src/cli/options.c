#include "cli/options.h"

#include "base/wrap.h"
#include "config/config.h"
#include "value/convert.h"

#include <limits.h>

enum { HELP_COLUMN = 28, HELP_WIDTH = 100 };

static const Option *const common_options =
    OPTIONS(OPTION_FLAG(CommandLine, help, "-h --help", "Show this help"),
            OPTION_FLAG(CommandLine, version, "--version", "Show the version"));

typedef struct {
    const Option *option;
    void *field;
    bool needs_full_name;
} Binding;

typedef struct {
    Arena *arena;
    VEC(Binding) bindings;
    CommandLine *line;
    StrList words;
    size_t next;
} Parser;

static void bind_options(Parser *parser, const Option *options, char *fields,
                         bool needs_full_names) {
    for (const Option *option = options; option && option->kind != OPTION_KIND_END; option++) {
        if (option->kind == OPTION_KIND_GROUP)
            bind_options(parser, option->group, fields + option->offset,
                         needs_full_names || option->needs_full_names);
        else
            vec_push(parser->arena, &parser->bindings,
                     (Binding){option, fields + option->offset, needs_full_names});
    }
}

static const Binding *find_exact(const Parser *parser, Str typed) {
    for (size_t i = 0; i < parser->bindings.count; i++) {
        Str names = str_from(parser->bindings.items[i].option->names), name;
        while (str_next_word(&names, &name))
            if (str_equal(name, typed))
                return &parser->bindings.items[i];
    }
    return NULL;
}

static void offer_names(const Parser *parser, Suggestion *near) {
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const Option *option = parser->bindings.items[i].option;
        Str names = str_from(option->names), name;
        while (option->kind != OPTION_KIND_REFUSED && str_next_word(&names, &name))
            suggestion_offer(near, name);
    }
}

/* "; did you mean '--check'?" for a word with one dash or two, or else "". */
static const char *suggest_option(const Parser *parser, Str typed) {
    str_take_prefix(&typed, S("-"));
    str_take_prefix(&typed, S("-"));
    Suggestion near = {.typed = str_format(parser->arena, "--%.*s", STR_ARG(typed))};
    if (typed.len > 1)
        offer_names(parser, &near);
    return suggestion_text(parser->arena, &near);
}

static bool fail_unknown(const Parser *parser, Str typed, Error *err) {
    return fail(err, "unrecognized arguments: %.*s%s", STR_ARG(typed),
                suggest_option(parser, typed));
}

/* A long name may be cut short as long as only one option starts like it. */
static bool find_option(const Parser *parser, Str typed, const Binding **out, Error *err) {
    *out = find_exact(parser, typed);
    if (*out)
        return true;
    StrList candidates = {0};
    for (size_t i = 0; i < parser->bindings.count; i++) {
        const Binding *binding = &parser->bindings.items[i];
        Str names = str_from(binding->option->names), name;
        while (str_next_word(&names, &name)) {
            if (typed.len > 2 && str_starts_with(name, typed) && *out != binding &&
                !binding->needs_full_name) {
                vec_push(parser->arena, &candidates, name);
                *out = binding;
            }
        }
    }
    if (candidates.count > 1)
        return fail(err, "ambiguous option: %.*s could match %s", STR_ARG(typed),
                    str_join(parser->arena, candidates, S(", ")).ptr);
    return *out || fail_unknown(parser, typed, err);
}

static bool takes_value(const Option *option) {
    return option->kind == OPTION_KIND_TEXT || option->kind == OPTION_KIND_NUMBER ||
           option->kind == OPTION_KIND_LIST || option->kind == OPTION_KIND_CONFIG ||
           option->kind == OPTION_KIND_TEXT_OR_CONFIG;
}

static bool take_value(Parser *parser, Str name, Str *value, Error *err) {
    if (parser->next < parser->words.count) {
        *value = parser->words.items[parser->next++];
        if (!str_is(*value, "--") && !find_exact(parser, *value))
            return true;
    }
    return fail(err, "argument %.*s: expected one argument", STR_ARG(name));
}

static bool apply_switch(Parser *parser, const Binding *binding, Str name, Str value, Error *err) {
    if (!value.ptr && name.ptr[1] == '-' && parser->next < parser->words.count &&
        str_is_one_of(parser->words.items[parser->next], WORDS("true", "false")))
        value = parser->words.items[parser->next++];
    bool is_on = true;
    if (value.ptr && !value_to_bool(value_string(parser->arena, value), &is_on))
        return fail(err, "argument %.*s: expected true or false, not '%.*s'", STR_ARG(name),
                    STR_ARG(value));
    *(const char **)binding->field = is_on ? "true" : "false";
    return true;
}

/* `value` is absent unless it was joined to the name. */
static bool apply(Parser *parser, const Binding *binding, Str name, Str value, Error *err) {
    const Option *option = binding->option;
    if (option->kind == OPTION_KIND_REFUSED)
        return fail(err, "%.*s is not supported: %s", STR_ARG(name), option->help);
    if (option->kind == OPTION_KIND_SWITCH)
        return apply_switch(parser, binding, name, value, err);
    if (value.ptr && !takes_value(option))
        return fail(err, "argument %.*s: takes no value", STR_ARG(name));
    if (!value.ptr && takes_value(option) && !take_value(parser, name, &value, err))
        return false;

    int64_t number = 0;
    switch (option->kind) {
    case OPTION_KIND_FLAG:
        *(bool *)binding->field = true;
        break;
    case OPTION_KIND_COUNT:
        ++*(int *)binding->field;
        break;
    case OPTION_KIND_CONFIG:
        parser->line->config_file = str_to_c(parser->arena, value);
        break;
    case OPTION_KIND_TEXT_OR_CONFIG: {
        const char *text = str_to_c(parser->arena, value);
        *(config_is_project_file(text) ? &parser->line->config_file
                                       : (const char **)binding->field) = text;
        break;
    }
    case OPTION_KIND_TEXT:
        *(const char **)binding->field = str_to_c(parser->arena, value);
        break;
    case OPTION_KIND_NUMBER:
        if (!str_to_int(str_trim(value), 10, &number) || number < 1 || number > INT_MAX)
            return fail(err, "argument %.*s: expected a whole number above 0, not '%.*s'",
                        STR_ARG(name), STR_ARG(value));
        *(int *)binding->field = (int)number;
        break;
    default:
        vec_push(parser->arena, (StrList *)binding->field, str_copy(parser->arena, value));
    }
    return true;
}

static bool parse_long(Parser *parser, Str word, Error *err) {
    Str name, value;
    const Binding *binding;
    str_cut(word, S("="), &name, &value);
    return find_option(parser, name, &binding, err) && apply(parser, binding, name, value, err);
}

/* Letters share one dash, and the first that takes a value gets the rest: -vvf5. */
static bool parse_letters(Parser *parser, Str word, Error *err) {
    for (Str rest = str_skip(word, 1); rest.len;) {
        Str name = str_format(parser->arena, "-%c", rest.ptr[0]), value = {0};
        rest = str_skip(rest, 1);
        const Binding *binding = find_exact(parser, name);
        /* Taken as the connection "hekc", a mistyped -check could change hosts that name their own.
         */
        if (!binding ||
            (binding->option->kind == OPTION_KIND_TEXT_OR_CONFIG && *suggest_option(parser, word)))
            return fail_unknown(parser, word, err);
        if (rest.len && takes_value(binding->option)) {
            str_take_prefix(&rest, S("="));
            value = rest;
            rest = (Str){0};
        }
        if (!apply(parser, binding, name, value, err))
            return false;
    }
    return true;
}

/* Go programs take a long name with one dash. As letters, `-check` would be `-c heck`. */
static bool parse_option(Parser *parser, Str word, Error *err) {
    if (word.ptr[1] == '-')
        return parse_long(parser, word, err);
    Str doubled = str_format(parser->arena, "-%.*s", STR_ARG(word));
    return find_exact(parser, str_slice(doubled, 0, str_find(doubled, S("="))))
               ? parse_long(parser, doubled, err)
               : parse_letters(parser, word, err);
}

static Parser parser_for(Arena *arena, const Command *command, CommandLine *line) {
    Parser parser = {.arena = arena, .line = line};
    *line = (CommandLine){.options = arena_alloc(arena, 1, MAX(command->options_size, (size_t)1))};
    bind_options(&parser, command->options, line->options, false);
    bind_options(&parser, common_options, (char *)line, false);
    return parser;
}

/* Text such as "- one two" is an operand, unless it starts with an option. */
static bool is_option(const Parser *parser, Str word) {
    Str name, value;
    str_cut(word, S("="), &name, &value);
    return word.len > 1 && word.ptr[0] == '-' &&
           (!str_contains(name, S(" ")) || find_exact(parser, str_slice(word, 0, 2)));
}

bool options_parse(Arena *arena, const Command *command, StrList words, CommandLine *out,
                   Error *err) {
    Parser parser = parser_for(arena, command, out);
    parser.words = words;
    bool options_ended = false, is_valid = true;
    Error later = {.arena = arena};
    while (parser.next < words.count) {
        Str word = words.items[parser.next++];
        if (options_ended || !is_option(&parser, word))
            vec_push(arena, &out->operands, word);
        else if (str_is(word, "--"))
            options_ended = true;
        else
            is_valid &= parse_option(&parser, word, is_valid ? err : &later);
    }
    return is_valid;
}

bool options_check_operands(const Command *command, StrList operands, Error *err) {
    Str rest = str_from(command->operands), name;
    bool repeats = str_contains(rest, S("...")), optional = false;
    size_t count = 0;
    for (; str_next_word(&rest, &name); count++) {
        optional |= name.ptr[0] == '[';
        str_take_suffix(&name, S("..."));
        if (!optional && count >= operands.count)
            return fail(err, "the following arguments are required: %.*s", STR_ARG(name));
    }
    return repeats || operands.count <= count ||
           fail(err, "unrecognized arguments: %s", operands.items[count].ptr);
}

bool options_offer(const Command *command, Suggestion *near) {
    SCRATCH(scratch);
    CommandLine line;
    Parser parser = parser_for(scratch, command, &line);
    offer_names(&parser, near);
    return find_exact(&parser, near->typed);
}

OptionList options_listed(Arena *arena, const Command *command) {
    CommandLine line;
    Parser parser = parser_for(arena, command, &line);
    OptionList listed = {0};
    for (size_t i = 0; i < parser.bindings.count; i++)
        if (parser.bindings.items[i].option->kind != OPTION_KIND_REFUSED)
            vec_push(arena, &listed, parser.bindings.items[i].option);
    return listed;
}

Str option_term(Arena *arena, const Option *option) {
    Str names = str_replace(arena, str_from(option->names), S(" "), S(", "));
    const char *gap = takes_value(option) ? " " : "";
    return option->value ? str_format(arena, "%s%s%s", names.ptr, gap, option->value) : names;
}

void options_write_help(Buf *out, const Command *command, const char *called) {
    SCRATCH(scratch);
    OptionList options = options_listed(scratch, command);
    buf_format(out, "usage: %s [OPTION...]%s%s\n\n%s\n\noptions:\n", called,
               command->operands ? " " : "", command->operands ? command->operands : "",
               command->summary);
    for (size_t i = 0; i < options.count; i++)
        wrap_entry(out, option_term(scratch, options.items[i]), str_from(options.items[i]->help),
                   HELP_COLUMN, HELP_WIDTH);
    if (command->example)
        buf_format(out, "\nexample:\n  %s\n", command->example);
}
