#include "base/argv.h"
#include "module/module.h"

enum { GETENT_BAD_DATABASE = 1, GETENT_NO_KEY = 2, GETENT_CANNOT_LIST = 3 };

typedef struct {
    const char *database, *key, *service, *split;
    bool fail_key;
} Getent;

static StrList split_record(Arena *arena, Str line, const char *separator) {
    if (separator && *separator)
        return str_split(arena, line, str_from(separator));
    return str_words(arena, line);
}

/* A key with one record has its fields; a key with several has a list of them. */
static const Value *parse_records(Arena *arena, Str output, const char *separator) {
    Value *records = map_new(arena);
    for (Str line; str_next_line(&output, &line);) {
        StrList fields = split_record(arena, line, separator);
        if (fields.count == 0)
            continue;
        Value *earlier = (Value *)map_get_str(records, fields.items[0]);
        if (!earlier) {
            earlier = list_new(arena);
            map_set_str(arena, records, fields.items[0], earlier);
        }
        list_push(arena, earlier,
                  list_of_strings(arena, (StrList){fields.items + 1, fields.count - 1}));
    }
    for (size_t i = 0; i < records->count; i++)
        if (records->entries[i].value->count == 1)
            records->entries[i].value = records->entries[i].value->items[0];
    return records;
}

static bool getent_apply(Task *task, const void *args, Error *err) {
    static const char no_key[] = "One or more supplied key could not be found in the database.";
    const Getent *getent = args;
    Arena *arena = task->arena;
    Argv argv = argv_new(arena, "getent");
    argv_add_option(&argv, "-s", getent->service);
    /* musl's getent does not know "--", so it is given only where it is needed. */
    argv_add_if(&argv, getent->database[0] == '-' || (getent->key && getent->key[0] == '-'), "--");
    argv_add(&argv, getent->database, getent->key);
    Outcome outcome;
    if (!task_try(task, (Program){.argv = argv.items}, &outcome, err))
        return false;

    const char *separator = getent->split;
    if (!separator &&
        str_is_one_of(str_from(getent->database), WORDS("passwd", "shadow", "group", "gshadow")))
        separator = ":";
    const Value *records = parse_records(arena, outcome.out, separator);
    if (outcome.status == GETENT_NO_KEY && !getent->fail_key) {
        Value *missing = map_new(arena);
        map_put(arena, missing, value_c_string(arena, getent->key), &value_null);
        records = missing;
        task_set_string(task, "msg", no_key);
    } else if (outcome.status != 0) {
        return fail(
            err, "%s",
            outcome.status == GETENT_NO_KEY         ? no_key
            : outcome.status == GETENT_BAD_DATABASE ? "Missing arguments, or database unknown."
            : outcome.status == GETENT_CANNOT_LIST  ? "Enumeration not supported on this database."
                                                    : outcome.err.ptr);
    }
    task_set_fact(task, str_format(arena, "getent_%s", getent->database).ptr, records);
    return true;
}

MODULE(module_getent) = {
    .name = "getent",
    .summary = "Reads a name-service database into the fact getent_DATABASE.",
    .flags = MODULE_CHECK | MODULE_READ_ONLY | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(Getent, database, .required = true, .help = "Such as passwd, group or hosts."),
        ARG_STR(Getent, key, .help = "The record to read; all of them by default."),
        ARG_STR(Getent, service, .help = "The one source to ask, such as files."),
        ARG_STR(Getent, split, .help = "What separates fields; by default it suits the database."),
        ARG_BOOL(Getent, fail_key, .fallback = "yes", .help = "Fails if the key is missing.")),
    .args_size = sizeof(Getent),
    .apply = getent_apply,
};
