#include "unit.h"

#include "access/secret.h"
#include "server/identity/browser.h"
#include "server/identity/oidc/jose.h"
#include "server/identity/token_file.h"
#include "value/json.h"

#include <stdlib.h>

static Str random_text(Arena *arena, unsigned *seed, const char *const *pieces, size_t count) {
    Buf text = {.arena = arena};
    for (int left = rand_r(seed) % 12; left > 0; left--)
        buf_add_c(&text, pieces[(size_t)rand_r(seed) % count]);
    return buf_str(&text);
}

UNIT(identity_base64url_round_trips) {
    unsigned seed = 1;
    Str back;
    for (size_t size = 0; size < 200; size++) {
        Buf data = {.arena = arena};
        while (data.len < size)
            buf_add_char(&data, (char)rand_r(&seed));
        assert_true(base64url_decode(arena, base64url_encode(arena, buf_str(&data)), &back));
        assert_true(str_equal(back, buf_str(&data)));
    }
    for (const char *const *bad = WORDS("A", "AA==", "A+AA", "AA AA"); *bad; bad++)
        assert_false(base64url_decode(arena, str_from(*bad), &back));
}

UNIT(identity_cookies_are_found_by_their_whole_name) {
    assert_str(cookie_find(S("xa=1; a; b=a=2;  a = 3 ;a=4"), S("a")), "3");
    assert_null(cookie_find(S("ab=1;;"), S("a")).ptr);
}

UNIT(identity_return_paths_stay_here) {
    static const char *const pieces[] = {"/", "\\", "\t", "\n", " ", "a", ":", "?", "#", "\xFF"};
    unsigned seed = 1;
    for (int i = 0; i < 5000; i++) {
        Str path = safe_return_path(random_text(arena, &seed, pieces, COUNT_OF(pieces)));
        assert_true(path.ptr[0] == '/' && path.ptr[1] != '/');
        assert_null(strpbrk(path.ptr, "\\\t\n \xFF"));
    }
}

UNIT(identity_takes_nothing_unsigned) {
    static const char *const pieces[] = {
        "eyJhbGciOiJSUzI1NiJ9.e30.", "eyJhbGciOiJFUzI1NiJ9.e30.", ".", "e30", "AAAA", "AQ", "="};
    const Value *keys, *payload;
    assert_ok(json_parse(arena,
                         S("{\"keys\": [1, {\"kty\": \"RSA\"}, {\"kty\": \"EC\", \"x\": \"AA\"},"
                           " {\"kty\": \"RSA\", \"n\": \"AQ\", \"e\": \"AQ\"}]}"),
                         (JsonSource){0}, &keys, err));
    unsigned seed = 1;
    for (int i = 0; i < 1000; i++)
        assert_false(jose_verify(arena, random_text(arena, &seed, pieces, COUNT_OF(pieces)), keys,
                                 &payload, err));
}

UNIT(identity_token_files_are_checked) {
#define TOKEN "0123456789abcdef0123456789abcdef"
    static const char *const faults[][2] = {
        {"a, admin", "f, line 1: a line is"},
        {"a b, admin, " TOKEN, "a token's name"},
        {"a, , " TOKEN, "needs a role"},
        {"a, admin, sha256:" TOKEN, "64 hexadecimal"},
        {"a, admin, " TOKEN "\n\nb, admin, " TOKEN, "line 3: an earlier line"},
    };
    TokenOrders orders;
    for (size_t i = 0; i < COUNT_OF(faults); i++)
        assert_fails(token_file_parse(arena, str_from(faults[i][0]), "f", &orders, err),
                     faults[i][1]);
    static const char *const pieces[] = {"a,admin,", "b,r,", TOKEN, ",", "\n", "#", " ", "sha256:"};
    unsigned seed = 1;
    for (int i = 0; i < 5000; i++)
        if (!token_file_parse(arena, random_text(arena, &seed, pieces, COUNT_OF(pieces)), "f",
                              &orders, err))
            assert_false(str_contains(err->message, S(TOKEN)));
}
