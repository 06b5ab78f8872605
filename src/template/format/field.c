#include "template/format/field.h"

#include "base/escape.h"
#include "base/utf8.h"
#include "template/text.h"
#include "value/convert.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

bool field_take_number(Str *rest, int64_t *out, Error *err) {
    for (bool first = true; rest->len && isdigit((uint8_t)rest->ptr[0]); first = false) {
        *out = (first ? 0 : *out * 10) + utf8_next(rest) - '0';
        if (!op_check_size((size_t)*out, err))
            return false;
    }
    return true;
}

char field_take_one_of(Str *rest, const char *choices) {
    return rest->len && rest->ptr[0] && strchr(choices, rest->ptr[0]) ? (char)utf8_next(rest)
                                                                      : '\0';
}

Str field_convert(Arena *arena, const Value *value, char conversion) {
    Str text = conversion == 's' ? value_to_str(arena, value) : value_to_repr(arena, value);
    if (conversion != 'a')
        return text;
    Buf out = {.arena = arena};
    while (text.len) {
        uint32_t code = utf8_next(&text);
        if (code < 0x80)
            buf_add_char(&out, (char)code);
        else
            escape_add_hex(&out, code);
    }
    return buf_str(&out);
}

static void write_padded(Buf *out, const Field *field, Str text, size_t width, char own_align) {
    char align = field->align ? field->align : own_align;
    buf_add(out, text_pad(out->arena, text, width, align == '=' ? '>' : align, field->fill));
}

void field_write_text(Buf *out, const Field *field, Str text) {
    write_padded(out, field, field->precision < 0 ? text : text_slice(text, 0, field->precision),
                 field->width, '<');
}

bool field_write_character(Buf *out, const Field *field, int64_t code, Error *err) {
    if (code < 0 || code > 0x10FFFF)
        return fail(err, "%%c arg not in range(0x110000)");
    Buf character = {.arena = out->arena};
    utf8_add(&character, (uint32_t)code);
    write_padded(out, field, buf_str(&character), field->width, '>');
    return true;
}

/* Adds separators to the digits, and zeros before them until they take `width`. */
static void write_grouped(Buf *out, const Field *field, Str digits, size_t width) {
    size_t group = field->type && strchr("boxX", field->type) ? 4 : 3, count = digits.len;
    while (count && count + (count - 1) / group < width)
        count++;
    for (size_t left = count; left > 0; left--) {
        buf_add_char(out, left > digits.len ? '0' : digits.ptr[digits.len - left]);
        if (left > 1 && (left - 1) % group == 0)
            buf_add_char(out, field->grouping);
    }
}

static void write_number(Buf *out, const Field *field, bool negative, Str prefix, Str digits,
                         Str tail) {
    Buf head = {.arena = out->arena}, body = {.arena = out->arena};
    if (negative || field->sign)
        buf_add_char(&head, negative ? '-' : field->sign);
    buf_add(&head, prefix);
    bool pads_inside = field->align == '=';
    size_t width = field->width - (pads_inside ? MIN(field->width, head.len) : 0);
    buf_add(pads_inside ? out : &body, buf_str(&head));
    if (field->grouping)
        write_grouped(&body, field, digits,
                      pads_inside && str_is(field->fill, "0") ? width - MIN(width, tail.len) : 0);
    else
        buf_add(&body, digits);
    buf_add(&body, tail);
    write_padded(out, field, buf_str(&body), width, '>');
}

void field_write_integer(Buf *out, const Field *field, int64_t integer) {
    char type = field->type, room[64];
    unsigned base = type == 'b' ? 2 : type == 'o' ? 8 : type == 'x' || type == 'X' ? 16 : 10;
    uint64_t rest = integer < 0 ? -(uint64_t)integer : (uint64_t)integer;
    size_t at = sizeof room;
    do
        room[--at] = (type == 'X' ? "0123456789ABCDEF" : "0123456789abcdef")[rest % base];
    while (rest /= base);
    Str digits = text_pad(out->arena, (Str){room + at, sizeof room - at}, MAX(field->precision, 0),
                          '>', S("0"));
    Str prefix = {(char[]){'0', type}, field->alternate && base != 10 ? 2 : 0};
    write_number(out, field, integer < 0, prefix, digits, S(""));
}

/* With no type, it is like `g` but keeps a ".0", and so turns to an exponent one digit sooner. */
static Str spell_untyped(Arena *arena, const Field *field, double real) {
    Buf text = {.arena = arena};
    if (field->precision < 0 || !isfinite(real)) {
        float_write(&text, real);
        return buf_str(&text);
    }
    int precision = (int)MAX(field->precision, 1);
    Str mantissa, exponent;
    str_cut(str_format(arena, "%#.*e", precision - 1, real), S("e"), &mantissa, &exponent);
    if (strtol(exponent.ptr, NULL, 10) == precision - 1) {
        if (!field->alternate)
            mantissa = text_strip_end(text_strip_end(mantissa, S("0")), S("."));
        return str_format(arena, "%.*se%s", STR_ARG(mantissa), exponent.ptr);
    }
    buf_format(&text, field->alternate ? "%#.*g" : "%.*g", precision, real);
    buf_add(&text, strpbrk(buf_str(&text).ptr, ".e") ? S("") : S(".0"));
    return buf_str(&text);
}

static Str spell_real(Arena *arena, const Field *field, double real) {
    if (!field->type)
        return spell_untyped(arena, field, real);
    bool is_percent = field->type == '%';
    int letter = is_percent ? 'f' : field->type == 'n' ? 'g' : field->type;
    Str format = str_format(arena, "%%%s.*%c%s", field->alternate ? "#" : "", letter,
                            is_percent ? "%%" : "");
    return str_format(arena, format.ptr, (int)field->precision, is_percent ? real * 100 : real);
}

void field_write_real(Buf *out, const Field *field, double real) {
    Str text = spell_real(out->arena, field, fabs(real));
    bool negative =
        signbit(real) && !isnan(real) && !(field->positive_zero && strtod(text.ptr, NULL) == 0);
    size_t whole = strspn(text.ptr, "0123456789");
    write_number(out, field, negative, S(""), str_slice(text, 0, whole), str_skip(text, whole));
}
