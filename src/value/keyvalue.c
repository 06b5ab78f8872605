#include "value/keyvalue.h"

#include "base/credentials.h"
#include "base/escape.h"
#include "base/utf8.h"

/* A word keeps the extra spaces and the line break that follow it, so that joining the words of
 * free-form text gives that text back. */
typedef struct {
    Arena *arena;
    VEC(Buf) words;
    char quote;        /* the one that is open, or 0 */
    int64_t depths[3]; /* of Jinja's three kinds of delimiter */
} Splitter;

static void track_nesting(Splitter *splitter, Str piece) {
    static const char *const delimiters[][2] = {{"{{", "}}"}, {"{%", "%}"}, {"{#", "#}"}};
    for (size_t i = 0; i < COUNT_OF(delimiters); i++) {
        int64_t depth = splitter->depths[i] +
                        (int64_t)str_count(piece, str_from(delimiters[i][0])) -
                        (int64_t)str_count(piece, str_from(delimiters[i][1]));
        splitter->depths[i] = MAX(depth, 0);
    }
    for (size_t i = 0; i < piece.len; i++) {
        char byte = piece.ptr[i];
        if ((byte != '"' && byte != '\'') || (i > 0 && piece.ptr[i - 1] == '\\'))
            continue;
        if (!splitter->quote)
            splitter->quote = byte;
        else if (splitter->quote == byte)
            splitter->quote = 0;
    }
}

static bool is_nested(const Splitter *splitter) {
    return splitter->quote || splitter->depths[0] || splitter->depths[1] || splitter->depths[2];
}

static Buf *word_to_extend(Splitter *splitter, bool start_another) {
    if (start_another || splitter->words.count == 0)
        vec_push(splitter->arena, &splitter->words, (Buf){.arena = splitter->arena});
    return &splitter->words.items[splitter->words.count - 1];
}

/* Says whether a lone backslash joins the line to the next. */
static bool split_line(Splitter *splitter, Str line) {
    bool continues = false;
    Str piece;
    for (bool first = true; line.ptr; first = false) {
        str_cut(line, S(" "), &piece, &line);
        if (str_is(piece, "\\") && !splitter->quote) {
            continues = true;
            continue;
        }
        bool starts_word = piece.len && !is_nested(splitter);
        if (!starts_word && !first)
            buf_add_char(word_to_extend(splitter, false), ' ');
        if (piece.len)
            buf_add(word_to_extend(splitter, starts_word), piece);
        track_nesting(splitter, piece);
    }
    return continues;
}

static bool split_words(Splitter *splitter, Str text) {
    for (Str line; text.ptr;) {
        bool has_break = str_cut(text, S("\n"), &line, &text);
        if (!split_line(splitter, line) && has_break)
            buf_add_char(word_to_extend(splitter, false), '\n');
    }
    return !is_nested(splitter);
}

Str keyvalue_unescape(Arena *arena, Str rest) {
    Buf out = {.arena = arena};
    Str literal;
    for (uint32_t code; str_cut(rest, S("\\"), &literal, &rest);) {
        buf_add(&out, literal);
        bool is_escape = escape_take_letter(&rest, &code) || escape_take_hex(&rest, &code);
        utf8_add(&out, is_escape ? code : '\\');
    }
    buf_add(&out, literal);
    return buf_str(&out);
}

static size_t find_equals_sign(Str word) {
    for (size_t i = 1; i < word.len; i++)
        if (word.ptr[i] == '=' && word.ptr[i - 1] != '\\')
            return i;
    return STR_NOT_FOUND;
}

Str keyvalue_unquote(Str text) {
    bool quoted = text.len > 1 && (text.ptr[0] == '"' || text.ptr[0] == '\'') &&
                  text.ptr[text.len - 1] == text.ptr[0] && text.ptr[text.len - 2] != '\\';
    return quoted ? str_slice(text, 1, text.len - 1) : text;
}

static void add_free_word(Buf *free_text, Str word) {
    if (free_text->len && free_text->ptr[free_text->len - 1] != '\n')
        buf_add_char(free_text, ' ');
    buf_add(free_text, word);
}

bool keyvalue_parse(Arena *arena, const Value *string, const char *const *free_form_keys,
                    Value **out, Error *err) {
    SCRATCH(scratch);
    Splitter splitter = {.arena = scratch};
    if (!split_words(&splitter, value_text(string))) {
        StrList lines = str_split(scratch, string->text, S("\n"));
        credentials_hide(scratch, lines);
        return fail_syntax(err, value_pos(string),
                           "failed at splitting arguments, either an unbalanced jinja2 block or "
                           "quotes: %s",
                           str_join(scratch, lines, S("\n")).ptr);
    }
    Value *map = value_new_at(arena, VALUE_MAP, value_pos(string));
    Buf free_text = {.arena = scratch};
    for (size_t i = 0; i < splitter.words.count; i++) {
        Str written = buf_str(&splitter.words.items[i]), word = keyvalue_unescape(scratch, written);
        size_t sign = find_equals_sign(word);
        Str key = str_slice(word, 0, sign);
        if (sign == STR_NOT_FOUND && str_contains(word, S("=")))
            add_free_word(&free_text, str_replace(scratch, word, S("\\="), S("=")));
        else if (sign == STR_NOT_FOUND || (free_form_keys && !str_is_one_of(key, free_form_keys)))
            add_free_word(&free_text, written);
        else
            map_put(arena, map, value_string_like(arena, string, str_trim(key)),
                    value_string_like(arena, string,
                                      keyvalue_unquote(str_trim(str_skip(word, sign + 1)))));
    }
    if (free_text.len)
        map_set(arena, map, "_raw_params", value_string_like(arena, string, buf_str(&free_text)));
    *out = map;
    return true;
}
