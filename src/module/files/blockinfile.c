#include "module/files/edit.h"

enum { STATE_ABSENT, STATE_PRESENT };

typedef struct {
    EditArgs edit;
    int state;
    Str block, marker, marker_begin, marker_end, insertafter, insertbefore;
    bool create, append_newline, prepend_newline;
} BlockInFile;

typedef struct {
    size_t first, count;
} Span;

static Str marker_line(Arena *arena, const BlockInFile *args, Str mark) {
    return str_format(arena, "%s\n", str_replace(arena, args->marker, S("{mark}"), mark).ptr);
}

/* From the last opening marker to the last closing one, in either order. */
static bool find_block(StrList lines, Str opening, Str closing, Span *span) {
    size_t start = SIZE_MAX, end = SIZE_MAX;
    for (size_t i = 0; i < lines.count; i++) {
        if (str_equal(line_body(lines.items[i]), line_body(opening)))
            start = i;
        if (str_equal(line_body(lines.items[i]), line_body(closing)))
            end = i;
    }
    *span = (Span){MIN(start, end), MAX(start, end) - MIN(start, end) + 1};
    return start != SIZE_MAX && end != SIZE_MAX;
}

/* A pattern that starts with flags such as "(?m)" is matched against the whole text. */
static bool is_multiline(Str pattern) {
    while (str_take_prefix(&pattern, S("(?"))) {
        Str flags = {pattern.ptr, strspn(pattern.ptr, "aiLmsux")};
        pattern = str_skip(pattern, flags.len);
        if (str_take_prefix(&pattern, S(")")) && str_has_byte(flags, 'm'))
            return true;
    }
    return false;
}

static bool find_place(Arena *arena, const BlockInFile *args, Str text, StrList lines,
                       size_t *place, Error *err) {
    bool after = args->insertafter.ptr;
    Str anchor = after ? args->insertafter : args->insertbefore;
    *place = str_is(args->insertbefore, "BOF") ? 0 : lines.count;
    if (!anchor.ptr || str_is(anchor, after ? "EOF" : "BOF"))
        return true;
    const Regex *regex;
    Match match = {0};
    if (!regex_compile(arena, anchor, 0, &regex, err))
        return false;
    if (is_multiline(anchor)) {
        if (!regex_find(arena, regex, text, REGEX_ANYWHERE, &match, err))
            return false;
        Str passed = str_slice(text, 0, after ? match.end : match.start);
        if (match.found)
            *place = MIN(str_split(arena, passed, S("\n")).count - !after, lines.count);
        return true;
    }
    for (size_t i = lines.count; i-- > 0 && !match.found;) {
        if (!regex_test(regex, lines.items[i], REGEX_ANYWHERE, &match.found, err))
            return false;
        if (match.found)
            *place = i + after;
    }
    return true;
}

static Str marked_block(Arena *arena, const BlockInFile *args, StrList lines, Span span) {
    Buf out = {.arena = arena};
    size_t next = span.first + span.count;
    if (args->prepend_newline && span.first && line_body(lines.items[span.first - 1]).len)
        buf_add_char(&out, '\n');
    buf_add(&out, marker_line(arena, args, args->marker_begin));
    buf_add(&out, args->block);
    if (!str_ends_with(args->block, S("\n")))
        buf_add_char(&out, '\n');
    buf_add(&out, marker_line(arena, args, args->marker_end));
    if (args->append_newline && next < lines.count && line_body(lines.items[next]).len)
        buf_add_char(&out, '\n');
    return buf_str(&out);
}

static bool blockinfile_apply(Task *task, const void *parsed, Error *err) {
    const BlockInFile *args = parsed;
    Arena *arena = task->arena;
    Edit edit;
    task->diff_as_list = true;
    if (!edit_open(task, &args->edit, LINK_TARGET, &edit, err))
        return false;
    if (!edit.file.exists && !args->create)
        return edit_fail_missing(&edit, "Path", err);
    if (!edit.file.exists && args->state == STATE_ABSENT) {
        task_set(task, "msg", value_format(arena, "File %s not present", edit.file.path));
        return true;
    }
    StrList lines = lines_split(arena, edit.text);
    Span span;
    if (!find_block(lines, marker_line(arena, args, args->marker_begin),
                    marker_line(arena, args, args->marker_end), &span)) {
        span.count = 0;
        if (!find_place(arena, args, edit.text, lines, &span.first, err))
            return false;
    }
    bool wanted = args->state == STATE_PRESENT && args->block.len;
    Str block = wanted ? marked_block(arena, args, lines, span) : S("");
    const char *message = wanted ? "Block inserted" : "Block removed";
    return edit_save(&edit, lines_splice(arena, lines, span.first, span.count, block),
                     edit.file.exists ? message : "File created", err);
}

MODULE(module_blockinfile) = {
    .name = "blockinfile",
    .summary = "Keeps a block of lines between two markers in a file.",
    .flags = MODULE_CHECK | MODULE_DIFF | MODULE_AHEAD,
    .args = ARGS(
        ARG_GROUP(BlockInFile, edit, edit_args),
        ARG_CHOICE(BlockInFile, state, .choices = WORDS("absent", "present"), .fallback = "present",
                   .help = "Whether the block should be there."),
        ARG_TEXT(BlockInFile, block, .aliases = WORDS("content"), .fallback = "",
                 .help = "The lines; an empty block is removed."),
        ARG_TEXT(BlockInFile, marker, .fallback = "# {mark} ANSIBLE MANAGED BLOCK",
                 .help = "The line before and after the block."),
        ARG_TEXT(BlockInFile, marker_begin, .fallback = "BEGIN",
                 .help = "What `{mark}` stands for before the block."),
        ARG_TEXT(BlockInFile, marker_end, .fallback = "END",
                 .help = "What `{mark}` stands for after the block."),
        ARG_TEXT(BlockInFile, insertbefore, .excludes = WORDS("insertafter"),
                 .help = "A new block goes before the last line that matches this, or at `BOF`."),
        ARG_TEXT(BlockInFile, insertafter,
                 .help = "A new block goes after the last line that matches this, or at `EOF`."),
        ARG_BOOL(BlockInFile, create, .fallback = "no", .help = "Make the file if it is missing."),
        ARG_BOOL(BlockInFile, prepend_newline, .fallback = "no",
                 .help = "Keep a blank line between the block and what is before it."),
        ARG_BOOL(BlockInFile, append_newline, .fallback = "no",
                 .help = "Keep a blank line between the block and what is after it.")),
    .args_size = sizeof(BlockInFile),
    .apply = blockinfile_apply,
};
