/* From a setting's text to its value. */
#pragma once

#include "config/config.h"

typedef struct {
    Str text;
    const char *origin; /* what a warning calls its source */
    const char *folder; /* of the file that it stands in; NULL if it came from elsewhere */
    const char *home;   /* replaces "~/.ansible" at the start of a path; may be NULL */
    /* What muster.yml has. A list of strings, and anything for SETTING_DATA, replaces the text. */
    const Value *data;
} SettingText;

/* The result is null where an empty text stands for no value. */
MUST_USE bool setting_parse(Arena *arena, const Setting *setting, SettingText source,
                            const Value **out, Error *err);
