/* What a script can reach. Of LuaJIT's libraries, only those without a way out are opened. */
#include "resource/lua/tables.h"
#include "resource/resource.h"

#include <float.h>
#include <luajit-2.1/lualib.h>

static int global_tostring(lua_State *lua) {
    luaL_checkany(lua, 1);
    sandbox_check(lua);
    if (luaL_callmeta(lua, 1, "__tostring"))
        return 1;
    lua_settop(lua, 1);
    if (lua_isstring(lua, 1))
        number_to_text(lua, 1);
    else if (lua_isnil(lua, 1))
        lua_pushliteral(lua, "nil");
    else if (lua_isboolean(lua, 1))
        lua_pushstring(lua, lua_toboolean(lua, 1) ? "true" : "false");
    else
        lua_pushfstring(lua, "%s: %p", luaL_typename(lua, 1), lua_topointer(lua, 1));
    return 1;
}

void push_as_text(lua_State *lua, int index) {
    lua_pushcfunction(lua, global_tostring);
    lua_pushvalue(lua, index);
    lua_call(lua, 1, 1);
}

static int global_tonumber(lua_State *lua) {
    luaL_checkany(lua, 1);
    int base = luaL_optint(lua, 2, 10);
    luaL_argcheck(lua, base >= 2 && base <= 36, 2, "base out of range");
    bool is_text = lua_type(lua, 1) == LUA_TSTRING;
    double number;
    int64_t integer;
    if (lua_type(lua, 1) == LUA_TNUMBER)
        lua_pushvalue(lua, 1);
    else if (is_text && base == 10 && number_parse(text_argument(lua, 1), &number))
        lua_pushnumber(lua, number);
    else if (is_text && str_to_int(str_trim(text_argument(lua, 1)), base, &integer))
        lua_pushnumber(lua, (double)integer);
    else
        lua_pushnil(lua);
    return 1;
}

static int global_print(lua_State *lua) {
    Buf *printed = &sandbox_of(lua)->printed;
    for (int i = 1, count = lua_gettop(lua); i <= count; i++) {
        push_as_text(lua, i);
        if (printed->len < SCRIPT_PRINT_LIMIT) {
            buf_add(printed,
                    str_slice(text_argument(lua, -1), 0, SCRIPT_PRINT_LIMIT - printed->len));
            buf_add_char(printed, i < count ? '\t' : '\n');
        }
        lua_pop(lua, 1);
    }
    return 0;
}

static int global_loadstring(lua_State *lua) {
    if (chunk_load(lua, text_argument(lua, 1), luaL_optstring(lua, 2, "=<loaded>")))
        return 1;
    lua_pushnil(lua);
    lua_insert(lua, -2);
    return 2;
}

static int global_load(lua_State *lua) {
    if (!lua_isfunction(lua, 1))
        return global_loadstring(lua);
    lua_settop(lua, 2);
    luaL_Buffer source;
    for (luaL_buffinit(lua, &source);; luaL_addvalue(&source)) {
        sandbox_check(lua);
        lua_pushvalue(lua, 1);
        lua_call(lua, 0, 1);
        if (!lua_isstring(lua, -1) || !lua_objlen(lua, -1))
            break;
    }
    lua_pop(lua, 1);
    luaL_pushresult(&source);
    lua_replace(lua, 1);
    return global_loadstring(lua);
}

/* Its upvalues are package.loaded and package.preload. */
static int global_require(lua_State *lua) {
    const char *name = luaL_checkstring(lua, 1);
    sandbox_check(lua);
    lua_getfield(lua, lua_upvalueindex(1), name);
    if (lua_toboolean(lua, -1))
        return 1;
    lua_getfield(lua, lua_upvalueindex(2), name);
    if (!lua_isfunction(lua, -1))
        return luaL_error(lua, "module %s not found: a script cannot read files", name);
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, lua_upvalueindex(1), name);
    return 1;
}

static void open_package(lua_State *lua) {
    lua_newtable(lua);
    lua_newtable(lua);
    for (const char *const *name = WORDS("_G", "table", "string", "math", "coroutine"); *name;
         name++) {
        lua_getglobal(lua, *name);
        lua_setfield(lua, -2, *name);
    }
    os_library_push(lua);
    lua_setfield(lua, -2, "os");
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -3, "loaded");
    lua_newtable(lua);
    lua_pushvalue(lua, -1);
    lua_setfield(lua, -4, "preload");
    lua_pushcclosure(lua, global_require, 2);
    lua_setglobal(lua, "require");
    lua_setglobal(lua, "package");
}

static void remove_global(lua_State *lua, const char *name) {
    lua_pushnil(lua);
    lua_setglobal(lua, name);
}

static void open_library(lua_State *lua, lua_CFunction open) {
    lua_pushcfunction(lua, open);
    lua_call(lua, 0, 1);
}

/* A chain of coroutines whose bodies are C functions would never pass the check on the stack. */
static int start_coroutine(lua_State *lua) {
    luaL_argcheck(lua, lua_isfunction(lua, 1) && !lua_iscfunction(lua, 1), 1,
                  "Lua function expected");
    lua_pushvalue(lua, lua_upvalueindex(1));
    lua_pushvalue(lua, 1);
    lua_call(lua, 1, 1);
    return 1;
}

static int os_difftime(lua_State *lua) {
    lua_pushnumber(lua, luaL_checknumber(lua, 1) - luaL_optnumber(lua, 2, 0));
    return 1;
}

static int os_clock(lua_State *lua) {
    lua_pushnumber(lua, (double)clock() / CLOCKS_PER_SEC);
    return 1;
}

static void open_wider(lua_State *lua) {
    lua_getglobal(lua, "coroutine");
    wrap_functions(lua, WORDS("create", "wrap"), start_coroutine);
    os_library_push(lua);
    set_functions(lua, (const luaL_Reg[]){{"difftime", os_difftime}, {"clock", os_clock}, {0}});
    lua_setglobal(lua, "os");
}

static void open_string_and_math(lua_State *lua) {
    open_library(lua, luaopen_string);
    string_library_adapt(lua);
    open_library(lua, luaopen_math);
    lua_pushnumber(lua, DBL_MAX);
    lua_setfield(lua, -2, "huge");
    lua_getfield(lua, -1, "fmod");
    lua_setfield(lua, -2, "mod");
    /* LuaJIT would give every run the same numbers. */
    lua_getfield(lua, -1, "randomseed");
    lua_pushnumber(lua, resource_seed());
    lua_call(lua, 1, 0);
}

void globals_open(lua_State *lua, ScriptMode mode) {
    static const luaL_Reg replaced[] = {
        {"tostring", global_tostring}, {"tonumber", global_tonumber},     {"print", global_print},
        {"load", global_load},         {"loadstring", global_loadstring}, {0},
    };
    int top = lua_gettop(lua);
    open_library(lua, luaopen_base);
    lua_pushvalue(lua, LUA_GLOBALSINDEX);
    set_functions(lua, replaced);
    /* newproxy could set a finalizer, and LuaJIT runs those where no limit is checked. */
    for (const char *const *name = WORDS("dofile", "loadfile", "gcinfo", "newproxy"); *name; name++)
        remove_global(lua, *name);
    tables_open(lua);
    open_library(lua, luaopen_table);
    table_library_adapt(lua);
    if (mode >= SCRIPT_ACTION)
        open_string_and_math(lua);
    if (mode == SCRIPT_OPEN)
        open_wider(lua);
    else
        remove_global(lua, "coroutine");
    open_package(lua);
    lua_settop(lua, top);
}
