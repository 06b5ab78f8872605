/* Manual pages, from the commands' records. */
#include "cli/doc/manual.h"

#include "base/draft.h"
#include "base/file.h"
#include "base/version.h"
#include "cli/options.h"

/* "\&" keeps a leading dot or quote from being a request. */
static void add_line(Buf *page, Str text) {
    text = str_replace(page->arena, str_replace(page->arena, text, S("\\"), S("\\e")), S("-"),
                       S("\\-"));
    buf_format(page, "\\&%.*s\n", STR_ARG(text));
}

static void add_entry(Buf *page, Str term, const char *meaning) {
    buf_add_c(page, ".TP\n.B\n");
    add_line(page, term);
    add_line(page, str_from(meaning));
}

static Buf page_new(Arena *arena, Str name, const char *summary) {
    Buf page = {.arena = arena};
    buf_format(&page, ".TH %s 1 \"\" \"muster " MUSTER_VERSION "\"\n.SH NAME\n%s \\- ", name.ptr,
               name.ptr);
    add_line(&page, str_from(summary));
    return page;
}

static void add_command(Buf *page, const Command *command) {
    Arena *arena = page->arena;
    OptionList options = options_listed(arena, command);
    buf_format(page, ".SH \"muster %s\"\n.B\n", command->name);
    add_line(page, str_format(arena, "muster %s [OPTION...] %s", command->name,
                              command->operands ? command->operands : ""));
    buf_add_c(page, ".PP\n");
    add_line(page, str_from(command->summary));
    for (size_t i = 0; i < options.count; i++)
        add_entry(page, option_term(arena, options.items[i]), options.items[i]->help);
    buf_add_c(page, ".PP\nExample:\n.EX\n");
    add_line(page, str_from(command->example));
    buf_add_c(page, ".EE\n");
}

static bool publish(const char *folder, Str name, const Buf *page, Error *err) {
    return file_publish(str_format(page->arena, "%s/%s.1", folder, name.ptr).ptr,
                        (Str){page->ptr, page->len}, 0644, err);
}

/* Of the family that starts at `*next`, which then moves past it. */
static bool write_family(Arena *arena, const char *folder, Commands commands, size_t *next,
                         Error *err) {
    const Command *first = &commands.items[*next];
    Str family = command_family(first), name = str_format(arena, "muster-%.*s", STR_ARG(family));
    Buf page =
        page_new(arena, name,
                 str_is(family, first->name)
                     ? first->summary
                     : str_format(arena, "the %.*s commands of muster", STR_ARG(family)).ptr);
    for (; *next < commands.count && str_equal(command_family(&commands.items[*next]), family);
         ++*next)
        add_command(&page, &commands.items[*next]);
    buf_add_c(&page, ".SH SEE ALSO\n.BR muster (1)\n");
    return publish(folder, name, &page, err);
}

bool manual_write(Arena *arena, const char *folder, Error *err) {
    Commands commands = commands_listed(arena);
    Buf page =
        page_new(arena, S("muster"), "bring machines, clusters and services to a declared state");
    buf_add_c(&page, ".SH SYNOPSIS\n.B muster\nCOMMAND [OPTION...]\n.SH DESCRIPTION\n"
                     "The first word of a command names its page, such as\n.BR muster\\-play (1).\n"
                     "The manual is in share/doc/muster.\n.SH COMMANDS\n");
    for (size_t i = 0; i < commands.count; i++)
        add_entry(&page, str_from(commands.items[i].name), commands.items[i].summary);
    if (!folder_make(folder, 0777, err) || !publish(folder, S("muster"), &page, err))
        return false;
    for (size_t next = 0; next < commands.count;)
        if (!write_family(arena, folder, commands, &next, err))
            return false;
    return true;
}
