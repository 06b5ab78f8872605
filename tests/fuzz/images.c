#include "fuzz.h"
#include "plan/executors/images/context.h"
#include "plan/executors/images/registry.h"

static bool fuzz(Arena *arena, Str text, Error *err) {
    ImageReference image;
    if (reference_parse(arena, text, &image, err))
        reference_is_on_loopback(&image);
    ignore_rules_parse(arena, text);
    challenge_parameter(arena, text, "realm");
    return true;
}
