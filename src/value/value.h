/* The one value type of YAML, JSON, templates and the wire.
 *
 * A value is built through a `Value *` and shared as a `const Value *`; once shared or put into a
 * container it is never changed. Strings are always NUL-terminated and may hold any bytes.
 * Maps keep their insertion order. A NULL `const Value *` means "absent", and the readers below
 * accept it. */
#pragma once

#include "base/error.h"

typedef enum {
    VALUE_NULL,
    VALUE_BOOL,
    VALUE_INT,
    VALUE_FLOAT,
    VALUE_STRING,
    VALUE_LIST,
    VALUE_MAP,
    VALUE_OBJECT, /* anything else that a template can hold: a view, a date, an undefined */
} ValueKind;

enum {
    /* An author wrote this string, so it may be evaluated. Text from anywhere else never is. */
    VALUE_TRUSTED = 1 << 0,
    /* A string that is a template or a vault secret, or a container with one inside. */
    VALUE_UNRESOLVED = 1 << 1,
    VALUE_VAULT = 1 << 2,      /* the string is ciphertext */
    VALUE_HAS_OBJECT = 1 << 3, /* an object, or a container with one inside */
    VALUE_TUPLE = 1 << 4,      /* a list that prints as Python's tuple */
    VALUE_LASTING = 1 << 5,    /* it lives until the run ends, so copies may share it */
    VALUE_TIMESTAMP = 1 << 6,  /* a string that YAML read as a date, spelled as Python prints one */
    VALUE_MARKUP = 1 << 7,     /* a string that `escape` leaves alone */
    VALUE_GROUP = 1 << 8,      /* a pair whose items are also `.grouper` and `.list` */
    VALUE_DECRYPTED = 1 << 9,  /* a string that came from a `!vault` value */
    VALUE_OWNED = 1 << 10,     /* the running template's own container, which it may change */
    VALUE_GO_TEMPLATE = 1 << 11, /* an unresolved string that is in Go's syntax, not Jinja's */
};

/* The flags that a container takes from what is put into it. */
enum { VALUE_INHERITED_FLAGS = VALUE_UNRESOLVED | VALUE_HAS_OBJECT };

/* How deep containers may nest in anything that muster reads or builds. */
enum { VALUE_DEPTH_LIMIT = 200 };

typedef struct Value Value;

typedef struct {
    const Value *key, *value;
} MapEntry;

/* What an object can do. Every function may be NULL. */
typedef struct {
    const char *name; /* its type, as Python names it */
    /* A view of a mapping has these two. `get` gives NULL for a missing key. */
    const Value *(*get)(const Value *self, Arena *arena, const Value *key);
    const Value *(*keys)(const Value *self, Arena *arena);
    void (*write)(const Value *self, Buf *out); /* Python's str() */
    bool (*equal)(const Value *self, const Value *other);
    size_t data_size;                      /* bytes that a copy duplicates; 0 shares the data */
    bool data_is_text;                     /* a copy duplicates it up to its NUL instead */
    const struct ObjectBehavior *behavior; /* in templates; see template/object.h */
} ObjectClass;

struct Value {
    uint8_t kind;
    uint8_t subtype; /* what only Go templates tell apart, such as int64 from int; 0 in data */
    uint16_t flags;
    uint32_t count; /* of a list's items, a map's entries, or a decrypted string's ciphertext */
    const Pos *pos; /* where an author wrote it, or NULL */
    union {
        bool boolean;
        int64_t integer;
        double real;
        Str text;
        struct {
            union {
                const Value **items;
                MapEntry *entries;
            };
            uint32_t capacity;
        };
        struct {
            const ObjectClass *class;
            const void *data;
        };
    };
};

extern const Value value_null, value_true, value_false, value_empty_list, value_empty_map;

/* A zeroed value of that kind, for a parser that also sets `pos` and `flags`. */
Value *value_new(Arena *arena, ValueKind kind);
/* The same with a copy of `pos`, unless that has no file. */
Value *value_new_at(Arena *arena, ValueKind kind, Pos pos);
Value *value_int(Arena *arena, int64_t integer);
Value *value_float(Arena *arena, double real);
/* Copies the text. */
Value *value_string(Arena *arena, Str text);
/* Does not copy: `text` is NUL-terminated and lives as long as the value. */
Value *value_borrow(Arena *arena, Str text);
/* These copy the text; an absent one gives null. */
const Value *value_string_or_null(Arena *arena, Str text);
const Value *value_c_string(Arena *arena, const char *text);
PRINTF_LIKE(2) Value *value_format(Arena *arena, const char *format, ...);
/* Marks a new string as its author's text, and as a template if it has Jinja's delimiters. */
Value *value_trust(Value *string);
/* A copy of `text` with the position and the trust of the string that it was taken from. */
Value *value_string_like(Arena *arena, const Value *original, Str text);
/* A VALUE_DECRYPTED string, which remembers the vault that it came from. Both are copied. */
Value *value_decrypted(Arena *arena, Str text, Str ciphertext);
/* Absent for any other value. */
Str value_ciphertext(const Value *value);
Value *value_object(Arena *arena, const ObjectClass *class, const void *data);

static inline const Value *value_bool(bool boolean) {
    return boolean ? &value_true : &value_false;
}

static inline bool value_is(const Value *value, ValueKind kind) {
    return value && value->kind == kind;
}

/* Absent or null. */
static inline bool value_is_none(const Value *value) {
    return !value || value->kind == VALUE_NULL;
}

static inline bool value_is_object(const Value *value, const ObjectClass *class) {
    return value_is(value, VALUE_OBJECT) && value->class == class;
}

/* A string's text; absent for anything else. */
static inline Str value_text(const Value *value) {
    return value_is(value, VALUE_STRING) ? value->text : (Str){0};
}

static inline Pos value_pos(const Value *value) {
    return value && value->pos ? *value->pos : (Pos){0};
}

/* Python's name for the type: "str", "int", "NoneType", "dict". */
const char *value_type_name(const Value *value);
/* Python's bool(). */
bool value_truthy(const Value *value);
/* Python's ==, so 1 equals 1.0 and True, and the order of a map's keys does not count. */
bool value_equal(const Value *a, const Value *b);
/* Equal values have equal hashes. */
uint64_t value_hash(const Value *value);

/* A deep copy in `arena` that shares only what is lasting. */
const Value *value_copy(Arena *arena, const Value *value);
/* The same, marked lasting: `arena` must live until the run ends. */
const Value *value_keep(Arena *arena, const Value *value);
/* A value in which no string is a template any longer. It may share parts with `value`. */
const Value *value_as_data(Arena *arena, const Value *value);
/* Marks a value that no other thread sees yet as lasting where it is. */
const Value *value_mark_lasting(const Value *value);

Value *list_new(Arena *arena);
void list_reserve(Arena *arena, Value *list, size_t capacity);
void list_push(Arena *arena, Value *list, const Value *item);
void list_extend(Arena *arena, Value *list, const Value *more);
/* A new list of the same items. */
Value *list_clone(Arena *arena, const Value *list);
/* At most `count` of its items, starting at `from`. */
Value *list_part(Arena *arena, const Value *items, size_t from, size_t count);
Value *list_reversed(Arena *arena, const Value *list);
Value *list_of_strings(Arena *arena, StrList strings);
/* A list as it is, none as an empty list, anything else as a list of one. */
const Value *list_wrap(Arena *arena, const Value *value);
bool list_has(const Value *list, const Value *item);
bool list_has_string(const Value *list, Str text);

static inline size_t list_count(const Value *list) {
    return value_is(list, VALUE_LIST) ? list->count : 0;
}

/* NULL if there is none. */
static inline const Value *list_last(const Value *list) {
    return list_count(list) ? list->items[list->count - 1] : NULL;
}

Value *map_new(Arena *arena);
Value *map_of_one(Arena *arena, const char *key, const Value *value);
void map_reserve(Arena *arena, Value *map, size_t capacity);
/* Each replaces the value of a key that is there, keeping its place. */
void map_put(Arena *arena, Value *map, const Value *key, const Value *value);
void map_set_str(Arena *arena, Value *map, Str key, const Value *value);
void map_update(Arena *arena, Value *map, const Value *more);
/* Returns the value that the key had, or NULL. Takes time in proportion to the map. */
const Value *map_remove(Value *map, const Value *key);
const Value *map_remove_c(Value *map, const char *key);
/* Keeps its room. `map` may be NULL. */
void map_clear(Value *map);
/* A new map of the same entries. */
Value *map_clone(Arena *arena, const Value *map);
/* A new map in which `over` wins, and maps that both have under a key are merged in turn. */
Value *map_merge_deep(Arena *arena, const Value *under, const Value *over);
Value *map_keys(Arena *arena, const Value *map);
Value *map_values(Arena *arena, const Value *map);

/* Each gives NULL for a missing key, or if `map` is not a map. */
const MapEntry *map_find(const Value *map, const Value *key);
const Value *map_lookup(const Value *map, const Value *key);
const Value *map_get_str(const Value *map, Str key);

static inline const Value *map_get(const Value *map, const char *key) {
    return map_get_str(map, str_from(key));
}

static inline void map_set(Arena *arena, Value *map, const char *key, const Value *value) {
    map_set_str(arena, map, str_from(key), value);
}

static inline size_t map_count(const Value *map) {
    return value_is(map, VALUE_MAP) ? map->count : 0;
}
