/* A module's or action's parameters as data. One table checks them, converts them as Ansible
 * does, fills a struct and documents them. A null argument counts as not given. */
#pragma once

#include "value/value.h"

typedef enum { MAYBE_UNSET, MAYBE_NO, MAYBE_YES } Maybe;

typedef struct {
    bool set;
    int64_t value;
} MaybeInt;

/* Whether a text argument is there, and not empty. */
static inline bool arg_is_given(const char *text) {
    return text && *text;
}

/* A choice that was not given and has no fallback. */
enum { CHOICE_UNSET = -1 };

typedef enum {
    ARG_KIND_END,
    ARG_KIND_STR,
    ARG_KIND_PATH,
    ARG_KIND_TEXT,
    ARG_KIND_BOOL,
    ARG_KIND_MAYBE,
    ARG_KIND_INT,
    ARG_KIND_MAYBE_INT,
    ARG_KIND_FLOAT,
    ARG_KIND_CHOICE,
    ARG_KIND_STRINGS,
    ARG_KIND_LIST,
    ARG_KIND_MAP,
    ARG_KIND_ANY,
    ARG_KIND_GROUP,
} ArgKind;

typedef struct ArgSpec ArgSpec;
struct ArgSpec {
    const char *name;
    ArgKind kind;
    size_t offset;
    bool required;
    bool null_is_unset; /* a null does not get the fallback */
    bool secret;        /* its value is masked in the result */
    bool unlogged;      /* parts of it may be secret, so no output lists it among the arguments */
    const char *const *aliases;
    const char *fallback; /* the default, as a user would write it */
    const char *const *choices;
    const char *const *excludes; /* parameters that cannot be given with this one */
    const char *const *needs;    /* parameters that must be given with it */
    const char *const *or_else;  /* it is required unless one of these is given */
    const ArgSpec *group;
    const char *help; /* one short sentence */
};

/* Does not compile if the field is not of type `CType`. A trailing underscore is not part of the
 * parameter's name, so a field can be called `default_`. */
#define ARG_FIELD(arg_kind, CType, Struct, field, ...)                                             \
    {                                                                                              \
        .name = #field, .kind = (arg_kind),                                                        \
        .offset = _Generic(((Struct *)0)->field, CType                                             \
                           : offsetof(Struct, field)),                                             \
        __VA_ARGS__                                                                                \
    }

/* NULL if not given; a NUL byte is refused. */
#define ARG_STR(...) ARG_FIELD(ARG_KIND_STR, const char *, __VA_ARGS__)
/* The same, with "~" and "$NAME" expanded. */
#define ARG_PATH(...) ARG_FIELD(ARG_KIND_PATH, const char *, __VA_ARGS__)
/* Any bytes, NUL-terminated; absent if not given. */
#define ARG_TEXT(...) ARG_FIELD(ARG_KIND_TEXT, Str, __VA_ARGS__)
#define ARG_BOOL(...) ARG_FIELD(ARG_KIND_BOOL, bool, __VA_ARGS__)
#define ARG_MAYBE(...) ARG_FIELD(ARG_KIND_MAYBE, Maybe, __VA_ARGS__)
#define ARG_INT(...) ARG_FIELD(ARG_KIND_INT, int64_t, __VA_ARGS__)
#define ARG_MAYBE_INT(...) ARG_FIELD(ARG_KIND_MAYBE_INT, MaybeInt, __VA_ARGS__)
#define ARG_FLOAT(...) ARG_FIELD(ARG_KIND_FLOAT, double, __VA_ARGS__)
/* The index in `.choices`, or CHOICE_UNSET. */
#define ARG_CHOICE(...) ARG_FIELD(ARG_KIND_CHOICE, int, __VA_ARGS__)
/* A list or comma-separated text, as NUL-terminated strings; `items` is NULL if not given. */
#define ARG_STRINGS(...) ARG_FIELD(ARG_KIND_STRINGS, StrList, __VA_ARGS__)
/* These three are NULL if not given. */
#define ARG_LIST(...) ARG_FIELD(ARG_KIND_LIST, const Value *, __VA_ARGS__)
#define ARG_MAP(...) ARG_FIELD(ARG_KIND_MAP, const Value *, __VA_ARGS__)
#define ARG_ANY(...) ARG_FIELD(ARG_KIND_ANY, const Value *, __VA_ARGS__)
/* Parameters that several modules share, in a struct of their own. */
#define ARG_GROUP(Struct, field, specs)                                                            \
    { .kind = ARG_KIND_GROUP, .offset = offsetof(Struct, field), .group = (specs) }

#define ARGS(...) ((const ArgSpec[]){__VA_ARGS__, {0}})

/* Fills the zeroed struct `out` from the map `given`. `owner` is the module's name, for errors.
 * The text of secret arguments is added to `secrets`, which may be NULL. */
MUST_USE bool args_parse(Arena *arena, const char *owner, const ArgSpec *specs, const Value *given,
                         void *out, StrList *secrets, Error *err);
/* The same, for an action that reads a few parameters and leaves the others to its module. */
MUST_USE bool args_parse_some(Arena *arena, const ArgSpec *specs, const Value *given, void *out,
                              Error *err);

typedef VEC(ArgSpec) ArgSpecList;

/* Every parameter of `specs`, which may be NULL, with groups opened and names as users write them.
 */
ArgSpecList args_flatten(Arena *arena, const ArgSpec *specs);
/* By its name or an alias; NULL if there is none. */
const ArgSpec *args_find(ArgSpecList specs, Str name);
/* The parameter's value in the map `given`, or NULL. As in Ansible, an alias wins over the name. */
const Value *args_given(const ArgSpec *spec, const Value *given);
/* Fails if the map `given` has a key that is no parameter. `owner` is the module's name. */
MUST_USE bool args_check_known(Arena *arena, const char *owner, ArgSpecList specs,
                               const Value *given, Error *err);
/* Fails if neither the parameter nor one of its `or_else` is in the map `given`. */
MUST_USE bool args_check_alternatives(ArgSpecList specs, const ArgSpec *spec, const Value *given,
                                      Error *err);
/* Fails if `args_parse` would refuse that value for the parameter. */
MUST_USE bool args_check_value(Arena *arena, const ArgSpec *spec, const Value *value, Error *err);

/* A value as a list or a dictionary parameter reads it, or NULL if it cannot be one. */
const Value *args_to_list(Arena *arena, const Value *value);
const Value *args_to_map(Arena *arena, const Value *value);
