#include "host/sharing.h"

#include "base/file.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/shell.h"
#include "host/ssh.h"

#include <glob.h>
#include <stdlib.h>
#include <sys/un.h>
#include <unistd.h>

/* ssh first binds a name with so many more characters. */
enum { SOCKET_NAME_LENGTH = 16, TEMPORARY_SUFFIX_LENGTH = 17 };

static bool user_mentions(const Route *route, const char *option) {
    for (LoginOption given = LOGIN_ARGS; given <= LOGIN_EXTRA_ARGS; given++)
        if (route->login[given].ptr && strcasestr(route->login[given].ptr, option))
            return true;
    return false;
}

static bool user_gives_flag(const Route *route, Str flag) {
    for (LoginOption given = LOGIN_ARGS; given <= LOGIN_EXTRA_ARGS; given++)
        for (Str rest = route->login[given], word; str_next_word(&rest, &word);)
            if (str_starts_with(word, flag))
                return true;
    return false;
}

/* As in Ansible, `ssh_args` replaces the options that ask for a master. A password is asked of the
 * host in each run, as the socket's name could not tell a wrong one from the right one and stay
 * secret. */
static bool is_left_to_us(const Route *route) {
    return !route->local && !route->skips_sharing && !route->login[LOGIN_ARGS].ptr &&
           !route->login[LOGIN_PASSWORD].ptr && !user_mentions(route, "ControlMaster") &&
           !user_mentions(route, "ControlPersist") && !user_mentions(route, "ControlPath") &&
           !user_gives_flag(route, S("-S"));
}

static StrList words_in(Arena *arena, Str text) {
    StrList words = {0};
    return shell_split(arena, text, false, &words, &(Error){.arena = arena}) ? words : (StrList){0};
}

/* The text of ssh's configuration files, and of those that they include. */
static void add_configuration(Buf *identity, const char *pattern, int depth) {
    enum { DEEPEST_INCLUDE = 4 };
    Arena *arena = identity->arena;
    glob_t found = {0};
    glob(pattern, GLOB_TILDE, NULL, &found);
    for (size_t i = 0; i < found.gl_pathc; i++) {
        const char *path = found.gl_pathv[i];
        Str text = file_is_regular(path) ? file_read_optional(arena, path) : S("");
        buf_add(identity, text);
        for (Str line, keyword; depth < DEEPEST_INCLUDE && str_next_line(&text, &line);) {
            if (!str_next_word(&line, &keyword) || !str_equal_folded(keyword, S("Include")))
                continue;
            StrList names = words_in(arena, line);
            for (size_t j = 0; j < names.count; j++)
                add_configuration(
                    identity,
                    path_join(arena, "~/.ssh", path_expand_home(arena, names.items[j].ptr)),
                    depth + 1);
        }
    }
    globfree(&found);
}

static const char *configuration_path(Arena *arena, const Route *route) {
    const char *path = "~/.ssh/config";
    for (LoginOption given = LOGIN_ARGS; given <= LOGIN_EXTRA_ARGS; given++) {
        StrList words = words_in(arena, route->login[given]);
        for (size_t i = 0; i < words.count; i++)
            if (str_take_prefix(&words.items[i], S("-F")))
                path = words.items[i + (!words.items[i].len && i + 1 < words.count)].ptr;
    }
    return path;
}

/* A run with another key, agent or jump host must not borrow this one's login, nor one in which
 * the host's name stands for another machine. */
static Str socket_name(Arena *arena, const Route *route) {
    Buf identity = {.arena = arena};
    for (LoginOption option = LOGIN_HOST; option < LOGIN_OPTION_COUNT; option++) {
        Str value = route->login[option];
        buf_add(&identity, option == LOGIN_PASSWORD && value.ptr ? S("given") : value);
        buf_add_char(&identity, '\0');
    }
    bool may_name_local_files =
        user_mentions(route, "-F") ||
        (route->login[LOGIN_KEY_FILE].ptr && !strchr("/~", *route->login[LOGIN_KEY_FILE].ptr));
    buf_format(&identity, "%d %s ", route->check_host_key,
               may_name_local_files ? path_absolute(arena, ".") : "");
    buf_add(&identity, str_from(getenv("SSH_AUTH_SOCK")));
    add_configuration(&identity, configuration_path(arena, route), 0);
    return str_slice(hash_text(arena, HASH_SHA256, buf_str(&identity)), 0, SOCKET_NAME_LENGTH);
}

static const char *socket_folder(Arena *arena, const Route *route) {
    const char *folder = route->login[LOGIN_CONTROL_FOLDER].ptr;
    return folder ? path_absolute(arena, path_expand(arena, folder)) : NULL;
}

static Str socket_path(Arena *arena, const Route *route, const char *folder) {
    Str given = route->login[LOGIN_CONTROL_PATH];
    if (!given.ptr)
        return str_format(arena, "%s/%.*s", folder, STR_ARG(socket_name(arena, route)));
    return str_replace(arena, str_replace(arena, given, S("%%"), S("%")), S("%(directory)s"),
                       str_from(folder));
}

/* Whoever else can write there could pose as a master. */
static bool can_hold_socket(Arena *arena, const char *folder, Str path) {
    return path.len + TEMPORARY_SUFFIX_LENGTH < sizeof((struct sockaddr_un){0}.sun_path) &&
           !str_has_byte(str_from(folder), '%') &&
           folder_make(folder, 0700, &(Error){.arena = arena}) && access(folder, W_OK) == 0 &&
           !folder_is_world_writable(folder);
}

bool sharing_add_options(Arena *arena, const Route *route, Argv *words, Error *err) {
    const char *folder = socket_folder(arena, route);
    bool is_ours = is_left_to_us(route);
    if (!folder || !(is_ours || (user_mentions(route, "ControlPersist") &&
                                 !user_mentions(route, "ControlPath"))))
        return true;
    Str path = socket_path(arena, route, folder);
    if (is_ours && !can_hold_socket(arena, folder, path))
        return true;
    if (is_ours)
        argv_add(words, "-o", "ControlMaster=auto", "-o", "ControlPersist=60s");
    argv_add(words, "-o", ssh_text_option(arena, "ControlPath", path));
    return is_ours || folder_make(folder, 0700, err);
}

bool sharing_has_master(const Route *route) {
    SCRATCH(scratch);
    const char *folder = socket_folder(scratch, route);
    return folder && file_exists(socket_path(scratch, route, folder).ptr);
}

bool sharing_has_failed(const Route *route, Str message) {
    /* The message also holds the server's banner and the host's name. */
    return is_left_to_us(route) &&
           str_contains_any(message, WORDS("unix_listener", "mux_client", "muxclient", "muxserver",
                                           "ControlPath", "ControlSocket", "Control socket"));
}
