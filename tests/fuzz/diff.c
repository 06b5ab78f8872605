#include "base/diff.h"
#include "base/escape.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    SCRATCH(arena);
    Diff diff = {.context = size % 4};
    str_cut((Str){(const char *)data, size}, S("="), &diff.before, &diff.after);
    Buf text = {.arena = arena}, shown = {.arena = arena};
    diff_write(&text, &diff);
    printable_add(&shown, buf_str(&text));
    return 0;
}
