/* The parsers behind sprig's functions. The input is two texts with a line break between them. */
#include "fuzz.h"
#include "template/go/go.h"

#include <stdlib.h>

static bool fuzz(Arena *arena, Str input, Error *err) {
    static const char *const actions[] = {
        "{{ toDate .a .b | date .a }}",
        "{{ durationRound .a }}",
        "{{ semverCompare .a .b }}",
        "{{ urlParse .a | urlJoin }}",
        "{{ regexReplaceAll .a .b .b }}",
        "{{ regexSplit .a .b -1 }}",
        "{{ fromJson .a | toJson }}",
        "{{ b32dec .a }}{{ b64dec .a }}",
        "{{ snakecase .a }}{{ camelcase .a }}",
        "{{ wrapWith 3 .a .b }}",
        "{{ divf .a .b }}",
    };
    Str first, second, output;
    str_cut(input, S("\n"), &first, &second);
    Value *root = map_new(arena);
    map_set(arena, root, "a", value_string(arena, first));
    map_set(arena, root, "b", value_string(arena, second));
    for (size_t i = 0; i < COUNT_OF(actions); i++) {
        GoTemplate template;
        if (!go_parse(arena, (GoSource){str_from(actions[i])}, &template, err))
            abort();
        if (!go_render(&(Templar){.arena = arena}, &template, &(GoOptions){root}, &output, err) &&
            !err->message.len)
            abort();
    }
    return true;
}
