#include "value/literal.h"

#include "base/escape.h"
#include "value/bigint.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    LiteralSource source;
    Str rest;
    int depth;
} Parser;

static bool parse_value(Parser *parser, const Value **out);

static char peek(const Parser *parser) {
    return parser->rest.len ? parser->rest.ptr[0] : '\0';
}

static void skip_space(Parser *parser) {
    for (parser->rest = str_trim_start(parser->rest); peek(parser) == '#';)
        parser->rest = str_trim_start(str_skip(parser->rest, str_find(parser->rest, S("\n"))));
}

static bool take(Parser *parser, const char *token) {
    skip_space(parser);
    return str_take_prefix(&parser->rest, str_from(token));
}

/* The length of the letters before a string's opening quote, or -1 if no string starts here. */
static int string_prefix(Str text) {
    size_t length = 0;
    while (length < MIN(text.len, (size_t)2) && str_has_byte(S("rRbBuU"), text.ptr[length]))
        length++;
    if (length == text.len || !str_has_byte(S("'\""), text.ptr[length]))
        return -1;
    Str prefix = str_slice(text, 0, length);
    bool valid =
        length < 2 || str_equal_folded(prefix, S("rb")) || str_equal_folded(prefix, S("br"));
    return valid ? (int)length : -1;
}

static bool read_quoted(Str *rest, Buf *text) {
    Str prefix = str_slice(*rest, 0, (size_t)string_prefix(*rest));
    bool raw = str_has_byte(prefix, 'r') || str_has_byte(prefix, 'R');
    *rest = str_skip(*rest, prefix.len);
    bool triple = str_starts_with(*rest, S("'''")) || str_starts_with(*rest, S("\"\"\""));
    Str quote = str_slice(*rest, 0, triple ? 3 : 1);
    for (*rest = str_skip(*rest, quote.len); !str_take_prefix(rest, quote);) {
        if (rest->len < 2 || (rest->ptr[0] == '\n' && !triple))
            return false;
        char byte = str_take_byte(rest);
        if (byte != '\\' || raw)
            buf_add_char(text, byte);
        if (byte == '\\' && raw)
            buf_add_char(text, str_take_byte(rest));
        if (byte == '\\' && !raw && !escape_take_python(rest, text))
            return false;
    }
    return true;
}

static const Value *string_of(const Parser *parser, Str text) {
    Value *string = value_new_at(parser->arena, VALUE_STRING, parser->source.pos);
    string->text = text;
    return parser->source.trusted ? value_trust(string) : string;
}

/* Strings that stand side by side are one. */
static bool parse_string(Parser *parser, const Value **out) {
    Buf text = {.arena = parser->arena};
    for (; string_prefix(parser->rest) >= 0; skip_space(parser))
        if (!read_quoted(&parser->rest, &text))
            return false;
    *out = string_of(parser, buf_str(&text));
    return true;
}

/* Takes what may be a number, without its underscores. */
static bool take_numeral(Str *rest, Buf *numeral) {
    bool is_hex = str_equal_folded(str_slice(*rest, 0, 2), S("0x"));
    for (char last = '\0'; rest->len; last = str_take_byte(rest)) {
        char byte = rest->ptr[0];
        bool is_exponent_sign = (byte == '+' || byte == '-') && tolower(last) == 'e' && !is_hex;
        if (!isalnum((unsigned char)byte) && byte != '.' && byte != '_' && !is_exponent_sign)
            break;
        int (*is_digit)(int) = is_hex ? isxdigit : isdigit;
        bool after_base = numeral->len == 2 && str_has_byte(S("xXoObB"), last);
        if (byte != '_')
            buf_add_char(numeral, byte);
        else if (!(is_digit(last) || after_base) || rest->len < 2 ||
                 !is_digit((unsigned char)rest->ptr[1]))
            return false;
    }
    return true;
}

static bool parse_number(Parser *parser, bool negative, const Value **out) {
    SCRATCH(scratch);
    Buf buffer = {.arena = scratch};
    if ((!isdigit((unsigned char)peek(parser)) && peek(parser) != '.') ||
        !take_numeral(&parser->rest, &buffer))
        return false;
    Str numeral = str_ascii_lower(scratch, buf_str(&buffer));
    unsigned base = str_take_prefix(&numeral, S("0x"))   ? 16
                    : str_take_prefix(&numeral, S("0o")) ? 8
                    : str_take_prefix(&numeral, S("0b")) ? 2
                                                         : 10;
    double real;
    if (base == 10 && str_take_suffix(&numeral, S("j"))) {
        *out =
            string_of(parser, str_format(parser->arena, "%s%s", negative ? "-" : "", numeral.ptr));
        return str_to_float(numeral, &real);
    }
    if (base == 10 && strpbrk(numeral.ptr, ".e")) {
        if (!str_to_float(numeral, &real))
            return false;
        *out = value_float(parser->arena, negative ? -real : real);
        return true;
    }
    if (base == 10 && numeral.ptr[0] == '0' && strspn(numeral.ptr, "0") != numeral.len)
        return false;
    Value *integer = value_new(parser->arena, VALUE_INT);
    *out = integer;
    return integer_from_digits(parser->arena, numeral, base, negative, integer);
}

/* Reads what follows the `first` item, up to `close`; "" is the end of the text. */
static bool parse_items(Parser *parser, const Value *first, const char *close, const Value **out) {
    Value *list = list_new(parser->arena);
    list_push(parser->arena, list, first);
    *out = list;
    for (;;) {
        bool more = take(parser, ",");
        skip_space(parser);
        if (*close ? take(parser, close) : parser->rest.len == 0)
            return true;
        const Value *item;
        if (!more || !parse_value(parser, &item))
            return false;
        list_push(parser->arena, list, item);
    }
}

/* One value, or a tuple if a comma follows it. */
static bool parse_group(Parser *parser, const char *close, const Value **out) {
    if (!parse_value(parser, out))
        return false;
    skip_space(parser);
    if (peek(parser) == ',')
        return parse_items(parser, *out, close, out);
    return *close ? take(parser, close) : parser->rest.len == 0;
}

static bool parse_set(Parser *parser, const Value *first, const Value **out) {
    const Value *items;
    if (!parse_items(parser, first, "}", &items))
        return false;
    Value *distinct = map_new(parser->arena);
    for (size_t i = 0; i < items->count; i++) {
        if (items->items[i]->kind == VALUE_MAP)
            return false;
        map_put(parser->arena, distinct, items->items[i], &value_null);
    }
    *out = map_keys(parser->arena, distinct);
    return true;
}

static bool parse_braces(Parser *parser, const Value **out) {
    Value *map = map_new(parser->arena);
    *out = map;
    for (bool more = true; !take(parser, "}"); more = take(parser, ",")) {
        const Value *key, *value;
        if (!more || !parse_value(parser, &key))
            return false;
        if (!take(parser, ":"))
            return map->count == 0 && parse_set(parser, key, out);
        if (key->kind == VALUE_LIST || key->kind == VALUE_MAP || !parse_value(parser, &value))
            return false;
        map_put(parser->arena, map, key, value);
    }
    return true;
}

static bool parse_container(Parser *parser, char open, const Value **out) {
    *out = &value_empty_list;
    if (open == '{')
        return parse_braces(parser, out);
    if (open == '(')
        return take(parser, ")") || parse_group(parser, ")", out);
    return take(parser, "]") || (parse_value(parser, out) && parse_items(parser, *out, "]", out));
}

static bool parse_value(Parser *parser, const Value **out) {
    skip_space(parser);
    if (string_prefix(parser->rest) >= 0)
        return parse_string(parser, out);
    if (str_has_byte(S("[({"), peek(parser))) {
        bool parsed = parser->depth++ < VALUE_DEPTH_LIMIT &&
                      parse_container(parser, str_take_byte(&parser->rest), out);
        parser->depth--;
        return parsed;
    }
    *out = take(parser, "True")    ? &value_true
           : take(parser, "False") ? &value_false
           : take(parser, "None")  ? &value_null
           : take(parser, "set()") ? &value_empty_list
           : take(parser, "...")   ? string_of(parser, S("..."))
                                   : NULL;
    if (*out)
        return true;
    bool negative = take(parser, "-");
    if (negative || take(parser, "+"))
        skip_space(parser);
    return parse_number(parser, negative, out);
}

bool literal_parse(Arena *arena, Str text, LiteralSource source, const Value **out) {
    return parse_group(&(Parser){.arena = arena, .source = source, .rest = text}, "", out);
}
