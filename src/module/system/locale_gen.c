#include "base/path.h"
#include "module/facts/facts.h"
#include "module/system/settings_file.h"

#include <ctype.h>

#define LOCALE_LIST "/etc/locale.gen"
#define LOCALE_FOLDER "/usr/lib/locale"

typedef struct {
    StrList name;
    int state;
} LocaleGen;

/* As glibc stores it: "de_DE.UTF-8@euro" is "de_DE.utf8@euro". */
static Str stored_name(Arena *arena, Str name) {
    Buf out = {.arena = arena};
    for (bool in_charset = false; name.len;) {
        char byte = str_take_byte(&name);
        in_charset &= byte != '@';
        if (!in_charset)
            buf_add_char(&out, byte);
        else if (isalnum((unsigned char)byte))
            buf_add_char(&out, (char)tolower((unsigned char)byte));
        in_charset |= byte == '.';
    }
    return buf_str(&out);
}

/* 0 past the end. */
static size_t word_at(Str archive, size_t offset) {
    uint32_t word = 0;
    if (offset + sizeof word <= archive.len)
        memcpy(&word, archive.ptr + offset, sizeof word);
    return word;
}

/* The archive's header points to a hash table, whose slots point to a name and a record. */
static void add_archived(Arena *arena, Str archive, StrList *names) {
    enum { TABLE_AT = 8, SLOT_COUNT_AT = 16, SLOT_SIZE = 12, NAME_AT = 4, RECORD_AT = 8 };
    size_t slot = word_at(archive, TABLE_AT);
    size_t end = MIN(slot + word_at(archive, SLOT_COUNT_AT) * SLOT_SIZE, archive.len);
    for (; slot < end; slot += SLOT_SIZE) {
        Str name = str_skip(archive, word_at(archive, slot + NAME_AT));
        if (word_at(archive, slot + RECORD_AT))
            vec_push(arena, names,
                     stored_name(arena, (Str){name.ptr, strnlen(name.ptr, name.len)}));
    }
}

/* What `locale -a` lists. */
static bool compiled_locales(Arena *arena, StrList *names, Error *err) {
    vec_push(arena, names, S("C"));
    vec_push(arena, names, S("POSIX"));
    StrList folders = folder_list_optional(arena, LOCALE_FOLDER);
    for (size_t i = 0; i < folders.count; i++)
        if (file_exists(
                str_format(arena, LOCALE_FOLDER "/%s/LC_IDENTIFICATION", folders.items[i].ptr).ptr))
            vec_push(arena, names, stored_name(arena, folders.items[i]));
    const char *path = LOCALE_FOLDER "/locale-archive";
    Str archive = {0};
    if (file_exists(path) && !file_map(arena, path, &archive, err))
        return false;
    add_archived(arena, archive, names);
    return true;
}

/* The line without its comment sign if it is "NAME CHARSET", or else absent. */
static Str entry_for(Str line, Str name) {
    str_take_prefix(&line, S("#"));
    Str entry = str_trim_start(line_body(line)), rest = entry, word;
    bool is_it = str_next_word(&rest, &word) && str_equal(word, name) && str_trim(rest).len;
    return is_it ? entry : (Str){0};
}

static Str supported_entry(Arena *arena, Str name) {
    const char *const *lists =
        WORDS("/usr/share/i18n/SUPPORTED", "/usr/local/share/i18n/SUPPORTED");
    for (; *lists; lists++)
        for (Str rest = file_read_optional(arena, *lists), line; str_next_line(&rest, &line);)
            if (entry_for(line, name).ptr)
                return entry_for(line, name);
    return (Str){0};
}

static void set_entry(Arena *arena, StrList *lines, Str name, bool present) {
    bool found = false;
    for (size_t i = 0; i < lines->count; i++) {
        Str entry = entry_for(lines->items[i], name);
        if (entry.ptr)
            lines->items[i] = str_format(arena, "%s%.*s\n", present ? "" : "# ", STR_ARG(entry));
        found |= entry.ptr != NULL;
    }
    Str entry = present && !found ? supported_entry(arena, name) : (Str){0};
    if (entry.ptr)
        vec_push(arena, lines, str_format(arena, "%.*s\n", STR_ARG(entry)));
}

static bool locale_gen_apply(Task *task, const void *args, Error *err) {
    const LocaleGen *wanted = args;
    Arena *arena = task->arena;
    bool present = wanted->state == STATE_PRESENT, differs = false;
    Edit list;
    StrList compiled = {0}, unknown = {0};
    if (!settings_open(task, LOCALE_LIST, false, &list, err) ||
        !compiled_locales(arena, &compiled, err))
        return false;
    if (!list.file.exists)
        return fail(err, LOCALE_LIST " is missing. Is the package \"locales\" installed?");
    task_set(task, "name", list_of_strings(arena, wanted->name));
    task_set_string(task, "mechanism", "glibc");
    task_set_bool(task, "ubuntu_mode", false);

    StrList lines = lines_split(arena, list.text);
    for (size_t i = 0; i < wanted->name.count; i++) {
        Str name = wanted->name.items[i];
        bool is_compiled = strlist_has(compiled, stored_name(arena, name));
        if (!is_compiled && !supported_entry(arena, name).ptr)
            vec_push(arena, &unknown, name);
        differs |= is_compiled != present;
        set_entry(arena, &lines, name, present);
    }
    if (unknown.count)
        return fail(err,
                    "The following locales you have entered are not available on your "
                    "system: %s",
                    str_join(arena, unknown, S(", ")).ptr);
    if (!differs)
        return true;
    Str text = lines_join(arena, lines);
    return (str_equal(text, list.text) || edit_write(&list, text, err)) &&
           task_change_by(task, &(Program){.argv = WORDS("locale-gen")}, err);
}

MODULE(module_locale_gen) = {
    .name = "community.general.locale_gen",
    .summary = "Compiles or removes locales on Debian, Ubuntu and Arch.",
    .notes = "It edits " LOCALE_LIST ", so it does not serve Ubuntu before 16.04.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_STRINGS(LocaleGen, name, .required = true,
                             .help = "The locales, such as en_GB.UTF-8."),
                 ARG_PRESENCE(LocaleGen, "Whether programs can use them.")),
    .args_size = sizeof(LocaleGen),
    .apply = locale_gen_apply,
};
