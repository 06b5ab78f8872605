/* The script passes through the user's login shell, which may be csh or fish, so it has no
 * newline, backslash or exclamation mark. It starts no process when the agent is cached. */
#include "host/bootstrap.h"

#include "base/shell.h"
#include "host/image.h"
#include "wire/greeting.h"

#include <ctype.h>

/* A home that is not ours, as after `sudo` without -H, must not get our files. */
static const char prologue[] = "k=" GREETING_MARK " w=$PWD h=$HOME; [ -O \"$h\" ] || h=/dev/null; "
                               "{ read m </proc/sys/kernel/arch; } 2>/dev/null || m=$(uname -m); ";

/* Checking after entering leaves another user no moment in which to swap the folder. */
static const char enter[] = "enter() { [ -n \"$1\" ] && cd -P \"$1/muster-$u\" && [ -O . ] && "
                            "[ \"${PWD##*/}\" = \"muster-$u\" ]; } 2>/dev/null; ";

static const char run_cached[] = "for d do enter \"$d\" && [ -O $a ] && [ -x $a ] && [ -s $a ] && "
                                 "echo $k cached && exec ./$a $r \"$w\"; done; ";

/* The agent comes in pieces, as what sshd holds back costs it time by the square of its size. */
static const char take[] =
    "take() { while [ $n -gt 0 ]; do c=$((n<655360?n:655360)); echo $k more $c >&3; "
    "head -c $c; n=$((n-c)); done; }; ";

/* Running the empty file shows that the folder is not noexec. The second `cat` swallows the rest
 * of an upload that did not fit. The agent checks its own hash before it takes its name. The
 * trap lets the shell live to clean up when the connection has gone. */
static const char receive[] =
    "trap : PIPE; t=$a.$$; for d do [ -n \"$d\" ] && (umask 77; mkdir -p -- \"$d/muster-$u\") "
    "2>/dev/null && "
    "enter \"$d\" || continue; "
    "if (umask 77; { [ -e $t ] && rm -f $t; true >$t; } && chmod 700 $t && ./$t </dev/null) "
    "2>/dev/null; then "
    "echo $k missing $m; { take | { cat >$t || { cat >/dev/null; false; }; }; } 3>&1 && "
    "[ $(wc -c <$t) -eq $n ] && exec ./$t $r \"$w\" $a; fi; rm -f $t; done; "
    "echo $k refused none of these folders can hold and run a program: \"$@\". "
    "Set ansible_remote_tmp to one that can.; exit 1";

static void add_machines(Buf *script) {
    buf_add_c(script, "case $m in ");
    for (const AgentImage *image = agent_images; image->machine; image++)
        buf_format(script, "%s) a=" AGENT_PREFIX "%.*s n=%td;; ", image->machine, AGENT_HASH_DIGITS,
                   image->hash, image->end - image->start);
    buf_add_c(script, "*) echo $k refused this muster has no agent for $m; exit 1;; esac; ");
}

static size_t name_length(const char *text) {
    size_t length = 0;
    while (isalnum((unsigned char)text[length]) || text[length] == '_')
        length++;
    return length;
}

/* The shell expands a leading "~" and each $NAME or ${NAME}, and nothing else. */
static void add_folder(Buf *script, const char *path) {
    buf_add_char(script, ' ');
    size_t user = path[0] == '~' ? 1 + name_length(path + 1) : 0;
    if (user && (path[user] == '/' || !path[user])) {
        buf_add(script, user == 1 ? S("\"$h\"") : (Str){path, user + (path[user] == '/')});
        path += user + (user > 1 && path[user]);
    } else if (path[0] != '/' && path[0] != '$') {
        buf_add_c(script, "\"$w\"/");
    }
    while (*path) {
        bool braced = path[0] == '$' && path[1] == '{';
        size_t name = path[0] == '$' ? name_length(path + 1 + braced) : 0;
        size_t length = 1 + name + (braced ? 2 : 0);
        if (name && (!braced || path[length - 1] == '}')) {
            buf_format(script, "\"%.*s\"", (int)length, path);
        } else {
            length = 1 + strcspn(path + 1, "$");
            buf_add(script, shell_quote(script->arena, (Str){path, length}));
        }
        path += length;
    }
}

/* `user` is a shell word. */
static Str write_script(Arena *arena, const Route *route, const char *role, Str user, bool afresh) {
    Buf script = {.arena = arena};
    buf_format(&script, "r=%s u=%s %s", role, user.ptr, prologue);
    add_machines(&script);
    buf_add_c(&script, "set --");
    const Value *folders = route_temporary_folders(arena, route);
    for (size_t i = 0; i < list_count(folders); i++)
        add_folder(&script, folders->items[i]->text.ptr);
    buf_format(&script, "; %s%s%s%s", enter, afresh ? "" : run_cached, take, receive);
    return buf_str(&script);
}

Str bootstrap_login(Arena *arena, const Route *route, bool afresh) {
    Str script = write_script(arena, route, "hub", S("${LOGNAME:-$(id -u)}"), afresh);
    return str_format(arena, "exec %s -c %s", shell_quote(arena, route->login[LOGIN_SHELL]).ptr,
                      shell_quote(arena, script).ptr);
}

/* Root can run the hub's own file. Others get the script on their input, because `sudo -i` would
 * expand its variables if it were an argument. */
bool bootstrap_worker(Arena *arena, const Route *route, const char *hub_path, const Value **out,
                      Error *err) {
    const Become *become = &route->become;
    *out = &value_null;
    if (!become->method)
        return true;
    const char *hub = shell_quote(arena, str_from(hub_path)).ptr;
    Str command =
        str_format(arena, "test -x %s && exec %s worker; echo " GREETING_MARK " script; exec %s -s",
                   hub, hub, shell_quote(arena, route->login[LOGIN_SHELL]).ptr);
    StrList words;
    if (!become_command(arena, route, command, &words, err))
        return false;
    Str user = shell_quote(arena, str_replace(arena, become->user, S("/"), S("_")));
    Str script = write_script(arena, route, "worker", user, false);

    Value *spec = map_new(arena);
    map_set(arena, spec, "argv", list_of_strings(arena, words));
    map_set(arena, spec, "method", value_c_string(arena, become->method));
    map_set(arena, spec, "password", value_c_string(arena, become->password.ptr));
    map_set(arena, spec, "script", value_format(arena, "%s\n", script.ptr));
    map_set(arena, spec, "timeout", value_int(arena, become_timeout(route)));
    /* doas reads a password only from a terminal, and does not say so. */
    map_set(arena, spec, "terminal",
            value_bool(become->password.ptr && strcmp(become->method, "doas") == 0));
    *out = spec;
    return true;
}
