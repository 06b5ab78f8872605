/* Paths as text, with the meanings of Python's os.path. Results may point into the arguments. */
#pragma once

#include "base/str.h"

/* An absolute `name` replaces `folder`. */
const char *path_join(Arena *arena, const char *folder, const char *name);
/* "" for a bare name. */
const char *path_parent(Arena *arena, const char *path);
const char *path_name(const char *path);
/* With its dot, or "". A leading dot starts no extension. */
const char *path_extension(const char *path);
/* In either case: "A.YML" has ".yml". */
static inline bool path_has_extension(const char *path, const char *extension) {
    return str_equal_folded(str_from(path_extension(path)), str_from(extension));
}
static inline bool path_is_yaml(const char *path) {
    return path_has_extension(path, ".yml") || path_has_extension(path, ".yaml");
}
/* Removes ".", ".." and doubled slashes without looking at the disk. */
const char *path_normalize(Arena *arena, const char *path);
/* The same on any bytes, but two leading slashes become one too. NUL-terminated. */
Str path_clean(Arena *arena, Str path);
const char *path_absolute(Arena *arena, const char *path);
/* Resolves the links in as much of the path as exists. */
const char *path_real(Arena *arena, const char *path);

/* "~" and "~user". An unknown user stays as written. */
const char *path_expand_home(Arena *arena, const char *path);
/* $NAME and ${NAME}. An unset variable stays as written. */
const char *path_expand_variables(Arena *arena, const char *path);
/* Both: variables, then home. */
const char *path_expand(Arena *arena, const char *path);
