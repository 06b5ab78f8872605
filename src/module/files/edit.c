#include "module/files/edit.h"

#include "module/files/tree.h"

const ArgSpec edit_args[] = {
    ARG_PATH(EditArgs, path, .required = true, .aliases = WORDS("dest", "destfile", "name"),
             .help = "The file to edit."),
    ARG_STR(EditArgs, encoding, .fallback = "utf-8", .help = "The file's character encoding."),
    ARG_GROUP(EditArgs, options, file_option_args),
    {0},
};

bool edit_open(Task *task, const EditArgs *args, LinkMeaning links, Edit *edit, Error *err) {
    Arena *arena = task->arena;
    *edit = (Edit){.task = task, .options = &args->options};
    FileState source;
    if ((args->encoding && !charset_find(arena, args->encoding, &edit->charset, err)) ||
        !file_observe(arena, args->path, links, &edit->file, err))
        return false;
    /* A link that is to be replaced still supplies the text, unless that would leak it. */
    source = edit->file;
    if (S_ISLNK(source.info.st_mode) &&
        !(file_observe(arena, args->path, LINK_TARGET, &source, err) &&
          file_may_change(&source, err)))
        return false;
    if (S_ISDIR(source.info.st_mode)) {
        task_set_int(task, "rc", 256);
        return fail(err, "Path %s is a directory !", args->path);
    }
    if (!file_text(arena, &source, &edit->text, err))
        return false;
    edit->stored = edit->text;
    return !edit->charset || charset_decode(arena, edit->charset, edit->text, &edit->text, err) ||
           fail_context(err, "cannot read %s", args->path);
}

void edit_unify_line_ends(Edit *edit) {
    Arena *arena = edit->task->arena;
    if (str_has_byte(edit->text, '\r'))
        edit->text = str_replace(arena, str_replace(arena, edit->text, S("\r\n"), S("\n")), S("\r"),
                                 S("\n"));
}

bool edit_fail_missing(const Edit *edit, const char *noun, Error *err) {
    task_set_int(edit->task, "rc", 257);
    return fail(err, "%s %s does not exist !", noun, edit->file.path);
}

bool edit_write(Edit *edit, Str text, Error *err) {
    Task *task = edit->task;
    Content content = {.text = text, .basis = edit->stored};
    if (!file_may_change(&edit->file, err) ||
        (edit->charset && !charset_encode(task->arena, edit->charset, text, &content.text, err)))
        return false;
    const char *suffix = edit->bare_header ? "" : " (content)";
    task_diff_text(task, str_format(task->arena, "%s%s", edit->file.path, suffix).ptr, edit->text,
                   text);
    return file_make_parents(task, &edit->file, NULL, err) &&
           file_replace(task, &edit->file, &content, edit->options, err);
}

bool edit_save(Edit *edit, Str text, const char *message, Error *err) {
    if (!str_equal(text, edit->text) || (message && !edit->file.exists)) {
        task_set_string(edit->task, "msg", message);
        return edit_write(edit, text, err);
    }
    if (!file_ensure_attributes(edit->task, &edit->file, &edit->options->attributes, err))
        return false;
    task_set_string(edit->task, "msg",
                    task_has_changed(edit->task) ? "ownership, perms or SE linux context changed"
                                                 : "");
    return true;
}

static void add_line(Buf *out, Str line) {
    if (line.len && out->len && out->ptr[out->len - 1] != '\n')
        buf_add_char(out, '\n');
    buf_add(out, line);
}

Str lines_join(Arena *arena, StrList lines) {
    return lines_splice(arena, lines, lines.count, 0, S(""));
}

Str lines_splice(Arena *arena, StrList lines, size_t at, size_t count, Str text) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < at; i++)
        add_line(&out, lines.items[i]);
    add_line(&out, text);
    for (size_t i = at + count; i < lines.count; i++)
        add_line(&out, lines.items[i]);
    return buf_str(&out);
}

Str line_body(Str line) {
    while (str_take_suffix(&line, S("\n")) || str_take_suffix(&line, S("\r"))) {
    }
    return line;
}
