#include "fuzz.h"
#include "module/archives/selection.h"
#include "module/network/checksum.h"
#include "module/network/web.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str text = str_copy(arena, input);
    Checksum checksum;
    if (checksum_parse(arena, S("sha1"), checksum_find(text, S("a")), &checksum, err) &&
        strspn(checksum.digest.ptr, "0123456789abcdef") != checksum.digest.len)
        __builtin_trap();
    HttpResponse response = {0};
    vec_push(arena, &response.headers, (HttpHeader){"A", text.ptr});
    web_header_parameter(&response, "a", "b");
    if (strchr(web_url_name(arena, text.ptr), '/'))
        __builtin_trap();
    Selection selection = {0};
    Str options[] = {S("--strip=1"), S("--xform"), S("s,\\(a*\\),&\\1,g")};
    if (selection_add_options(arena, &selection, (StrList){options, 3, 3}, err))
        selection_rename(arena, &selection, text.ptr);
    return true;
}
