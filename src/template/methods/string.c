/* The methods of strings. */
#include "base/charset.h"
#include "base/space.h"
#include "base/utf8.h"
#include "template/format.h"
#include "template/methods/method.h"
#include "template/text.h"

static bool give_text(const Call *call, Str text, const Value **out) {
    return op_give(out, value_string(call->arena, text));
}

static bool required_text(const Call *call, size_t index, Str *out, Error *err) {
    *out = (Str){0};
    return call_text(call, index, out, err) &&
           (out->ptr || fail(err, "argument %zu must be str, not None", index + 1));
}

typedef Str (*const Conversion)(Arena *, Str);

static bool convert(Call *call, const Value **out, UNUSED Error *err) {
    Conversion *conversion = call->variant;
    return op_give(out, value_borrow(call->arena, (*conversion)(call->arena, call->input->text)));
}

typedef Str (*const Stripper)(Str, Str);

static bool strip(Call *call, const Value **out, Error *err) {
    Stripper *stripper = call->variant;
    Str characters = {0};
    return call_text(call, 0, &characters, err) &&
           give_text(call, (*stripper)(call->input->text, characters), out);
}

/* The variant of a method that works from the end of the text. */
static const char from_end[] = "end";

static bool split(Call *call, const Value **out, Error *err) {
    Str separator = {0};
    int64_t limit = -1;
    if (!call_text(call, 0, &separator, err) || !call_int(call, 1, &limit, err))
        return false;
    if (separator.ptr && separator.len == 0)
        return fail(err, "empty separator");
    StrList parts = (call->variant ? text_split_from_end : text_split)(
        call->arena, call->input->text, separator, MIN((size_t)limit, TEMPLATE_ITEM_LIMIT));
    return op_check_count(parts.count, err) && op_give(out, list_of_strings(call->arena, parts));
}

static bool split_lines(Call *call, const Value **out, UNUSED Error *err) {
    StrList lines = text_lines(call->arena, call->input->text, call_flag(call, 0, false));
    return op_give(out, list_of_strings(call->arena, lines));
}

static bool partition(Call *call, const Value **out, Error *err) {
    Str text = call->input->text, separator;
    if (!required_text(call, 0, &separator, err))
        return false;
    if (separator.len == 0)
        return fail(err, "empty separator");
    size_t at = (call->variant ? str_find_last : str_find)(text, separator);
    if (at == STR_NOT_FOUND) {
        at = call->variant ? 0 : text.len;
        separator = S("");
    }
    Str parts[] = {str_slice(text, 0, at), separator, str_skip(text, at + separator.len)};
    Value *tuple = list_of_strings(call->arena, (StrList){parts, COUNT_OF(parts)});
    tuple->flags |= VALUE_TUPLE;
    return op_give(out, tuple);
}

static bool join(Call *call, const Value **out, Error *err) {
    const Value *items;
    if (!op_iterate(call->templar, call->args[0], &items, err))
        return false;
    Buf text = {.arena = call->arena};
    for (size_t i = 0; i < items->count; i++) {
        if (items->items[i]->kind != VALUE_STRING)
            return fail(err, "sequence item %zu: expected str instance, %s found", i,
                        value_type_name(items->items[i]));
        buf_add(&text, i ? call->input->text : S(""));
        buf_add(&text, items->items[i]->text);
        if (!op_check_size(text.len, err))
            return false;
    }
    return op_give(out, value_borrow(call->arena, buf_str(&text)));
}

static bool replace(Call *call, const Value **out, Error *err) {
    Str rest = call->input->text, old, new;
    int64_t limit = -1;
    if (!required_text(call, 0, &old, err) || !required_text(call, 1, &new, err) ||
        !call_int(call, 2, &limit, err))
        return false;
    Buf text = {.arena = call->arena};
    for (size_t done = 0; done < (size_t)limit; done++) {
        size_t at = old.len ? str_find(rest, old) : done ? text_slice(rest, 0, 1).len : 0;
        if (at == STR_NOT_FOUND || (done && rest.len == 0))
            break;
        buf_add(&text, str_slice(rest, 0, at));
        buf_add(&text, new);
        rest = str_skip(rest, at + old.len);
        if (!op_check_size(text.len, err))
            return false;
    }
    buf_add(&text, rest);
    return op_give(out, value_borrow(call->arena, buf_str(&text)));
}

/* The part of the text between the arguments `start` and `end`; absent if they cross. */
static bool search_window(const Call *call, Str *window, Error *err) {
    *window = call->input->text;
    if (!call->args[1] && !call->args[2])
        return true;
    int64_t length = (int64_t)utf8_length(*window), start = 0, end = length;
    if (!call_int(call, 1, &start, err) || !call_int(call, 2, &end, err))
        return false;
    start = start < 0 ? MAX(start + length, 0) : start;
    end = end < 0 ? MAX(end + length, 0) : MIN(end, length);
    *window = start > end ? (Str){0} : text_slice(*window, start, end);
    return true;
}

static bool find(Call *call, const Value **out, Error *err) {
    Str text = call->input->text, needle, window;
    if (!required_text(call, 0, &needle, err) || !search_window(call, &window, err))
        return false;
    size_t at = (call->variant ? str_find_last : str_find)(window, needle);
    if (!window.ptr || at == STR_NOT_FOUND)
        return op_give(out, value_int(call->arena, -1));
    Str before = str_slice(text, 0, (size_t)(window.ptr - text.ptr) + at);
    return op_give(out, value_int(call->arena, (int64_t)utf8_length(before)));
}

static bool find_or_fail(Call *call, const Value **out, Error *err) {
    return find(call, out, err) && ((*out)->integer >= 0 || fail(err, "substring not found"));
}

static bool count(Call *call, const Value **out, Error *err) {
    Str needle, window, before;
    if (!required_text(call, 0, &needle, err) || !search_window(call, &window, err))
        return false;
    size_t found = window.ptr && needle.len == 0 ? utf8_length(window) + 1 : 0;
    while (needle.len && str_cut(window, needle, &before, &window))
        found++;
    return op_give(out, value_int(call->arena, (int64_t)found));
}

static bool has_affix(Call *call, const Value **out, Error *err) {
    const Value *given = call->args[0];
    bool is_tuple = given->flags & VALUE_TUPLE, found = false;
    Str window;
    if (!search_window(call, &window, err))
        return false;
    for (size_t i = 0; !found && i < (is_tuple ? given->count : 1); i++) {
        const Value *affix = is_tuple ? given->items[i] : given;
        if (affix->kind != VALUE_STRING)
            return fail(err, "first arg must be str or a tuple of str, not %s",
                        value_type_name(affix));
        found =
            window.ptr && (call->variant ? str_ends_with : str_starts_with)(window, affix->text);
    }
    return op_give(out, value_bool(found));
}

static bool remove_affix(Call *call, const Value **out, Error *err) {
    Str text = call->input->text, affix;
    if (!required_text(call, 0, &affix, err))
        return false;
    (call->variant ? str_take_suffix : str_take_prefix)(&text, affix);
    return give_text(call, text, out);
}

static bool read_width(const Call *call, size_t fallback, size_t *width, Error *err) {
    int64_t wanted = (int64_t)fallback;
    if (!call_int(call, 0, &wanted, err))
        return false;
    *width = (size_t)MAX(wanted, 0);
    return op_check_size(*width, err);
}

static bool justify(Call *call, const Value **out, Error *err) {
    const char *align = call->variant;
    Str fill = S(" ");
    size_t width;
    if (!read_width(call, 0, &width, err) || !call_text(call, 1, &fill, err))
        return false;
    if (utf8_length(fill) != 1)
        return fail(err, "The fill character must be exactly one character long");
    Str text = text_pad(call->arena, call->input->text, width, *align, fill);
    return op_give(out, value_borrow(call->arena, text));
}

static bool fill_with_zeros(Call *call, const Value **out, Error *err) {
    Str text = call->input->text;
    size_t width;
    if (!read_width(call, 0, &width, err))
        return false;
    size_t sign = text.ptr[0] == '+' || text.ptr[0] == '-';
    Buf filled = {.arena = call->arena};
    buf_add(&filled, str_slice(text, 0, sign));
    buf_repeat(&filled, '0', width - MIN(width, utf8_length(text)));
    buf_add(&filled, str_skip(text, sign));
    return op_give(out, value_borrow(call->arena, buf_str(&filled)));
}

static bool expand_tabs(Call *call, const Value **out, Error *err) {
    size_t tab, column = 0;
    if (!read_width(call, 8, &tab, err))
        return false;
    Buf text = {.arena = call->arena};
    for (Str rest = call->input->text; rest.len;) {
        uint32_t code = utf8_next(&rest);
        if (code != '\t')
            utf8_add(&text, code);
        else if (tab)
            buf_repeat(&text, ' ', tab - column % tab);
        column = code == '\n' || code == '\r' || code == '\t' ? 0 : column + 1;
        if (!op_check_size(text.len, err))
            return false;
    }
    return op_give(out, value_borrow(call->arena, buf_str(&text)));
}

typedef struct {
    bool (*holds)(uint32_t code);
    bool when_empty;
} Property;

static bool is_alphanumeric(uint32_t code) {
    return text_is_letter(code) || text_is_numeric(code);
}

static bool is_ascii(uint32_t code) {
    return code < 0x80;
}

static bool all_have(Str text, const Property *property) {
    bool holds = text.len || property->when_empty;
    while (holds && text.len)
        holds = property->holds(utf8_next(&text));
    return holds;
}

static bool has_property(Call *call, const Value **out, UNUSED Error *err) {
    return op_give(out, value_bool(all_have(call->input->text, call->variant)));
}

static bool is_identifier(Call *call, const Value **out, UNUSED Error *err) {
    Str text = call->input->text;
    return op_give(out, value_bool(all_have(text, &(Property){text_is_word}) &&
                                   !text_is_decimal(utf8_next(&text))));
}

/* It has letters with a case, and the conversion leaves them as they are. */
static bool is_in_case(Call *call, const Value **out, UNUSED Error *err) {
    Conversion *conversion = call->variant;
    Str text = call->input->text;
    return op_give(out, value_bool(str_equal(text, (*conversion)(call->arena, text)) &&
                                   !str_equal(text, text_swapcase(call->arena, text))));
}

static bool format(Call *call, const Value **out, Error *err) {
    return format_braces(call->templar, call->input->text, call->rest, call->keywords, out, err);
}

static bool format_map(Call *call, const Value **out, Error *err) {
    return format_braces(call->templar, call->input->text, NULL, call->args[0], out, err);
}

static bool make_table(Call *call, const Value **out, Error *err) {
    Str from, to, dropped = S("");
    if (!required_text(call, 0, &from, err) || !required_text(call, 1, &to, err) ||
        !call_text(call, 2, &dropped, err))
        return false;
    if (utf8_length(from) != utf8_length(to))
        return fail(err, "the first two maketrans arguments must have equal length");
    Arena *arena = call->arena;
    Value *table = map_new(arena);
    while (from.len)
        map_put(arena, table, value_int(arena, utf8_next(&from)), value_int(arena, utf8_next(&to)));
    while (dropped.len)
        map_put(arena, table, value_int(arena, utf8_next(&dropped)), &value_null);
    return op_give(out, table);
}

static bool translate(Call *call, const Value **out, Error *err) {
    if (call->args[0]->kind != VALUE_MAP)
        return fail(err, "translate() needs a dict, not %s", value_type_name(call->args[0]));
    Buf text = {.arena = call->arena};
    for (Str rest = call->input->text; rest.len;) {
        Value code = {.kind = VALUE_INT, .integer = utf8_next(&rest)};
        const Value *mapped = map_lookup(call->args[0], &code);
        mapped = mapped ? mapped : &code;
        if (mapped->kind == VALUE_INT && mapped->integer >= 0 && mapped->integer <= 0x10FFFF)
            utf8_add(&text, (uint32_t)mapped->integer);
        else if (mapped->kind == VALUE_STRING || mapped->kind == VALUE_NULL)
            buf_add(&text, value_text(mapped));
        else
            return fail(err, "character mapping must return integer, None or str");
        if (!op_check_size(text.len, err))
            return false;
    }
    return op_give(out, value_borrow(call->arena, buf_str(&text)));
}

/* A string may hold any bytes, so it also stands for Python's `bytes`. */
static bool recode(Call *call, const Value **out, Error *err) {
    Str name = S("utf-8"), text;
    const Charset *charset;
    return call_text(call, 0, &name, err) && charset_find(call->arena, name.ptr, &charset, err) &&
           (call->variant ? charset_decode : charset_encode)(call->arena, charset,
                                                             call->input->text, &text, err) &&
           give_text(call, text, out);
}

static Conversion upper = text_upper, lower = text_lower, title = text_title,
                  capitalize = text_capitalize, swapcase = text_swapcase, casefold = text_casefold;
static const char *const search_params[] = {"sub", "start", "end", NULL};

const Function string_methods[] = {
    {"capitalize", .apply = convert, .variant = &capitalize},
    {"casefold", .apply = convert, .variant = &casefold},
    {"center", NULL, WORDS("width", "fillchar"), 1, 0, justify, "C"},
    {"count", NULL, search_params, 1, 0, count},
    {"decode", NULL, WORDS("encoding"), 0, 0, recode, "decode"},
    {"encode", NULL, WORDS("encoding"), 0, 0, recode},
    {"endswith", NULL, search_params, 1, 0, has_affix, from_end},
    {"expandtabs", NULL, WORDS("tabsize"), 0, 0, expand_tabs},
    {"find", NULL, search_params, 1, 0, find},
    {"format", NULL, NULL, 0, FUNCTION_REST | FUNCTION_KEYWORDS, format},
    {"format_map", NULL, WORDS("mapping"), 1, 0, format_map},
    {"index", NULL, search_params, 1, 0, find_or_fail},
    {"isalnum", .apply = has_property, .variant = &(const Property){is_alphanumeric}},
    {"isalpha", .apply = has_property, .variant = &(const Property){text_is_letter}},
    {"isascii", .apply = has_property, .variant = &(const Property){is_ascii, true}},
    {"isdecimal", .apply = has_property, .variant = &(const Property){text_is_decimal}},
    {"isdigit", .apply = has_property, .variant = &(const Property){text_is_digit}},
    {"isidentifier", .apply = is_identifier},
    {"islower", .apply = is_in_case, .variant = &lower},
    {"isnumeric", .apply = has_property, .variant = &(const Property){text_is_numeric}},
    {"isprintable", .apply = has_property, .variant = &(const Property){utf8_is_printable, true}},
    {"isspace", .apply = has_property, .variant = &(const Property){unicode_is_space}},
    {"istitle", .apply = is_in_case, .variant = &title},
    {"isupper", .apply = is_in_case, .variant = &upper},
    {"join", NULL, WORDS("items"), 1, 0, join},
    {"ljust", NULL, WORDS("width", "fillchar"), 1, 0, justify, "<"},
    {"lower", .apply = convert, .variant = &lower},
    {"lstrip", NULL, WORDS("chars"), 0, 0, strip, &(Stripper){text_strip_start}},
    {"maketrans", NULL, WORDS("from", "to", "dropped"), 2, 0, make_table},
    {"partition", NULL, WORDS("sep"), 1, 0, partition},
    {"removeprefix", NULL, WORDS("prefix"), 1, 0, remove_affix},
    {"removesuffix", NULL, WORDS("suffix"), 1, 0, remove_affix, from_end},
    {"replace", NULL, WORDS("old", "new", "count"), 2, 0, replace},
    {"rfind", NULL, search_params, 1, 0, find, from_end},
    {"rindex", NULL, search_params, 1, 0, find_or_fail, from_end},
    {"rjust", NULL, WORDS("width", "fillchar"), 1, 0, justify, ">"},
    {"rpartition", NULL, WORDS("sep"), 1, 0, partition, from_end},
    {"rsplit", NULL, WORDS("sep", "maxsplit"), 0, 0, split, from_end},
    {"rstrip", NULL, WORDS("chars"), 0, 0, strip, &(Stripper){text_strip_end}},
    {"split", NULL, WORDS("sep", "maxsplit"), 0, 0, split},
    {"splitlines", NULL, WORDS("keepends"), 0, 0, split_lines},
    {"startswith", NULL, search_params, 1, 0, has_affix},
    {"strip", NULL, WORDS("chars"), 0, 0, strip, &(Stripper){text_strip}},
    {"swapcase", .apply = convert, .variant = &swapcase},
    {"title", .apply = convert, .variant = &title},
    {"translate", NULL, WORDS("table"), 1, 0, translate},
    {"upper", .apply = convert, .variant = &upper},
    {"zfill", NULL, WORDS("width"), 1, 0, fill_with_zeros},
    {0},
};
