#include "base/wildcard.h"

#include "base/utf8.h"

#include <ctype.h>

enum { NESTING_LIMIT = 32 };

/* There is no backtracking: each element of the pattern advances a set of places in the text, in
 * which `reached[i]` says that the pattern so far can match the first i characters. */
typedef struct {
    Arena *arena;
    Str rest; /* of the pattern */
    VEC(uint32_t) text;
} Matcher;

typedef struct {
    uint32_t first, last;
} CodeRange;

typedef struct {
    VEC(CodeRange) ranges;
    bool negated;
} CodeSet;

static bool set_has(const CodeSet *set, uint32_t code) {
    for (size_t i = 0; i < set->ranges.count; i++)
        if (code >= set->ranges.items[i].first && code <= set->ranges.items[i].last)
            return !set->negated;
    return set->negated;
}

static bool take_literal(Str *rest, uint32_t *code) {
    str_take_prefix(rest, S("\\"));
    if (!rest->len)
        return false;
    *code = utf8_next(rest);
    return true;
}

static bool take_bracket(Matcher *matcher, CodeSet *set) {
    Str *rest = &matcher->rest;
    set->negated = str_take_prefix(rest, S("!"));
    while (!str_take_prefix(rest, S("]"))) {
        CodeRange range;
        if (!take_literal(rest, &range.first))
            return false;
        range.last = range.first;
        if (!str_starts_with(*rest, S("-]")) && str_take_prefix(rest, S("-")) &&
            (!take_literal(rest, &range.last) || range.last < range.first))
            return false;
        vec_push(matcher->arena, &set->ranges, range);
    }
    return set->ranges.count > 0;
}

static bool take_set(Matcher *matcher, CodeSet *set) {
    if (str_take_prefix(&matcher->rest, S("[")))
        return take_bracket(matcher, set);
    set->negated = str_take_prefix(&matcher->rest, S("?"));
    if (set->negated)
        return true;
    uint32_t code;
    if (!take_literal(&matcher->rest, &code))
        return false;
    vec_push(matcher->arena, &set->ranges, (CodeRange){code, code});
    return true;
}

static bool advance_one(Matcher *matcher, bool *reached) {
    CodeSet set = {0};
    if (!take_set(matcher, &set))
        return false;
    for (size_t i = matcher->text.count; i > 0; i--)
        reached[i] = reached[i - 1] && set_has(&set, matcher->text.items[i - 1]);
    reached[0] = false;
    return true;
}

static void advance_any(Matcher *matcher, bool *reached) {
    for (size_t i = 0; i < matcher->text.count; i++)
        reached[i + 1] |= reached[i];
}

static bool advance(Matcher *matcher, bool *reached, int depth);

static bool advance_alternatives(Matcher *matcher, bool *reached, int depth) {
    size_t places = matcher->text.count + 1;
    SCRATCH(scratch);
    bool *start = memcpy(arena_bytes(scratch, places), reached, places);
    bool *branch = arena_bytes(scratch, places);
    memset(reached, 0, places);
    do {
        if (!advance(matcher, memcpy(branch, start, places), depth + 1))
            return false;
        for (size_t i = 0; i < places; i++)
            reached[i] |= branch[i];
    } while (str_take_prefix(&matcher->rest, S(",")));
    return str_take_prefix(&matcher->rest, S("}"));
}

/* Goes to the end of the pattern or of an alternative. False if the pattern is malformed. */
static bool advance(Matcher *matcher, bool *reached, int depth) {
    bool valid = depth <= NESTING_LIMIT;
    while (valid && matcher->rest.len && !(depth && str_has_byte(S(",}"), *matcher->rest.ptr))) {
        if (str_take_prefix(&matcher->rest, S("*")))
            advance_any(matcher, reached);
        else if (str_take_prefix(&matcher->rest, S("{")))
            valid = advance_alternatives(matcher, reached, depth);
        else
            valid = advance_one(matcher, reached);
    }
    return valid;
}

static int is_plain(int byte) {
    return isalnum(byte) || byte == '-' || byte == '/' || byte == '.' || byte == ':' || byte == '_';
}

/* Nearly all patterns are a word, a word and a star, or alternatives of those. False for others. */
static bool match_plainly(Str pattern, Str text, bool *matches) {
    bool has_alternatives = str_take_prefix(&pattern, S("{"));
    *matches = false;
    do {
        Str word = str_take_while(&pattern, is_plain);
        bool is_open = str_take_prefix(&pattern, S("*"));
        *matches |= is_open ? str_starts_with(text, word) : str_equal(text, word);
    } while (has_alternatives && str_take_prefix(&pattern, S(",")));
    return str_is(pattern, has_alternatives ? "}" : "");
}

bool wildcard_match(Str pattern, Str text) {
    bool matches;
    if (match_plainly(pattern, text, &matches))
        return matches;
    SCRATCH(scratch);
    Matcher matcher = {.arena = scratch, .rest = pattern};
    while (text.len)
        vec_push(scratch, &matcher.text, utf8_next(&text));
    bool *reached = arena_array(scratch, bool, matcher.text.count + 1);
    reached[0] = true;
    return advance(&matcher, reached, 0) && reached[matcher.text.count];
}
