#include "host/ssh.h"

#include "base/argv.h"
#include "base/file.h"
#include "base/path.h"
#include "host/image.h"
#include "host/sharing.h"

#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <unistd.h>

enum { MOST_VERBOSE = 3 };

typedef struct {
    Arena *arena;
    Argv argv, env;
} Command;

static void add_option(Command *command, const char *option) {
    argv_add(&command->argv, "-o", option);
}

const char *ssh_text_option(Arena *arena, const char *name, Str value) {
    value = str_replace(arena, str_replace(arena, value, S("\\"), S("\\\\")), S("\""), S("\\\""));
    return str_format(arena, "%s=\"%s\"", name, value.ptr).ptr;
}

static void add_text_option(Command *command, const char *name, Str value) {
    add_option(command, ssh_text_option(command->arena, name, value));
}

static bool add_users_words(Command *command, const char *name, Str text, Error *err) {
    return argv_add_split(&command->argv, text.ptr, err) ||
           fail_context(err, "cannot read %s", name);
}

static void add_login(Command *command, const Route *route) {
    Arena *arena = command->arena;
    const Str *login = route->login;
    if (!route->check_host_key)
        add_option(command, "StrictHostKeyChecking=no");
    if (login[LOGIN_PORT].ptr)
        add_option(command, str_format(arena, "Port=%s", login[LOGIN_PORT].ptr).ptr);
    if (login[LOGIN_KEY_FILE].ptr)
        add_text_option(command, "IdentityFile",
                        str_from(path_expand_home(arena, login[LOGIN_KEY_FILE].ptr)));
    if (login[LOGIN_PKCS11_PROVIDER].ptr)
        add_text_option(command, "PKCS11Provider", login[LOGIN_PKCS11_PROVIDER]);
    if (login[LOGIN_PASSWORD].ptr)
        add_option(command, ASKPASS_OPTION);
    if (!login[LOGIN_PASSWORD].ptr || login[LOGIN_PKCS11_PROVIDER].ptr) {
        add_option(command, "KbdInteractiveAuthentication=no");
        add_option(command, "PasswordAuthentication=no");
    }
    argv_add_option(&command->argv, "-l", login[LOGIN_USER].ptr);
    add_option(command, str_format(arena, "ConnectTimeout=%lld", (long long)route->timeout).ptr);
}

/* ssh keeps the first value that it gets for an option, so the order is one of precedence. */
static bool add_arguments(Command *command, const Route *route, Error *err) {
    const Str *login = route->login;
    const char *program = login[LOGIN_EXECUTABLE].ptr ? login[LOGIN_EXECUTABLE].ptr : "ssh";
    argv_add(&command->argv, path_expand_home(command->arena, program));
    for (int64_t i = 0; i < MIN(route->verbosity, MOST_VERBOSE); i++)
        argv_add(&command->argv, "-v");
    if (!add_users_words(command, "ssh_args", login[LOGIN_ARGS], err))
        return false;
    add_login(command, route);
    if (!add_users_words(command, "ssh_common_args", login[LOGIN_COMMON_ARGS], err) ||
        !add_users_words(command, "ssh_extra_args", login[LOGIN_EXTRA_ARGS], err))
        return false;
    /* Without this, a host that loses power would be waited for without end. */
    add_option(command, "ServerAliveInterval=30");
    add_option(command, "EscapeChar=none");
    return sharing_add_options(command->arena, route, &command->argv, err);
}

static void set(Command *command, const char *name, const char *value) {
    argv_add(&command->env, str_format(command->arena, "%s=%s", name, value).ptr);
}

static void release_pipe(void *ends) {
    pipe_close(ends);
}

/* The password waits in a pipe of this process, which the agent opens through /proc. */
static bool offer_password(Command *command, const Route *route, const char *agent, Error *err) {
    Arena *arena = command->arena;
    const Str *login = route->login;
    if (login[LOGIN_PASSWORD].len > PIPE_BUF)
        return fail(err, "the password is longer than %d bytes", PIPE_BUF);
    Pipe *ends = arena_one(arena, Pipe);
    if (!pipe_open(ends, err))
        return false;
    arena_defer(arena, release_pipe, ends);
    if (!fd_write_all(ends->write, login[LOGIN_PASSWORD], "the password", err))
        return false;
    fd_close(&ends->write);
    set(command, ASKPASS_PIPE,
        str_format(arena, "%s/%d", path_parent(arena, agent), ends->read).ptr);
    const char *usual = login[LOGIN_PKCS11_PROVIDER].ptr ? "Enter PIN for " : "assword";
    set(command, ASKPASS_PROMPT,
        login[LOGIN_PASSWORD_PROMPT].ptr ? login[LOGIN_PASSWORD_PROMPT].ptr : usual);
    return true;
}

static bool has_terminal(void) {
    SCOPED(fd_close) int terminal = open("/dev/tty", O_RDWR | O_CLOEXEC | O_NOCTTY);
    return terminal >= 0;
}

static bool arrange_questions(Command *command, const Route *route, Error *err) {
    bool has_password = route->login[LOGIN_PASSWORD].ptr;
    if (!has_password && (getenv("SSH_ASKPASS_REQUIRE") || !has_terminal()))
        return true;
    const char *agent;
    if (!agent_local_path(&agent, err))
        return false;
    set(command, "SSH_ASKPASS", agent);
    set(command, "SSH_ASKPASS_REQUIRE", "force");
    if (has_password)
        return offer_password(command, route, agent, err);
    set(command, ASKPASS_PIPE, "");
    return true;
}

bool ssh_words(Arena *arena, const Route *route, Argv *words, Argv *env, Error *err) {
    Command command = {arena, argv_new(arena, NULL), argv_new(arena, NULL)};
    if (!add_arguments(&command, route, err) || (env && !arrange_questions(&command, route, err)))
        return false;
    /* ssh would take it for an option. */
    if (str_starts_with(route_address(route), S("-")))
        return fail_as(err, ERROR_UNREACHABLE, (Pos){0}, "a host's address cannot start with '-'");
    *words = command.argv;
    if (env)
        *env = command.env;
    return true;
}

bool ssh_start(Arena *arena, const Route *route, const char *option, Str remote_command, Peer *peer,
               Error *err) {
    Argv words, env;
    if (!ssh_words(arena, route, &words, &env, err))
        return false;
    argv_add(&words, option, route_address(route).ptr, remote_command.ptr);
    return peer_start(peer, &(Program){.argv = words.items, .env = env.items}, TERMINAL_OURS, err);
}

void ssh_stop_master(const Route *route) {
    SCRATCH(scratch);
    SCOPED(peer_close) Peer peer = PEER_NONE;
    if (ssh_start(scratch, route, "-Ostop", (Str){0}, &peer, &(Error){.arena = scratch}))
        peer_finish(&peer, (double)route->timeout);
}

Str route_describe(Arena *arena, const Route *route) {
    const char *address = route_address(route).ptr;
    if (route->local)
        return str_format(arena, "<%s> ESTABLISH LOCAL CONNECTION", address);
    Command command = {.arena = arena, .argv = argv_new(arena, NULL)};
    Error err = {.arena = arena};
    if (!add_arguments(&command, route, &err))
        return err.message;
    argv_add(&command.argv, address);
    return str_format(arena, "<%s> SSH: EXEC %s", address, argv_show(&command.argv).ptr);
}
