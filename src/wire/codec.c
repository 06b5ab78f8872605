/* Each value is a tag, then a number in base 128 where the tag has one, then its contents. */
#include "wire/codec.h"

#include "value/bigint.h"
#include "value/convert.h"

typedef enum {
    TAG_NULL,
    TAG_FALSE,
    TAG_TRUE,
    TAG_INT,    /* the sign is in the number's lowest bit */
    TAG_FLOAT,  /* the number holds its bits */
    TAG_STRING, /* the number counts bytes, items or entries */
    TAG_LIST,
    TAG_MAP,
    TAG_EXTENDED, /* a description follows */
    TAG_BIGINT,   /* the number counts the bytes of its decimal text */
} Tag;

enum { DIGIT_BITS = 7, MORE_DIGITS = 1 << DIGIT_BITS };

typedef union {
    double real;
    uint64_t bits;
} FloatBits;

static void put_head(Buf *out, Tag tag, uint64_t number) {
    buf_add_char(out, (char)tag);
    for (; number >= MORE_DIGITS; number >>= DIGIT_BITS)
        buf_add_char(out, (char)(number | MORE_DIGITS));
    buf_add_char(out, (char)number);
}

static void put_text(Buf *out, Tag tag, Str text) {
    put_head(out, tag, text.len);
    buf_add(out, text);
}

void wire_encode_with(Buf *out, const Value *value, WireExtension *extension) {
    const Value *description = extension && value ? extension->describe(extension, value) : NULL;
    if (description) {
        put_head(out, TAG_EXTENDED, 0);
        put_head(out, TAG_LIST, description->count);
        for (size_t i = 0; i < description->count; i++) {
            const Value *part = description->items[i];
            wire_encode_with(out, part, part->kind == VALUE_STRING ? NULL : extension);
        }
        return;
    }
    switch ((ValueKind)(value ? value->kind : VALUE_NULL)) {
    case VALUE_NULL:
        buf_add_char(out, TAG_NULL);
        break;
    case VALUE_BOOL:
        buf_add_char(out, value->boolean ? TAG_TRUE : TAG_FALSE);
        break;
    case VALUE_INT:
        put_head(out, TAG_INT, (uint64_t)value->integer << 1 ^ -(uint64_t)(value->integer < 0));
        break;
    case VALUE_FLOAT:
        put_head(out, TAG_FLOAT, (FloatBits){.real = value->real}.bits);
        break;
    case VALUE_STRING:
        put_text(out, TAG_STRING, value->text);
        break;
    case VALUE_LIST:
        put_head(out, TAG_LIST, value->count);
        for (size_t i = 0; i < value->count; i++)
            wire_encode_with(out, value->items[i], extension);
        break;
    case VALUE_MAP:
        put_head(out, TAG_MAP, value->count);
        for (size_t i = 0; i < value->count; i++) {
            wire_encode_with(out, value->entries[i].key, extension);
            wire_encode_with(out, value->entries[i].value, extension);
        }
        break;
    case VALUE_OBJECT:
        put_text(out, value_is_bigint(value) ? TAG_BIGINT : TAG_STRING,
                 value_to_str(out->arena, value));
        break;
    }
}

void wire_encode(Buf *out, const Value *value) {
    wire_encode_with(out, value, NULL);
}

typedef struct {
    Arena *arena;
    WireExtension *extension;
    Str rest;
    size_t values_left;
    Error *err;
} Reader;

static bool take_bytes(Reader *reader, uint64_t count, Str *bytes) {
    if (count > reader->rest.len)
        return fail(reader->err, "a message ends too early");
    *bytes = str_take(&reader->rest, count);
    return true;
}

static bool take_number(Reader *reader, uint64_t *number) {
    *number = 0;
    for (unsigned shift = 0; shift < 64; shift += DIGIT_BITS) {
        Str digit;
        if (!take_bytes(reader, 1, &digit))
            return false;
        *number |= (uint64_t)(*digit.ptr & (MORE_DIGITS - 1)) << shift;
        if (!(*digit.ptr & MORE_DIGITS))
            return true;
    }
    return fail(reader->err, "a number in a message is too long");
}

/* A container is paid for before its memory is taken. */
static bool admit(Reader *reader, uint64_t count, size_t values_each, unsigned depth) {
    if (depth >= VALUE_DEPTH_LIMIT)
        return fail(reader->err, "a message nests deeper than %d levels", VALUE_DEPTH_LIMIT);
    if (count > reader->rest.len)
        return fail(reader->err, "a message ends too early");
    if (count * values_each > reader->values_left)
        return fail(reader->err, "a message holds more than %d values", WIRE_VALUE_LIMIT);
    reader->values_left -= count * values_each;
    return true;
}

static bool read_bigint(Reader *reader, Str digits, const Value **out) {
    Value *number = value_new(reader->arena, VALUE_INT);
    bool negative = str_take_prefix(&digits, S("-"));
    *out = number;
    return integer_from_digits(reader->arena, digits, 10, negative, number) ||
           fail(reader->err, "a message holds a malformed integer");
}

static bool take_value(Reader *reader, unsigned depth, const Value **out);

static bool take_list(Reader *reader, uint64_t count, unsigned depth, const Value **out) {
    if (!admit(reader, count, 1, depth))
        return false;
    Value *list = list_new(reader->arena);
    list_reserve(reader->arena, list, count);
    for (const Value *item; count; count--) {
        if (!take_value(reader, depth + 1, &item))
            return false;
        list_push(reader->arena, list, item);
    }
    *out = list;
    return true;
}

static bool take_map(Reader *reader, uint64_t count, unsigned depth, const Value **out) {
    if (!admit(reader, count, 2, depth))
        return false;
    Value *map = map_new(reader->arena);
    map_reserve(reader->arena, map, count);
    for (const Value *key, *value; count; count--) {
        if (!take_value(reader, depth + 1, &key) || !take_value(reader, depth + 1, &value))
            return false;
        if (key->kind == VALUE_LIST || key->kind == VALUE_MAP)
            return fail(reader->err, "a message has a %s as a key", value_type_name(key));
        map_put(reader->arena, map, key, value);
    }
    *out = map;
    return true;
}

static bool take_value(Reader *reader, unsigned depth, const Value **out) {
    Str bytes;
    if (!take_bytes(reader, 1, &bytes))
        return false;
    Tag tag = (unsigned char)*bytes.ptr;
    uint64_t number = 0;
    if (tag >= TAG_INT && !take_number(reader, &number))
        return false;
    switch (tag) {
    case TAG_NULL:
        *out = &value_null;
        return true;
    case TAG_FALSE:
    case TAG_TRUE:
        *out = value_bool(tag == TAG_TRUE);
        return true;
    case TAG_INT:
        *out = value_int(reader->arena, (int64_t)(number >> 1 ^ -(number & 1)));
        return true;
    case TAG_FLOAT:
        *out = value_float(reader->arena, (FloatBits){.bits = number}.real);
        return true;
    case TAG_STRING:
        if (!take_bytes(reader, number, &bytes))
            return false;
        *out = value_string(reader->arena, bytes);
        return true;
    case TAG_BIGINT:
        return take_bytes(reader, number, &bytes) && read_bigint(reader, bytes, out);
    case TAG_LIST:
        return take_list(reader, number, depth, out);
    case TAG_MAP:
        return take_map(reader, number, depth, out);
    case TAG_EXTENDED:
        if (!reader->extension)
            break;
        return admit(reader, 1, 1, depth) && take_value(reader, depth + 1, out) &&
               reader->extension->restore(reader->extension, *out, out, reader->err);
    }
    return fail(reader->err, "a message holds a value of the unknown type %u", tag);
}

bool wire_decode_with(Arena *arena, Str bytes, WireExtension *extension, const Value **out,
                      Error *err) {
    Reader reader = {arena, extension, .rest = bytes, .values_left = WIRE_VALUE_LIMIT, .err = err};
    return take_value(&reader, 0, out) &&
           (reader.rest.len == 0 || fail(err, "a message goes on after its end"));
}

bool wire_decode(Arena *arena, Str bytes, const Value **out, Error *err) {
    return wire_decode_with(arena, bytes, NULL, out, err);
}
