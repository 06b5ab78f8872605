/* Only parses, which reaches far more inputs in a second than jinja_render.c does. */
#include "fuzz.h"
#include "template/format.h"
#include "template/jinja/syntax.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    Str text = str_copy(arena, input);
    const Template *template;
    size_t accepted = 0;
    for (SourceKind kind = SOURCE_FILE; kind <= SOURCE_GENERATED; kind++)
        accepted += template_parse(arena, text, kind, &syntax_default, "fuzz", &template, err);

    const Value *pair = tuple_of_two(arena, value_int(arena, -7), value_float(arena, 0.5)), *result;
    accepted += format_percent(arena, text, pair, &result, err);
    accepted += format_braces(&(Templar){.arena = arena}, text, pair, NULL, &result, err);
    return accepted > 0;
}
