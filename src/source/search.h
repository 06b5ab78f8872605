/* Where a task finds a file that it names by a relative path. */
#pragma once

#include "value/value.h"

/* Looks in each folder of `search_path` (a list, as in `ansible_search_path`), first in its
 * `subfolder` ("files", "templates", "vars"). The error lists the places tried. */
MUST_USE bool search_file(Arena *arena, const Value *search_path, const char *subfolder,
                          const char *name, const char **path, Error *err);
