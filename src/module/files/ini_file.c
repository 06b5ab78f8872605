#include "base/utf8.h"
#include "module/files/edit.h"

enum { STATE_ABSENT, STATE_PRESENT };

/* An option and the values that it should have. */
typedef struct {
    Str option, value;
    StrList values;
} Setting;

typedef struct {
    const char *path;
    Str section;
    const Value *section_has_values;
    Setting setting;
    int state;
    bool exclusive, no_extra_spaces, ignore_spaces, allow_no_value, modify_inactive_option;
    bool create, follow, backup;
    FileAttributes attributes;
} IniFile;

typedef struct {
    Arena *arena;
    const IniFile *args;
    Str option;
    StrList missing; /* the wanted values that have no line yet */
    VEC(Setting) conditions;
    StrList lines;     /* a removed one is emptied */
    size_t start, end; /* the section's lines, without its header */
    bool *settled;     /* by line: it holds a wanted value */
    const char *message;
} Editor;

static const ArgSpec condition_args[] = {
    ARG_TEXT(Setting, option, .required = true),
    ARG_TEXT(Setting, value, .excludes = WORDS("values")),
    ARG_STRINGS(Setting, values),
    {0},
};

static void add_distinct(Arena *arena, StrList *values, const Setting *setting) {
    StrList given = setting->values;
    if (setting->value.ptr && !strlist_has(*values, setting->value))
        vec_push(arena, values, setting->value);
    for (size_t i = 0; i < given.count; i++)
        if (!strlist_has(*values, given.items[i]))
            vec_push(arena, values, given.items[i]);
}

static StrList values_of(Arena *arena, const Setting *setting) {
    StrList values = {0};
    add_distinct(arena, &values, setting);
    return values;
}

static Str skip_blanks(Str text) {
    while (str_take_prefix(&text, S(" ")) || str_take_prefix(&text, S("\t"))) {
    }
    return text;
}

static bool is_comment(Str line) {
    return str_starts_with(line, S("#")) || str_starts_with(line, S(";"));
}

/* Whether the line is "OPTION = VALUE" or "OPTION" alone. */
static bool sets_option(Str line, Str option, bool or_commented, Str *value) {
    *value = line_body(line);
    if (or_commented && is_comment(line) && !is_comment(option))
        *value = str_skip(*value, 1);
    *value = skip_blanks(*value);
    if (!line.len || !str_take_prefix(value, option))
        return false;
    *value = skip_blanks(*value);
    if (value->len && !str_take_prefix(value, S("=")))
        return false;
    *value = skip_blanks(*value);
    return true;
}

static bool is_header_of(Str line, Str section) {
    if (!str_take_prefix(&line, S("[")))
        return false;
    line = str_trim_start(line);
    return str_take_prefix(&line, str_trim(section)) &&
           str_starts_with(str_trim_start(line), S("]"));
}

static bool meets_conditions(const Editor *editor) {
    for (size_t i = 0; i < editor->conditions.count; i++) {
        const Setting *condition = &editor->conditions.items[i];
        bool met = false;
        Str value;
        for (size_t at = editor->start; at < editor->end && !met; at++)
            met = sets_option(editor->lines.items[at], condition->option, false, &value) &&
                  (!condition->values.count || strlist_has(condition->values, value));
        if (!met)
            return false;
    }
    return true;
}

static bool find_section(Editor *editor) {
    Str section = editor->args->section;
    StrList lines = editor->lines;
    for (editor->start = 0; editor->start <= lines.count; editor->start = editor->end + 1) {
        editor->end = editor->start;
        while (editor->end < lines.count && !str_starts_with(lines.items[editor->end], S("[")))
            editor->end++;
        bool named = editor->start
                         ? section.len && is_header_of(lines.items[editor->start - 1], section)
                         : !section.len;
        if (named && meets_conditions(editor))
            return true;
    }
    return false;
}

/* An absent `value` gives the option alone. */
static Str setting_line(const Editor *editor, Str option, Str value) {
    const char *sign = !value.ptr ? "" : editor->args->no_extra_spaces ? "=" : " = ";
    return str_format(editor->arena, "%.*s%s%.*s\n", STR_ARG(option), sign, STR_ARG(value));
}

static bool is_candidate(const Editor *editor, size_t at, Str *value) {
    return !editor->settled[at] && sets_option(editor->lines.items[at], editor->option,
                                               editor->args->modify_inactive_option, value);
}

static void settle(Editor *editor, size_t at, Str value) {
    Str *line = &editor->lines.items[at], wanted = setting_line(editor, editor->option, value), has;
    editor->settled[at] = true;
    bool only_spaces_differ =
        sets_option(*line, editor->option, false, &has) && str_equal(has, value);
    if (str_equal(*line, wanted) || (editor->args->ignore_spaces && only_spaces_differ))
        return;
    *line = wanted;
    editor->message = "option changed";
}

static void remove_line(Editor *editor, size_t at, const char *message) {
    editor->lines.items[at].len = 0;
    editor->message = message;
}

static bool take_value(StrList *values, Str value) {
    for (size_t i = 0; i < values->count; i++)
        if (str_equal(values->items[i], value)) {
            memmove(&values->items[i], &values->items[i + 1], (--values->count - i) * sizeof(Str));
            return true;
        }
    return false;
}

/* After the section's last line that is neither blank nor a comment. */
static void insert_missing(Editor *editor) {
    size_t at = editor->end;
    for (; at > editor->start; at--) {
        Str line = skip_blanks(line_body(editor->lines.items[at - 1]));
        if (line.len && !is_comment(line))
            break;
    }
    Buf added = {.arena = editor->arena};
    for (size_t i = 0; i < editor->missing.count; i++)
        buf_add(&added, setting_line(editor, editor->option, editor->missing.items[i]));
    editor->lines = lines_split(editor->arena,
                                lines_splice(editor->arena, editor->lines, at, 0, buf_str(&added)));
    editor->message = "option added";
}

static void set_option(Editor *editor) {
    const IniFile *args = editor->args;
    bool bare = !editor->missing.count;
    if (bare)
        vec_push(editor->arena, &editor->missing, (Str){0});
    Str value;
    for (size_t at = editor->start; at < editor->end && editor->missing.count; at++)
        if (is_candidate(editor, at, &value) && take_value(&editor->missing, bare ? S("") : value))
            settle(editor, at, bare || (!value.len && args->allow_no_value) ? (Str){0} : value);
    for (size_t at = editor->start; at < editor->end; at++) {
        if (!args->exclusive || args->allow_no_value || !is_candidate(editor, at, &value))
            continue;
        if (!editor->missing.count) {
            remove_line(editor, at, "option changed");
            continue;
        }
        settle(editor, at, editor->missing.items[0]);
        take_value(&editor->missing, editor->missing.items[0]);
    }
    if (editor->missing.count)
        insert_missing(editor);
}

static void remove_option(Editor *editor) {
    Str value;
    for (size_t at = editor->start; at < editor->end; at++)
        if (sets_option(editor->lines.items[at], editor->option, false, &value) &&
            (editor->args->exclusive || strlist_has(editor->missing, value)))
            remove_line(editor, at, "option changed");
}

static void append_setting(Editor *editor, Str option, StrList values) {
    for (size_t i = 0; i < values.count; i++)
        vec_push(editor->arena, &editor->lines, setting_line(editor, option, values.items[i]));
    if (!values.count && editor->args->allow_no_value)
        vec_push(editor->arena, &editor->lines, setting_line(editor, option, (Str){0}));
}

static void add_section(Editor *editor) {
    vec_push(editor->arena, &editor->lines,
             str_format(editor->arena, "[%.*s]\n", STR_ARG(editor->args->section)));
    for (size_t i = 0; i < editor->conditions.count; i++) {
        const Setting *condition = &editor->conditions.items[i];
        if (!str_equal(condition->option, editor->option))
            append_setting(editor, condition->option, condition->values);
        else if (!editor->args->exclusive)
            add_distinct(editor->arena, &editor->missing, condition);
    }
    if (editor->option.len)
        append_setting(editor, editor->option, editor->missing);
    editor->message = editor->option.len ? "section and option added" : "only section added";
}

static void decide(Editor *editor) {
    bool present = editor->args->state == STATE_PRESENT;
    editor->settled = arena_array(editor->arena, bool, editor->lines.count);
    if (!find_section(editor)) {
        if (present)
            add_section(editor);
    } else if (editor->option.len) {
        (present ? set_option : remove_option)(editor);
    } else if (!present) {
        for (size_t at = editor->start - (editor->start > 0); at < editor->end; at++)
            remove_line(editor, at, "section removed");
    }
}

static bool read_conditions(Editor *editor, Error *err) {
    const Value *given = editor->args->section_has_values;
    for (size_t i = 0; i < list_count(given); i++) {
        Setting condition = {0};
        if (!args_parse(editor->arena, "ini_file", condition_args, given->items[i], &condition,
                        NULL, err))
            return fail_context(err, "section_has_values");
        condition.values = values_of(editor->arena, &condition);
        vec_push(editor->arena, &editor->conditions, condition);
    }
    return true;
}

static bool ini_file_apply(Task *task, const void *parsed, Error *err) {
    const IniFile *args = parsed;
    Arena *arena = task->arena;
    Editor editor = {arena, args, args->setting.option, values_of(arena, &args->setting)};
    if (args->state == STATE_PRESENT && !args->allow_no_value && !editor.missing.count)
        return fail(err, "Parameter 'value(s)' must be defined if state=present and "
                         "allow_no_value=False.");
    EditArgs target = {args->path, .options = {args->attributes, args->backup}};
    if (list_count(args->section_has_values) && !args->section.len)
        return fail(err, "section_has_values needs a section");
    Edit edit;
    if (!read_conditions(&editor, err) ||
        !edit_open(task, &target, args->follow ? LINK_TARGET : LINK_ITSELF, &edit, err))
        return false;
    if (!edit.file.exists && !args->create)
        return edit_fail_missing(&edit, "Destination", err);
    edit.text = utf8_skip_bom(edit.text);
    edit_unify_line_ends(&edit);
    /* As in Ansible, an empty file starts as one blank line, and the last line gets its end. */
    bool unended = !str_ends_with(edit.text, S("\n"));
    editor.lines = lines_split(arena, edit.text.len ? edit.text : S("\n"));
    if (unended && edit.text.len) {
        Str *last = &editor.lines.items[editor.lines.count - 1];
        *last = str_format(arena, "%.*s\n", STR_ARG(*last));
    }
    decide(&editor);
    task_set_string(task, "path", args->path);
    task_set_string(task, "msg", editor.message ? editor.message : "OK");
    if (editor.message || (unended && edit.text.len))
        return edit_write(&edit, lines_join(arena, editor.lines), err);
    return file_ensure_attributes(task, &edit.file, &args->attributes, err);
}

static const ArgSpec setting_args[] = {
    ARG_TEXT(Setting, option, .help = "The option; without it, `absent` removes the section."),
    ARG_TEXT(Setting, value, .excludes = WORDS("values"), .help = "Its value."),
    ARG_STRINGS(Setting, values, .help = "Its values, each on a line of its own."),
    {0},
};

MODULE(module_ini_file) = {
    .name = "community.general.ini_file",
    .summary = "Sets or removes one option or section of an INI file, and keeps the rest.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_PATH(IniFile, path, .required = true, .aliases = WORDS("dest"), .help = "The file."),
        ARG_TEXT(IniFile, section, .help = "The section; by default, what is above the first one."),
        ARG_LIST(
            IniFile, section_has_values,
            .help = "Picks among sections of one name: maps of `option` and `value` or `values`."),
        ARG_GROUP(IniFile, setting, setting_args),
        ARG_CHOICE(IniFile, state, .choices = WORDS("absent", "present"), .fallback = "present",
                   .help = "Whether it should be there."),
        ARG_BOOL(IniFile, exclusive, .fallback = "yes",
                 .help = "With `no`, lines that give the option other values stay."),
        ARG_BOOL(IniFile, no_extra_spaces, .fallback = "no", .help = "Write `a=b`, not `a = b`."),
        ARG_BOOL(IniFile, ignore_spaces, .fallback = "no",
                 .help = "Leave a line that differs only in the spaces around `=`."),
        ARG_BOOL(IniFile, allow_no_value, .fallback = "no", .help = "An option may stand alone."),
        ARG_BOOL(IniFile, modify_inactive_option, .fallback = "yes",
                 .help = "Replace a line where the option is commented out."),
        ARG_BOOL(IniFile, create, .fallback = "yes", .help = "Make the file if it is missing."),
        ARG_BOOL(IniFile, follow, .fallback = "no",
                 .help = "Write to what a link leads to, and do not replace the link."),
        ARG_BOOL(IniFile, backup, .fallback = "no",
                 .help = "Keep the old content under a dated name beside the file."),
        ARG_GROUP(IniFile, attributes, file_attribute_args)),
    .args_size = sizeof(IniFile),
    .apply = ini_file_apply,
};
