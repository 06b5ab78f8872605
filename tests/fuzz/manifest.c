#include "play/external/manifest.h"
#include "fuzz.h"

static bool fuzz(Arena *arena, Str input, Error *err) {
    Manifest manifest;
    const Value *arguments;
    StrList secrets = {0};
    UNUSED bool is_valid =
        manifest_parse(arena, "/a/module.yml", input, &manifest, err) &&
        manifest_arguments(arena, &manifest, manifest.defaults, &arguments, &secrets, err);
    return true;
}
