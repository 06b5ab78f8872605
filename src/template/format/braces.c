/* Python's `str.format`. */
#include "template/format.h"
#include "template/format/field.h"
#include "template/text.h"
#include "value/convert.h"

typedef struct {
    Templar *templar;
    const Value *positional, *keywords;
    size_t next_position;
    bool numbered_by_hand;
    Error *err;
} Formatting;

static bool parse_field(Str spec, bool is_number, Field *field, Error *err) {
    Str rest = spec, first = text_slice(spec, 0, 1), after = str_skip(spec, first.len);
    *field = (Field){.precision = -1};
    if ((field->align = field_take_one_of(&after, "<>^="))) {
        field->fill = first;
        rest = after;
    } else {
        field->align = field_take_one_of(&rest, "<>^=");
    }
    field->sign = field_take_one_of(&rest, "+- ");
    field->positive_zero = field_take_one_of(&rest, "z");
    field->alternate = field_take_one_of(&rest, "#");
    bool zeros = !field->fill.len && field_take_one_of(&rest, "0");
    field->fill = field->fill.len ? field->fill : zeros ? S("0") : S(" ");
    field->align = zeros && is_number && !field->align ? '=' : field->align;
    int64_t width = 0;
    if (!field_take_number(&rest, &width, err))
        return false;
    field->width = (size_t)width;
    field->grouping = field_take_one_of(&rest, ",_");
    bool has_dot = str_take_prefix(&rest, S("."));
    if (has_dot && !field_take_number(&rest, &field->precision, err))
        return false;
    field->type = field_take_one_of(&rest, "sbcdoxXneEfFgG%");
    return (rest.len == 0 && has_dot == (field->precision >= 0)) ||
           fail(err, "Invalid format specifier '%.*s'", STR_ARG(spec));
}

static bool type_is(const Field *field, const char *types) {
    return !field->type || strchr(types, field->type);
}

static bool suits_text(const Field *field) {
    return type_is(field, "s") && !field->sign && !field->alternate && !field->grouping &&
           !field->positive_zero && field->align != '=';
}

static bool suits_integer(const Field *field) {
    const char *types = field->grouping == ','            ? "d"
                        : field->grouping                 ? "dboxX"
                        : field->sign || field->alternate ? "dboxXn"
                                                          : "dboxXnc";
    return type_is(field, types) && field->precision < 0 && !field->positive_zero;
}

static bool write_value(Formatting *state, Buf *out, const Value *value, Str spec) {
    Error *err = state->err;
    if (spec.len == 0) {
        value_write(out, value);
        return true;
    }
    if (value->kind == VALUE_OBJECT && value_is_timestamp(value)) {
        const Value *arguments = list_wrap(out->arena, value_string(out->arena, spec));
        return op_method(state->templar, value, "strftime", arguments, NULL, &value, err) &&
               write_value(state, out, value, S(""));
    }
    Field field;
    int64_t integer = 0;
    double real = 0;
    bool is_number = as_real(value, &real), is_whole = as_integer(value, &integer);
    if (!parse_field(spec, is_number, &field, err))
        return false;
    bool as_text = value->kind == VALUE_STRING && suits_text(&field);
    bool as_whole = is_whole && suits_integer(&field);
    field.sign = field.sign == '-' ? '\0' : field.sign;
    if (as_text)
        field_write_text(out, &field, value->text);
    else if (as_whole && field.type == 'c')
        return field_write_character(out, &field, integer, err);
    else if (as_whole)
        field_write_integer(out, &field, integer);
    else if (is_number && (field.type || !is_whole) &&
             type_is(&field, field.grouping || is_whole ? "eEfFgG%" : "eEfFgG%n"))
        field_write_real(out, &field, real);
    else
        return fail(err, "Invalid format specifier '%.*s' for object of type '%s'", STR_ARG(spec),
                    value_type_name(value));
    return true;
}

static Str take_until(Str *rest, const char *stops) {
    size_t length = 0;
    while (length < rest->len && !(rest->ptr[length] && strchr(stops, rest->ptr[length])))
        length++;
    return str_take(rest, length);
}

static const Value *as_key(Arena *arena, Str name) {
    int64_t number;
    bool is_number = name.len && name.ptr[0] >= '0' && str_to_int(name, 10, &number);
    return is_number ? value_int(arena, number) : value_string(arena, name);
}

static bool find_argument(Formatting *state, Str name, const Value **out) {
    const Value *key = as_key(state->templar->arena, name);
    if (name.len && key->kind == VALUE_STRING)
        return (*out = map_lookup(state->keywords, key)) ||
               fail(state->err, "there is no argument '%.*s' to format", STR_ARG(name));
    size_t position = name.len ? (size_t)key->integer : state->next_position++;
    state->numbered_by_hand |= name.len > 0;
    if (state->numbered_by_hand && state->next_position)
        return fail(state->err, "cannot mix manual and automatic field numbering");
    if (position >= list_count(state->positional))
        return fail(state->err, "Replacement index %zu out of range", position);
    return op_give(out, state->positional->items[position]);
}

/* Takes `name.attribute[key]...` off the field. */
static bool take_value(Formatting *state, Str *field, const Value **out) {
    Templar *templar = state->templar;
    if (!find_argument(state, take_until(field, ".[!:"), out))
        return false;
    for (char step; (step = field_take_one_of(field, ".["));) {
        Str name = take_until(field, step == '.' ? ".[!:" : "]");
        if (name.len == 0 || (step == '[' && !str_take_prefix(field, S("]"))))
            return fail(state->err, "Empty attribute or missing ']' in format string");
        if (!(step == '.'
                  ? op_attribute(templar, *out, value_string(templar->arena, name), out, state->err)
                  : op_item(templar, *out, as_key(templar->arena, name), out, state->err)))
            return false;
    }
    return op_plain(templar, *out, out, state->err);
}

static bool expand(Formatting *state, Buf *out, Str pattern, int depth);

static bool write_field(Formatting *state, Buf *out, Str field, int depth) {
    const Value *value;
    if (!take_value(state, &field, &value))
        return false;
    if (str_take_prefix(&field, S("!"))) {
        char conversion = field_take_one_of(&field, "sra");
        if (!conversion)
            return fail(state->err, "Unknown conversion specifier in format string");
        value = value_borrow(out->arena, field_convert(out->arena, value, conversion));
    }
    if (field.len && !str_take_prefix(&field, S(":")))
        return fail(state->err, "expected ':' after the field in format string");
    Buf spec = {.arena = out->arena};
    return expand(state, &spec, field, depth + 1) &&
           write_value(state, out, value, buf_str(&spec)) && op_check_size(out->len, state->err);
}

static bool expand(Formatting *state, Buf *out, Str pattern, int depth) {
    while (buf_add(out, take_until(&pattern, "{}")), pattern.len) {
        char brace = field_take_one_of(&pattern, "{}");
        if (str_take_prefix(&pattern, (Str){&brace, 1})) {
            buf_add_char(out, brace);
            continue;
        }
        size_t length = 0, open = 1;
        for (; open && length < pattern.len; length++)
            open += (pattern.ptr[length] == '{') - (pattern.ptr[length] == '}');
        if (brace == '}' || open)
            return fail(state->err, "Single '%c' encountered in format string", brace);
        if (depth > 1)
            return fail(state->err, "Max string recursion exceeded");
        if (!write_field(state, out, str_slice(pattern, 0, length - 1), depth))
            return false;
        pattern = str_skip(pattern, length);
    }
    return true;
}

bool format_braces(Templar *templar, Str pattern, const Value *positional, const Value *keywords,
                   const Value **out, Error *err) {
    Buf text = {.arena = templar->arena};
    return expand(&(Formatting){templar, positional, keywords, .err = err}, &text, pattern, 0) &&
           op_give(out, value_borrow(templar->arena, buf_str(&text)));
}
