/* Filters that change or measure text. */
#include "base/shell.h"
#include "base/space.h"
#include "base/utf8.h"
#include "template/filters/support.h"
#include "template/text.h"

/* Unlike Python's, Jinja's words start only after a space, a hyphen or an opening bracket. */
static Str title_words(Arena *arena, Str text) {
    Buf titled = {.arena = arena};
    while (text.len) {
        Str word = text;
        size_t first_size = 0;
        for (bool ended = false; text.len && !ended;) {
            uint32_t code = utf8_next(&text);
            ended = unicode_is_space(code) || (code < 0x80 && str_has_byte(S("-({[<"), (char)code));
            first_size = first_size ? first_size : word.len - text.len;
        }
        buf_add(&titled, text_upper(arena, str_slice(word, 0, first_size)));
        buf_add(&titled, text_lower(arena, str_slice(word, first_size, word.len - text.len)));
    }
    return buf_str(&titled);
}

typedef struct {
    Str (*change)(Arena *arena, Str text);
} CaseChange;

static bool case_apply(Call *call, const Value **out, UNUSED Error *err) {
    const CaseChange *variant = call->variant;
    return op_give(out, value_borrow(call->arena, variant->change(call->arena, input_str(call))));
}

#define CASE_FILTER(id, change, text)                                                              \
    FILTER(filter_##id) = {.name = #id,                                                            \
                           .apply = case_apply,                                                    \
                           .variant = &(const CaseChange){change},                                 \
                           .summary = (text)}

CASE_FILTER(upper, text_upper, "Text in capitals.");
CASE_FILTER(lower, text_lower, "Text in lower case.");
CASE_FILTER(capitalize, text_capitalize, "Text with a capital at its start and nowhere else.");
CASE_FILTER(title, title_words, "Text with a capital at the start of each word.");

static bool trim_apply(Call *call, const Value **out, Error *err) {
    Str characters = {0};
    return call_text(call, 0, &characters, err) &&
           give_text(call, out, text_strip(input_str(call), characters));
}

FILTER(filter_trim) = {
    .name = "trim",
    .params = WORDS("chars"),
    .apply = trim_apply,
    .summary = "Text without white space, or these characters, at either end.",
};

static bool center_apply(Call *call, const Value **out, Error *err) {
    int64_t width = 80;
    return call_int(call, 0, &width, err) && op_check_size((size_t)MAX(width, 0), err) &&
           give_text(call, out,
                     text_pad(call->arena, input_str(call), (size_t)MAX(width, 0), 'C', S(" ")));
}

FILTER(filter_center) = {
    .name = "center",
    .params = WORDS("width"),
    .apply = center_apply,
    .summary = "Text with spaces on both sides, up to a width.",
};

static bool replace_apply(Call *call, const Value **out, Error *err) {
    Value *arguments = list_new(call->arena);
    list_push(call->arena, arguments, as_string(call->arena, call->args[0]));
    list_push(call->arena, arguments, as_string(call->arena, call->args[1]));
    if (!value_is_none(call->args[2]))
        list_push(call->arena, arguments, call->args[2]);
    return op_method(call->templar, as_string(call->arena, call->input), "replace", arguments, NULL,
                     out, err);
}

FILTER(filter_replace) = {
    .name = "replace",
    .params = WORDS("old", "new", "count"),
    .required = 2,
    .apply = replace_apply,
    .summary = "Text with each `old`, or the first `count`, made `new`.",
};

static bool split_apply(Call *call, const Value **out, Error *err) {
    Str text;
    return input_text(call, &text, err) &&
           op_method(call->templar, call->input, "split", call->rest, call->keywords, out, err);
}

FILTER(filter_split) = {
    .name = "split",
    .flags = FUNCTION_REST | FUNCTION_KEYWORDS,
    .apply = split_apply,
    .summary = "The parts of a string between a separator, or between white space.",
};

static bool format_apply(Call *call, const Value **out, Error *err) {
    if (list_count(call->rest) && map_count(call->keywords))
        return fail(err, "can't handle positional and keyword arguments at the same time");
    Value *positional = tuple_new(call->arena);
    list_extend(call->arena, positional, call->rest);
    return op_binary(call->templar, OP_MODULO, as_string(call->arena, call->input),
                     map_count(call->keywords) ? call->keywords : positional, out, err);
}

FILTER(filter_format) = {
    .name = "format",
    .flags = FUNCTION_REST | FUNCTION_KEYWORDS,
    .apply = format_apply,
    .summary = "Text with its % fields filled in from the arguments.",
};

static bool indentation(Call *call, Str *margin, Error *err) {
    *margin = value_text(call->args[0]);
    if (margin->ptr)
        return true;
    int64_t width = 4;
    if (!call_int(call, 0, &width, err) || !op_check_size((size_t)MAX(width, 0), err))
        return false;
    *margin = text_pad(call->arena, S(""), (size_t)MAX(width, 0), '<', S(" "));
    return true;
}

static bool indent_apply(Call *call, const Value **out, Error *err) {
    Str text, margin;
    if (!input_text(call, &text, err) || !indentation(call, &margin, err))
        return false;
    Buf ended = {.arena = call->arena}, indented = {.arena = call->arena};
    buf_add(&ended, text);
    buf_add_char(&ended, '\n');
    StrList lines = text_lines(call->arena, buf_str(&ended), false);
    if (!op_check_size(lines.count * margin.len, err))
        return false;
    for (size_t i = 0; i < lines.count; i++) {
        if (i > 0)
            buf_add_char(&indented, '\n');
        if (i == 0 ? call_flag(call, 1, false) : lines.items[i].len || call_flag(call, 2, false))
            buf_add(&indented, margin);
        buf_add(&indented, lines.items[i]);
    }
    return give_buf(out, &indented);
}

FILTER(filter_indent) = {
    .name = "indent",
    .params = WORDS("width", "first", "blank"),
    .apply = indent_apply,
    .summary = "Text with a margin before each line but the first and the empty ones.",
};

static bool truncate_apply(Call *call, const Value **out, Error *err) {
    int64_t limit = 255, leeway = 5;
    Str text, end = S("...");
    size_t length;
    if (!call_int(call, 0, &limit, err) || !call_text(call, 2, &end, err) ||
        !call_int(call, 3, &leeway, err) || !op_length(call->templar, call->input, &length, err))
        return false;
    size_t end_length = utf8_length(end);
    if (limit < (int64_t)end_length)
        return fail(err, "expected length >= %zu, got %lld", end_length, (long long)limit);
    if (leeway < 0)
        return fail(err, "expected leeway >= 0, got %lld", (long long)leeway);
    if (length <= (size_t)limit + (size_t)leeway)
        return op_give(out, call->input);
    if (!input_text(call, &text, err))
        return false;
    text = text_slice(text, 0, (size_t)limit - end_length);
    if (!call_flag(call, 1, false))
        text = str_slice(text, 0, str_find_last(text, S(" ")));
    Buf shortened = {.arena = call->arena};
    buf_add(&shortened, text);
    buf_add(&shortened, end);
    return give_buf(out, &shortened);
}

FILTER(filter_truncate) = {
    .name = "truncate",
    .params = WORDS("length", "killwords", "end", "leeway"),
    .apply = truncate_apply,
    .summary = "Text cut short at a word, with `end` to show the cut.",
};

static bool wordcount_apply(Call *call, const Value **out, UNUSED Error *err) {
    int64_t count = 0;
    bool in_word = false;
    for (Str text = input_str(call); text.len;) {
        uint32_t code = utf8_next(&text);
        bool is_word = code == '_' || text_is_letter(code) || text_is_numeric(code);
        count += is_word && !in_word;
        in_word = is_word;
    }
    return op_give(out, value_int(call->arena, count));
}

FILTER(filter_wordcount) = {
    .name = "wordcount",
    .apply = wordcount_apply,
    .summary = "How many words a text has.",
};

static bool quote_apply(Call *call, const Value **out, UNUSED Error *err) {
    Str text = value_is_none(call->input) ? S("") : input_str(call);
    return op_give(out, value_borrow(call->arena, shell_quote(call->arena, text)));
}

FILTER(filter_quote) = {
    .name = "quote",
    .apply = quote_apply,
    .summary = "A value as one word for a POSIX shell.",
};
