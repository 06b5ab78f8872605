/* The imports of a Python module, and what any external module prints. */
#include "fuzz.h"
#include "module/external/reply.h"
#include "play/foreign/imports.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    if (imports_scan(arena, text, S("my.tools")).count && !str_contains(text, S("module_utils")))
        abort();
    Task task = {.arena = arena, .result = map_new(arena)};
    if (!reply_read(&task, "fuzzed", &(Outcome){.out = text, .err = text}, err) &&
        !map_get(task.result, "module_stderr"))
        abort();
    return true;
}
