#include "value/yaml.h"
#include "fuzz.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    const Value *value;
    Buf out = {.arena = arena};
    if (yaml_parse(arena, text, (YamlSource){"fuzz", true, YAML_DUPLICATES_IGNORE}, &value, err) &&
        !yaml_write(&out, value, &(YamlStyle){.readable = text.len % 2}, err))
        abort();
    return true;
}
