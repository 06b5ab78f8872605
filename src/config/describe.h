/* The settings as `muster config` shows and checks them. */
#pragma once

#include "config/config.h"

/* Sorted by name. `kind` is "base", "all" or a kind of plugin; `plugins` may narrow the last. */
ConfigEntries config_select(Arena *arena, const char *kind, StrList plugins);

/* A map from each name to its type, sources, default and support. */
const Value *config_definitions(Arena *arena, ConfigEntries entries);
/* A list of maps with `name`, `origin` and `value`. */
Value *config_dump(Arena *arena, ConfigEntries entries, bool only_changed, bool masks);
/* The settings that muster obeys, as an ansible.cfg or as a shell script. */
Str config_sample(Arena *arena, ConfigEntries entries, bool as_environment, bool commented_out);

typedef void (*ProblemSink)(Str message, Pos pos);
/* Reports what the file, or else the environment, sets that is not among `known`; counts them. */
size_t config_find_unknown(ConfigEntries known, bool in_environment, ProblemSink report);
