#include "base/regex_syntax.h"

#include "base/encoding.h"
#include "base/utf8.h"

#include <ctype.h>

enum { GROUP_DEPTH_LIMIT = 250, LAST_CODE_POINT = 0x10FFFF };

typedef struct {
    Str rest;
    Buf out;
    bool ascii;
    size_t depth;
    bool verbose[GROUP_DEPTH_LIMIT + 1]; /* in each open group */
} Translator;

static size_t count_leading(Str text, Str bytes) {
    size_t count = 0;
    while (count < text.len && str_has_byte(bytes, text.ptr[count]))
        count++;
    return count;
}

static size_t count_digits(Str text) {
    return count_leading(text, S("0123456789"));
}

bool regex_take_numeric_escape(Str *rest, unsigned *number) {
    size_t octal_digits = count_leading(str_slice(*rest, 0, 3), S("01234567"));
    bool octal = rest->ptr[0] == '0' || octal_digits == 3;
    Str digits = str_take(rest, octal ? octal_digits : count_digits(str_slice(*rest, 0, 2)));
    for (*number = 0; digits.len;)
        *number = *number * (octal ? 8 : 10) + (unsigned)(str_take_byte(&digits) - '0');
    return octal;
}

static bool translate_code_point(Translator *t, char letter, size_t digits, Error *err) {
    uint32_t code = 0;
    for (size_t i = 0; i < digits; i++) {
        int value = t->rest.len ? hex_digit_value(str_take_byte(&t->rest)) : -1;
        if (value < 0)
            return fail(err, "incomplete escape \\%c", letter);
        code = code << 4 | (uint32_t)value;
    }
    if (code > LAST_CODE_POINT)
        return fail(err, "bad escape \\%c%08x", letter, code);
    /* Written out, a wide character also works where the text is matched as bytes. */
    if (code > 0xFF)
        utf8_add(&t->out, code);
    else
        buf_format(&t->out, "\\x{%x}", code);
    return true;
}

static bool translate_escape(Translator *t, bool in_class, Error *err) {
    if (!t->rest.len)
        return fail(err, "bad escape (end of pattern)");
    if (!in_class && isdigit((unsigned char)t->rest.ptr[0])) {
        unsigned number;
        bool octal = regex_take_numeric_escape(&t->rest, &number);
        buf_format(&t->out, octal ? "\\x{%x}" : "\\g{%u}", number);
        return true;
    }
    char letter = str_take_byte(&t->rest);
    int wide = str_index_in((Str){&letter, 1}, WORDS("x", "u", "U"));
    if (wide >= 0)
        return translate_code_point(t, letter, 2U << wide, err);
    if (letter == 'v')
        buf_add_c(&t->out, "\\x0b");
    else if ((letter == 'Z' || letter == 'z') && !in_class)
        buf_add_c(&t->out, "\\z");
    else if (!isalpha((unsigned char)letter) || str_has_byte(S("AabBdDfnrsStwW"), letter))
        buf_add(&t->out, (Str){t->rest.ptr - 2, 2});
    else
        return fail(err, "bad escape \\%c", letter);
    return true;
}

/* Python has no [:alpha:], so what would open one is escaped. */
static bool translate_class(Translator *t, Error *err) {
    buf_add_c(&t->out, str_take_prefix(&t->rest, S("^")) ? "[^" : "[");
    for (bool first = true; t->rest.len; first = false) {
        char byte = str_take_byte(&t->rest);
        if (byte == '\\') {
            if (!translate_escape(t, true, err))
                return false;
            continue;
        }
        if (str_has_byte(S("[:.="), byte))
            buf_add_char(&t->out, '\\');
        buf_add_char(&t->out, byte);
        if (byte == ']' && !first)
            return true;
    }
    return fail(err, "unterminated character set");
}

/* A brace that starts no repeat count is itself. */
static void translate_brace(Translator *t) {
    Str rest = t->rest;
    Str least = str_take(&rest, count_digits(rest));
    bool has_comma = str_take_prefix(&rest, S(","));
    rest = str_skip(rest, count_digits(rest));
    if (!str_starts_with(rest, S("}")) || (!least.len && !has_comma))
        buf_add_c(&t->out, "\\{");
    else
        buf_add_c(&t->out, least.len ? "{" : "{0");
}

/* After "(?": flags for the group that this opens, or for the rest of the pattern. */
static bool translate_flags(Translator *t, Error *err) {
    Str flags = str_take(&t->rest, count_leading(t->rest, S("aimsux-")));
    bool scoped = str_take_prefix(&t->rest, S(":"));
    if (!scoped && !(flags.len && str_take_prefix(&t->rest, S(")"))))
        return fail(err, "unknown extension ?%.*s", STR_ARG(str_slice(t->rest, 0, 2)));
    if (!scoped)
        t->depth--;
    buf_add_c(&t->out, "(?");
    for (bool on = true; flags.len;) {
        char flag = str_take_byte(&flags);
        if (flag == 'a' && scoped)
            return fail(err, "(?a:...) is not supported; start the pattern with (?a)");
        on = on && flag != '-';
        t->ascii |= flag == 'a';
        if (flag == 'x')
            t->verbose[t->depth] = on;
        if (flag != 'a' && flag != 'u')
            buf_add_char(&t->out, flag);
    }
    buf_add_char(&t->out, scoped ? ':' : ')');
    return true;
}

static bool translate_group(Translator *t, Error *err) {
    if (str_starts_with(t->rest, S("*")))
        return fail(err, "nothing to repeat");
    if (str_take_prefix(&t->rest, S("?#"))) {
        Str comment;
        buf_add_c(&t->out, "(?#)");
        return str_cut(t->rest, S(")"), &comment, &t->rest) || fail(err, "unterminated comment");
    }
    if (t->depth == GROUP_DEPTH_LIMIT)
        return fail(err, "groups nest more than %d deep", GROUP_DEPTH_LIMIT);
    t->verbose[t->depth + 1] = t->verbose[t->depth];
    t->depth++;
    if (!str_take_prefix(&t->rest, S("?"))) {
        buf_add_char(&t->out, '(');
        return true;
    }
    static const char *const shared[] = {"P<", "P=", "=", "!", "<=", "<!", ">", "("};
    for (size_t i = 0; i < COUNT_OF(shared); i++) {
        if (str_starts_with(t->rest, str_from(shared[i]))) {
            buf_add_c(&t->out, "(?");
            return true;
        }
    }
    return translate_flags(t, err);
}

static bool translate_next(Translator *t, Error *err) {
    char byte = str_take_byte(&t->rest);
    if (byte == '\\')
        return translate_escape(t, false, err);
    if (byte == '[')
        return translate_class(t, err);
    if (byte == '(')
        return translate_group(t, err);
    if (byte == ')' && t->depth-- == 0)
        return fail(err, "unbalanced parenthesis");
    if (byte == '{')
        translate_brace(t);
    else if (byte == '#' && t->verbose[t->depth])
        t->rest = str_skip(t->rest, str_find(t->rest, S("\n")));
    else
        buf_add_char(&t->out, byte);
    return true;
}

bool regex_translate(Arena *arena, Str pattern, RegexTranslation *out, Error *err) {
    Translator t = {.rest = pattern, .out = {.arena = arena}};
    while (t.rest.len)
        if (!translate_next(&t, err))
            return false;
    *out = (RegexTranslation){.pattern = buf_str(&t.out), .ascii = t.ascii};
    return true;
}
