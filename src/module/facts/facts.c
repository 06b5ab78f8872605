#include "module/facts/facts.h"

#include "base/file.h"
#include "base/path.h"
#include "base/shell.h"

#include <fcntl.h>
#include <limits.h>
#include <unistd.h>

void fact_set(Facts *facts, const char *name, const Value *value) {
    map_set(facts->arena, facts->map, name, value ? value : &value_null);
}

void fact_set_text(Facts *facts, const char *name, Str text) {
    fact_set(facts, name, text.ptr ? value_string(facts->arena, text) : NULL);
}

void fact_set_string(Facts *facts, const char *name, const char *text) {
    fact_set_text(facts, name, str_from(text));
}

void fact_set_int(Facts *facts, const char *name, int64_t number) {
    fact_set(facts, name, value_int(facts->arena, number));
}

static Facts new_view(const Facts *facts) {
    Facts view = *facts;
    view.map = map_new(facts->arena);
    return view;
}

Facts fact_group(Facts *facts, const char *name) {
    Facts group = new_view(facts);
    fact_set(facts, name, group.map);
    return group;
}

Facts fact_item(Facts *facts, Value *list) {
    Facts item = new_view(facts);
    list_push(facts->arena, list, item.map);
    return item;
}

Value *fact_list(Facts *facts, const char *name) {
    Value *list = (Value *)map_get(facts->map, name);
    if (!list)
        fact_set(facts, name, list = list_new(facts->arena));
    return list;
}

Str fact_ask(const Facts *facts, const char *const *argv) {
    Error err = {.arena = facts->arena};
    Outcome outcome;
    Program program = {.argv = argv, .env = WORDS("LC_ALL=C"), .timeout = facts->timeout};
    if (task_try(facts->task, program, &outcome, &err))
        return outcome.status == 0 ? outcome.out : (Str){0};
    if (err.kind == ERROR_TIMEOUT)
        task_warn(facts->task, "%s passed gather_timeout, so its facts are missing", argv[0]);
    return (Str){0};
}

Str read_attribute(Arena *arena, const char *folder, const char *name) {
    SCOPED(fd_close)
    int fd =
        open(folder ? path_join(arena, folder, name) : name, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    char page[4096];
    ssize_t length = fd < 0 ? -1 : read(fd, page, sizeof page);
    Str text = str_trim((Str){page, length > 0 ? (size_t)length : 0});
    return text.len ? str_copy(arena, text) : (Str){0};
}

int64_t read_number(Arena *arena, const char *folder, const char *name, int64_t fallback) {
    int64_t number;
    return str_to_int(read_attribute(arena, folder, name), 0, &number) ? number : fallback;
}

Str read_link_name(Arena *arena, const char *folder, const char *name) {
    char target[PATH_MAX];
    ssize_t length = readlink(path_join(arena, folder, name), target, sizeof target - 1);
    if (length < 0)
        return (Str){0};
    target[length] = '\0';
    return str_copy(arena, str_from(path_name(target)));
}

Str assignment_value(Arena *arena, Str text, const char *key) {
    Str found = {0};
    str_take_prefix(&text, S("\xEF\xBB\xBF"));
    for (Str line, name, value; str_next_line(&text, &line);) {
        if (!str_cut(line, S("="), &name, &value) || !str_is(str_trim(name), key))
            continue;
        StrList words;
        bool quoted_well = shell_split(arena, value, true, &words, &(Error){.arena = arena});
        found = quoted_well ? str_join(arena, words, S(" ")) : str_copy(arena, str_trim(value));
    }
    return found;
}

Str assignment_replace(Arena *arena, Str old, const char *key, const char *quote,
                       const char *value) {
    Str start = str_format(arena, "%s=", key);
    Str assignment = str_format(arena, "%s%s%s%s", start.ptr, quote, value, quote);
    Buf text = {.arena = arena};
    bool replaced = false;
    for (Str line; str_next_line(&old, &line);) {
        bool is_it = str_starts_with(str_trim(line), start);
        buf_format(&text, "%.*s\n", STR_ARG(is_it ? assignment : line));
        replaced |= is_it;
    }
    if (!replaced)
        buf_format(&text, "%s\n", assignment.ptr);
    return buf_str(&text);
}

Str assignment_read(Arena *arena, const char *path, const char *key) {
    return assignment_value(arena, file_read_optional(arena, path), key);
}
