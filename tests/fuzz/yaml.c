/* Whatever is read can be written, and reads back with the same types. */
#include "value/yaml.h"
#include "fuzz.h"

#include <stdlib.h>

static bool rewrite(Arena *arena, Str text, const YamlStyle *style, Str *written, Error *err) {
    const Value *value;
    Buf out = {.arena = arena};
    if (!yaml_parse(arena, text, (YamlSource){"fuzz", true, YAML_DUPLICATES_IGNORE}, &value, err))
        return false;
    if (!yaml_write(&out, value, style, err))
        abort();
    *written = buf_str(&out);
    return true;
}

static bool fuzz(Arena *arena, Str text, Error *err) {
    Str once, twice;
    if (rewrite(arena, text, &(YamlStyle){.readable = true}, &once, err) &&
        !(rewrite(arena, text, &(YamlStyle){0}, &once, err) &&
          rewrite(arena, once, &(YamlStyle){0}, &twice, err) && str_equal(once, twice)))
        abort();
    return true;
}
