#include "template/go/sprig/regex/syntax.h"

#include "base/encoding.h"
#include "base/escape.h"
#include "base/utf8.h"

#include <ctype.h>

enum { REPEAT_LIMIT = 1000, NESTING_LIMIT = 100 };

typedef struct {
    Str rest;
    Buf out;
    StrList group_names;
    Error *err;
} Translator;

static bool translate_alternatives(Translator *translator, bool multiline, int depth);

static void add_literal(Buf *out, uint32_t code) {
    if (code >= 0xD800 && code <= 0xDFFF)
        code = 0xFFFD;
    if (code < 0x80 && !isalnum((int)code))
        buf_format(out, "\\x%02x", code);
    else
        utf8_add(out, code);
}

static bool take_escaped(Str *rest, uint32_t *code) {
    if (!rest->len)
        return false;
    if (isdigit((unsigned char)rest->ptr[0]))
        return escape_take_digits(rest, 8, rest->ptr[0] == '0' ? 1 : 2, 3, code);
    if (str_take_prefix(rest, S("x{")))
        return escape_take_digits(rest, 16, 1, SIZE_MAX, code) && str_take_prefix(rest, S("}"));
    if (str_take_prefix(rest, S("x")))
        return escape_take_digits(rest, 16, 2, 2, code);
    size_t control = str_find(S("afnrtv"), str_slice(*rest, 0, 1));
    *code = utf8_next(rest);
    if (control != STR_NOT_FOUND)
        *code = (uint32_t) "\a\f\n\r\t\v"[control];
    return *code < 0x80 && !isalnum((int)*code);
}

static bool take_character(Translator *translator, uint32_t *code) {
    *code = utf8_next(&translator->rest);
    return *code != '\\' || take_escaped(&translator->rest, code) ||
           fail(translator->err, "invalid escape");
}

static void translate_property(Translator *translator, bool negated) {
    Str name = str_slice(translator->rest, 0, 1);
    if (!str_take_prefix(&translator->rest, S("{")))
        translator->rest = str_skip(translator->rest, 1);
    else if (!str_cut(translator->rest, S("}"), &name, &translator->rest))
        name = S("");
    negated ^= str_take_prefix(&name, S("^"));
    bool is_script = name.len > 2 && !str_is(name, "Any");
    buf_format(&translator->out, "\\%c{%s%.*s}", negated ? 'P' : 'p', is_script ? "sc:" : "",
               STR_ARG(name));
}

static bool starts_class_escape(Str text) {
    return text.len > 1 && text.ptr[0] == '\\' && str_has_byte(S("dDwWsSpP"), text.ptr[1]);
}

/* Writes it as it may stand in brackets. Go's \s leaves out the vertical tab. */
static void translate_class_escape(Translator *translator) {
    char letter = translator->rest.ptr[1];
    translator->rest = str_skip(translator->rest, 2);
    if (letter == 'p' || letter == 'P')
        translate_property(translator, letter == 'P');
    else if (letter == 's' || letter == 'S')
        buf_add_c(&translator->out, letter == 's' ? "\\t\\n\\f\\r\\x20" : "\\S\\x0b");
    else
        buf_format(&translator->out, "\\%c", letter);
}

static bool translate_class_member(Translator *translator) {
    Str *rest = &translator->rest;
    size_t name_end =
        str_starts_with(*rest, S("[:")) ? str_find(str_skip(*rest, 2), S(":]")) : STR_NOT_FOUND;
    if (name_end != STR_NOT_FOUND) {
        Str named = str_slice(*rest, 0, name_end + strlen("[::]"));
        buf_add(&translator->out, named);
        *rest = str_skip(*rest, named.len);
        return true;
    }
    if (starts_class_escape(*rest)) {
        translate_class_escape(translator);
        return true;
    }
    uint32_t code;
    if (!take_character(translator, &code))
        return false;
    add_literal(&translator->out, code);
    if (rest->len < 2 || rest->ptr[1] == ']' || !str_take_prefix(rest, S("-")))
        return true;
    if (!take_character(translator, &code))
        return false;
    buf_add_char(&translator->out, '-');
    add_literal(&translator->out, code);
    return true;
}

static bool translate_class(Translator *translator) {
    buf_add_c(&translator->out, str_take_prefix(&translator->rest, S("^")) ? "[^" : "[");
    do {
        if (!translator->rest.len)
            return fail(translator->err, "a [ is not closed");
        if (!translate_class_member(translator))
            return false;
    } while (!str_take_prefix(&translator->rest, S("]")));
    buf_add_char(&translator->out, ']');
    return true;
}

/* What follows "(?": flags, then ":" or ")". PCRE2 spells them alike. */
static bool translate_flags(Translator *translator, bool *multiline, bool *opens_group) {
    Str set = str_take_while(&translator->rest, isalpha), cleared = {0};
    bool valid = !str_take_prefix(&translator->rest, S("-")) ||
                 (cleared = str_take_while(&translator->rest, isalpha)).len;
    Str flags = str_format(translator->out.arena, "%.*s-%.*s", STR_ARG(set), STR_ARG(cleared));
    *opens_group = str_take_prefix(&translator->rest, S(":"));
    if (!valid || strspn(flags.ptr, "imsU-") < flags.len ||
        (!*opens_group && !str_take_prefix(&translator->rest, S(")"))))
        return fail(translator->err,
                    "Go knows no such (? group, and has no look-ahead or look-behind");
    *multiline = (*multiline || str_has_byte(set, 'm')) && !str_has_byte(cleared, 'm');
    buf_format(&translator->out, "(?%.*s%c", STR_ARG(cleared.len ? flags : set),
               *opens_group ? ':' : ')');
    return true;
}

static bool translate_group(Translator *translator, bool *multiline, int depth) {
    Str *rest = &translator->rest, name = {0};
    bool inner_multiline = *multiline, opens_group = true;
    if (str_take_prefix(rest, S("?P<"))) {
        name = str_take_while(rest, is_word_byte);
        if (!name.len || !str_take_prefix(rest, S(">")))
            return fail(translator->err, "invalid name of a group");
    }
    if (name.len || !str_take_prefix(rest, S("?"))) {
        vec_push(translator->out.arena, &translator->group_names, name);
        buf_add_char(&translator->out, '(');
    } else if (!translate_flags(translator, &inner_multiline, &opens_group)) {
        return false;
    }
    if (!opens_group) {
        *multiline = inner_multiline;
        return true;
    }
    if (!translate_alternatives(translator, inner_multiline, depth + 1))
        return false;
    buf_add_char(&translator->out, ')');
    return str_take_prefix(rest, S(")")) || fail(translator->err, "a ( is not closed");
}

/* Anchors go in groups, since Go lets them be repeated. */
static bool translate_atom(Translator *translator, bool *multiline, int depth) {
    const char *const direct[][2] = {
        {".", "."},         {"|", "|"},
        {"^", "(?:^)"},     {"$", *multiline ? "(?:$)" : "(?:\\z)"},
        {"\\A", "(?:\\A)"}, {"\\z", "(?:\\z)"},
        {"\\b", "(?:\\b)"}, {"\\B", "(?:\\B)"},
    };
    Str *rest = &translator->rest, quoted;
    for (size_t i = 0; i < COUNT_OF(direct); i++)
        if (str_take_prefix(rest, str_from(direct[i][0]))) {
            buf_add_c(&translator->out, direct[i][1]);
            return true;
        }
    if (str_take_prefix(rest, S("(")))
        return translate_group(translator, multiline, depth);
    if (str_take_prefix(rest, S("[")))
        return translate_class(translator);
    uint32_t code;
    if (str_take_prefix(rest, S("\\Q"))) {
        for (str_cut(*rest, S("\\E"), &quoted, rest); quoted.len;)
            add_literal(&translator->out, utf8_next(&quoted));
    } else if (starts_class_escape(*rest)) {
        buf_add_char(&translator->out, '[');
        translate_class_escape(translator);
        buf_add_char(&translator->out, ']');
    } else if (take_character(translator, &code)) {
        add_literal(&translator->out, code);
    } else {
        return false;
    }
    return true;
}

static bool take_count(Str *rest, int64_t *most) {
    Str digits = str_take_while(rest, isdigit);
    int64_t count;
    *most = str_to_int(digits, 10, &count) ? MAX(*most, count) : INT64_MAX;
    return digits.len == 1 || (digits.len && digits.ptr[0] != '0');
}

/* Such as "*", "+?" or "{2,5}"; empty if none stands here. `*most` is the greatest count in it. */
static Str take_repetition(Str *rest, int64_t *most) {
    Str after = str_skip(*rest, 1);
    *most = 0;
    if (str_starts_with(*rest, S("{"))) {
        if (!take_count(&after, most) ||
            (str_take_prefix(&after, S(",")) && !str_starts_with(after, S("}")) &&
             !take_count(&after, most)) ||
            !str_take_prefix(&after, S("}")))
            return S("");
    } else if (!str_has_byte(S("*+?"), rest->ptr[0])) {
        return S("");
    }
    str_take_prefix(&after, S("?"));
    Str repetition = str_slice(*rest, 0, rest->len - after.len);
    *rest = after;
    return repetition;
}

static bool translate_alternatives(Translator *translator, bool multiline, int depth) {
    if (depth > NESTING_LIMIT)
        return fail(translator->err, "groups nest more than %d deep", NESTING_LIMIT);
    for (bool may_repeat = false; translator->rest.len && translator->rest.ptr[0] != ')';) {
        int64_t most;
        Str repetition = take_repetition(&translator->rest, &most);
        if (repetition.len && !may_repeat)
            return fail(translator->err, "%.*s has nothing to repeat", STR_ARG(repetition));
        if (repetition.len && most > REPEAT_LIMIT)
            return fail(translator->err, "a count is above %d", REPEAT_LIMIT);
        may_repeat = !repetition.len && translator->rest.ptr[0] != '|';
        buf_add(&translator->out, repetition);
        if (!repetition.len && !translate_atom(translator, &multiline, depth))
            return false;
    }
    return true;
}

bool go_pattern_translate(Arena *arena, Str pattern, GoPattern *out, Error *err) {
    if (!utf8_is_valid(pattern))
        return fail(err, "it is not UTF-8");
    Translator translator = {pattern, {.arena = arena}, .err = err};
    if (!translate_alternatives(&translator, false, 0))
        return false;
    *out = (GoPattern){buf_str(&translator.out), translator.group_names};
    return !translator.rest.len || fail(err, "a ) closes nothing");
}
