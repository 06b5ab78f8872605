#include "module/files/edit.h"

typedef struct {
    EditArgs edit;
    Str regexp, replace, after, before;
} Replace;

/* Narrows `section` to what lies between `after` and `before`; absent if they do not match. */
static bool find_section(Task *task, const Replace *args, Str *section, Error *err) {
    if (!args->after.len && !args->before.len)
        return true;
    Str pattern = str_format(task->arena, "%.*s(?P<subsection>.*%s)%.*s", STR_ARG(args->after),
                             args->after.len && args->before.len ? "?" : "", STR_ARG(args->before));
    const Regex *regex;
    Match match;
    if (!regex_compile(task->arena, pattern, REGEX_DOT_ALL, &regex, err) ||
        !regex_find(task->arena, regex, *section, REGEX_ANYWHERE, &match, err))
        return false;
    *section = match.found ? match.groups[regex_group_number(regex, S("subsection"))] : (Str){0};
    if (!section->ptr)
        task_set(task, "msg",
                 value_format(task->arena,
                              "Pattern for before/after params did not match the given file: %s",
                              pattern.ptr));
    return true;
}

static bool replace_apply(Task *task, const void *parsed, Error *err) {
    const Replace *args = parsed;
    Arena *arena = task->arena;
    Edit edit;
    if (!edit_open(task, &args->edit, LINK_TARGET, &edit, err))
        return false;
    if (!edit.file.exists)
        return edit_fail_missing(&edit, "Path", err);
    edit_unify_line_ends(&edit);
    Str section = edit.text, replaced;
    if (!find_section(task, args, &section, err))
        return false;
    task_set_int(task, "rc", 0);
    if (!section.ptr)
        return true;

    const Regex *regex;
    size_t count;
    if (!regex_compile(arena, args->regexp, REGEX_MULTILINE, &regex, err) ||
        !regex_replace(arena, regex, section, args->replace, 0, &replaced, &count, err))
        return fail_context(err, "Unable to process replace due to error");
    size_t start = (size_t)(section.ptr - edit.text.ptr);
    Buf text = {.arena = arena};
    buf_add(&text, str_slice(edit.text, 0, start));
    buf_add(&text, replaced);
    buf_add(&text, str_skip(edit.text, start + section.len));
    edit.bare_header = true;
    return edit_save(&edit, buf_str(&text), str_format(arena, "%zu replacements made", count).ptr,
                     err);
}

MODULE(module_replace) = {
    .name = "replace",
    .summary = "Replaces every match of a regular expression in a file.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(ARG_GROUP(Replace, edit, edit_args),
                 ARG_TEXT(Replace, regexp, .required = true,
                          .help = "What to replace; `^` and `$` match at each line."),
                 ARG_TEXT(Replace, replace, .fallback = "",
                          .help = "What to put there, with `\\1` or `\\g<name>` for a group."),
                 ARG_TEXT(Replace, after, .help = "Replace only after the match of this."),
                 ARG_TEXT(Replace, before, .help = "Replace only before the match of this.")),
    .args_size = sizeof(Replace),
    .apply = replace_apply,
};
