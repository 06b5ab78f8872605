#include "base/encoding.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "unit.h"

UNIT(escapes_are_read_as_python_reads_them) {
    static const char *const cases[][2] = {
        {"n!", "\n!"}, {"x41B", "AB"}, {"1018", "A8"}, {"u00e9", "\u00e9"}, {"\nx", "x"},
        {"q", "\\q"},  {"", "\\"},     {"x4", NULL},   {"u0x41", NULL},     {"U00110000", NULL},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        Str rest = str_from(cases[i][0]);
        Buf out = {.arena = arena};
        assert_int_equal(escape_take_python(&rest, &out), cases[i][1] != NULL);
        buf_add(&out, rest);
        assert_str(buf_str(&out), cases[i][cases[i][1] != NULL]);
    }
}

UNIT(a_cut_falls_between_characters) {
    assert_str(utf8_head(S("a\u20acb"), 3), "a");
    assert_str(utf8_head(S("a\u20acb"), 4), "a\u20ac");
    assert_str(utf8_head(S("ab"), 9), "ab");
}

UNIT(encoding_round_trips) {
    Str all = S("\xff\0foobar"), data;
    for (size_t size = 0; size <= all.len; size++) {
        Str part = str_slice(all, 0, size);
        assert_true(base64_decode(arena, base64_encode(arena, part), &data));
        assert_true(str_equal(data, part));
        assert_true(hex_decode(arena, hex_encode(arena, part), &data));
        assert_true(str_equal(data, part));
    }
    assert_str(base64_encode(arena, S("foob")), "Zm9vYg==");
    assert_str(hex_encode(arena, S("\xfe!")), "fe21");
}

UNIT(encoding_skips_noise_but_checks_padding) {
    Str data;
    assert_true(base64_decode(arena, S("Zm9v\n Yg==\n"), &data));
    assert_str(data, "foob");
    assert_false(base64_decode(arena, S("Zm9vYg="), &data));
    assert_false(base64_decode(arena, S("Zm9vY==="), &data));
    assert_false(hex_decode(arena, S("abc"), &data));
    assert_false(hex_decode(arena, S("zz"), &data));
}
