#include "base/error.h"

#include "base/rehearsal.h"

#include <errno.h>
#include <stdio.h>

void error_set(Error *err, ErrorKind kind, Pos pos, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    err->message = str_vformat(err->arena, format, arguments);
    va_end(arguments);
    err->kind = kind;
    err->pos = pos;
    if (pos.file)
        err->pos.file = str_to_c(err->arena, str_from(pos.file));
}

void error_set_errno(Error *err, const char *format, ...) {
    int code = errno;
    va_list arguments;
    va_start(arguments, format);
    Str what = str_vformat(err->arena, format, arguments);
    va_end(arguments);
    error_set(err, ERROR_GENERAL, (Pos){0}, "%s: %s", what.ptr, strerror(code));
    errno = code;
}

void error_add_context(Error *err, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Str context = str_vformat(err->arena, format, arguments);
    va_end(arguments);
    err->message = str_format(err->arena, "%s: %.*s", context.ptr, STR_ARG(err->message));
}

static void (*warning_sink)(void *context, Str message);
static void *warning_context;

void warning_set_sink(void (*sink)(void *context, Str message), void *context) {
    warning_sink = sink;
    warning_context = context;
}

static _Thread_local bool warning_text_hidden;

void warning_hide_text(bool hidden) {
    warning_text_hidden = hidden;
}

void warning(const char *format, ...) {
    SCRATCH(scratch);
    if (!rehearsal_forbid(&(Error){.arena = scratch}))
        return;
    va_list arguments;
    va_start(arguments, format);
    Str message = str_vformat(scratch, format, arguments);
    va_end(arguments);
    if (warning_text_hidden)
        message = S("no_log hides a warning of this task");
    if (warning_sink)
        warning_sink(warning_context, message);
    else
        fprintf(stderr, "[WARNING]: %s\n", message.ptr);
}
