#include "base/argv.h"
#include "base/path.h"
#include "module/facts/facts.h"
#include "module/system/settings_file.h"

#include <sys/utsname.h>

#define LOAD_FOLDER "/etc/modules-load.d"
#define OPTIONS_FOLDER "/etc/modprobe.d"

enum { PERSISTENT_DISABLED, PERSISTENT_PRESENT, PERSISTENT_ABSENT };

typedef struct {
    const char *name, *params;
    int state, persistent;
} Modprobe;

/* The kernel does not tell a hyphen from an underscore. */
static Str kernel_spelling(Arena *arena, Str name) {
    return str_replace(arena, name, S("-"), S("_"));
}

static bool is_loaded(Arena *arena, const char *name) {
    Str module = kernel_spelling(arena, str_from(name));
    Str start = str_format(arena, "%s ", module.ptr);
    for (Str rest = file_read_optional(arena, "/proc/modules"), line; str_next_line(&rest, &line);)
        if (str_starts_with(line, start))
            return true;
    struct utsname system;
    uname(&system);
    Str built_in = file_read_optional(
        arena, str_format(arena, "/lib/modules/%s/modules.builtin", system.release).ptr);
    return str_contains(kernel_spelling(arena, built_in),
                        str_format(arena, "/%s.ko\n", module.ptr));
}

static bool ensure_loaded(Task *task, const Modprobe *wanted, Error *err) {
    bool present = wanted->state == STATE_PRESENT;
    if (is_loaded(task->arena, wanted->name) == present)
        return true;
    Argv argv = argv_new(task->arena, "modprobe");
    argv_add_if(&argv, !present, "-r");
    argv_add(&argv, "--", wanted->name);
    if (present && !argv_add_split(&argv, wanted->params, err))
        return fail_context(err, "params");
    return task_change_by(task, &(Program){.argv = argv.items}, err);
}

/* The lines that start with some words, in the .conf files of a folder. */
typedef struct {
    const char *folder;
    StrList start;
    bool found;
    StrList rest; /* the words that follow the start */
} Mentions;

static bool note_mention(Arena *arena, Mentions *mentions, Str line) {
    StrList words = uncommented_words(arena, str_slice(line, 0, str_find(line, S(";"))));
    for (size_t i = 0; i < mentions->start.count; i++)
        if (i == words.count || !str_equal(words.items[i], mentions->start.items[i]))
            return false;
    for (size_t i = mentions->start.count; i < words.count; i++)
        vec_push(arena, &mentions->rest, words.items[i]);
    mentions->found = true;
    return true;
}

/* With `disable` the lines become comments, in every file but `spared`. */
static bool visit_mentions(Task *task, Mentions *mentions, bool disable, const char *spared,
                           Error *err) {
    Arena *arena = task->arena;
    StrList names = folder_list_optional(arena, mentions->folder);
    for (size_t i = 0; i < names.count; i++) {
        const char *path = path_join(arena, mentions->folder, names.items[i].ptr);
        if (!path_has_extension(path, ".conf") || !file_is_regular(path) ||
            (spared && strcmp(path, spared) == 0))
            continue;
        Edit edit;
        if (!settings_open(task, path, false, &edit, err))
            return false;
        StrList lines = lines_split(arena, edit.text);
        for (size_t at = 0; at < lines.count; at++)
            if (note_mention(arena, mentions, lines.items[at]))
                lines.items[at] = str_format(arena, "#%.*s", STR_ARG(lines.items[at]));
        Str text = lines_join(arena, lines);
        if (disable && !str_equal(text, edit.text) && !edit_write(&edit, text, err))
            return false;
    }
    return true;
}

static bool has_all(StrList list, StrList words) {
    for (size_t i = 0; i < words.count; i++)
        if (!strlist_has(list, words.items[i]))
            return false;
    return true;
}

/* The module's own file gets `text` in place of its mentions, and keeps its other lines. */
static bool replace_mentions(Task *task, Mentions *mentions, const char *name, Str text,
                             Error *err) {
    Arena *arena = task->arena;
    const char *path = str_format(arena, "%s/%s.conf", mentions->folder, name).ptr;
    Edit edit;
    if (!visit_mentions(task, mentions, true, path, err) ||
        !settings_open(task, path, false, &edit, err))
        return false;
    StrList lines = lines_split(arena, edit.text);
    for (size_t i = 0; i < lines.count; i++)
        if (note_mention(arena, mentions, lines.items[i]))
            lines.items[i] = S("");
    return edit_write(&edit, lines_splice(arena, lines, lines.count, 0, text), err);
}

static bool ensure_persistence(Task *task, const Modprobe *wanted, Error *err) {
    Arena *arena = task->arena;
    const char *name = wanted->name;
    bool absent = wanted->persistent == PERSISTENT_ABSENT;
    Mentions loads = {LOAD_FOLDER, .start = str_words(arena, str_from(name))};
    Mentions options = {OPTIONS_FOLDER,
                        .start = str_words(arena, str_format(arena, "options %s", name))};
    if (!visit_mentions(task, &loads, absent, NULL, err) ||
        !visit_mentions(task, &options, absent, NULL, err))
        return false;
    if (absent)
        return true;
    if (!loads.found && !replace_mentions(task, &loads, name, str_format(arena, "%s\n", name), err))
        return false;
    StrList parameters = str_words(arena, str_from(wanted->params));
    if (has_all(options.rest, parameters) && has_all(parameters, options.rest))
        return true;
    Buf text = {.arena = arena};
    for (size_t i = 0; i < parameters.count; i++)
        buf_format(&text, "options %s %.*s\n", name, STR_ARG(parameters.items[i]));
    return replace_mentions(task, &options, name, buf_str(&text), err);
}

static bool modprobe_apply(Task *task, const void *args, Error *err) {
    const Modprobe *wanted = args;
    task_set_string(task, "name", wanted->name);
    task_set_string(task, "params", wanted->params);
    task_set_string(task, "state", presence_name(wanted->state));
    return require_plain_name("module name", wanted->name, err) &&
           ensure_loaded(task, wanted, err) &&
           (wanted->persistent == PERSISTENT_DISABLED || ensure_persistence(task, wanted, err));
}

MODULE(module_modprobe) = {
    .name = "community.general.modprobe",
    .summary = "Loads or unloads a kernel module, now and at boot.",
    .notes = "A module that is loaded already keeps its parameters. Loading and unloading are "
             "tested with a stand-in for the modprobe tool, not on a real kernel.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_STR(Modprobe, name, .required = true, .help = "The kernel module."),
        ARG_PRESENCE(Modprobe, "Whether it is loaded now."),
        ARG_STR(Modprobe, params, .fallback = "", .help = "Its parameters, as name=value words."),
        ARG_CHOICE(Modprobe, persistent, .choices = WORDS("disabled", "present", "absent"),
                   .fallback = "disabled",
                   .help = "Whether " LOAD_FOLDER " and " OPTIONS_FOLDER " load it at boot; "
                           "disabled leaves them alone.")),
    .args_size = sizeof(Modprobe),
    .apply = modprobe_apply,
};
