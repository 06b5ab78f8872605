#include "base/regex.h"

#include "base/regex_syntax.h"
#include "base/utf8.h"

#define PCRE2_CODE_UNIT_WIDTH 8
#include <ctype.h>
#include <pcre2.h>
#include <pthread.h>
#include <stdatomic.h>
#include <stdlib.h>

enum {
    CACHE_SLOTS = 509,
    /* A match may take this many steps, and more for each byte of the text. */
    MATCH_BASE_STEPS = 20 * 1000 * 1000,
    MATCH_STEPS_PER_BYTE = 10,
    MATCH_HEAP_KIB = 512 * 1024,
    REPLACEMENT_GROWTH_LIMIT = 256 << 20,
};

struct Regex {
    atomic_size_t holders; /* the cache, and each arena that asked for it */
    unsigned flags;
    uint32_t group_count;
    /* Either may be NULL: a pattern that is not UTF-8 has no meaning as characters, and a range of
     * wide characters may have none as bytes. */
    pcre2_code *for_characters, *for_bytes;
    size_t pattern_length;
    char pattern[];
};

/* A pattern evicts the one that has its slot. */
static Regex *cache[CACHE_SLOTS];
static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;

static void *allocated(void *memory) {
    if (!memory)
        abort();
    return memory;
}

static void regex_release(void *held) {
    Regex *regex = held;
    if (!regex || atomic_fetch_sub(&regex->holders, 1) > 1)
        return;
    pcre2_code_free(regex->for_characters);
    pcre2_code_free(regex->for_bytes);
    free(regex);
}

static bool fail_pcre2(Error *err, int code) {
    if (code == PCRE2_ERROR_QUANTIFIER_INVALID)
        return fail(err, "nothing to repeat");
    PCRE2_UCHAR message[256];
    pcre2_get_error_message(code, message, sizeof message);
    return fail(err, "%s", (const char *)message);
}

static pcre2_code *compile_code(Str pattern, unsigned flags, uint32_t options, int *problem) {
    options |= PCRE2_ALT_CIRCUMFLEX | (flags & REGEX_IGNORE_CASE ? PCRE2_CASELESS : 0) |
               (flags & REGEX_MULTILINE ? PCRE2_MULTILINE : 0) |
               (flags & REGEX_DOT_ALL ? PCRE2_DOTALL : 0);
    PCRE2_SIZE offset;
    return pcre2_compile((PCRE2_SPTR)pattern.ptr, pattern.len, options, problem, &offset, NULL);
}

static const pcre2_code *any_code(const Regex *regex) {
    return regex->for_characters ? regex->for_characters : regex->for_bytes;
}

static bool regex_new(Str pattern, unsigned flags, Regex **out, Error *err) {
    SCRATCH(scratch);
    RegexTranslation translation = {pattern, .ascii = true};
    if (!(flags & REGEX_NATIVE) && !regex_translate(scratch, pattern, &translation, err))
        return false;
    int problem;
    pcre2_code *for_characters = NULL;
    if (!(flags & REGEX_BYTES) && utf8_is_valid(translation.pattern)) {
        uint32_t options = PCRE2_UTF | (translation.ascii ? 0 : PCRE2_UCP);
        for_characters = compile_code(translation.pattern, flags, options, &problem);
        if (!for_characters)
            return fail_pcre2(err, problem);
    }
    pcre2_code *for_bytes = compile_code(translation.pattern, flags, 0, &problem);
    if (!for_bytes && !for_characters)
        return fail_pcre2(err, problem);

    Regex *regex = allocated(malloc(sizeof(Regex) + pattern.len));
    *regex = (Regex){.holders = 1,
                     .flags = flags,
                     .for_characters = for_characters,
                     .for_bytes = for_bytes,
                     .pattern_length = pattern.len};
    if (pattern.len)
        memcpy(regex->pattern, pattern.ptr, pattern.len);
    pcre2_pattern_info(any_code(regex), PCRE2_INFO_CAPTURECOUNT, &regex->group_count);
    *out = regex;
    return true;
}

static Str regex_pattern(const Regex *regex) {
    return (Str){regex->pattern, regex->pattern_length};
}

static Regex *cache_hold(size_t slot, Str pattern, unsigned flags) {
    pthread_mutex_lock(&cache_lock);
    Regex *regex = cache[slot];
    if (regex && regex->flags == flags && str_equal(regex_pattern(regex), pattern))
        regex->holders++;
    else
        regex = NULL;
    pthread_mutex_unlock(&cache_lock);
    return regex;
}

static void cache_store(size_t slot, Regex *regex) {
    regex->holders++;
    pthread_mutex_lock(&cache_lock);
    Regex *evicted = cache[slot];
    cache[slot] = regex;
    pthread_mutex_unlock(&cache_lock);
    regex_release(evicted);
}

bool regex_compile(Arena *arena, Str pattern, unsigned flags, const Regex **out, Error *err) {
    size_t slot = (str_hash(pattern) + flags) % CACHE_SLOTS;
    Regex *regex = cache_hold(slot, pattern, flags);
    if (!regex) {
        if (!regex_new(pattern, flags, &regex, err))
            return fail_context(err, "invalid regular expression '%.*s'", STR_ARG(pattern));
        cache_store(slot, regex);
    }
    arena_defer(arena, regex_release, regex);
    *out = regex;
    return true;
}

static void match_data_release(pcre2_match_data **data) {
    pcre2_match_data_free(*data);
}

static void match_context_release(pcre2_match_context **context) {
    pcre2_match_context_free(*context);
}

static void keep_groups(pcre2_match_data *data, Str text, Match *match) {
    const PCRE2_SIZE *offsets = pcre2_get_ovector_pointer(data);
    match->start = offsets[0];
    match->end = offsets[1];
    for (size_t i = 0; i < match->group_count; i++) {
        size_t start = offsets[2 * i], end = offsets[2 * i + 1];
        match->groups[i] = start == PCRE2_UNSET ? (Str){0} : str_slice(text, start, end);
    }
}

static bool fail_match(Error *err, int code) {
    if (code == PCRE2_ERROR_MATCHLIMIT)
        return fail(err, "match limit exceeded: %d steps, and %d for each byte", MATCH_BASE_STEPS,
                    MATCH_STEPS_PER_BYTE);
    if (code == PCRE2_ERROR_HEAPLIMIT)
        return fail(err, "the match takes more than %d MiB", MATCH_HEAP_KIB >> 10);
    return fail_pcre2(err, code);
}

/* Searches from `match->end`, and fills in as many groups as `match` has room for. */
static bool search(const Regex *regex, Str text, uint32_t options, Match *match, Error *err) {
    const pcre2_code *code = match->as_bytes ? regex->for_bytes : regex->for_characters;
    if (!code)
        return fail(err, "'%.*s' cannot be matched against text that is not UTF-8",
                    STR_ARG(regex_pattern(regex)));
    if (!text.ptr)
        text = S("");
    SCOPED(match_data_release)
    pcre2_match_data *data = allocated(pcre2_match_data_create((uint32_t)match->group_count, NULL));
    SCOPED(match_context_release)
    pcre2_match_context *limits = allocated(pcre2_match_context_create(NULL));
    size_t steps = MATCH_BASE_STEPS + MATCH_STEPS_PER_BYTE * text.len;
    pcre2_set_match_limit(limits, (uint32_t)MIN(steps, UINT32_MAX));
    pcre2_set_heap_limit(limits, MATCH_HEAP_KIB);

    int result = pcre2_match(code, (PCRE2_SPTR)text.ptr, text.len, match->end,
                             options | PCRE2_NO_UTF_CHECK, data, limits);
    match->found = result >= 0;
    if (match->found)
        keep_groups(data, text, match);
    else if (result != PCRE2_ERROR_NOMATCH && !fail_match(err, result))
        return fail_context(err, "cannot match '%.*s'", STR_ARG(regex_pattern(regex)));
    return true;
}

static bool reads_as_bytes(const Regex *regex, Str text) {
    return !regex->for_characters || !utf8_is_valid(text);
}

static uint32_t anchor_options(RegexAnchor anchor) {
    return (anchor == REGEX_ANYWHERE ? 0 : PCRE2_ANCHORED) |
           (anchor == REGEX_WHOLE ? PCRE2_ENDANCHORED : 0);
}

bool regex_test(const Regex *regex, Str text, RegexAnchor anchor, bool *found, Error *err) {
    Match match = {.as_bytes = reads_as_bytes(regex, text)};
    if (!search(regex, text, anchor_options(anchor), &match, err))
        return false;
    *found = match.found;
    return true;
}

static Match match_new(Arena *arena, const Regex *regex, Str text) {
    size_t count = regex->group_count + 1;
    return (Match){.group_count = count,
                   .groups = arena_array(arena, Str, count),
                   .as_bytes = reads_as_bytes(regex, text)};
}

bool regex_find(Arena *arena, const Regex *regex, Str text, RegexAnchor anchor, Match *match,
                Error *err) {
    *match = match_new(arena, regex, text);
    return search(regex, text, anchor_options(anchor), match, err);
}

bool regex_next(Arena *arena, const Regex *regex, Str text, Match *match, Error *err) {
    if (!match->groups)
        return regex_find(arena, regex, text, REGEX_ANYWHERE, match, err);
    return search(regex, text, match->start == match->end ? PCRE2_NOTEMPTY_ATSTART : 0, match, err);
}

bool regex_next_from(Arena *arena, const Regex *regex, Str text, size_t offset, Match *match,
                     Error *err) {
    if (!match->groups)
        *match = match_new(arena, regex, text);
    match->end = offset;
    return search(regex, text, 0, match, err);
}

int regex_group_number(const Regex *regex, Str name) {
    char terminated[129] = {0}; /* PCRE2 allows no longer name */
    if (!name.len || name.len >= sizeof terminated)
        return -1;
    memcpy(terminated, name.ptr, name.len);
    int number = pcre2_substring_number_from_name(any_code(regex), (PCRE2_SPTR)terminated);
    return MAX(number, -1);
}

static bool expand_group(Buf *out, const Match *match, int64_t number, Error *err) {
    if (number < 0 || (size_t)number >= match->group_count)
        return fail(err, "invalid group reference %lld", (long long)number);
    buf_add(out, match->groups[number]);
    return true;
}

static bool expand_named(Buf *out, const Regex *regex, const Match *match, Str *rest, Error *err) {
    Str name;
    if (!str_take_prefix(rest, S("<")) || !str_cut(*rest, S(">"), &name, rest))
        return fail(err, "\\g must be followed by a group's name or number between < and >");
    int64_t number;
    if (!str_to_int(name, 10, &number)) {
        number = regex_group_number(regex, name);
        if (number < 0)
            return fail(err, "unknown group name '%.*s'", STR_ARG(name));
    }
    return expand_group(out, match, number, err);
}

static bool expand_escape(Buf *out, const Regex *regex, const Match *match, Str *rest, Error *err) {
    if (!rest->len)
        return fail(err, "bad escape (end of pattern)");
    if (isdigit((unsigned char)rest->ptr[0])) {
        unsigned number;
        if (!regex_take_numeric_escape(rest, &number))
            return expand_group(out, match, number, err);
        utf8_add(out, number);
        return number <= 0xFF || fail(err, "octal escape value \\%o is above \\377", number);
    }
    char letter = str_take_byte(rest);
    if (letter == 'g')
        return expand_named(out, regex, match, rest, err);
    size_t known = str_find(S("abfnrtv\\"), (Str){&letter, 1});
    if (known != STR_NOT_FOUND)
        buf_add_char(out, "\a\b\f\n\r\t\v\\"[known]);
    else if (isalpha((unsigned char)letter))
        return fail(err, "bad escape \\%c", letter);
    else
        buf_add(out, (Str){rest->ptr - 2, 2});
    return true;
}

bool regex_expand(Buf *out, const Regex *regex, const Match *match, Str replacement, Error *err) {
    for (Str literal; str_cut(replacement, S("\\"), &literal, &replacement) || literal.len;) {
        buf_add(out, literal);
        if (replacement.ptr && !expand_escape(out, regex, match, &replacement, err))
            return false;
    }
    return true;
}

bool regex_replace(Arena *arena, const Regex *regex, Str text, Str replacement, size_t limit,
                   Str *out, size_t *count, Error *err) {
    Buf result = {.arena = arena};
    /* A faulty replacement is an error even where nothing matches. */
    Match match = match_new(arena, regex, S(""));
    if (!regex_expand(&result, regex, &match, replacement, err))
        return false;
    result.len = 0;
    match = (Match){0};

    size_t replaced = 0, copied = 0;
    for (; limit == 0 || replaced < limit; replaced++) {
        if (!regex_next(arena, regex, text, &match, err))
            return false;
        if (!match.found)
            break;
        buf_add(&result, str_slice(text, copied, match.start));
        if (!regex_expand(&result, regex, &match, replacement, err))
            return false;
        copied = match.end;
        if (result.len > text.len + REPLACEMENT_GROWTH_LIMIT)
            return fail(err, "the replacements add more than %d MiB",
                        REPLACEMENT_GROWTH_LIMIT >> 20);
    }
    buf_add(&result, str_skip(text, copied));
    *out = buf_str(&result);
    if (count)
        *count = replaced;
    return true;
}

Str regex_escape_only(Arena *arena, Str text, Str special) {
    Buf out = {.arena = arena};
    for (size_t i = 0; i < text.len; i++) {
        if (str_has_byte(special, text.ptr[i]))
            buf_add_char(&out, '\\');
        buf_add_char(&out, text.ptr[i]);
    }
    return buf_str(&out);
}

Str regex_escape(Arena *arena, Str text) {
    return regex_escape_only(arena, text, S("()[]{}?*+-|^$\\.&~# \t\n\r\v\f"));
}
