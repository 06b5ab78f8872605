#include "value/json.h"
#include "fuzz.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    const Value *value;
    Buf out = {.arena = arena};
    if (json_parse(arena, text, (JsonSource){0}, &value, err) &&
        !(json_write(&out, value, &(JsonStyle){.sort_keys = true}, err) &&
          json_parse(arena, buf_str(&out), (JsonSource){"fuzz", true}, &value, err)))
        abort();
    return true;
}
