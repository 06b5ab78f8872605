#include "value/toml.h"
#include "fuzz.h"

#include <stdlib.h>

/* Whatever is read can be written, and that can be read. */
static bool fuzz(Arena *arena, Str input, Error *err) {
    Buf written = {.arena = arena};
    const Value *value;
    if (toml_parse(arena, input, (TomlSource){0}, &value, err) &&
        !(toml_write(&written, value, err) &&
          toml_parse(arena, buf_str(&written), (TomlSource){0}, &value, err)))
        abort();
    return true;
}
