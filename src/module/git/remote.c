#include "module/git/remote.h"

#include "base/encoding.h"
#include "base/shell.h"
#include "http/url.h"

#include <stdlib.h>

Argv git_environment(Arena *arena) {
    return argv_new(arena, "LC_ALL=C", "GIT_TERMINAL_PROMPT=0", "GIT_OPTIONAL_LOCKS=0");
}

const char *git_ssh_setting(Arena *arena, const char *options, const char *key_file) {
    const char *line = getenv("GIT_SSH_COMMAND"), *program = getenv("GIT_SSH");
    Buf setting = {.arena = arena};
    buf_format(&setting, "GIT_SSH_COMMAND=%s %s -o BatchMode=yes",
               line ? line : shell_quote(arena, str_from(program ? program : "ssh")).ptr,
               options ? options : "");
    if (key_file)
        buf_format(&setting, " -o IdentitiesOnly=yes -i %s",
                   shell_quote(arena, str_from(key_file)).ptr);
    return buf_str(&setting).ptr;
}

static Str plain_url(const char *url) {
    Str text = str_from(url);
    str_take_prefix(&text, S("file://"));
    str_take_suffix(&text, S("/"));
    str_take_suffix(&text, S("/.git"));
    return text;
}

bool git_same_url(const char *first, const char *second) {
    return str_equal(plain_url(first), plain_url(second));
}

GitMeanings git_meanings(Arena *arena, const char *name, const char *whole_reference) {
    return (GitMeanings){{str_format(arena, "refs/heads/%s", name).ptr,
                          str_format(arena, "refs/tags/%s^{}", name).ptr,
                          str_format(arena, "refs/tags/%s", name).ptr, whole_reference}};
}

const char *git_listed_commit(Arena *arena, const GitMeanings *meanings, Str listing,
                              VersionKind *kind) {
    static const VersionKind kinds[] = {VERSION_BRANCH, VERSION_TAG, VERSION_TAG, VERSION_COMMIT};
    for (size_t i = 0; i < COUNT_OF(kinds); i++) {
        *kind = kinds[i];
        for (Str rest = listing, line, commit, name; str_next_line(&rest, &line);)
            if (str_cut(line, S("\t"), &commit, &name) && str_is(name, meanings->references[i]))
                return str_to_c(arena, commit);
    }
    return NULL;
}

static Str decoded(Arena *arena, Str text) {
    Buf out = {.arena = arena};
    percent_decode(&out, text);
    return text.ptr ? buf_str(&out) : text;
}

GitLogin git_login_in(Arena *arena, const char *url) {
    UrlParts parts = split_url(url);
    Str login = str_slice(str_from(url), parts.scheme.len, (size_t)(parts.host.ptr - url));
    Str username, password;
    if (!str_take_suffix(&login, S("@")))
        return (GitLogin){.url = url};
    str_cut(login, S(":"), &username, &password);
    return (GitLogin){str_format(arena, "%.*s%s", STR_ARG(parts.scheme), parts.host.ptr).ptr,
                      decoded(arena, username), decoded(arena, password)};
}

static const char credential_helper[] =
    "!answer() { printf 'username=%s\\npassword=%s\\n' \"$MUSTER_GIT_USERNAME\" "
    "\"$MUSTER_GIT_PASSWORD\"; }; answer";

bool git_add_login(Argv *command, Argv *environment, GitLogin login, Error *err) {
    Arena *arena = command->arena;
    UrlParts parts = split_url(login.url);
    if (str_has_byte(login.username, '\n') || str_has_byte(login.password, '\n'))
        return fail(err, "a username or a password is one line");
    if (login.password.len)
        argv_add(command, "-c", "credential.helper=");
    argv_add(command, "-c",
             str_format(arena, "credential.%.*s%.*s.helper=%s", STR_ARG(parts.scheme),
                        STR_ARG(parts.host), credential_helper)
                 .ptr);
    argv_add(environment,
             str_format(arena, "MUSTER_GIT_USERNAME=%.*s", STR_ARG(login.username)).ptr,
             str_format(arena, "MUSTER_GIT_PASSWORD=%.*s", STR_ARG(login.password)).ptr);
    return true;
}
