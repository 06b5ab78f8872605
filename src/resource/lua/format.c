/* string.format, which in gopher-lua follows Go and takes any argument for any verb. */
#include "base/escape.h"
#include "base/utf8.h"
#include "resource/lua/sandbox.h"

#include <ctype.h>
#include <math.h>

enum { WIDTH_LIMIT = 9999 };

typedef struct {
    char flags[6];
    int width, precision; /* the precision is -1 if there is none */
    char verb;
} Directive;

static int take_count(lua_State *lua, Str *rest) {
    int count = 0;
    while (rest->len && isdigit((unsigned char)rest->ptr[0]))
        if ((count = count * 10 + str_take_byte(rest) - '0') > WIDTH_LIMIT)
            luaL_error(lua, "invalid format (width or precision too large)");
    return count;
}

static Directive take_directive(lua_State *lua, Str *rest) {
    Directive directive = {.precision = -1};
    while (rest->len && str_has_byte(S("-+ #0"), rest->ptr[0])) {
        char flag = str_take_byte(rest);
        if (!strchr(directive.flags, flag))
            directive.flags[strlen(directive.flags)] = flag;
    }
    directive.width = take_count(lua, rest);
    if (str_take_prefix(rest, S(".")))
        directive.precision = take_count(lua, rest);
    directive.verb = rest->len ? str_take_byte(rest) : '\0';
    return directive;
}

static void add_padded(Buf *out, const Directive *directive, Str text) {
    size_t padding = (size_t)directive->width - MIN(utf8_length(text), (size_t)directive->width);
    bool to_left = strchr(directive->flags, '-');
    buf_repeat(out, strchr(directive->flags, '0') ? '0' : ' ', to_left ? 0 : padding);
    buf_add(out, text);
    buf_repeat(out, ' ', to_left ? padding : 0);
}

static void add_quoted(lua_State *lua, Buf *out, Str text) {
    buf_add_char(out, '"');
    for (; text.len; sandbox_check(lua))
        escape_add_go(out, utf8_next(&text), '"', false);
    buf_add_char(out, '"');
}

static void add_text(lua_State *lua, Buf *out, const Directive *directive, Str text) {
    Str rest = directive->precision < 0 ? S("") : text;
    for (int i = 0; i < directive->precision && rest.len; i++)
        utf8_next(&rest);
    text.len -= rest.len;
    Buf shown = {.arena = out->arena};
    if (directive->verb == 'q')
        add_quoted(lua, &shown, text);
    bool is_hexadecimal = tolower(directive->verb) == 'x';
    for (size_t i = 0; is_hexadecimal && i < text.len; i++, sandbox_check(lua))
        buf_format(&shown, directive->verb == 'x' ? "%02x" : "%02X", (unsigned char)text.ptr[i]);
    add_padded(out, directive, shown.len ? buf_str(&shown) : text);
}

static void add_integer(Buf *out, const Directive *directive, double number) {
    long long integer = fabs(number) < 0x1p63 ? (long long)number : INT64_MIN;
    if (directive->verb == 'c') {
        utf8_add(out, integer >= 0 && integer <= 0x10FFFF ? (uint32_t)integer : 0xFFFD);
        return;
    }
    bool is_decimal = directive->verb == 'd' || directive->verb == 'i';
    bool needs_sign = !is_decimal && integer < 0;
    Str format = str_format(out->arena, "%s%%%s*.*ll%c", needs_sign ? "-" : "", directive->flags,
                            directive->verb);
    buf_format(out, format.ptr, directive->width, directive->precision,
               needs_sign ? -(unsigned long long)integer : (unsigned long long)integer);
}

static void add_real(Buf *out, const Directive *directive, double number) {
    if (!isfinite(number) || (tolower(directive->verb) == 'g' && directive->precision < 0)) {
        Buf text = {.arena = out->arena};
        number_write_shortest(&text, number);
        add_padded(out, directive, buf_str(&text));
        return;
    }
    buf_format(out, str_format(out->arena, "%%%s*.*%c", directive->flags, directive->verb).ptr,
               directive->width, directive->precision, number);
}

/* Pushes the text of one directive. */
static void push_formatted(lua_State *lua, const Directive *directive, int argument) {
    bool is_number = lua_type(lua, argument) == LUA_TNUMBER;
    double number = is_number ? lua_tonumber(lua, argument) : 0;
    push_as_text(lua, argument);
    Str text = text_argument(lua, -1);
    if (!is_number && !number_parse(text, &number))
        number = 0;
    Buf out = sandbox_buffer(lua);
    if (str_has_byte(is_number ? S("dicoxX") : S("dico"), directive->verb))
        add_integer(&out, directive, number);
    else if (str_has_byte(S("eEfFgG"), directive->verb))
        add_real(&out, directive, number);
    else if (str_has_byte(S("svqxX"), directive->verb))
        add_text(lua, &out, directive, text);
    else
        luaL_error(lua, "invalid option '%%%c' to 'format'", directive->verb);
    lua_pop(lua, 1);
    push_str(lua, buf_str(&out));
}

int string_format(lua_State *lua) {
    Str rest = text_argument(lua, 1), literal;
    int argument = 1, last_argument = lua_gettop(lua);
    luaL_Buffer out;
    luaL_buffinit(lua, &out);
    while (str_cut(rest, S("%"), &literal, &rest)) {
        sandbox_check(lua);
        luaL_addlstring(&out, literal.ptr, literal.len);
        Directive directive = take_directive(lua, &rest);
        if (directive.verb == '%')
            lua_pushliteral(lua, "%");
        else if (!directive.verb)
            lua_pushliteral(lua, "%!(NOVERB)");
        else if (++argument > last_argument)
            lua_pushfstring(lua, "%%!%c(MISSING)", directive.verb);
        else
            push_formatted(lua, &directive, argument);
        luaL_addvalue(&out);
    }
    luaL_addlstring(&out, literal.ptr, literal.len);
    luaL_pushresult(&out);
    return 1;
}
