#include "resource/lua/pattern.h"

#include <ctype.h>

enum { WORK_PER_CHECK = 10000, DEPTH_LIMIT = 200 };

static bool match_rest(Match *match, size_t at, Str pattern);

static void spend(Match *match, size_t work) {
    match->work += work;
    if (match->work >= WORK_PER_CHECK) {
        match->work = 0;
        sandbox_check(match->lua);
    }
}

/* A letter that names no class stands for itself. */
static bool class_has(unsigned char letter, unsigned char byte) {
    static const char letters[] = "acdlpsuwx";
    static int (*const tests[])(int) = {isalpha, iscntrl, isdigit, islower, ispunct,
                                        isspace, isupper, isalnum, isxdigit};
    if (tolower(letter) == 'z')
        return (byte == 0) == (letter == 'z');
    const char *found = letter ? strchr(letters, tolower(letter)) : NULL;
    return found ? !tests[found - letters](byte) == !islower(letter) : letter == byte;
}

/* `set` is what stands between the brackets. */
static bool set_has(Str set, unsigned char byte) {
    bool negated = str_take_prefix(&set, S("^"));
    while (set.len) {
        unsigned char first = (unsigned char)str_take_byte(&set);
        bool found = first == byte;
        if (first == '%' && set.len)
            found = class_has((unsigned char)str_take_byte(&set), byte);
        else if (set.len > 1 && str_take_prefix(&set, S("-")))
            found = (unsigned char)str_take_byte(&set) >= byte && byte >= first;
        if (found)
            return !negated;
    }
    return negated;
}

/* Takes what matches one byte: a literal, ".", a class or a set. */
static Str take_item(Match *match, Str *pattern) {
    size_t length = pattern->ptr[0] == '%' ? 2 : 1;
    if (pattern->ptr[0] == '[') {
        length += str_starts_with(*pattern, S("[^"));
        do
            length += length < pattern->len && pattern->ptr[length] == '%' ? 2 : 1;
        while (length < pattern->len && pattern->ptr[length] != ']');
        length++;
    }
    if (length > pattern->len)
        luaL_error(match->lua, "malformed pattern (%s)",
                   pattern->ptr[0] == '%' ? "ends with '%'" : "missing ']'");
    spend(match, length);
    return str_take(pattern, length);
}

static bool item_has(Str item, char byte) {
    if (item.ptr[0] == '[')
        return set_has(str_slice(item, 1, item.len - 1), (unsigned char)byte);
    if (item.ptr[0] == '%')
        return class_has((unsigned char)item.ptr[1], (unsigned char)byte);
    return item.ptr[0] == '.' || item.ptr[0] == byte;
}

static bool item_matches(Match *match, Str item, size_t at) {
    spend(match, item.len);
    return at < match->subject.len && item_has(item, match->subject.ptr[at]);
}

static bool match_repeated(Match *match, size_t at, Str item, char quantifier, Str rest) {
    if (quantifier == '-') {
        while (!match_rest(match, at, rest))
            if (!item_matches(match, item, at++))
                return false;
        return true;
    }
    size_t count = 0, least = quantifier == '+', most = quantifier == '?' ? 1 : SIZE_MAX;
    while (count < most && item_matches(match, item, at + count))
        count++;
    for (count++; count-- > least;)
        if (match_rest(match, at + count, rest))
            return true;
    return false;
}

static bool open_capture(Match *match, size_t at, Str rest) {
    if (match->capture_count == CAPTURE_LIMIT)
        luaL_error(match->lua, "too many captures");
    bool is_position = str_take_prefix(&rest, S(")"));
    match->captures[match->capture_count++] =
        (Capture){at, at, is_position ? CAPTURE_POSITION : CAPTURE_OPEN};
    bool matched = match_rest(match, at, rest);
    match->capture_count -= !matched;
    return matched;
}

static bool close_capture(Match *match, size_t at, Str rest) {
    for (int i = match->capture_count; i-- > 0;) {
        Capture *capture = &match->captures[i];
        if (capture->kind != CAPTURE_OPEN)
            continue;
        *capture = (Capture){capture->start, at, CAPTURE_TEXT};
        if (match_rest(match, at, rest))
            return true;
        capture->kind = CAPTURE_OPEN;
        return false;
    }
    return luaL_error(match->lua, "invalid pattern capture");
}

static bool pass_balanced(Match *match, size_t *at, Str *pattern) {
    if (pattern->len < 2)
        return luaL_error(match->lua, "unbalanced pattern");
    char opening = str_take_byte(pattern), closing = str_take_byte(pattern);
    Str subject = match->subject;
    if (*at >= subject.len || subject.ptr[(*at)++] != opening)
        return false;
    for (size_t open = 1; *at < subject.len; spend(match, 1)) {
        char byte = subject.ptr[(*at)++];
        if (byte == closing && --open == 0)
            return true;
        open += byte == opening && byte != closing;
    }
    return false;
}

static bool pass_frontier(Match *match, size_t at, Str *pattern) {
    if (!str_starts_with(*pattern, S("[")))
        return luaL_error(match->lua, "missing '[' after '%%f' in pattern");
    Str set = take_item(match, pattern);
    /* Lua's strings end in a NUL. */
    return !item_has(set, at ? match->subject.ptr[at - 1] : '\0') &&
           item_has(set, match->subject.ptr[at]);
}

static const Capture *finished_capture(const Match *match, int index) {
    if (index < 0 || index >= match->capture_count || match->captures[index].kind == CAPTURE_OPEN)
        luaL_error(match->lua, "invalid or unfinished capture %%%d", index + 1);
    return &match->captures[index];
}

static bool pass_repeat_of_capture(Match *match, size_t *at, int index) {
    const Capture *capture = finished_capture(match, index);
    Str text = str_slice(match->subject, capture->start, capture->end);
    spend(match, text.len);
    *at += text.len;
    return str_starts_with(str_skip(match->subject, *at - text.len), text);
}

static bool match_elements(Match *match, size_t at, Str pattern) {
    for (bool passed = true; passed; spend(match, 1)) {
        if (!pattern.len || str_is(pattern, "$")) {
            match->end = at;
            return !pattern.len || at == match->subject.len;
        }
        if (str_take_prefix(&pattern, S("(")))
            return open_capture(match, at, pattern);
        if (str_take_prefix(&pattern, S(")")))
            return close_capture(match, at, pattern);
        Str item = take_item(match, &pattern);
        if (str_is(item, "%b"))
            passed = pass_balanced(match, &at, &pattern);
        else if (str_is(item, "%f"))
            passed = pass_frontier(match, at, &pattern);
        else if (item.ptr[0] == '%' && isdigit((unsigned char)item.ptr[1]))
            passed = pass_repeat_of_capture(match, &at, item.ptr[1] - '1');
        else if (pattern.len && str_has_byte(S("*+-?"), pattern.ptr[0]))
            return match_repeated(match, at, item, pattern.ptr[0], str_skip(pattern, 1));
        else
            passed = item_matches(match, item, at++);
    }
    return false;
}

static bool match_rest(Match *match, size_t at, Str pattern) {
    if (++match->depth > DEPTH_LIMIT)
        luaL_error(match->lua, "pattern too complex");
    spend(match, 1);
    bool matched = match_elements(match, at, pattern);
    match->depth--;
    return matched;
}

bool match_at(Match *match, size_t start) {
    match->start = start;
    match->capture_count = 0;
    return match_rest(match, start, match->pattern);
}

void match_push_capture(const Match *match, int index) {
    Capture capture = index == 0 && !match->capture_count
                          ? (Capture){match->start, match->end, CAPTURE_TEXT}
                          : *finished_capture(match, index);
    if (capture.kind == CAPTURE_POSITION)
        lua_pushnumber(match->lua, (double)capture.start + 1);
    else
        push_str(match->lua, str_slice(match->subject, capture.start, capture.end));
}

int match_push_captures(const Match *match) {
    int count = MAX(match->capture_count, 1);
    luaL_checkstack(match->lua, count, "too many captures");
    for (int i = 0; i < count; i++)
        match_push_capture(match, i);
    return count;
}
