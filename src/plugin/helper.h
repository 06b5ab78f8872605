/* The one Python process on the controller, started on first use with the installed ansible-core.
 * It runs the functions of src/plugin/python. Any thread may call, also from inside an answer. */
#pragma once

#include "wire/codec.h"

/* What a call offers to Python while it runs. Embed it first. */
typedef struct Caller Caller;
struct Caller {
    WireExtension extension;
    /* Answers `ask(question, *arguments)`. A failure is raised in Python, but an interrupt, a
     * timeout or a lost host ends the call. */
    bool (*answer)(Caller *caller, Str question, const Value *arguments, const Value **out,
                   Error *err);
    double deadline; /* 0 for none */
};

/* Calls `function`, written "FILE.NAME", with a Session (python/session.py) and the map `arguments`
 * as its keyword arguments. Python gets strings as `str`, and may give `bytes` too. An exception
 * becomes an error. */
MUST_USE bool helper_converse(Arena *arena, Caller *caller, const char *function,
                              const Value *arguments, const Value **out, Error *err);
