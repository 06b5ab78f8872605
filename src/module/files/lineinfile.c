#include "module/files/edit.h"

enum { STATE_ABSENT, STATE_PRESENT };

typedef struct {
    EditArgs edit;
    int state;
    Str line, regexp, search_string, insertafter, insertbefore;
    bool backrefs, create, firstmatch;
} LineInFile;

#define NO_LINE SIZE_MAX

typedef struct {
    Arena *arena;
    const LineInFile *args;
    const Regex *regex;
    StrList lines;
} Search;

static bool matches(const Search *search, Str line, bool *found, Error *err) {
    if (search->regex)
        return regex_test(search->regex, line, REGEX_ANYWHERE, found, err);
    const LineInFile *args = search->args;
    *found = args->search_string.ptr ? str_contains(line, args->search_string)
                                     : str_equal(line_body(line), args->line);
    return true;
}

/* The last line that matches, or with `firstmatch` the first. */
static bool find_line(const Search *search, size_t *index, Error *err) {
    for (size_t i = 0; i < search->lines.count; i++) {
        bool found;
        *index = search->args->firstmatch ? i : search->lines.count - 1 - i;
        if (!matches(search, search->lines.items[*index], &found, err))
            return false;
        if (found)
            return true;
    }
    *index = NO_LINE;
    return true;
}

/* Where a new line goes. */
static bool find_place(const Search *search, size_t *place, Error *err) {
    const LineInFile *args = search->args;
    Str anchor = args->insertafter.len ? args->insertafter : args->insertbefore;
    *place = str_is(anchor, "BOF") ? 0 : search->lines.count;
    if (!anchor.len || str_is(anchor, "BOF") || str_is(args->insertafter, "EOF"))
        return true;
    Search for_anchor = *search;
    size_t index;
    if (!regex_compile(search->arena, anchor, 0, &for_anchor.regex, err) ||
        !find_line(&for_anchor, &index, err))
        return false;
    if (index != NO_LINE)
        *place = args->insertafter.len ? index + 1 : index;
    return true;
}

/* With `firstmatch`, Ansible looks no further than where the line would go. */
static bool has_line(const Search *search, size_t place, size_t *index) {
    const LineInFile *args = search->args;
    bool anchored =
        args->firstmatch && !str_is(args->insertafter, "BOF") && !str_is(args->insertbefore, "BOF");
    for (*index = MIN(search->lines.count, anchored ? place + 1 : NO_LINE); (*index)-- > 0;)
        if (str_equal(line_body(search->lines.items[*index]), search->args->line))
            return true;
    return false;
}

static bool replace_line(Edit *edit, const Search *search, size_t index, bool expand, Error *err) {
    Buf line = {.arena = search->arena};
    Match match;
    if (!expand)
        buf_add(&line, search->args->line);
    else if (!regex_find(search->arena, search->regex, search->lines.items[index], REGEX_ANYWHERE,
                         &match, err) ||
             !regex_expand(&line, search->regex, &match, search->args->line, err))
        return false;
    if (!str_ends_with(buf_str(&line), S("\n")))
        buf_add_char(&line, '\n');
    return edit_save(edit, lines_splice(search->arena, search->lines, index, 1, buf_str(&line)),
                     "line replaced", err);
}

static bool ensure_present(Edit *edit, const Search *search, Error *err) {
    const LineInFile *args = search->args;
    if (!edit->file.exists && !args->create)
        return edit_fail_missing(edit, "Destination", err);
    size_t index = NO_LINE, place;
    if ((args->regexp.ptr || args->search_string.ptr) && !find_line(search, &index, err))
        return false;
    if (index != NO_LINE)
        return replace_line(edit, search, index, args->backrefs, err);
    if (!find_place(search, &place, err))
        return false;
    if (has_line(search, place, &index))
        return replace_line(edit, search, index, false, err);
    if (args->backrefs)
        return edit_save(edit, edit->text, NULL, err);

    Buf line = {.arena = search->arena};
    buf_add(&line, args->line);
    buf_add_char(&line, '\n');
    return edit_save(edit, lines_splice(search->arena, search->lines, place, 0, buf_str(&line)),
                     "line added", err);
}

static bool ensure_absent(Edit *edit, const Search *search, Error *err) {
    if (!edit->file.exists) {
        task_set_string(edit->task, "msg", "file not present");
        return true;
    }
    Buf kept = {.arena = search->arena};
    int removed = 0;
    for (size_t i = 0; i < search->lines.count; i++) {
        bool found;
        if (!matches(search, search->lines.items[i], &found, err))
            return false;
        if (found)
            removed++;
        else
            buf_add(&kept, search->lines.items[i]);
    }
    task_set_int(edit->task, "found", removed);
    return edit_save(edit, buf_str(&kept),
                     str_format(search->arena, "%d line(s) removed", removed).ptr, err);
}

static bool check_arguments(Task *task, const LineInFile *args, Error *err) {
    if (args->regexp.ptr && !args->regexp.len)
        task_warn(task, "The regular expression is an empty string, which will match every line in "
                        "the file. This may have unintended consequences, such as replacing the "
                        "last line in the file rather than appending. If this is desired, use '^' "
                        "to match every line in the file and avoid this warning.");
    if (args->search_string.ptr && !args->search_string.len)
        task_warn(task, "The search string is an empty string, which will match every line in the "
                        "file. This may have unintended consequences, such as replacing the last "
                        "line in the file rather than appending.");
    if (args->state == STATE_ABSENT)
        return args->regexp.ptr || args->search_string.ptr || args->line.ptr ||
               fail(err, "one of line, search_string, or regexp is required with state=absent");
    if (args->backrefs && !args->regexp.ptr)
        return fail(err, "regexp is required with backrefs=true");
    return args->line.ptr || fail(err, "line is required with state=present");
}

static bool lineinfile_apply(Task *task, const void *parsed, Error *err) {
    const LineInFile *args = parsed;
    Search search = {.arena = task->arena, .args = args};
    Edit edit;
    task->diff_as_list = true;
    if (!check_arguments(task, args, err) ||
        (args->regexp.ptr && !regex_compile(task->arena, args->regexp, 0, &search.regex, err)) ||
        !edit_open(task, &args->edit, LINK_TARGET, &edit, err))
        return false;
    edit_unify_line_ends(&edit);
    search.lines = lines_split(task->arena, edit.text);
    if (!(args->state == STATE_PRESENT ? ensure_present : ensure_absent)(&edit, &search, err))
        return false;
    task_set_text(task, "backup", value_text(map_remove_c(task->result, "backup_file")));
    return true;
}

MODULE(module_lineinfile) = {
    .name = "lineinfile",
    .summary = "Puts one line into a file, or takes matching lines out.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_GROUP(LineInFile, edit, edit_args),
        ARG_CHOICE(LineInFile, state, .choices = WORDS("absent", "present"), .fallback = "present",
                   .help = "Whether the line should be there."),
        ARG_TEXT(LineInFile, line, .aliases = WORDS("value"), .help = "The line."),
        ARG_TEXT(LineInFile, regexp, .aliases = WORDS("regex"), .excludes = WORDS("search_string"),
                 .help = "The last line that matches is replaced, or all that do are removed."),
        ARG_TEXT(LineInFile, search_string, .help = "Like `regexp`, but plain text."),
        ARG_BOOL(LineInFile, backrefs, .excludes = WORDS("search_string"),
                 .help = "Fill the groups of `regexp` into `line`; with no match, add nothing."),
        ARG_TEXT(LineInFile, insertbefore, .excludes = WORDS("insertafter"),
                 .help = "A new line goes before the last match of this, or at `BOF`."),
        ARG_TEXT(LineInFile, insertafter,
                 .help = "A new line goes after the last match of this, or at `EOF`."),
        ARG_BOOL(LineInFile, firstmatch, .fallback = "no",
                 .help = "Use the first match and not the last."),
        ARG_BOOL(LineInFile, create, .fallback = "no", .help = "Make the file if it is missing.")),
    .args_size = sizeof(LineInFile),
    .apply = lineinfile_apply,
};
