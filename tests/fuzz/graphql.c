#include "fuzz.h"
#include "graphql/batch.h"
#include "graphql/export.h"
#include "value/json.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str text, Error *err) {
    Str written;
    GraphqlDocument document, again;
    if (graphql_parse(arena, text, &document, err)) {
        GraphqlCall pair[] = {{&document}, {&document}};
        Str query = map_get(graphql_join_calls(arena, (GraphqlCalls){pair, 2}), "query")->text;
        if (query.len < GRAPHQL_DOCUMENT_LIMIT / 2 && !graphql_parse(arena, query, &again, err))
            abort();
    }
    const Value *reply;
    if (json_parse(arena, text, (JsonSource){0}, &reply, err) &&
        graphql_parse(arena, S("{ a }"), &document, err))
        graphql_share_reply(arena, reply,
                            (GraphqlCalls){(GraphqlCall[]){{&document}, {&document}}, 2});
    for (KeyType type = 0; key_type_names[type]; type++) {
        ExportStyle style = {text.len % (EXPORT_PROPERTIES + 1), S("s")};
        UNUSED bool fits = export_keys(arena, &style, (StrList){&S("k"), 1},
                                       &(StoredKey){.type = type, .text = text}, &written, err);
    }
    return true;
}
