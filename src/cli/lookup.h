/* Finds the command that a line names, or what its author may have meant. */
#pragma once

#include "cli/command.h"

typedef struct {
    const Command *command; /* NULL if the line names none, or only the first words of one */
    StrList name;           /* the words that spell its name, or the start of one */
    Str mistake;            /* without a command: why not, unless the line just stops early */
} Lookup;

Lookup command_lookup(Arena *arena, StrList words);
