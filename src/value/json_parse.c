#include "value/json.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "value/bigint.h"

#include <ctype.h>
#include <math.h>

typedef struct {
    Arena *arena;
    Error *err;
    JsonSource source;
    const char *start, *at, *end;
    const char *line_start;
    uint32_t line;
    int depth;
} Parser;

static bool parse_value(Parser *parser, const Value **out);

static Pos position(const Parser *parser) {
    return (Pos){parser->source.file, parser->line,
                 (uint32_t)(parser->at - parser->line_start) + 1};
}

static bool fail_here(const Parser *parser, const char *problem) {
    Pos pos = position(parser);
    return fail_syntax(parser->err, pos, "%s: line %u column %u (char %zu)", problem, pos.line,
                       pos.column, (size_t)(parser->at - parser->start));
}

static Value *new_value(const Parser *parser, ValueKind kind) {
    return value_new_at(parser->arena, kind, parser->source.trusted ? position(parser) : (Pos){0});
}

static Str remainder_of(const Parser *parser) {
    return (Str){parser->at, (size_t)(parser->end - parser->at)};
}

static int peek(const Parser *parser) {
    return parser->at < parser->end ? (unsigned char)*parser->at : -1;
}

static bool take(Parser *parser, int byte) {
    if (peek(parser) != byte)
        return false;
    parser->at++;
    return true;
}

static bool take_word(Parser *parser, Str word) {
    if (!str_starts_with(remainder_of(parser), word))
        return false;
    parser->at += word.len;
    return true;
}

static void skip_space(Parser *parser) {
    for (int byte; (byte = peek(parser)) == ' ' || byte == '\n' || byte == '\t' || byte == '\r';) {
        parser->at++;
        if (byte == '\n') {
            parser->line++;
            parser->line_start = parser->at;
        }
    }
}

/* Reads the "\uXXXX" that `text` starts with. */
static bool read_code_unit(Str text, uint32_t *unit) {
    return str_take_prefix(&text, S("\\u")) && escape_take_digits(&text, 16, 4, 4, unit);
}

static bool parse_escape(Parser *parser, Buf *text) {
    static const char letters[] = "\"\\/bfnrt", meanings[] = "\"\\/\b\f\n\r\t";
    Str rest = remainder_of(parser);
    const char *letter = rest.len > 1 ? memchr(letters, rest.ptr[1], sizeof letters - 1) : NULL;
    if (letter) {
        buf_add_char(text, meanings[letter - letters]);
        parser->at += 2;
        return true;
    }
    uint32_t code, low;
    if (!read_code_unit(rest, &code))
        return fail_here(parser, "Invalid \\escape");
    parser->at += 6;
    if (code >> 10 == 0xD800 >> 10 && read_code_unit(remainder_of(parser), &low) &&
        low >> 10 == 0xDC00 >> 10) {
        code = 0x10000 + ((code & 0x3FF) << 10) + (low & 0x3FF);
        parser->at += 6;
    }
    utf8_add(text, parser->source.as_go && code >> 11 == 0xD800 >> 11 ? 0xFFFD : code);
    return true;
}

static Str take_literal_run(Parser *parser) {
    const char *start = parser->at, *at = start;
    while (at < parser->end && *at != '"' && *at != '\\' && (unsigned char)*at >= ' ')
        at++;
    parser->at = at;
    return (Str){start, (size_t)(at - start)};
}

static bool parse_text(Parser *parser, Str *out) {
    const char *opening = parser->at++;
    Str run = take_literal_run(parser);
    if (take(parser, '"')) {
        *out = str_copy(parser->arena, run);
        return true;
    }
    Buf text = {.arena = parser->arena};
    for (buf_add(&text, run); !take(parser, '"'); buf_add(&text, take_literal_run(parser))) {
        if (parser->at == parser->end) {
            parser->at = opening;
            return fail_here(parser, "Unterminated string starting at");
        }
        if (peek(parser) != '\\')
            return fail_here(parser, "Invalid control character at");
        if (!parse_escape(parser, &text))
            return false;
    }
    *out = buf_str(&text);
    return true;
}

static bool parse_string(Parser *parser, const Value **out) {
    Value *string = new_value(parser, VALUE_STRING);
    if (!parse_text(parser, &string->text))
        return false;
    *out = parser->source.trusted ? value_trust(string) : string;
    return true;
}

static bool take_digits(Parser *parser) {
    const char *start = parser->at;
    while (isdigit(peek(parser)))
        parser->at++;
    return parser->at > start;
}

/* The end of the longest number at hand, given that its whole part has been taken. */
static const char *take_fraction_and_exponent(Parser *parser) {
    const char *end = parser->at;
    if (take(parser, '.') && take_digits(parser))
        end = parser->at;
    parser->at = end;
    if (take(parser, 'e') || take(parser, 'E')) {
        if (!take(parser, '+'))
            take(parser, '-');
        if (take_digits(parser))
            end = parser->at;
    }
    return parser->at = end;
}

static bool parse_number(Parser *parser, const Value **out) {
    Value *number = new_value(parser, VALUE_FLOAT);
    *out = number;
    const char *start = parser->at;
    bool only_finite = parser->source.as_go || parser->source.read_number;
    if (!only_finite && take_word(parser, S("NaN"))) {
        number->real = NAN;
        return true;
    }
    bool negative = take(parser, '-');
    if (!only_finite && take_word(parser, S("Infinity"))) {
        number->real = negative ? -INFINITY : INFINITY;
        return true;
    }
    if (!take(parser, '0') && !take_digits(parser)) {
        parser->at = start;
        return fail_here(parser, "Expecting value");
    }
    const char *whole_end = parser->at, *end = take_fraction_and_exponent(parser);
    Str text = {start, (size_t)(end - start)};
    if (parser->source.read_number) {
        *out = parser->source.read_number(parser->arena, text);
        return *out || fail_here(parser, "Too large a number ends at");
    }
    if (parser->source.as_go)
        return (str_to_float(text, &number->real) && isfinite(number->real)) ||
               fail_here(parser, "Too large a number ends at");
    bool fits = end > whole_end ? str_to_float(text, &number->real)
                                : integer_from_digits(parser->arena, str_skip(text, negative), 10,
                                                      negative, number);
    return fits || fail_here(parser, "More than 4300 digits in the number ending at");
}

static bool parse_item(Parser *parser, Value *list) {
    const Value *item;
    if (!parse_value(parser, &item))
        return false;
    list_push(parser->arena, list, item);
    return true;
}

static bool parse_entry(Parser *parser, Value *map) {
    const Value *key, *value;
    skip_space(parser);
    if (peek(parser) != '"')
        return fail_here(parser, "Expecting property name enclosed in double quotes");
    if (!parse_string(parser, &key))
        return false;
    skip_space(parser);
    if (!take(parser, ':'))
        return fail_here(parser, "Expecting ':' delimiter");
    if (!parse_value(parser, &value))
        return false;
    map_put(parser->arena, map, key, value);
    return true;
}

static const Value *unwrap_tagged_string(const Parser *parser, const Value *map) {
    const Value *secret = map_get(map, "__ansible_vault");
    const Value *tagged = secret ? secret : map_get(map, "__ansible_unsafe");
    if (!value_is(tagged, VALUE_STRING))
        return map;
    Value *string = value_new_at(parser->arena, VALUE_STRING, value_pos(tagged));
    string->text = tagged->text;
    string->flags = secret ? VALUE_VAULT | VALUE_UNRESOLVED : 0;
    return string;
}

static bool parse_container(Parser *parser, ValueKind kind, int closer, const Value **out) {
    if (++parser->depth > VALUE_DEPTH_LIMIT)
        return fail_syntax(parser->err, position(parser), "JSON is nested more than %d levels deep",
                           VALUE_DEPTH_LIMIT);
    Value *container = new_value(parser, kind);
    parser->at++;
    skip_space(parser);
    while (!take(parser, closer)) {
        if (container->count && !take(parser, ','))
            return fail_here(parser, "Expecting ',' delimiter");
        if (!(kind == VALUE_LIST ? parse_item : parse_entry)(parser, container))
            return false;
        skip_space(parser);
    }
    parser->depth--;
    *out = parser->source.trusted ? unwrap_tagged_string(parser, container) : container;
    return true;
}

static bool parse_constant(Parser *parser, Str word, const Value *constant, const Value **out) {
    *out = constant;
    if (parser->source.trusted) {
        Value *placed = new_value(parser, constant->kind);
        placed->boolean = constant->boolean;
        *out = placed;
    }
    return take_word(parser, word) || fail_here(parser, "Expecting value");
}

static bool parse_value(Parser *parser, const Value **out) {
    skip_space(parser);
    switch (peek(parser)) {
    case '"':
        return parse_string(parser, out);
    case '[':
        return parse_container(parser, VALUE_LIST, ']', out);
    case '{':
        return parse_container(parser, VALUE_MAP, '}', out);
    case 't':
        return parse_constant(parser, S("true"), &value_true, out);
    case 'f':
        return parse_constant(parser, S("false"), &value_false, out);
    case 'n':
        return parse_constant(parser, S("null"), &value_null, out);
    default:
        return parse_number(parser, out);
    }
}

bool json_parse(Arena *arena, Str text, JsonSource source, const Value **out, Error *err) {
    text = utf8_skip_bom(text.ptr ? text : S(""));
    Parser parser = {
        .arena = arena,
        .err = err,
        .source = source,
        .start = text.ptr,
        .at = text.ptr,
        .end = text.ptr + text.len,
        .line_start = text.ptr,
        .line = 1,
    };
    const Value *value;
    if (!parse_value(&parser, &value))
        return false;
    skip_space(&parser);
    if (parser.at != parser.end)
        return fail_here(&parser, "Extra data");
    *out = value;
    return true;
}
