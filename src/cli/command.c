#include "cli/command.h"

#include <stdlib.h>

RECORD_TABLE(commands, Command);

static int compare_names(const void *a, const void *b) {
    return strcmp(((const Command *)a)->name, ((const Command *)b)->name);
}

Commands commands_listed(Arena *arena) {
    Commands listed = {0};
    for (size_t i = 0; i < RECORD_COUNT(commands); i++)
        if (!RECORD_AT(commands, i)->is_hidden)
            vec_push(arena, &listed, *RECORD_AT(commands, i));
    if (listed.count)
        qsort(listed.items, listed.count, sizeof(Command), compare_names);
    return listed;
}

Str command_family(const Command *command) {
    Str word, rest;
    str_cut(str_from(command->name), S(" "), &word, &rest);
    return word;
}
