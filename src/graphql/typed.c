#include "graphql/typed.h"

#include "base/utf8.h"
#include "graphql/decimal.h"
#include "value/bigint.h"
#include "value/convert.h"
#include "value/json.h"

#include <math.h>

const char *const key_type_names[] = {"string", "boolean", "integer", "number", "json", NULL};

KeyType key_type_of(const Value *value) {
    if (value_is(value, VALUE_LIST) || value_is(value, VALUE_MAP))
        return KEY_TYPE_JSON;
    if (value_is(value, VALUE_INT) || value_is_bigint(value))
        return KEY_TYPE_INTEGER;
    if (value_is(value, VALUE_FLOAT))
        return KEY_TYPE_NUMBER;
    return value_is(value, VALUE_BOOL) ? KEY_TYPE_BOOLEAN : KEY_TYPE_STRING;
}

static bool fail_unfit(KeyType type, Error *err) {
    return fail(err, "the value is not a valid %s", key_type_names[type]);
}

bool typed_meaning(Arena *arena, KeyType type, Str text, const Value **out, Error *err) {
    bool flag;
    if (!utf8_is_valid(text))
        return fail(err, "the value is not valid UTF-8");
    switch (type) {
    case KEY_TYPE_BOOLEAN:
        *out = value_to_bool(value_string(arena, str_trim(text)), &flag) ? value_bool(flag) : NULL;
        break;
    case KEY_TYPE_INTEGER:
    case KEY_TYPE_NUMBER:
        if (!decimal_parse(arena, str_trim(text), out, err) ||
            (*out && type == KEY_TYPE_INTEGER && !decimal_as_integer(arena, *out, out, err)))
            return false;
        break;
    case KEY_TYPE_JSON:
        return exact_json_parse(arena, text, out, err) ||
               fail(err, "the value is not valid json: %s", err->message.ptr);
    default:
        *out = value_string(arena, text);
    }
    return *out || fail_unfit(type, err);
}

bool typed_value(Arena *arena, KeyType type, Str text, const Value **out, Error *err) {
    Buf json = {.arena = arena};
    return typed_meaning(arena, type, text, out, err) && exact_json_write(&json, *out, NULL, err) &&
           json_parse(arena, buf_str(&json), (JsonSource){0}, out, err);
}

bool typed_equal(KeyType type, Str first, Str second) {
    if (type <= KEY_TYPE_STRING)
        return str_equal(first, second);
    SCRATCH(scratch);
    Error ignored = {.arena = scratch};
    const Value *a, *b;
    return typed_meaning(scratch, type, first, &a, &ignored) &&
           typed_meaning(scratch, type, second, &b, &ignored) && value_equal(a, b);
}

/* Text stands for itself, and anything else for its JSON. */
static bool spell(Arena *arena, const Value *value, Str *text, Error *err) {
    *text = value_text(value);
    if (text->ptr)
        return true;
    Buf json = {.arena = arena};
    JsonStyle compact = {.item_separator = ",", .key_separator = ":", .keep_unicode = true};
    bool written = json_write(&json, value, &compact, err);
    *text = buf_str(&json);
    return written;
}

bool typed_text(Arena *arena, KeyType type, const Value *value, Str *text, Error *err) {
    type = MAX(type, KEY_TYPE_STRING);
    if (type != KEY_TYPE_JSON && key_type_of(value) == KEY_TYPE_JSON)
        return fail_unfit(type, err);
    if (type == KEY_TYPE_INTEGER && value_is(value, VALUE_FLOAT) && fabs(value->real) >= 0x1p53)
        return fail(err, "a float of that size is not an exact integer: put the value in quotes");
    const Value *meaning;
    if (!spell(arena, value, text, err) || !typed_meaning(arena, type, *text, &meaning, err))
        return false;
    if (type == KEY_TYPE_BOOLEAN)
        *text = meaning->boolean ? S("true") : S("false");
    else if (type != KEY_TYPE_JSON)
        *text = value_to_str(arena, meaning);
    return true;
}
