/* The limits on a script's time, memory and stack. */
#include "resource/lua/sandbox.h"

#include "base/clock.h"

#include <luajit-2.1/luajit.h>

enum { INSTRUCTIONS_PER_CHECK = 100, STACK_LIMIT = 1 << 20 };

/* The limit is on processor time, so that a busy machine fails no script. That clock costs a system
 * call, and the cheapest one there is says when it is worth reading. */
static bool is_out_of_time(Sandbox *sandbox) {
    double now = coarse_seconds();
    if (now < sandbox->earliest_end)
        return false;
    double left = sandbox->processor_deadline - processor_seconds();
    sandbox->earliest_end = now + left;
    return left <= 0;
}

static _Noreturn void stop(Sandbox *sandbox, const char *reason) {
    sandbox->stop_reason = reason;
    longjmp(sandbox->escape, 1);
}

static void expect_bytes(Sandbox *sandbox, double bytes) {
    if ((double)sandbox->bytes + bytes > SCRIPT_MEMORY_LIMIT)
        stop(sandbox, str_format(sandbox->scratch, "not enough memory: a script may use %d MiB",
                                 SCRIPT_MEMORY_LIMIT >> 20)
                          .ptr);
}

Sandbox *sandbox_of(lua_State *lua) {
    void *sandbox;
    lua_getallocf(lua, &sandbox);
    return sandbox;
}

void sandbox_expect_bytes(lua_State *lua, double bytes) {
    expect_bytes(sandbox_of(lua), bytes);
}

void sandbox_check(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    if (is_out_of_time(sandbox))
        stop(sandbox, str_format(sandbox->scratch,
                                 "context deadline exceeded: a script's time limit is %d second",
                                 SCRIPT_SECONDS_LIMIT)
                          .ptr);
    if (sandbox->stack_start - (uintptr_t)__builtin_frame_address(0) > STACK_LIMIT)
        stop(sandbox, "stack overflow");
}

Buf sandbox_buffer(lua_State *lua) {
    Sandbox *sandbox = sandbox_of(lua);
    arena_reset(sandbox->temporary);
    return (Buf){.arena = sandbox->temporary};
}

static void watch(lua_State *lua, lua_Debug *event) {
    if (event->event == LUA_HOOKLINE)
        sandbox_of(lua)->line = event->currentline;
    sandbox_check(lua);
}

/* Every block is on a list, so that all can be freed whatever state Lua was left in. */
static void *allocate(void *context, void *memory, size_t old_size, size_t size) {
    Sandbox *sandbox = context;
    Block *old = memory ? (Block *)memory - 1 : NULL;
    size_t had = old ? old->size : 0, wanted = size ? size + sizeof(Block) : 0;
    if (size > old_size)
        expect_bytes(sandbox, (double)(wanted - had));
    Block links = old ? *old : (Block){&sandbox->blocks, sandbox->blocks.next};
    Block *block = sandbox->allocate(sandbox->heap, old, had, wanted);
    if (wanted && !block)
        stop(sandbox, "not enough memory");
    sandbox->bytes += wanted - had;
    links.previous->next = wanted ? block : links.next;
    links.next->previous = wanted ? block : links.previous;
    if (!wanted)
        return NULL;
    *block = (Block){links.previous, links.next, wanted};
    return block + 1;
}

static Str error_text(Arena *arena, lua_State *lua) {
    if (!lua_isstring(lua, -1))
        return str_format(arena, "error was called with a %s value", luaL_typename(lua, -1));
    enum { MESSAGE_LIMIT = 16 << 10 };
    return str_copy(arena, str_slice(text_argument(lua, -1), 0, MESSAGE_LIMIT));
}

static bool run_until_stopped(Sandbox *sandbox, lua_CFunction body, void *context, Str *message) {
    if (setjmp(sandbox->escape))
        return false;
    lua_State *lua = lua_newstate(allocate, sandbox);
    if (!lua)
        stop(sandbox, "cannot start Lua");
    luaJIT_setmode(lua, 0, LUAJIT_MODE_ENGINE | LUAJIT_MODE_OFF);
    lua_sethook(lua, watch, LUA_MASKLINE | LUA_MASKCOUNT, INSTRUCTIONS_PER_CHECK);
    if (lua_cpcall(lua, body, context) == 0)
        return true;
    *message = error_text(sandbox->arena, lua);
    return false;
}

bool sandbox_run(Sandbox *sandbox, lua_CFunction body, void *context, Str *message) {
    /* This idle state lends its allocator: on arm64, malloc's addresses are too wide for LuaJIT. */
    lua_State *lender = luaL_newstate();
    *message = S("cannot start Lua");
    if (!lender)
        return false;
    sandbox->allocate = lua_getallocf(lender, &sandbox->heap);
    sandbox->blocks = (Block){&sandbox->blocks, &sandbox->blocks};
    sandbox->processor_deadline = processor_seconds() + SCRIPT_SECONDS_LIMIT;
    sandbox->stack_start = (uintptr_t)__builtin_frame_address(0);
    bool finished = run_until_stopped(sandbox, body, context, message);
    while (sandbox->blocks.next != &sandbox->blocks)
        allocate(sandbox, sandbox->blocks.next + 1, 0, 0);
    lua_close(lender);
    if (sandbox->stop_reason)
        *message = sandbox->line ? str_format(sandbox->arena, "<string>:%d: %s", sandbox->line,
                                              sandbox->stop_reason)
                                 : str_copy(sandbox->arena, str_from(sandbox->stop_reason));
    return finished;
}
