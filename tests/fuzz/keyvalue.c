#include "value/keyvalue.h"
#include "fuzz.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    Value *map;
    if (keyvalue_parse(arena, value_string(arena, text), NULL, &map, err) && map->flags)
        abort(); /* nothing in untrusted text is a template */
    return true;
}
