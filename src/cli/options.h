/* Reads a command line as Python's argparse does, and writes a command's help. */
#pragma once

#include "cli/command.h"

typedef struct {
    void *options; /* the command's own struct */
    StrList operands;
    const char *config_file; /* or NULL */
    bool help, version;
} CommandLine;

/* Options may stand anywhere before "--". After a failure, `out` has what came before it. */
MUST_USE bool options_parse(Arena *arena, const Command *command, StrList words, CommandLine *out,
                            Error *err);
/* Checks their number against the command's `operands`. */
MUST_USE bool options_check_operands(const Command *command, StrList operands, Error *err);
typedef VEC(const Option *) OptionList;

/* Those that the command takes, with its groups' and the common ones. */
OptionList options_listed(Arena *arena, const Command *command);
/* "-i, --inventory PATH" */
Str option_term(Arena *arena, const Option *option);
/* `called` is the command as it is typed: "muster play". */
void options_write_help(Buf *out, const Command *command, const char *called);
