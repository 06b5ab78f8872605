/* The first line is a pattern, a time format and an address; the rest is text for them. */
#include "base/regex.h"
#include "base/shell.h"
#include "fuzz.h"
#include "template/filters/network/ip.h"
#include "template/time/calendar.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str first, text, replaced;
    str_cut(input, S("\n"), &first, &text);
    const Regex *regex;
    if (regex_compile(arena, first, 0, &regex, err) &&
        regex_replace(arena, regex, text, text, 0, &replaced, NULL, err) &&
        replaced.ptr[replaced.len])
        abort();
    DateTime time;
    if (datetime_parse(arena, text, first, &time, err))
        datetime_format(arena, time, first);
    Ip ip;
    if (ip_from_value(arena, value_string(arena, first), 0, &ip) && !ip_contains(ip, ip_host(ip)))
        abort();
    StrList words;
    if (!shell_split(arena, shell_quote(arena, text), true, &words, err) ||
        !str_equal(words.items[0], text))
        abort();
    return true;
}
