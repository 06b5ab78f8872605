/* Reads a command line as Python's argparse does, and writes a command's help. */
#pragma once

#include "base/suggest.h"
#include "cli/command.h"

typedef struct {
    void *options; /* the command's own struct */
    StrList operands;
    const char *config_file; /* or NULL */
    bool help, version;
} CommandLine;

/* Options may stand anywhere before "--". After a failure, `out` still has the operands. */
MUST_USE bool options_parse(Arena *arena, const Command *command, StrList words, CommandLine *out,
                            Error *err);
/* Checks their number against the command's `operands`. */
MUST_USE bool options_check_operands(const Command *command, StrList operands, Error *err);
/* Offers the names of its options. True if `near->typed` is one of them. */
bool options_offer(const Command *command, Suggestion *near);

typedef VEC(const Option *) OptionList;

/* Those that the command takes, with its groups' and the common ones. */
OptionList options_listed(Arena *arena, const Command *command);
/* "-i, --inventory PATH" */
Str option_term(Arena *arena, const Option *option);
/* `called` is the command as it is typed: "muster play". */
void options_write_help(Buf *out, const Command *command, const char *called);
