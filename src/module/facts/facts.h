/* Facts describe a host. Each collector gathers one subset of them, from files and system calls
 * where it can, and leaves out what it cannot find. */
#pragma once

#include "module/module.h"

typedef struct {
    Task *task;
    Arena *arena;
    Value *map; /* by name, without "ansible_" */
    const char *local_folder;
    double timeout; /* seconds to wait for a tool or a mount */
} Facts;

typedef struct {
    const char *name;
    const char *const *aliases; /* other names that select it in `gather_subset`; may be NULL */
    const char *const *needs;   /* collectors that come with it and run before it; may be NULL */
    bool minimal;               /* part of "min" */
    bool own_prefix;            /* its facts do not get "ansible_" */
    void (*collect)(Facts *facts);
} Collector;

#define COLLECTOR(id) RECORD(collectors, Collector, id)

void fact_set(Facts *facts, const char *name, const Value *value);
/* Absent text gives null. */
void fact_set_text(Facts *facts, const char *name, Str text);
void fact_set_string(Facts *facts, const char *name, const char *text);
void fact_set_int(Facts *facts, const char *name, int64_t number);
/* Adds a map under `name` and returns a view in which the functions above fill it. */
Facts fact_group(Facts *facts, const char *name);
/* The same for a new map at the end of a list. */
Facts fact_item(Facts *facts, Value *list);
Value *fact_list(Facts *facts, const char *name);

/* What a tool prints; absent if it is missing, fails or takes too long. */
Str fact_ask(const Facts *facts, const char *const *argv);

/* The trimmed content of a file of one page at most, as in /sys; absent if it is unreadable or
 * empty. `folder` may be NULL. */
Str read_attribute(Arena *arena, const char *folder, const char *name);
/* The same as a number, or `fallback`. */
int64_t read_number(Arena *arena, const char *folder, const char *name, int64_t fallback);
/* The last part of a link's target; absent if it is no link. */
Str read_link_name(Arena *arena, const char *folder, const char *name);
/* The last value of `key` in lines of KEY=value, unquoted as by a shell; absent if there is none.
 */
Str assignment_value(Arena *arena, Str text, const char *key);
/* The same for the lines of a file, which may be missing. */
Str assignment_read(Arena *arena, const char *path, const char *key);
/* Such lines, with `key` set to `value` between two of `quote`. */
Str assignment_replace(Arena *arena, Str old, const char *key, const char *quote,
                       const char *value);

static inline Str text_or(Str text, Str fallback) {
    return text.len ? text : fallback;
}
