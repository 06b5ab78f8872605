#include "value/query/jmespath.h"
#include "fuzz.h"

#include "value/json.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str sample = S("{\"a\": [{\"b\": 1, \"c\": \"x\"}, {\"b\": 2.5}, [null, true]], \"b\": {}}");
    const JmesNode *query;
    const Value *value;
    if (json_parse(arena, sample, (JsonSource){0}, &value, err) &&
        jmespath_parse(arena, input, &query, err) &&
        jmespath_search(arena, query, value, NULL, &value, err) && !value)
        abort();
    return true;
}
