/* A command's result on standard output, exactly as it is. */
#pragma once

#include "value/value.h"

MUST_USE bool print_text(Str text, Error *err);
/* Whether `path` is "-", an open descriptor, a pipe or a device, which no file may replace. */
bool print_is_stream(const char *path);
MUST_USE bool print_to_stream(const char *path, Str text, Error *err);
/* `format` is what the user asked for: anything but "json" and "yaml" is an error. */
MUST_USE bool print_data(const Value *data, const char *format, Error *err);
