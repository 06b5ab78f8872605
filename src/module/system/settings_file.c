#include "module/system/settings_file.h"

#include "module/facts/facts.h"

bool settings_open(Task *task, const char *path, bool backup, Edit *edit, Error *err) {
    EditArgs *args = arena_one(task->arena, EditArgs);
    *args = (EditArgs){.path = path, .options.backup = backup};
    if (!edit_open(task, args, LINK_TARGET, edit, err))
        return false;
    edit->bare_header = true;
    return true;
}

bool require_one_line(const char *parameter, const char *value, Error *err) {
    return !value || !strpbrk(value, "\r\n") || fail(err, "%s cannot hold a line break", parameter);
}

bool require_plain_name(const char *parameter, const char *value, Error *err) {
    return (*value && *value != '-' && !strpbrk(value, " \t\r\n/")) ||
           fail(err, "'%s' is not a valid %s", value, parameter);
}

StrList uncommented_words(Arena *arena, Str line) {
    return str_words(arena, str_slice(line, 0, str_find(line, S("#"))));
}
