/* What the records of modules, filters, settings and so on say about themselves, in one shape. */
#pragma once

#include "base/error.h"

typedef struct {
    const char *name;
    const char *type, *fallback, *help; /* each may be NULL */
    const char *const *aliases, *const *choices;
    bool required;
} Parameter;

typedef struct {
    const char *name, *full_name, *summary;
    const char *const *aliases;
    StrList notes;
    VEC(Parameter) parameters;
} Topic;

typedef VEC(Topic) Topics;

typedef struct {
    const char *name;  /* for --type */
    const char *title; /* of its reference page */
    void (*collect)(Arena *arena, int variant, Topics *topics);
    int variant;
} TopicType;

/* Ends with a type that has no name. */
extern const TopicType topic_types[];

/* Adds a topic for each module in modules.d. One that is faulty gets a warning instead. */
void topics_add_external(Arena *arena, Topics *topics);
/* In the order of their names. */
Topics topics_of(Arena *arena, const TopicType *type);
