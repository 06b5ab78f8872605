#include "inventory/address.h"

#include <arpa/inet.h>
#include <ctype.h>
#include <inttypes.h>

static const char letters[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ";

static bool is_letter(Str text) {
    return text.len == 1 && str_consists_of(text, isalpha);
}

/* Takes a well-formed "[begin:end]" or "[begin:end:step]" off `*rest`. */
static bool take_range(Str *rest) {
    Str after = *rest, inside, begin, end, step;
    if (!str_take_prefix(&after, S("[")) || !str_cut(after, S("]"), &inside, &after) ||
        !str_cut(inside, S(":"), &begin, &end) ||
        (str_cut(end, S(":"), &end, &step) && !str_consists_of(step, isdigit)))
        return false;
    if (!(is_letter(begin) && is_letter(end)) &&
        !(str_consists_of(begin, isxdigit) && str_consists_of(end, isxdigit)))
        return false;
    *rest = after;
    return true;
}

static bool is_host_name(Str text, bool with_ranges) {
    char last = '.';
    while (text.len) {
        char byte = with_ranges && take_range(&text) ? 'a' : str_take_byte(&text);
        bool is_word = isalnum((unsigned char)byte) || byte == '_' || byte & 0x80;
        if (byte == '.' ? strchr("._-", last) != NULL : !is_word && (byte != '-' || last == '.'))
            return false;
        last = byte;
    }
    return !strchr("._-", last);
}

static bool is_ipv6(Str text, bool with_ranges) {
    char plain[INET6_ADDRSTRLEN] = "";
    for (size_t length = 0; text.len && length + 1 < sizeof plain; length++)
        plain[length] = with_ranges && take_range(&text) ? '0' : str_take_byte(&text);
    struct in6_addr address;
    return text.len == 0 && inet_pton(AF_INET6, plain, &address) == 1;
}

static bool is_host(Str text, bool with_ranges) {
    return is_host_name(text, with_ranges) || is_ipv6(text, with_ranges);
}

bool address_parse(Str text, bool with_ranges, Address *out) {
    *out = (Address){.host = text};
    size_t colon = str_find_last(text, S(":"));
    int64_t port;
    if (colon != STR_NOT_FOUND && str_consists_of(str_skip(text, colon + 1), isdigit) &&
        str_to_int(str_skip(text, colon + 1), 10, &port)) {
        Str host = str_slice(text, 0, colon);
        if (is_host_name(host, with_ranges) ||
            (str_take_prefix(&host, S("[")) && str_take_suffix(&host, S("]")) &&
             is_host(host, with_ranges))) {
            *out = (Address){host, port};
            return true;
        }
    }
    return is_host(text, with_ranges);
}

typedef struct {
    int64_t begin, end, step;
    int width; /* of numbers with leading zeros */
    bool of_letters;
} Range;

static bool parse_range(Str text, Range *range, Error *err) {
    Str begin, end, step;
    *range = (Range){.step = 1};
    if (!str_cut(text, S(":"), &begin, &end) ||
        (str_cut(end, S(":"), &end, &step) && !str_to_int(step, 10, &range->step)))
        return fail_syntax(err, (Pos){0}, "host range must be begin:end or begin:end:step");
    if (range->step <= 0)
        return fail(err, "host range must have a step above 0");
    if (end.len == 0)
        return fail_syntax(err, (Pos){0}, "host range must specify end value");
    if (begin.len > 1 && begin.ptr[0] == '0') {
        if (begin.len != end.len)
            return fail_syntax(err, (Pos){0},
                               "host range must specify equal-length begin and end formats");
        range->width = (int)begin.len;
    }
    range->of_letters = is_letter(begin) && is_letter(end);
    if (range->of_letters) {
        range->begin = strchr(letters, begin.ptr[0]) - letters;
        range->end = strchr(letters, end.ptr[0]) - letters;
        return range->begin <= range->end ||
               fail_syntax(err, (Pos){0}, "host range must have begin <= end");
    }
    return ((begin.len == 0 || str_to_int(begin, 10, &range->begin)) &&
            str_to_int(end, 10, &range->end) && range->begin >= 0 && range->end >= 0) ||
           fail(err, "host range must be between two numbers or two letters");
}

static bool multiply(Arena *arena, StrList *names, Str literal, Range range, Error *err) {
    uint64_t count =
        range.end < range.begin ? 0 : (uint64_t)((range.end - range.begin) / range.step) + 1;
    if (count > HOST_RANGE_LIMIT || count * names->count > HOST_RANGE_LIMIT)
        return fail(err, "host range stands for more than %d hosts", HOST_RANGE_LIMIT);
    StrList longer = {0};
    for (size_t i = 0; i < names->count; i++)
        for (uint64_t step = 0; step < count; step++) {
            int64_t item = range.begin + (int64_t)step * range.step;
            Buf name = {.arena = arena};
            buf_add(&name, names->items[i]);
            buf_add(&name, literal);
            if (range.of_letters)
                buf_add_char(&name, letters[item]);
            else
                buf_format(&name, "%0*" PRId64, range.width, item);
            vec_push(arena, &longer, buf_str(&name));
        }
    *names = longer;
    return true;
}

bool address_expand(Arena *arena, Str pattern, StrList *names, Error *err) {
    enum { RANGES_PER_NAME_LIMIT = 16 };
    *names = (StrList){0};
    vec_push(arena, names, S(""));
    Str rest = pattern, literal, inside;
    for (int ranges = 1; str_cut(rest, S("["), &literal, &rest); ranges++) {
        Range range;
        if (ranges > RANGES_PER_NAME_LIMIT)
            return fail(err, "a host name has more than %d ranges", RANGES_PER_NAME_LIMIT);
        if (!str_cut(rest, S("]"), &inside, &rest))
            return fail(err, "%.*s: host range has no closing ']'", STR_ARG(pattern));
        if (!parse_range(inside, &range, err) || !multiply(arena, names, literal, range, err))
            return fail_context(err, "%.*s", STR_ARG(pattern));
    }
    for (size_t i = 0; literal.len && i < names->count; i++)
        names->items[i] = names->items[i].len
                              ? str_format(arena, "%s%.*s", names->items[i].ptr, STR_ARG(literal))
                              : literal;
    return true;
}
