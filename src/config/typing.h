/* From a setting's text to its value. */
#pragma once

#include "config/config.h"

typedef struct {
    Str text;
    const char *origin; /* what a warning calls its source */
    const char *folder; /* of the file that it stands in; NULL if it came from elsewhere */
    const char *home;   /* replaces "~/.ansible" at the start of a path; may be NULL */
    const Value *data;  /* in place of the text, for SETTING_DATA */
} SettingText;

/* The result is null where an empty text stands for no value. */
MUST_USE bool setting_parse(Arena *arena, const Setting *setting, SettingText source,
                            const Value **out, Error *err);
