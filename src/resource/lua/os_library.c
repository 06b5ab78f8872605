/* Argo CD's safe `os`: the time, and dates as text. */
#include "resource/lua/tables.h"
#include "resource/resource.h"

#include <math.h>
#include <time.h>

static int date_field(lua_State *lua, const char *name, int fallback) {
    enum { FIELD_LIMIT = 1 << 30 };
    lua_getfield(lua, 1, name);
    double number = lua_tonumber(lua, -1);
    bool is_number = lua_type(lua, -1) == LUA_TNUMBER ||
                     (lua_isstring(lua, -1) && number_parse(text_argument(lua, -1), &number));
    lua_pop(lua, 1);
    luaL_argcheck(lua, !is_number || fabs(number) < FIELD_LIMIT, 1, "a field is out of range");
    return is_number ? (int)number : fallback;
}

static int os_time(lua_State *lua) {
    if (lua_isnoneornil(lua, 1)) {
        lua_pushnumber(lua, (double)resource_now());
        return 1;
    }
    luaL_checktype(lua, 1, LUA_TTABLE);
    struct tm calendar = {
        .tm_year = date_field(lua, "year", -1) - 1900,
        .tm_mon = date_field(lua, "month", -1) - 1,
        .tm_mday = date_field(lua, "day", -1),
        .tm_hour = date_field(lua, "hour", 12),
        .tm_min = date_field(lua, "min", 0),
        .tm_sec = date_field(lua, "sec", 0),
        .tm_isdst = -1,
    };
    lua_pushnumber(lua, (double)mktime(&calendar));
    return 1;
}

static void push_date_table(lua_State *lua, const struct tm *calendar) {
    const struct {
        const char *name;
        double number;
    } fields[] = {
        {"year", calendar->tm_year + 1900.0},
        {"month", calendar->tm_mon + 1},
        {"day", calendar->tm_mday},
        {"hour", calendar->tm_hour},
        {"min", calendar->tm_min},
        {"sec", calendar->tm_sec},
        {"wday", calendar->tm_wday + 1},
        {"yday", calendar->tm_yday + 1},
    };
    lua_newtable(lua);
    table_track(lua, lua_gettop(lua), NULL);
    for (size_t i = 0; i < COUNT_OF(fields); i++) {
        lua_pushnumber(lua, fields[i].number);
        lua_setfield(lua, -2, fields[i].name);
    }
    lua_pushboolean(lua, calendar->tm_isdst > 0);
    lua_setfield(lua, -2, "isdst");
}

static void add_directive(luaL_Buffer *out, char letter, const struct tm *calendar) {
    char directive[] = {'%', letter, '\0'}, text[64];
    const char *format = letter == 'c'   ? "%d %b %y %H:%M %Z"
                         : letter == 'x' ? "%H/%M/%S"
                                         : directive;
    if (str_has_byte(S("aAbBcdFHImMpPSwxXyYzZ%"), letter))
        luaL_addlstring(out, text, strftime(text, sizeof text, format, calendar));
    else
        luaL_addlstring(out, directive, 2);
}

static int os_date(lua_State *lua) {
    Str format = lua_isnoneornil(lua, 1) ? S("%c") : text_argument(lua, 1);
    double seconds = luaL_optnumber(lua, 2, (double)resource_now());
    luaL_argcheck(lua, fabs(seconds) < 0x1p53, 2, "the time is out of range");
    time_t moment = (time_t)seconds;
    struct tm calendar = {0};
    if (str_take_prefix(&format, S("!"))) {
        gmtime_r(&moment, &calendar);
        calendar.tm_zone = "UTC";
    } else {
        localtime_r(&moment, &calendar);
    }
    if (str_starts_with(format, S("*t"))) {
        push_date_table(lua, &calendar);
        return 1;
    }
    luaL_Buffer out;
    for (luaL_buffinit(lua, &out); format.len; sandbox_check(lua)) {
        char byte = str_take_byte(&format);
        if (byte == '%' && format.len)
            add_directive(&out, str_take_byte(&format), &calendar);
        else
            luaL_addchar(&out, byte);
    }
    luaL_pushresult(&out);
    return 1;
}

void os_library_push(lua_State *lua) {
    lua_newtable(lua);
    set_functions(lua, (const luaL_Reg[]){{"time", os_time}, {"date", os_date}, {0}});
}
