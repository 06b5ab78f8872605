#include "template/jinja/lexer.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "config/project.h"
#include "template/text.h"

#include <ctype.h>

typedef struct {
    Arena *arena;
    const Syntax *syntax;
    SourceKind kind;
    Str source, rest;
    uint32_t line;
    VEC(Token) tokens;
    Error *err;
} Lexer;

#define lexer_fail(lexer, ...) fail_at((lexer)->err, (Pos){.line = (lexer)->line}, __VA_ARGS__)

static int byte_at(Str text, size_t index) {
    return index < text.len ? (uint8_t)text.ptr[index] : 0;
}

static void advance(Lexer *lexer, size_t count) {
    for (size_t i = 0; i < count; i++)
        lexer->line += lexer->rest.ptr[i] == '\n';
    lexer->rest = str_skip(lexer->rest, count);
}

static void advance_to(Lexer *lexer, Str rest) {
    advance(lexer, lexer->rest.len - rest.len);
}

static void add_token(Lexer *lexer, TokenKind kind, Str text) {
    vec_push(lexer->arena, &lexer->tokens, (Token){kind, lexer->line, text});
}

static Str skip_space(Str text) {
    return text_strip_start(text, (Str){0});
}

static Str with_newlines(const Lexer *lexer, Str text) {
    Str newline = lexer->syntax->newline;
    return str_is(newline, "\n") ? text : str_replace(lexer->arena, text, S("\n"), newline);
}

static bool starts_line(const Lexer *lexer, const char *at) {
    return at == lexer->source.ptr || at[-1] == '\n';
}

bool lexer_unescape(Arena *arena, Str written, Str *out, Error *err) {
    Buf text = {.arena = arena};
    Str plain;
    while (str_cut(written, S("\\"), &plain, &written)) {
        buf_add(&text, plain);
        if (str_starts_with(written, S("N")))
            return fail(err, "\\N{...} is not supported; write the character or its \\u escape");
        if (!escape_take_python(&written, &text))
            return fail(err, "\\%c lacks the hexadecimal digits of a character", written.ptr[0]);
    }
    buf_add(&text, plain);
    *out = buf_str(&text);
    return true;
}

static bool lex_string(Lexer *lexer, bool keep_backslashes) {
    Str rest = lexer->rest;
    size_t end = 1;
    while (end < rest.len && rest.ptr[end] != rest.ptr[0])
        end += rest.ptr[end] == '\\' ? 2 : 1;
    if (end >= rest.len)
        return lexer_fail(lexer, "unexpected char %c: the string is never closed", rest.ptr[0]);
    Str text = with_newlines(lexer, str_slice(rest, 1, end));
    if (!keep_backslashes && !lexer_unescape(lexer->arena, text, &text, lexer->err))
        return fail_located(lexer->err, (Pos){.line = lexer->line});
    add_token(lexer, TOKEN_STRING, text);
    advance(lexer, end + 1);
    return true;
}

/* Where a run of digits ends. Single underscores may stand between them. */
static size_t skip_digits(Str text, size_t at, const char *digits) {
    for (;; at++) {
        size_t digit_at =
            at + (at > 0 && byte_at(text, at) == '_' && isalnum(byte_at(text, at - 1)));
        if (!byte_at(text, digit_at) || !strchr(digits, tolower(byte_at(text, digit_at))))
            return at;
        at = digit_at;
    }
}

static size_t float_length(Str text) {
    static const char digits[] = "0123456789";
    size_t whole = skip_digits(text, 0, digits), end = whole;
    if (byte_at(text, end) == '.' && isdigit(byte_at(text, end + 1)))
        end = skip_digits(text, end + 1, digits);
    size_t exponent = end + 1 + (byte_at(text, end + 1) == '+' || byte_at(text, end + 1) == '-');
    if (tolower(byte_at(text, end)) == 'e' && isdigit(byte_at(text, exponent)))
        end = skip_digits(text, exponent, digits);
    return end > whole ? end : 0;
}

static size_t integer_length(Str text) {
    if (text.ptr[0] != '0')
        return skip_digits(text, 0, "0123456789");
    int base = tolower(byte_at(text, 1));
    const char *digits = base == 'x' ? "0123456789abcdef" : base == 'o' ? "01234567" : "01";
    size_t end = base == 'x' || base == 'o' || base == 'b' ? skip_digits(text, 2, digits) : 0;
    return end > 2 ? end : skip_digits(text, 0, "0");
}

static size_t name_length(Str text) {
    Str rest = text;
    for (Str next = rest; next.len && text_is_word(utf8_next(&next));)
        rest = next;
    return text.len - rest.len;
}

static size_t symbol_length(Str text) {
    if (str_is_one_of(str_slice(text, 0, 2), WORDS("//", "**", "==", "!=", "<=", ">=")))
        return 2;
    return text.ptr[0] && strchr("+-*/%~[](){}<>=.:|,;", text.ptr[0]);
}

/* A condition of the Goherence dialect may have Go's signs, none of which is valid Jinja. */
static bool lex_go_operator(Lexer *lexer) {
    static const char *const words[][2] = {{"&&", "and"}, {"||", "or"}, {"!", "not"}};
    if (lexer->kind != SOURCE_EXPRESSION || str_starts_with(lexer->rest, S("!=")))
        return false;
    for (size_t i = 0; i < COUNT_OF(words); i++)
        if (str_starts_with(lexer->rest, str_from(words[i][0])) && config_is_goherence()) {
            add_token(lexer, TOKEN_NAME, str_from(words[i][1]));
            advance(lexer, strlen(words[i][0]));
            return true;
        }
    return false;
}

static bool lex_token(Lexer *lexer, bool keep_backslashes, size_t *open_brackets) {
    Str rest = lexer->rest;
    int first = byte_at(rest, 0);
    if (first == '\'' || first == '"')
        return lex_string(lexer, keep_backslashes);
    bool after_dot = rest.ptr > lexer->source.ptr && rest.ptr[-1] == '.';
    TokenKind kind;
    size_t length;
    if (isdigit(first)) {
        length = after_dot ? 0 : float_length(rest);
        kind = length ? TOKEN_FLOAT : TOKEN_INTEGER;
        length = length ? length : integer_length(rest);
    } else if ((length = name_length(rest))) {
        kind = TOKEN_NAME;
    } else if ((length = symbol_length(rest))) {
        kind = TOKEN_SYMBOL;
        *open_brackets += strchr("([{", first) != NULL;
        if (strchr(")]}", first) && (*open_brackets)-- == 0)
            return lexer_fail(lexer, "unexpected '%c'", first);
    } else {
        return lexer_fail(lexer, "unexpected char '%.*s'", STR_ARG(text_slice(rest, 0, 1)));
    }
    add_token(lexer, kind, str_slice(rest, 0, length));
    advance(lexer, length);
    return true;
}

/* Takes a closing delimiter, with its sign and the white space that it swallows. */
static bool take_end(Str *rest, Str delimiter, bool takes_plus, bool trims) {
    int sign = byte_at(*rest, 0);
    Str after = str_skip(*rest, 1);
    if ((sign == '-' || (sign == '+' && takes_plus)) && str_take_prefix(&after, delimiter)) {
        *rest = sign == '-' ? skip_space(after) : after;
        return true;
    }
    if (!str_take_prefix(rest, delimiter))
        return false;
    if (trims)
        str_take_prefix(rest, S("\n"));
    return true;
}

static bool take_block_end(const Lexer *lexer, Str *rest) {
    return take_end(rest, lexer->syntax->block_end, true, lexer->syntax->trim_blocks);
}

/* Takes white space up to its last line break, or to the end of the template. */
static bool take_line_end(Str *rest) {
    Str space = str_slice(*rest, 0, rest->len - skip_space(*rest).len);
    size_t last = space.len == rest->len ? space.len : str_find_last(space, S("\n"));
    if (last != STR_NOT_FOUND)
        *rest = str_skip(*rest, last + 1);
    return last != STR_NOT_FOUND;
}

typedef enum {
    TAG_NONE,
    TAG_VARIABLE,
    TAG_BLOCK,
    TAG_COMMENT,
    TAG_LINE_STATEMENT,
    TAG_LINE_COMMENT,
} Tag;

/* The tokens inside a tag, or with TAG_NONE of all that is left. */
static bool lex_code(Lexer *lexer, Tag tag) {
    bool keep_backslashes = tag == TAG_VARIABLE && lexer->kind == SOURCE_STRING;
    for (size_t open_brackets = 0;;) {
        Str rest = tag == TAG_LINE_STATEMENT ? lexer->rest : skip_space(lexer->rest);
        if (open_brackets == 0 &&
            (tag == TAG_VARIABLE ? take_end(&rest, lexer->syntax->variable_end, false, false)
             : tag == TAG_BLOCK  ? take_block_end(lexer, &rest)
                                 : tag == TAG_LINE_STATEMENT && take_line_end(&rest))) {
            add_token(lexer, tag == TAG_VARIABLE ? TOKEN_VARIABLE_END : TOKEN_BLOCK_END, S(""));
            advance_to(lexer, rest);
            return true;
        }
        advance_to(lexer, skip_space(lexer->rest));
        if (lexer->rest.len == 0)
            return true;
        if (!lex_go_operator(lexer) && !lex_token(lexer, keep_backslashes, &open_brackets))
            return false;
    }
}

/* Emits the text before a tag, less the white space that the tag's `sign` or the settings take. */
static void lex_text(Lexer *lexer, size_t length, Tag tag, int sign) {
    Str text = str_slice(lexer->rest, 0, length);
    if (sign == '-') {
        text = text_strip_end(text, (Str){0});
    } else if (tag >= TAG_LINE_STATEMENT) {
        text = text_strip_end(text, S(" \t\v"));
    } else if (sign != '+' && tag > TAG_VARIABLE && lexer->syntax->lstrip_blocks) {
        size_t line_start = str_find_last(text, S("\n")) + 1;
        if (starts_line(lexer, text.ptr + line_start) &&
            !skip_space(str_skip(text, line_start)).len)
            text.len = line_start;
    }
    if (text.len)
        add_token(lexer, TOKEN_TEXT, with_newlines(lexer, text));
    advance(lexer, length);
}

static int take_sign(Str *rest) {
    return str_take_prefix(rest, S("-")) ? '-' : str_take_prefix(rest, S("+")) ? '+' : 0;
}

static bool take_word(Str *rest, Str word) {
    *rest = skip_space(*rest);
    bool found = str_take_prefix(rest, word);
    *rest = skip_space(*rest);
    return found;
}

static bool lex_raw(Lexer *lexer) {
    Str start = lexer->syntax->block_start, before;
    for (Str search = lexer->rest; str_cut(search, start, &before, &search);) {
        Str rest = search;
        int sign = take_sign(&rest);
        if (take_word(&rest, S("endraw")) && take_block_end(lexer, &rest)) {
            lex_text(lexer, lexer->rest.len - search.len - start.len, TAG_BLOCK, sign);
            advance_to(lexer, rest);
            return true;
        }
    }
    return lexer_fail(lexer, "Missing end of raw directive");
}

static bool lex_comment(Lexer *lexer) {
    Str end = lexer->syntax->comment_end;
    size_t at = str_find(lexer->rest, end);
    if (at == STR_NOT_FOUND)
        return lexer_fail(lexer, "Missing end of comment tag");
    bool has_sign = at > 0 && (lexer->rest.ptr[at - 1] == '-' || lexer->rest.ptr[at - 1] == '+');
    Str rest = str_skip(lexer->rest, at - has_sign);
    take_end(&rest, end, true, lexer->syntax->trim_blocks);
    advance_to(lexer, rest);
    return true;
}

static bool only_blanks_before(const Lexer *lexer, size_t at) {
    Str before = text_strip_end(str_slice(lexer->rest, 0, at), S(" \t\v"));
    return starts_line(lexer, lexer->rest.ptr + before.len);
}

/* The next tag, where it starts, and the text after its opening. The longest opening wins. */
static Tag find_tag(const Lexer *lexer, size_t *at, Str *after) {
    const Syntax *syntax = lexer->syntax;
    const Str openings[] = {[TAG_VARIABLE] = syntax->variable_start,
                            [TAG_BLOCK] = syntax->block_start,
                            [TAG_COMMENT] = syntax->comment_start,
                            [TAG_LINE_STATEMENT] = syntax->line_statement_prefix,
                            [TAG_LINE_COMMENT] = syntax->line_comment_prefix};
    Tag found = TAG_NONE;
    for (*at = 0; *at < lexer->rest.len; ++*at) {
        for (Tag tag = TAG_VARIABLE; tag <= TAG_LINE_COMMENT; tag++)
            if (openings[tag].len > openings[found].len &&
                openings[tag].ptr[0] == lexer->rest.ptr[*at] &&
                str_starts_with(str_skip(lexer->rest, *at), openings[tag]) &&
                (tag != TAG_LINE_STATEMENT || only_blanks_before(lexer, *at)))
                found = tag;
        if (found)
            break;
    }
    *after = str_skip(lexer->rest, *at + openings[found].len);
    return found;
}

static bool lex_next_tag(Lexer *lexer) {
    size_t at;
    Str rest;
    Tag tag = find_tag(lexer, &at, &rest);
    lex_text(lexer, at, tag, take_sign(&rest));
    advance_to(lexer, rest);
    if (tag == TAG_COMMENT)
        return lex_comment(lexer);
    if (tag == TAG_NONE || tag == TAG_LINE_COMMENT) {
        advance(lexer, MIN(str_find(rest, S("\n")), rest.len));
        return true;
    }
    if (tag == TAG_BLOCK && take_word(&rest, S("raw")) &&
        take_end(&rest, lexer->syntax->block_end, false, false)) {
        advance_to(lexer, rest);
        return lex_raw(lexer);
    }
    add_token(lexer, tag == TAG_VARIABLE ? TOKEN_VARIABLE_START : TOKEN_BLOCK_START, S(""));
    return lex_code(lexer, tag);
}

bool lexer_run(Arena *arena, Str text, SourceKind kind, const Syntax *syntax, uint32_t first_line,
               const Token **tokens, Error *err) {
    if (str_contains(text, S("\r")))
        text = str_replace(arena, str_replace(arena, text, S("\r\n"), S("\n")), S("\r"), S("\n"));
    if (!syntax->keep_trailing_newline)
        str_take_suffix(&text, S("\n"));
    Lexer lexer = {arena, syntax, kind, text, text, first_line, .err = err};
    while (lexer.rest.len)
        if (!(kind >= SOURCE_EXPRESSION ? lex_code(&lexer, TAG_NONE) : lex_next_tag(&lexer)))
            return false;
    add_token(&lexer, TOKEN_END, S(""));
    *tokens = lexer.tokens.items;
    return true;
}
