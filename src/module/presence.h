/* The parameter `state` of a thing that either is there or is not. */
#pragma once

#include "module/args.h"

enum { STATE_PRESENT, STATE_ABSENT };

static inline const char *presence_name(int state) {
    return state == STATE_PRESENT ? "present" : "absent";
}

#define ARG_PRESENCE(Struct, sentence)                                                             \
    ARG_CHOICE(Struct, state, .choices = WORDS("present", "absent"), .fallback = "present",        \
               .help = (sentence))
