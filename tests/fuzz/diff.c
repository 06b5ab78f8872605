#include "base/diff.h"
#include "base/escape.h"
#include "fuzz.h"

static bool fuzz(Arena *arena, Str input, UNUSED Error *err) {
    Diff diff = {.context = input.len % 4};
    str_cut(input, S("="), &diff.before, &diff.after);
    Buf text = {.arena = arena}, shown = {.arena = arena};
    diff_write(&text, &diff);
    printable_add(&shown, buf_str(&text));
    return true;
}
