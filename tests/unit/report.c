#include "unit.h"

#include "base/diff.h"
#include "base/escape.h"
#include "base/wrap.h"
#include "report/display.h"

#include <stdlib.h>

static Str diff_of(Arena *arena, Str before, Str after, size_t context) {
    Buf out = {.arena = arena};
    diff_write(&out, &(Diff){before, after, S("a"), S("b"), context});
    return buf_str(&out);
}

UNIT(diff_writes_hunks_like_difflib) {
    assert_str(diff_of(arena, S("x\n"), S("x\n"), 3), "");
    assert_str(diff_of(arena, S(""), S("x\ny"), 3),
               "--- a\n+++ b\n@@ -0,0 +1,2 @@\n+x\n+y\n\\ No newline at end of file\n");
    assert_str(diff_of(arena, S("1\n2\n3\n4\n5\n"), S("0\n2\n3\n4\n"), 1),
               "--- a\n+++ b\n@@ -1,2 +1,2 @@\n-1\n+0\n 2\n@@ -4,2 +4 @@\n 4\n-5\n");
    assert_str(diff_of(arena, S("1\n2\n3\n4\n"), S("0\n2\n3\n"), 1),
               "--- a\n+++ b\n@@ -1,4 +1,3 @@\n-1\n+0\n 2\n 3\n-4\n");
}

/* With enough context a diff holds both texts whole. */
static void assert_diff_holds_both(Arena *arena, Str before, Str after) {
    Buf old = {.arena = arena}, new = {.arena = arena};
    Str rest = diff_of(arena, before, after, before.len), line;
    for (size_t number = 0; str_next_line(&rest, &line); number++) {
        if (number >= 3 && line.ptr[0] != '+')
            buf_format(&old, "%.*s\n", STR_ARG(str_skip(line, 1)));
        if (number >= 3 && line.ptr[0] != '-')
            buf_format(&new, "%.*s\n", STR_ARG(str_skip(line, 1)));
    }
    assert_true(str_equal(before, after) ||
                (str_equal(buf_str(&old), before) && str_equal(buf_str(&new), after)));
}

static Str random_lines(Arena *arena, unsigned *seed, int most) {
    Buf text = {.arena = arena};
    for (int count = rand_r(seed) % most; count; count--)
        buf_format(&text, "%d\n", rand_r(seed) % 5);
    return buf_str(&text);
}

UNIT(diff_of_random_texts_holds_both) {
    unsigned seed = 1;
    for (int round = 0; round < 300; round++) {
        Str before = random_lines(arena, &seed, round + 1);
        assert_diff_holds_both(arena, before, random_lines(arena, &seed, round + 1));
    }
}

UNIT(diff_stays_right_past_its_work_limit) {
    Buf before = {.arena = arena}, after = {.arena = arena};
    for (int i = 0; i < 30000; i++) {
        buf_format(&before, "%d\n", i);
        buf_format(&after, "%d\n", i % 2 ? i : -i);
    }
    assert_diff_holds_both(arena, buf_str(&before), buf_str(&after));
}

UNIT(printable_text_has_no_control_characters) {
    Buf out = {.arena = arena};
    printable_add(&out, S("a\033[2J\0\x7f\r\xc2\x9b\xff\té\r\n"));
    assert_str(buf_str(&out), "a\\u001b[2J\\u0000\\u007f\\u000d\\u009b\\udcff\té\n");
}

UNIT(wrap_breaks_text_at_spaces) {
    Buf out = {.arena = arena};
    wrap_entry(&out, S("-a"), S("one two three"), 6, 14);
    wrap_entry(&out, S("--long"), S("four"), 6, 14);
    assert_str(buf_str(&out), "  -a  one two\n      three\n  --long\n      four\n");
}
