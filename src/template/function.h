/* Filters, tests, lookups and globals. Each is one record beside its code. */
#pragma once

#include "template/template.h"

enum { CALL_MAX_PARAMS = 17 };

typedef struct {
    Templar *templar;
    Arena *arena;
    const void *variant; /* from the record */
    const Value *input;  /* what is filtered or tested; a lookup's terms, as a list */
    /* In the order of the record's `params`; NULL where not given. */
    const Value *args[CALL_MAX_PARAMS];
    const Value *rest;     /* a list, with FUNCTION_REST */
    const Value *keywords; /* a map, with FUNCTION_KEYWORDS */
    bool in_loop;          /* a lookup is run for `with_NAME` */
} Call;

/* By default a function gets plain data: views are made into maps first, and if anything is
 * undefined, at any depth, that is the result and the function is not called. */
enum {
    FUNCTION_REST = 1 << 0,            /* takes more positional arguments */
    FUNCTION_KEYWORDS = 1 << 1,        /* takes any keyword arguments */
    FUNCTION_TAKES_UNDEFINED = 1 << 2, /* the input and arguments themselves may be undefined */
    FUNCTION_SHALLOW = 1 << 3,         /* takes views, and containers with undefined items */
    FUNCTION_IMPURE = 1 << 4,          /* reads or changes the world, the clock or chance */
    FUNCTION_MUTATES = 1 << 5,         /* a method that changes its input */
    /* It only moves items about, so undefined ones may stay inside containers. If it fails, the
     * first of those is taken to be why. */
    FUNCTION_MOVES_ITEMS = 1 << 6,
    FUNCTION_TAKES_VAULT = 1 << 7,   /* an input that no password opens comes as its ciphertext */
    FUNCTION_TAKES_FAILURE = 1 << 8, /* an undefined input may hold any other error too */
};

typedef struct {
    const char *name;           /* "ansible.builtin." is implied where there is no dot */
    const char *const *aliases; /* may be NULL */
    const char *const *params;  /* after the input; a lookup's are keyword-only */
    uint8_t required;           /* how many of the first `params` must be given */
    uint16_t flags;
    /* A test's result is a boolean and a lookup's is a list. */
    bool (*apply)(Call *call, const Value **out, Error *err);
    const void *variant; /* for records that share one `apply` */
    bool only_looks;     /* it is impure, but may be called early: see base/rehearsal.h */
    /* Of one that uses the clock or chance, the parameter that takes their place. */
    const char *settled_by;
    const char *summary;
} Function;

#define FILTER(id) RECORD(filters, Function, id)
#define TEST(id) RECORD(tests, Function, id)
#define LOOKUP(id) RECORD(lookups, Function, id)
/* A function that templates call by name, such as `range`. It has no input. */
#define GLOBAL(id) RECORD(globals, Function, id)

typedef enum { FUNCTION_FILTER, FUNCTION_TEST, FUNCTION_LOOKUP, FUNCTION_GLOBAL } FunctionKind;

const char *function_kind_name(FunctionKind kind);
/* A native function, or NULL. */
const Function *function_named(FunctionKind kind, Str name);
/* The same, or a Python plugin. This starts no Python. */
const Function *function_search(FunctionKind kind, Str name);
/* The same, but an unknown name is an error. */
MUST_USE bool function_find(FunctionKind kind, Str name, const Function **out, Error *err);
/* Suggests a near name, or says what to install. */
MUST_USE bool function_fail_unknown(FunctionKind kind, Str name, Error *err);
/* Starts Python if only that can tell. */
MUST_USE bool function_exists(Templar *templar, FunctionKind kind, Str name, bool *exists,
                              Error *err);
size_t function_count(FunctionKind kind);
const Function *function_at(FunctionKind kind, size_t index);

/* Binds the arguments (a list and a map, either may be NULL) and calls, as the engine does. */
MUST_USE bool function_call(Templar *templar, const Function *function, const Value *input,
                            const Value *positional, const Value *keywords, const Value **out,
                            Error *err);

/* The same in two steps, to apply one function to many inputs. Unlike `function_call`, binding
 * fails for an undefined argument. */
MUST_USE bool function_bind(Templar *templar, const Function *function, const Value *positional,
                            const Value *keywords, Call *call, Error *err);
MUST_USE bool function_apply(const Function *function, Call *call, const Value *input,
                             const Value **out, Error *err);

/* These read the argument at `index`, and leave `*out` as it is if that is absent or none. */
MUST_USE bool call_text(const Call *call, size_t index, Str *out, Error *err);
MUST_USE bool call_int(const Call *call, size_t index, int64_t *out, Error *err);

static inline bool call_flag(const Call *call, size_t index, bool fallback) {
    return call->args[index] ? value_truthy(call->args[index]) : fallback;
}
