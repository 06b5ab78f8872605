/* One error type. A failing function fills it in and returns false; only the outermost caller
 * prints it. Start one with `Error err = {.arena = arena};`, in an arena that outlives the call. */
#pragma once

#include "base/buf.h"

/* Lines and columns count from 1; 0 is unknown. `file` is NULL where there is no source. */
typedef struct {
    const char *file;
    uint32_t line, column;
} Pos;

typedef enum {
    ERROR_GENERAL,
    ERROR_SYNTAX,      /* an author's file is malformed */
    ERROR_USAGE,       /* the command line or configuration is wrong */
    ERROR_UNDEFINED,   /* a template used something undefined */
    ERROR_UNREACHABLE, /* the connection to a host failed */
    ERROR_TIMEOUT,
    ERROR_INTERRUPTED,
    ERROR_NOT_FOUND, /* a server has no such thing */
    ERROR_CONFLICT,  /* it exists already, or someone else changed it first */
    ERROR_FORBIDDEN, /* a server does not know us, or does not allow it */
} ErrorKind;

typedef struct {
    Arena *arena;
    ErrorKind kind;
    Pos pos;
    Str message; /* NUL-terminated */
} Error;

PRINTF_LIKE(4) void error_set(Error *err, ErrorKind kind, Pos pos, const char *format, ...);
PRINTF_LIKE(2) void error_set_errno(Error *err, const char *format, ...);
PRINTF_LIKE(2) void error_add_context(Error *err, const char *format, ...);

/* Lets the compiler and the analyser see that each `fail` below is false. */
static inline bool error_false(void) {
    return false;
}

#define fail_as(err, kind, pos, ...) (error_set(err, kind, pos, __VA_ARGS__), error_false())
#define fail_at(err, pos, ...) fail_as(err, ERROR_GENERAL, pos, __VA_ARGS__)
#define fail_syntax(err, pos, ...) fail_as(err, ERROR_SYNTAX, pos, __VA_ARGS__)
#define fail_usage(err, ...) fail_as(err, ERROR_USAGE, (Pos){0}, __VA_ARGS__)
#define fail(err, ...) fail_at(err, (Pos){0}, __VA_ARGS__)
/* Appends ": " and the text of errno, which it keeps. */
#define fail_errno(err, ...) (error_set_errno(err, __VA_ARGS__), error_false())
/* Puts "CONTEXT: " before the message of an error that is already set. */
#define fail_context(err, ...) (error_add_context(err, __VA_ARGS__), error_false())

/* Gives an error that has no position this one. */
static inline bool fail_located(Error *err, Pos pos) {
    if (!err->pos.file)
        err->pos = pos;
    return false;
}

/* Reports something that does not stop the work. Any thread may call it. */
PRINTF_LIKE(1) void warning(const char *format, ...);
/* While this is on, the warnings of the calling thread lose their text, as it may quote a secret.
 */
void warning_hide_text(bool hidden);
/* Warnings go to standard error until a sink is set; NULL restores that. */
void warning_set_sink(void (*sink)(void *context, Str message), void *context);
