#include "module/network/checksum.h"

#include "base/space.h"
#include "base/utf8.h"

#include <ctype.h>

bool checksum_parse(Arena *arena, Str algorithm, Str digest, Checksum *checksum, Error *err) {
    int kind = str_index_in(str_ascii_lower(arena, str_trim(algorithm)), hash_names);
    if (kind < 0)
        return fail(err,
                    "Could not hash file with algorithm '%.*s'. Available algorithms: md5, sha1, "
                    "sha224, sha256, sha384, sha512",
                    STR_ARG(algorithm));
    Buf digits = {.arena = arena};
    bool valid = true;
    while (digest.len) {
        unsigned char byte = (unsigned char)str_take_byte(&digest);
        if (isxdigit(byte))
            buf_add_char(&digits, (char)tolower(byte));
        else if (isalpha(byte))
            valid = false;
    }
    *checksum = (Checksum){(HashKind)kind, buf_str(&digits)};
    return (valid && digits.len) || fail(err, "The checksum format is invalid");
}

static Str digest_on_line(Str line, Str name) {
    Str digest, rest = line, listed;
    if (!str_next_word(&rest, &digest))
        return (Str){0};
    listed = str_trim(rest);
    if (str_starts_with(listed, S("(")) && str_contains(listed, S(") = ")))
        str_cut(str_skip(listed, 1), S(") = "), &listed, &digest);
    str_take_prefix(&listed, S("*"));
    str_take_prefix(&listed, S("./"));
    return str_equal(listed, name) ? digest : (Str){0};
}

Str checksum_find(Str list, Str name) {
    list = utf8_skip_bom(list);
    Str rest = list, first, line;
    if (str_next_word(&rest, &first) && !str_trim(rest).len)
        return first;
    while (next_saved_line(&list, &line)) {
        Str digest = digest_on_line(line, name);
        if (digest.ptr)
            return digest;
    }
    return (Str){0};
}
