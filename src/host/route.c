#include "host/route.h"

#include "base/builtin.h"
#include "value/convert.h"

#define SSH_SETTING(id, variable, key, ...)                                                        \
    SETTING(id) = {.name = #id,                                                                    \
                   .plugin = "connection.ssh",                                                     \
                   .env = WORDS(variable),                                                         \
                   .ini = WORDS("ssh_connection." key),                                            \
                   __VA_ARGS__}

SETTING(transport) = {.name = "DEFAULT_TRANSPORT",
                      .env = WORDS("ANSIBLE_TRANSPORT"),
                      .ini = WORDS("defaults.transport"),
                      .fallback = "ssh",
                      .summary = "How hosts are reached: ssh or local."};
SETTING(remote_user) = {.name = "DEFAULT_REMOTE_USER",
                        .env = WORDS("ANSIBLE_REMOTE_USER", "MUSTER_SSH_USER"),
                        .key = "ssh_user",
                        .ini = WORDS("defaults.remote_user"),
                        .summary = "The user to log in as."};
SETTING(remote_port) = {.name = "DEFAULT_REMOTE_PORT",
                        .type = SETTING_INT,
                        .env = WORDS("ANSIBLE_REMOTE_PORT", "MUSTER_SSH_PORT"),
                        .key = "ssh_port",
                        .ini = WORDS("defaults.remote_port"),
                        .summary = "The port of the hosts' SSH servers."};
SETTING(key_file) = {.name = "DEFAULT_PRIVATE_KEY_FILE",
                     .type = SETTING_PATH,
                     .env = WORDS("ANSIBLE_PRIVATE_KEY_FILE", "MUSTER_SSH_KEY_PATH"),
                     .key = "ssh_key_path",
                     .ini = WORDS("defaults.private_key_file"),
                     .summary = "The SSH key to log in with."};
SETTING(general_timeout) = {.name = "DEFAULT_TIMEOUT",
                            .type = SETTING_SECONDS,
                            .env = WORDS("ANSIBLE_TIMEOUT", "MUSTER_TIMEOUT"),
                            .key = "timeout",
                            .ini = WORDS("defaults.timeout"),
                            .fallback = "10",
                            .summary = "Seconds that connecting may take."};
SETTING(general_key_checking) = {.name = "HOST_KEY_CHECKING",
                                 .type = SETTING_BOOL,
                                 .env = WORDS("ANSIBLE_HOST_KEY_CHECKING"),
                                 .ini = WORDS("defaults.host_key_checking"),
                                 .fallback = "True",
                                 .summary = "Whether a host's key must be known."};
SETTING(shell) = {.name = "DEFAULT_EXECUTABLE",
                  .env = WORDS("ANSIBLE_EXECUTABLE"),
                  .ini = WORDS("defaults.executable"),
                  .fallback = "/bin/sh",
                  .summary = "The POSIX shell that starts the agent on a host."};
SETTING(remote_tmp) = {.name = "remote_tmp",
                       .plugin = "shell.sh",
                       .env = WORDS("ANSIBLE_REMOTE_TEMP", "ANSIBLE_REMOTE_TMP"),
                       .ini = WORDS("defaults.remote_tmp"),
                       .fallback = "~/.ansible/tmp",
                       .summary = "Where a host keeps the agent and temporary files."};
SETTING(system_tmpdirs) = {.name = "system_tmpdirs",
                           .plugin = "shell.sh",
                           .type = SETTING_LIST,
                           .env = WORDS("ANSIBLE_SYSTEM_TMPDIRS"),
                           .ini = WORDS("defaults.system_tmpdirs"),
                           .fallback = "/var/tmp,/tmp",
                           .summary = "The folders to try when remote_tmp cannot be used."};
SETTING(async_dir) = {.name = "async_dir",
                      .plugin = "shell.sh",
                      .env = WORDS("ANSIBLE_ASYNC_DIR"),
                      .ini = WORDS("defaults.async_dir"),
                      .fallback = "~/.ansible_async",
                      .summary = "Where a host keeps the results of async jobs."};
SETTING(retries) = {.name = "reconnection_retries",
                    .plugin = "connection.ssh",
                    .type = SETTING_INT,
                    .env = WORDS("ANSIBLE_SSH_RETRIES"),
                    .ini = WORDS("connection.retries", "ssh_connection.retries"),
                    .fallback = "0",
                    .summary = "How often a failed login is tried again."};
SSH_SETTING(ssh_executable, "ANSIBLE_SSH_EXECUTABLE", "ssh_executable", .fallback = "ssh",
            .summary = "The ssh program.");
SSH_SETTING(ssh_args, "ANSIBLE_SSH_ARGS", "ssh_args", .summary = "The first options for ssh.");
SSH_SETTING(ssh_common_args, "ANSIBLE_SSH_COMMON_ARGS", "ssh_common_args",
            .summary = "More options for ssh.");
SSH_SETTING(ssh_extra_args, "ANSIBLE_SSH_EXTRA_ARGS", "ssh_extra_args",
            .summary = "The last options for ssh.");
SSH_SETTING(control_path, "ANSIBLE_SSH_CONTROL_PATH", "control_path",
            .summary = "The socket by which runs share a login.");
SSH_SETTING(control_path_dir, "ANSIBLE_SSH_CONTROL_PATH_DIR", "control_path_dir",
            .fallback = "~/.ansible/cp", .summary = "The folder of those sockets.");
SSH_SETTING(pkcs11_provider, "ANSIBLE_PKCS11_PROVIDER", "pkcs11_provider",
            .summary = "The library of a smart card to log in with; the password is its PIN.");
SSH_SETTING(sshpass_prompt, "ANSIBLE_SSHPASS_PROMPT", "sshpass_prompt",
            .summary = "Text by which ssh's request for the password is recognised.");
SSH_SETTING(host_key_checking, "ANSIBLE_SSH_HOST_KEY_CHECKING", "host_key_checking",
            .type = SETTING_BOOL, .fallback = "True", .summary = "Overrides HOST_KEY_CHECKING.");
SSH_SETTING(timeout, "ANSIBLE_SSH_TIMEOUT", "timeout", .type = SETTING_INT, .fallback = "10",
            .summary = "Overrides DEFAULT_TIMEOUT.");
SSH_SETTING(use_tty, "ANSIBLE_SSH_USETTY", "usetty", .type = SETTING_BOOL, .fallback = "True",
            .summary = "Whether `raw` commands get a terminal.");
SSH_SETTING(verbosity, "ANSIBLE_SSH_VERBOSITY", "verbosity", .type = SETTING_INT, .fallback = "0",
            .summary = "How many times ssh is given -v.");

bool transport_find(Str name, bool *is_local, Error *err) {
    name = builtin_name(name);
    *is_local = str_is(name, "local");
    return *is_local || str_is_one_of(name, WORDS("ssh", "smart")) ||
           fail(err,
                "the connection plugin '%s' was not found; muster has ssh and local, and runs "
                "no connection plugins in Python, as its agent does their work",
                name.ptr);
}

static bool resolve_transport(Templar *templar, const RouteKeywords *keywords, Route *route,
                              Error *err) {
    Option option = {WORDS("ansible_connection"), keywords->connection, &transport};
    const Value *value;
    if (!option_value(templar, option, &value, err))
        return false;
    return transport_find(value_to_str(templar->arena, value), &route->local, err) ||
           fail_located(err, value_pos(value));
}

static bool resolve_login(Templar *templar, const RouteKeywords *keywords, Route *route,
                          Error *err) {
    const Option options[LOGIN_OPTION_COUNT] = {
        [LOGIN_SHELL] = {WORDS("ansible_shell_executable"), NULL, &shell},
        [LOGIN_REMOTE_TMP] = {WORDS("ansible_remote_tmp"), NULL, &remote_tmp},
        [LOGIN_HOST] = {WORDS("goherence_host", "ansible_host", "ansible_ssh_host")},
        [LOGIN_PORT] = {WORDS("goherence_port", "ansible_port", "ansible_ssh_port"), keywords->port,
                        &remote_port},
        [LOGIN_USER] = {WORDS("goherence_user", "ansible_user", "ansible_ssh_user"),
                        keywords->remote_user, &remote_user},
        [LOGIN_PASSWORD] = {WORDS("ansible_password", "ansible_ssh_pass", "ansible_ssh_password"),
                            keywords->password},
        [LOGIN_PASSWORD_PROMPT] = {WORDS("ansible_sshpass_prompt"), NULL, &sshpass_prompt},
        [LOGIN_KEY_FILE] = {WORDS("ansible_private_key_file", "ansible_ssh_private_key_file"),
                            keywords->private_key, &key_file},
        [LOGIN_PKCS11_PROVIDER] = {WORDS("ansible_ssh_pkcs11_provider"), NULL, &pkcs11_provider},
        [LOGIN_EXECUTABLE] = {WORDS("ansible_ssh_executable"), NULL, &ssh_executable},
        [LOGIN_ARGS] = {WORDS("ansible_ssh_args"), NULL, &ssh_args},
        [LOGIN_COMMON_ARGS] = {WORDS("ansible_ssh_common_args"), keywords->ssh_common_args,
                               &ssh_common_args},
        [LOGIN_EXTRA_ARGS] = {WORDS("ansible_ssh_extra_args"), keywords->ssh_extra_args,
                              &ssh_extra_args},
        [LOGIN_CONTROL_PATH] = {WORDS("ansible_control_path"), NULL, &control_path},
        [LOGIN_CONTROL_FOLDER] = {WORDS("ansible_control_path_dir"), NULL, &control_path_dir},
    };
    for (size_t i = 0; i < (route->local ? LOGIN_HOST : LOGIN_OPTION_COUNT); i++)
        if (!option_text(templar, options[i], &route->login[i], err))
            return false;
    if (!route->login[LOGIN_SHELL].ptr)
        route->login[LOGIN_SHELL] = str_from(shell.fallback);
    return true;
}

static bool resolve_ssh(Templar *templar, const RouteKeywords *keywords, Route *route, Error *err) {
    Option checking = {WORDS("ansible_host_key_checking", "ansible_ssh_host_key_checking"), NULL,
                       &host_key_checking, &general_key_checking};
    Option waiting = {WORDS("ansible_ssh_timeout"), keywords->timeout, &timeout, &general_timeout};
    Option terminal = {WORDS("ansible_ssh_use_tty"), NULL, &use_tty};
    Option retrying = {WORDS("ansible_ssh_retries"), NULL, &retries};
    Option chatter = {WORDS("ansible_ssh_verbosity"), NULL, &verbosity};
    Str key;
    return option_flag(templar, checking, &route->check_host_key, err) &&
           option_flag(templar, terminal, &route->use_terminal, err) &&
           option_count(templar, waiting, &route->timeout, err) &&
           option_count(templar, retrying, &route->retries, err) &&
           option_count(templar, chatter, &route->verbosity, err) &&
           option_text(templar, (Option){WORDS("ansible_private_key", "ansible_ssh_private_key")},
                       &key, err) &&
           (!key.ptr || fail(err, "ansible_private_key is not supported; add the key to your "
                                  "ssh-agent, or name its file in ansible_private_key_file"));
}

bool route_resolve(Templar *templar, Str host_name, const RouteKeywords *keywords,
                   const Route **out, Error *err) {
    Route *route = arena_one(templar->arena, Route);
    route->timeout = config_int(&general_timeout);
    Option jobs = {WORDS("ansible_async_dir"), NULL, &async_dir};
    Option patience = {WORDS("ansible_local_become_success_timeout")};
    if (!resolve_transport(templar, keywords, route, err) ||
        !resolve_login(templar, keywords, route, err) ||
        !(route->local ? option_count(templar, patience, &route->timeout, err)
                       : resolve_ssh(templar, keywords, route, err)) ||
        !option_text(templar, jobs, &route->async_folder, err) ||
        !become_resolve(templar, keywords, route, err))
        return false;
    if (!route->login[LOGIN_HOST].ptr)
        route->login[LOGIN_HOST] = str_copy(templar->arena, host_name);
    *out = route;
    return true;
}

Str route_address(const Route *route) {
    return route->login[LOGIN_HOST];
}

bool route_is_local(const Route *route) {
    return route->local;
}

Str route_user(const Route *route) {
    return route->login[LOGIN_USER];
}

Str route_become_user(const Route *route) {
    return route->become.method ? route->become.user : (Str){0};
}

const Route *route_as_login(Arena *arena, const Route *route) {
    Route *plain = arena_one(arena, Route);
    *plain = *route;
    plain->become = (Become){0};
    return plain;
}

const Route *route_to_controller(Arena *arena, const Route *route) {
    Route *local = arena_one(arena, Route);
    *local = (Route){.local = true, .timeout = route->timeout, .async_folder = route->async_folder};
    local->login[LOGIN_HOST] = S("localhost");
    local->login[LOGIN_SHELL] = str_from(shell.fallback);
    local->login[LOGIN_REMOTE_TMP] = value_text(config_value(&remote_tmp));
    return local;
}

const Value *route_temporary_folders(Arena *arena, const Route *route) {
    Value *folders = list_new(arena);
    if (route->login[LOGIN_REMOTE_TMP].ptr)
        list_push(arena, folders, value_borrow(arena, route->login[LOGIN_REMOTE_TMP]));
    list_extend(arena, folders, config_value(&system_tmpdirs));
    list_push(arena, folders, value_borrow(arena, S("$XDG_RUNTIME_DIR")));
    list_push(arena, folders, value_borrow(arena, S("/dev/shm")));
    return folders;
}

bool route_equal(const Route *first, const Route *second) {
    for (size_t i = 0; i < LOGIN_OPTION_COUNT; i++)
        if (!str_equal(first->login[i], second->login[i]))
            return false;
    return first->local == second->local && first->check_host_key == second->check_host_key &&
           become_equal(&first->become, &second->become);
}

const Route *route_copy(Arena *arena, const Route *route) {
    Route *copy = arena_one(arena, Route);
    *copy = *route;
    for (size_t i = 0; i < LOGIN_OPTION_COUNT; i++)
        if (route->login[i].ptr)
            copy->login[i] = str_copy(arena, route->login[i]);
    copy->async_folder = str_copy(arena, route->async_folder);
    copy->become = become_copy(arena, &route->become);
    return copy;
}
