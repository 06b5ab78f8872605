/* Renders against plain data in a sealed environment, so no function reaches outside. */
#include "fuzz.h"
#include "template/convert/convert.h"
#include "template/go/format.h"
#include "template/go/go.h"
#include "value/json.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str text = str_copy(arena, input), output;
    GoOptions options = {.refused = WORDS("repeat", "until", "untilStep", "seq", "derivePassword")};
    if (!json_parse(arena, S("{\"a\": [1, -2.5, \"x\", null], \"b\": {\"c\": true}}"),
                    (JsonSource){0}, &options.root, err))
        return false;
    const Value *list = map_get(options.root, "a");
    go_printf(&(Buf){.arena = arena}, text, list->items, list->count);
    bool accepted = convert_to_go(arena, text, &syntax_default, "fuzz", &output, err);

    GoTemplate template;
    Templar templar = {template_env_new(arena, NULL), arena};
    template_env_seal(templar.env);
    if (go_parse(arena, (GoSource){text}, &template, err)) {
        go_uses(arena, &template);
        accepted |= go_render(&templar, &template, &options, &output, err);
    }
    return accepted;
}
