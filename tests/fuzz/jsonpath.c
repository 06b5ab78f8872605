#include "value/query/jsonpath.h"
#include "fuzz.h"

#include "value/json.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    const JsonPath *path;
    const Value *sample;
    if (!jsonpath_parse(arena, input, &path, err) ||
        !json_parse(arena, S("{\"a\": [1, {\"b\": [\"c\", null]}]}"), (JsonSource){0}, &sample,
                    err))
        return true;
    jsonpath_select(arena, path, sample);
    return true;
}
