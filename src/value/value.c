#include "value/value.h"

const Value value_null = {.kind = VALUE_NULL, .flags = VALUE_LASTING};
const Value value_true = {.kind = VALUE_BOOL, .flags = VALUE_LASTING, .boolean = true};
const Value value_false = {.kind = VALUE_BOOL, .flags = VALUE_LASTING, .boolean = false};
const Value value_empty_list = {.kind = VALUE_LIST, .flags = VALUE_LASTING};
const Value value_empty_map = {.kind = VALUE_MAP, .flags = VALUE_LASTING};

Value *value_new(Arena *arena, ValueKind kind) {
    Value *value = arena_bytes(arena, sizeof *value);
    memset(value, 0, sizeof *value);
    value->kind = (uint8_t)kind;
    return value;
}

Value *value_new_at(Arena *arena, ValueKind kind, Pos pos) {
    if (!pos.file)
        return value_new(arena, kind);
    struct {
        Value value;
        Pos pos;
    } *placed = arena_bytes(arena, sizeof *placed);
    memset(&placed->value, 0, sizeof placed->value);
    placed->value.kind = (uint8_t)kind;
    placed->value.pos = &placed->pos;
    placed->pos = pos;
    return &placed->value;
}

Value *value_int(Arena *arena, int64_t integer) {
    Value *value = value_new(arena, VALUE_INT);
    value->integer = integer;
    return value;
}

Value *value_float(Arena *arena, double real) {
    Value *value = value_new(arena, VALUE_FLOAT);
    value->real = real;
    return value;
}

Value *value_borrow(Arena *arena, Str text) {
    Value *value = value_new(arena, VALUE_STRING);
    value->text = text.ptr ? text : S("");
    return value;
}

Value *value_string(Arena *arena, Str text) {
    return value_borrow(arena, str_copy(arena, text));
}

const Value *value_string_or_null(Arena *arena, Str text) {
    return text.ptr ? value_string(arena, text) : &value_null;
}

const Value *value_c_string(Arena *arena, const char *text) {
    return value_string_or_null(arena, str_from(text));
}

Value *value_format(Arena *arena, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    Str text = str_vformat(arena, format, arguments);
    va_end(arguments);
    return value_borrow(arena, text);
}

static bool has_template_syntax(Str text) {
    const char *end = text.ptr + text.len;
    for (const char *at = text.ptr; (at = memchr(at, '{', (size_t)(end - at))); at++)
        if (at[1] == '{' || at[1] == '%' || at[1] == '#')
            return true;
    return str_starts_with(text, S("#jinja2:"));
}

Value *value_trust(Value *string) {
    string->flags |= VALUE_TRUSTED | (has_template_syntax(string->text) ? VALUE_UNRESOLVED : 0);
    return string;
}

Value *value_string_like(Arena *arena, const Value *original, Str text) {
    Value *string = value_string(arena, text);
    string->pos = original->pos;
    return original->flags & VALUE_TRUSTED ? value_trust(string) : string;
}

/* The ciphertext follows the text's NUL. */
Value *value_decrypted(Arena *arena, Str text, Str ciphertext) {
    Buf both = {.arena = arena};
    buf_add(&both, text);
    buf_add_char(&both, '\0');
    buf_add(&both, ciphertext);
    Value *string = value_borrow(arena, str_slice(buf_str(&both), 0, text.len));
    string->flags = VALUE_DECRYPTED;
    string->count = (uint32_t)ciphertext.len;
    return string;
}

Str value_ciphertext(const Value *value) {
    if (!value_is(value, VALUE_STRING) || !(value->flags & VALUE_DECRYPTED))
        return (Str){0};
    return (Str){value->text.ptr + value->text.len + 1, value->count};
}

Value *value_object(Arena *arena, const ObjectClass *class, const void *data) {
    Value *value = value_new(arena, VALUE_OBJECT);
    value->flags = VALUE_HAS_OBJECT;
    value->class = class;
    value->data = data;
    return value;
}

const char *value_type_name(const Value *value) {
    static const char *const names[] = {"NoneType", "bool", "int", "float", "str", "list", "dict"};
    if (value_is(value, VALUE_OBJECT))
        return value->class->name;
    if (value && value->flags & VALUE_TUPLE)
        return "tuple";
    return names[value ? value->kind : VALUE_NULL];
}

bool value_truthy(const Value *value) {
    switch ((ValueKind)(value ? value->kind : VALUE_NULL)) {
    case VALUE_NULL:
        return false;
    case VALUE_BOOL:
        return value->boolean;
    case VALUE_INT:
        return value->integer != 0;
    case VALUE_FLOAT:
        return value->real != 0;
    case VALUE_STRING:
        return value->text.len != 0;
    case VALUE_LIST:
    case VALUE_MAP:
        return value->count != 0;
    case VALUE_OBJECT:
        break;
    }
    return true;
}

/* True for a boolean, an integer, and a float that equals one. */
static bool as_whole_number(const Value *value, int64_t *out) {
    if (value->kind == VALUE_BOOL || value->kind == VALUE_INT) {
        *out = value->kind == VALUE_BOOL ? value->boolean : value->integer;
        return true;
    }
    if (value->kind != VALUE_FLOAT || !(value->real >= -0x1p63 && value->real < 0x1p63))
        return false;
    *out = (int64_t)value->real;
    return (double)*out == value->real;
}

static bool lists_equal(const Value *a, const Value *b) {
    if (a->count != b->count || (a->flags ^ b->flags) & VALUE_TUPLE)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!value_equal(a->items[i], b->items[i]))
            return false;
    return true;
}

static bool maps_equal(const Value *a, const Value *b) {
    if (a->count != b->count)
        return false;
    for (size_t i = 0; i < a->count; i++)
        if (!value_equal(a->entries[i].value, map_lookup(b, a->entries[i].key)))
            return false;
    return true;
}

bool value_equal(const Value *a, const Value *b) {
    if (!a || !b)
        return a == b;
    if (a->kind == VALUE_STRING && b->kind == VALUE_STRING)
        return str_equal(a->text, b->text);
    int64_t left, right;
    if (as_whole_number(a, &left) && as_whole_number(b, &right))
        return left == right;
    if (a->kind != b->kind)
        return false;
    switch (a->kind) {
    case VALUE_FLOAT:
        return a->real == b->real;
    case VALUE_LIST:
        return a == b || lists_equal(a, b);
    case VALUE_MAP:
        return a == b || maps_equal(a, b);
    case VALUE_OBJECT:
        return a->class == b->class &&
               (a->class->equal ? a->class->equal(a, b) : a->data == b->data);
    default:
        return true;
    }
}

static uint64_t hash_word(uint64_t word) {
    return str_hash((Str){(const char *)&word, sizeof word});
}

uint64_t value_hash(const Value *value) {
    if (value->kind == VALUE_STRING)
        return str_hash(value->text);
    int64_t whole;
    if (as_whole_number(value, &whole))
        return hash_word((uint64_t)whole);
    if (value->kind == VALUE_FLOAT)
        return str_hash((Str){(const char *)&value->real, sizeof value->real});
    uint64_t hash = value->kind;
    for (size_t i = 0; i < list_count(value); i++)
        hash = hash_word(hash + value_hash(value->items[i]));
    for (size_t i = 0; i < map_count(value); i++)
        hash +=
            hash_word(value_hash(value->entries[i].key) * 31 + value_hash(value->entries[i].value));
    return hash;
}

static const Pos *copy_pos(Arena *arena, const Pos *pos) {
    if (!pos || !pos->file)
        return NULL;
    Pos *copy = arena_one(arena, Pos);
    *copy = (Pos){str_to_c(arena, str_from(pos->file)), pos->line, pos->column};
    return copy;
}

const Value *value_copy(Arena *arena, const Value *value) {
    if (!value || value->flags & VALUE_LASTING)
        return value;
    Value *copy = value_new(arena, value->kind);
    if (value->kind == VALUE_LIST) {
        list_reserve(arena, copy, value->count);
        for (size_t i = 0; i < value->count; i++)
            list_push(arena, copy, value_copy(arena, value->items[i]));
    } else if (value->kind == VALUE_MAP) {
        map_reserve(arena, copy, value->count);
        for (size_t i = 0; i < value->count; i++)
            map_put(arena, copy, value_copy(arena, value->entries[i].key),
                    value_copy(arena, value->entries[i].value));
    } else {
        *copy = *value;
        if (value->kind == VALUE_STRING)
            copy->text = value->flags & VALUE_DECRYPTED
                             ? value_decrypted(arena, value->text, value_ciphertext(value))->text
                             : str_copy(arena, value->text);
        if (value->kind == VALUE_OBJECT && value->class->data_is_text)
            copy->data = str_to_c(arena, str_from(value->data));
        else if (value->kind == VALUE_OBJECT && value->class->data_size)
            copy->data = str_copy(arena, (Str){value->data, value->class->data_size}).ptr;
    }
    copy->flags = value->flags;
    copy->pos = copy_pos(arena, value->pos);
    return copy;
}

const Value *value_mark_lasting(const Value *value) {
    if (!value || value->flags & VALUE_LASTING)
        return value;
    ((Value *)value)->flags |= VALUE_LASTING;
    for (size_t i = 0; i < list_count(value); i++)
        value_mark_lasting(value->items[i]);
    for (size_t i = 0; i < map_count(value); i++) {
        value_mark_lasting(value->entries[i].key);
        value_mark_lasting(value->entries[i].value);
    }
    return value;
}

const Value *value_keep(Arena *arena, const Value *value) {
    return value_mark_lasting(value_copy(arena, value));
}

const Value *value_as_data(Arena *arena, const Value *value) {
    if (!(value->flags & VALUE_UNRESOLVED))
        return value;
    if (value->kind == VALUE_STRING)
        return value_borrow(arena, value->text);
    Value *data = value_new(arena, value->kind);
    for (size_t i = 0; i < list_count(value); i++)
        list_push(arena, data, value_as_data(arena, value->items[i]));
    for (size_t i = 0; i < map_count(value); i++)
        map_put(arena, data, value->entries[i].key, value_as_data(arena, value->entries[i].value));
    return data;
}
