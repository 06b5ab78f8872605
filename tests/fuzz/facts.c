#include "fuzz.h"
#include "module/facts/distribution.h"
#include "module/facts/hardware.h"
#include "module/facts/platform.h"
#include "module/facts/settings.h"

static bool fuzz(Arena *arena, Str input, UNUSED Error *err) {
    Str text = str_copy(arena, input);
    Facts facts = {.arena = arena, .map = map_new(arena)};
    parse_processors(&facts, text, input.len % 2);
    parse_memory(&facts, text);
    parse_kernel_command_line(&facts, text);
    parse_resolver_settings(&facts, text);
    hosts_qualified_name(arena, text, S("a"));
    distribution_identify(arena, &(ReleaseFiles){text, text, text, text, text});
    return true;
}
