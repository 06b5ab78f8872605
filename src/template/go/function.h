/* The functions of Go templates. Each is one record beside its code:
 *
 *     GO_FUNCTION(repeat_function) = {
 *         .name = "repeat", .params = {GO_INT, GO_STRING}, .apply = repeat, .summary = "..."};
 *
 * The engine checks the count and the types of the arguments as Go does, so `apply` just reads
 * `call->args[0]->integer`. No argument is NULL: nil and a missing key are of VALUE_NULL for
 * GO_ANY, and an empty container for a slice or a map. */
#pragma once

#include "template/go/format.h"
#include "template/go/types.h"

enum { GO_MAX_PARAMS = 8 };

typedef struct {
    Templar *templar; /* its `env` and `vars` may be NULL */
    Arena *arena;
    const void *variant;      /* from the record */
    const Value *self;        /* of a method */
    const Value *const *args; /* a piped value is the last */
    size_t count;
    struct GoRun *run; /* the engine's own */
} GoCall;

/* By default the arguments hold no view, and if a missing key is anywhere in them, the result may
 * be tested but not printed. With GO_TESTS_MISSING or GO_MOVES_ITEMS nothing has looked inside the
 * arguments, which may then nest to any depth. */
enum {
    GO_VARIADIC = 1 << 0, /* the last parameter takes any number of arguments, or none */
    GO_IMPURE = 1 << 1,   /* reads the world, the clock or chance */
    /* It changes a map, through `go_changeable`. */
    GO_MUTATES = 1 << 2,
    /* It is there to test for emptiness or to choose: `default`, `empty`, `coalesce`, `kindIs`.
     * Its result is missing only if it is a missing argument itself. */
    GO_TESTS_MISSING = 1 << 3,
    /* It only moves items about: `list`, `dict`, `set`, `first`. They may be views, and one that is
     * missing does not spoil the rest. */
    GO_MOVES_ITEMS = 1 << 4,
    GO_STOPS_IF_FALSE = 1 << 5, /* no argument after a false one is evaluated */
    GO_STOPS_IF_TRUE = 1 << 6,
    /* A variable whose own template failed is missing too, but a test of it is an error. With this
     * flag the function gets it all the same. */
    GO_TAKES_FAILURES = 1 << 7,
};

typedef struct GoFunction {
    const char *name;
    const char *const *aliases; /* may be NULL */
    GoType params[GO_MAX_PARAMS];
    const GoClass *object_class; /* of its GO_OBJECT parameters */
    uint8_t flags;
    /* Fails where Go returns an error or panics. The engine adds the name and the position, and
     * checks the result's size; use `op_check_size` and `op_check_count` before a large one. */
    bool (*apply)(GoCall *call, const Value **out, Error *err);
    const void *variant; /* for records that share one `apply` */
    const char *usage;   /* names for the parameters, which the summary may use */
    const char *summary;
} GoFunction;

#define GO_FUNCTION(id) RECORD(go_functions, GoFunction, id)

/* An unknown name is an error that suggests a near one. */
MUST_USE bool go_function_find(Str name, const GoFunction **out, Error *err);
size_t go_function_count(void);
const GoFunction *go_function_at(size_t index);

/* `map[key]` of a map or a view. `*out` is NULL if there is no such key. */
MUST_USE bool go_lookup(GoCall *call, const Value *map, const Value *key, const Value **out,
                        Error *err);

/* A map in the arguments of a GO_MUTATES function, at any depth, to be changed in place. A template
 * that names such a function works on its own copy of all that it reads, so no shared value is
 * touched. No function may therefore return a constant container, such as `value_empty_map`. */
Value *go_changeable(const Value *map);
/* Fails if putting `value` into `map` would make that hold itself or nest too deeply. */
MUST_USE bool go_check_insertion(GoCall *call, const Value *map, const Value *value, Error *err);
